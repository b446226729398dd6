"""Differences in words. One that many flows share is shown once."""

import re
from collections.abc import Iterable

from reticle.host.errors import Json, compact
from reticle.host.footprints.compare import Difference
from reticle.host.footprints.model import Line, Section

_LONG = 160
_CONTEXT = 50


def _edits(change: Json) -> tuple[str, str]:
    was, now = (change.get(side, "") for side in ("was", "now"))
    return (
        Difference(Section(""), Line(was), Line(now)).edits if was and now and not change.get("moved") else (was, now)
    )


def _key(change: Json) -> tuple[str, ...]:
    """A header's new wording is one change, though it stands in lines that differ from page to page."""
    words = (change.get("was") or change["now"]).split(" ")
    if words[0] != "page":
        return change.get("was", ""), change.get("now", "")
    return *words[: 2 if words[1] in ("at", "keeps") else 3], *_edits(change)


def _is_echo(change: Json, others: Iterable[Json]) -> bool:
    """What later pages keep of a line that has changed is no news."""

    def words(changes: Iterable[Json]) -> list[set[str]]:
        edits = list(map(_edits, changes))
        return [set(re.findall(r"\w+", " ".join(each[side] for each in edits))) for side in (0, 1)]

    own, told = words([change]), words(each for each in others if _key(each)[:2] == ("page", "gains"))
    return _key(change)[:2] == ("page", "keeps") and any(own) and all(map(set.issubset, own, told))


def grouped(flows: Iterable[tuple[str, list[Json]]]) -> list[Json]:
    """Each difference once, with the flows that have it."""
    groups: dict[tuple[str, ...], Json] = {}
    for name, changes in flows:
        for change in changes:
            if not (change.get("was", "").startswith("page keeps") and _is_echo(change, changes)):
                group = groups.setdefault(_key(change), {**change, "flows": []})
                group["flows"] += [name] * (name not in group["flows"])
    return list(groups.values())


def _around_the_change(was: str, now: str) -> tuple[str, str]:
    same = next((at for at, (a, b) in enumerate(zip(was, now, strict=False)) if a != b), min(len(was), len(now)))
    if max(len(was), len(now)) <= _LONG or same < 2 * _CONTEXT:
        return was, now
    start = " ".join(was.split(" ")[:2])
    return f"{start} …{was[same - _CONTEXT :]}", f"{start} …{now[same - _CONTEXT :]}"


def diff_lines(changes: list[Json]) -> list[str]:
    lines, last = [], None
    for change in changes:
        flows = change.get("flows", [])
        names = ", ".join(flows[:4]) + f" and {len(flows) - 4} more flows" * (len(flows) > 4)
        step = ": ".join(filter(None, [change["step"], change.get("title")]))
        heading = names if len(flows) > 1 else ", ".join(filter(None, [names, step]))
        lines += [heading] * (heading != last)
        last, place = heading, f"   ({change['source']})" if change.get("source") else ""
        was, now = _around_the_change(change.get("was", ""), change.get("now", ""))
        signed = {"~": f"{now} has moved"} if change.get("moved") else compact(**{"-": was, "+": now})
        lines += [f"  {sign} {text}" for sign, text in signed.items()]
        lines[-1] += place
    return lines
