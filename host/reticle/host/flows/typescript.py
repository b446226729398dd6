"""Reads a flow of the TypeScript Reticle as one of ours. Its file stays as it is."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from reticle.host.engine.predicates import parse_predicate
from reticle.host.errors import Json, compact
from reticle.host.flows.model import MAX_STEPS, VERSION, Quarantine, Step
from reticle.host.flows.stored_checks import as_predicate, unflatten
from reticle.host.protocol.locators import Source
from reticle.host.protocol.model import field_names
from reticle.host.session.action_args import known_args
from reticle.host.session.wait import MAX_WAIT_MS

THEIR_VERSION = 2
"""No format of ours will ever have this number."""
_FLOW_KEYS = {
    "projectId", "intentId", "intentDerived", "author", "ensures", "knownBugs", "learned", "template", "fixture",
    "requires",
}  # fmt: skip
_STEP_KEYS = {"page", "endPage", "source", "writes", "healed", "id", "effect", "invoke"}
_AS_OURS = ("intent", "status", "labels", "needs", "startPath")
_ANCHOR_KEYS = {"role": ("role", "name"), "component": ("component", "role", "name"), "signal": ("name",)}
Lookup = Callable[[str], Json]
"""The contents of the flow file of this name. Raises ValueError."""


def _objects(value: Any, name: str) -> list[Json]:
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise ValueError(f"`{name}` must be a list of objects")
    return value


def is_theirs(raw: Any) -> bool:
    """Both tools have a version 1. Theirs is told by its keys."""
    if not isinstance(raw, dict) or "$schema" in raw or "origin" in raw:
        return False
    steps = [each for each in raw["steps"] if isinstance(each, dict)] if isinstance(raw.get("steps"), list) else []
    has_their_keys = _FLOW_KEYS & raw.keys() or any(_STEP_KEYS & step.keys() for step in steps)
    return raw.get("version") == THEIR_VERSION or (raw.get("version") == 1 and bool(has_their_keys))


def _only(raw: Any, keys: list[str] | tuple[str, ...]) -> Any:
    return {key: raw[key] for key in keys if raw.get(key) is not None} if isinstance(raw, dict) else raw


def _unhonoured(check: Any, why: str) -> Json:
    return {"kind": "unhonoured", "check": check, "why": why}


def _or_gone(check: Any) -> Any:
    """There, an element that has left the page is hidden too."""
    if not isinstance(check, dict):
        return list(map(_or_gone, check)) if isinstance(check, list) else check
    if check.get("kind") == "element" and check.get("state") == "hidden" and not check.get("absent"):
        gone = {key: value for key, value in check.items() if key != "state"} | {"absent": True}
        return {"kind": "anyOf", "predicates": [check, gone]}
    return {key: _or_gone(value) if key in ("predicates", "predicate") else value for key, value in check.items()}


def _parts(check: Any) -> Iterator[Json]:
    """What must all hold. One that we cannot judge does not keep the others from being judged."""
    if isinstance(check, dict) and check.keys() == {"kind", "predicates"} and check["kind"] == "allOf":
        inner = check["predicates"]
        if isinstance(inner, list) and inner:
            yield from (part for each in inner for part in _parts(each))
            return
    try:
        spelt = unflatten(check)
        yield from _parts(spelt) if spelt is not check else [_or_gone(parse_predicate(as_predicate(check)).to_json())]
    except ValueError as error:
        yield _unhonoured(check, str(error).partition(". A predicate looks like")[0])


def _anchor(raw: Any, source: Any) -> Any:
    if not isinstance(raw, dict):
        return raw
    if raw.get("role") == "document":
        return {"kind": "role", "role": "document"}
    anchor = _only(raw, ("kind", "scope", "text", *_ANCHOR_KEYS.get(str(raw.get("kind")), ("value",))))
    place = _only(raw, ("nth", "of")) if raw.get("nth") is not None and raw.get("of") else {}
    # A component without a name is found by its own source alone.
    source = raw.get("source") or (raw.get("kind") != "component" and source)
    return {**anchor, **place, **compact(source=_only(source, field_names(Source)))}


def _wait(given: Any) -> Any:
    return min(round(given), MAX_WAIT_MS) if isinstance(given, int | float) and given < float("inf") else given


@dataclass
class _Reader:
    lookup: Lookup | None
    dynamic: set[str] = field(default_factory=set)
    sources: list[Any] = field(default_factory=list)
    steps_read: int = 0

    def note_dynamic(self, flow: Json) -> None:
        given = flow.get("dynamic")
        anchors = given if isinstance(given, list) else []
        self.dynamic |= {str(each.get("value") if isinstance(each, dict) else each) for each in anchors}

    def _is_dynamic(self, part: Json) -> bool:
        is_presence = part["kind"] == "element" and not part.get("absent")
        is_presence &= part.get("state") in (None, "present", "visible")
        return is_presence and part["query"].keys() == {"testid"} and part["query"]["testid"] in self.dynamic

    def check(self, *checks: Any) -> Json | None:
        given = (each for each in checks if each not in (None, {}))
        parts = [part for each in given for part in _parts(each) if not self._is_dynamic(part)]
        return {"kind": "allOf", "predicates": parts} if parts[1:] else next(iter(parts), None)

    def _invoked(self, name: Any, callers: tuple[str, ...]) -> list[Json]:
        if not isinstance(name, str):
            raise ValueError("reticle_invoke needs a flow's name in `invoke`")
        if not self.lookup:
            return [{"tool": "reticle_assert", "expect": _unhonoured({"invoke": name}, "that flow was not read")}]
        if name in callers:
            raise ValueError(f"the flows invoke each other: {' -> '.join([*callers, name])}")
        flow = self.lookup(name)
        self.note_dynamic(flow)
        return self.steps(flow.get("steps"), (*callers, name))

    def _sequence(self, raw: Json, callers: tuple[str, ...]) -> Json:
        children = self.steps(raw.get("steps"), callers)
        leaves = [leaf for child in children for leaf in child.get("steps", [child])]
        moves = [_only(leaf, ("tool", "anchor", "action", "args", "timeoutMs", "sinceStep")) for leaf in leaves]
        moves = [move for move in moves if move["tool"] != "reticle_assert"]
        waits = [each["timeoutMs"] for each in children if isinstance(each.get("timeoutMs"), int)]
        return {
            "tool": "reticle_act_sequence",
            "steps": moves,
            **compact(
                expect=self.check(*(child.get("expect") for child in children), raw.get("expect")),
                timeoutMs=_wait(raw.get("timeoutMs")) or max(waits, default=None),
            ),
        }

    def _step(self, raw: Json) -> Json:
        step: Json = _only(raw, [name for name in field_names(Step) if name not in ("expect", "steps")])
        self.sources += filter(None, [_only(raw.get("source"), field_names(Source))])
        step |= {"tool": raw.get("tool", "reticle_act")} | compact(expect=self.check(raw.get("expect")))
        if "timeoutMs" in step:
            step["timeoutMs"] = _wait(step["timeoutMs"])
        if "anchor" in step:
            step["anchor"] = _anchor(step["anchor"], raw.get("source"))
        if isinstance(step.get("anchor"), dict) and step["anchor"].get("kind") == "signal":
            return {**_only(step, ("tool", "anchor", "expect", "timeoutMs")), "sinceStep": 0}
        if isinstance(args := step.get("args"), dict) and isinstance(step.get("action"), str):
            step["args"] = known_args(step["action"], args | compact(toRef=args.get("to") or args.get("target")))
        return step

    def steps(self, given: Any, callers: tuple[str, ...]) -> list[Json]:
        steps: list[Json] = []
        for raw in _objects(given, "steps"):
            self.steps_read += 1
            if self.steps_read > MAX_STEPS:
                raise ValueError(f"a flow may have {MAX_STEPS:,} steps, with those that it invokes")
            if raw.get("tool") == "reticle_invoke":
                start = len(steps)
                for step in self._invoked(raw.get("invoke"), callers):
                    back = step.get("sinceStep")
                    steps.append(step | {"sinceStep": back + start} if back and isinstance(back, int) else step)
                if check := self.check(raw.get("expect")):
                    steps.append({"tool": "reticle_assert", "expect": check, "sinceStep": start})
            else:
                is_sequence = raw.get("tool") == "reticle_act_sequence"
                steps.append(self._sequence(raw, callers) if is_sequence else self._step(raw))
        return steps


def _start(path: Any, requires: list[Any]) -> tuple[Any, list[Any]]:
    """The page to open, and what else must hold there."""
    rest = []
    for each in requires:
        is_route = isinstance(each, dict) and each.keys() == {"kind", "pathname"} and each["kind"] == "route"
        if not is_route or not isinstance(wanted := each["pathname"], str):
            rest.append(each)
            continue
        parts = ("[^/]+" if part[:1] == ":" else re.escape(part) for part in wanted.rstrip("/").split("/"))
        if isinstance(path, str) and re.fullmatch("/".join(parts), urlsplit(path).path.rstrip("/")):
            continue
        if "/:" in wanted:
            rest.append(_unhonoured(each, f"it must start on {json.dumps(wanted)}; give such a page as `startPath`"))
        else:
            path = wanted
    return path, rest


def as_ours(raw: Json, lookup: Lookup | None) -> Json:
    """Raises ValueError. Without `lookup`, a flow that it invokes stands as a check that cannot be judged."""
    reader, requires = _Reader(lookup), raw.get("requires") or []
    reader.note_dynamic(raw)
    steps = reader.steps(raw.get("steps"), (str(raw.get("name")),))
    path, rest = _start(raw.get("startPath"), requires if isinstance(requires, list) else [requires])
    return {
        "version": VERSION,
        "origin": "typescript",
        "name": re.sub(r"[^\w-]+", "-", str(raw.get("name")), flags=re.ASCII).strip("-_")[:64] or "flow",
        "createdAt": raw.get("createdAt", 0),
        **_only(raw, _AS_OURS),
        "steps": steps,
        **compact(
            startPath=path,
            precondition=reader.check(*rest),
            success=reader.check(raw.get("success")),
            signalTimeoutMs=_wait(raw.get("signalTimeoutMs")),
            quarantine=_only(raw.get("quarantine"), field_names(Quarantine)),
            sources=reader.sources,
        ),
    }
