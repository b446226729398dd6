"""Reads the forms of a check that only flow files have: the TypeScript Reticle's flat one, and other field names."""

from typing import Annotated, Any

from pydantic import BeforeValidator

from reticle.host.engine.predicates import Predicate
from reticle.host.errors import Json

_SIGNAL = {"signal": "name", "signalData": "dataMatches", "signalCount": "count"}
_SHAPES = {
    "net": ("method", "urlContains", "status", "count"),
    "state": ("path", "store", "equals", "hold"),
    "console": ("level", "absent"),
    "element": ("testid", "role", "name"),
    "text": ("contains", "scope", "absent", "visible"),
    "route": ("pathname", "contains"),
}
_OTHER_NAMES = {
    "net": {"url": "urlContains"},
    "call": {"url": "urlContains"},
    "allOf": {"of": "predicates"},
    "anyOf": {"of": "predicates"},
    "not": {"of": "predicate"},
    "console": {"textContains": "contains"},
    "log": {"textContains": "contains"},
    "route": {"path": "pathname", "url": "contains", "urlContains": "contains", "pathContains": "contains"},
    "text": {"text": "contains", "value": "contains", "query": "contains"},
    "signal": {"data": "dataMatches"},
    "download": {"filename": "name"},
}


def _renamed(raw: Any) -> Any:
    if not isinstance(raw, dict):
        return list(map(_renamed, raw)) if isinstance(raw, list) else raw
    names, fields = {"type": "kind"} | _OTHER_NAMES.get(str(raw.get("kind", raw.get("type"))), {}), Json()
    for key, value in raw.items():
        if (name := names.get(str(key), str(key))) in fields:
            raise ValueError(f"`{name}` is given twice, under different names")
        fields[name] = _renamed(value) if name in ("predicates", "predicate") else value
    return fields


def unflatten(raw: Any) -> Any:
    if not isinstance(raw, dict) or not raw or "kind" in raw or "type" in raw:
        return raw
    if unknown := [key for key in raw if key not in _SIGNAL and key not in _SHAPES]:
        raise ValueError(f"`{unknown[0]}` is not a known key; give a `kind`, or use {', '.join([*_SIGNAL, *_SHAPES])}")
    signal = {name: raw[key] for key, name in _SIGNAL.items() if key in raw}
    clauses: list[Json] = [{"kind": "signal", **signal}] if signal else []
    for kind in [kind for kind in _SHAPES if kind in raw]:
        if not isinstance(raw[kind], dict):
            raise ValueError(f"`{kind}` must be an object with {', '.join(_SHAPES[kind])}")
        if unknown := [key for key in raw[kind] if key not in _SHAPES[kind]]:
            raise ValueError(f"`{kind}.{unknown[0]}` is not a known key; the valid ones are {', '.join(_SHAPES[kind])}")
        # Every state clause is read again once the action has settled, which is what `hold` asks for.
        clauses.append({"kind": kind, **{key: value for key, value in raw[kind].items() if key != "hold"}})
    return clauses[0] if len(clauses) == 1 else {"kind": "allOf", "predicates": clauses}


def as_predicate(raw: Any) -> Any:
    return _renamed(unflatten(raw))


Check = Annotated[Predicate, BeforeValidator(as_predicate)]
