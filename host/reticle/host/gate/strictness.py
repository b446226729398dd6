"""Whether one check asks for at least as much as another. What cannot be shown to is taken not to."""

from collections.abc import Iterator
from typing import Any

from reticle.host.engine.outcome import bounds
from reticle.host.errors import Json

_WIDENS = ("ambient", "since")
_WHOLE = ("compare", "unhonoured")
_COUNTS = ("count", "absent")
_STATES_WITHIN = {"present": (), "hidden": ("hidden",)}


def parts_of(check: Json) -> Iterator[Json]:
    if check["kind"] == "allOf":
        yield from (part for each in check["predicates"] for part in parts_of(each))
    else:
        yield check


def _narrows(name: str, narrow: Any, wide: Any) -> bool:
    if isinstance(narrow, dict) and isinstance(wide, dict):
        return all(key in narrow and _narrows(key, narrow[key], each) for key, each in wide.items())
    if isinstance(narrow, str) and isinstance(wide, str) and name.lower().endswith("contains"):
        return wide in narrow
    return bool(narrow == wide or wide == "*")


def _conditions(check: Json) -> Json:
    """What a match must meet. A default that a field would lift is spelled out, so that lifting it loses one."""
    conditions = {name: check[name] for name in check.keys() - {*_COUNTS, *_WIDENS, "repeatable", "ignoreCase"}}
    if check["kind"] == "element":
        state = conditions.pop("state", None) or "visible"
        conditions["states"] = dict.fromkeys(_STATES_WITHIN.get(state, ("visible", state)), True)
    if check["kind"] == "text" and not check.get("ignoreCase"):
        conditions["matchesCase"] = True
    return conditions


def _subject(check: Json) -> tuple[bool, ...]:
    """These turn a check to something else, and narrow nothing."""
    return bool(check.get("self")), bool(check.get("query", {}).get("self")), check.get("op") == "select"


def _wanted(check: Json) -> tuple[int, float]:
    return bounds(0 if check.get("absent") else check.get("count"))


def implies(new: Json, old: Json) -> bool:
    if new == old or old["kind"] == "settled":
        return True
    if old["kind"] == "allOf":
        return all(implies(new, each) for each in old["predicates"])
    if new["kind"] == "anyOf":
        return all(implies(each, old) for each in new["predicates"])
    if old["kind"] == "anyOf" and any(implies(new, each) for each in old["predicates"]):
        return True
    if new["kind"] == "allOf":
        return any(implies(each, old) for each in new["predicates"])
    if new["kind"] != old["kind"] or any(new.get(name) not in (None, old.get(name)) for name in _WIDENS):
        return False
    if _subject(new) != _subject(old):
        return False
    if new["kind"] in _WHOLE or (new.get("repeatable") and not old.get("repeatable")):
        return False
    if "satisfies" in old and any(
        new.get(name) != old.get(name) for name in ("satisfies", "contains", "scope", "self")
    ):
        return False
    if new["kind"] == "not":
        return implies(old["predicate"], new["predicate"])
    if any(new.get(name) is False and name not in old for name in ("visible", "ok", "completed")) or (
        new.get("status", 0) >= 400 and "status" not in old
    ):
        return False  # It would now expect what used to be a failure.
    (new_fewest, new_most), (old_fewest, old_most) = _wanted(new), _wanted(old)
    looks_at_less = any(new.get(name) != old.get(name) for name in _WIDENS)
    if looks_at_less and old_most != float("inf"):
        return False  # What it no longer looks at can no longer be one too many.
    new_match, old_match = _conditions(new), _conditions(old)
    # More conditions make a match harder to find, which tightens a lower limit and loosens an upper one.
    keeps_floor = old_fewest == 0 or (new_fewest >= old_fewest and _narrows("", new_match, old_match))
    keeps_ceiling = old_most == float("inf") or (new_most <= old_most and _narrows("", old_match, new_match))
    return keeps_floor and keeps_ceiling
