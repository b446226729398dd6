"""Patterns over a row. A database spells numbers, truth, times and JSON in its own way, which a check need not know."""

import json
import re
from contextlib import suppress
from typing import Any

from reticle.host.answers.base import MISSING
from reticle.host.engine.matching import OPERATORS, follow, matches
from reticle.host.errors import Json

_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
_MOMENT = re.compile(
    r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(?::00(?:\.0+)?|(:\d\d(?:\.\d*[1-9])?)\.?0*)?(?:Z|\+00(?::?00)?)?"
)
_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)


def _canonical(text: str) -> str:
    if moment := _MOMENT.fullmatch(text):
        return f"{moment[1]} {moment[2]}{moment[3] or ''}"
    return text.replace("-", "").lower() if _UUID.fullmatch(text) else text


def _spellings(value: Any) -> list[Any]:
    """SQLite keeps truth as a number, and JSON as text."""
    found = [value]
    if type(value) is int and value in (0, 1):
        found.append(bool(value))
    if isinstance(value, str) and (value[:1] in ("{", "[") or _NUMBER.fullmatch(value)):
        with suppress(ValueError, RecursionError):
            found.append(json.loads(value))
    return found


def _fits(pattern: Any, value: Any) -> bool:
    if pattern == "*":
        return value is not None and value is not MISSING
    if isinstance(pattern, str) and isinstance(value, str):
        return _canonical(pattern) == _canonical(value)
    if isinstance(pattern, str) and _NUMBER.fullmatch(pattern) and type(value) in (int, float):
        return bool(json.loads(pattern) == value)
    return any(matches(pattern, each, partial=True) for each in _spellings(value))


def column_of(path: str, row: Json) -> str | None:
    """A path may go on into a JSON column."""
    names = {name.lower(): name for name in row}
    return next(
        (each for each in (path, names.get(path.lower()), names.get(path.lower().partition(".")[0])) if each in row),
        None,
    )


def _value_at(path: str, row: Json) -> Any:
    column = column_of(path, row)
    if column is None:
        return MISSING
    inner = path[len(column) + 1 :]
    return follow(_spellings(row[column])[-1], inner) if inner else row[column]


def differences(patterns: Json, row: Json) -> list[str]:
    """The paths at which the row does not fit."""
    return [path for path, pattern in patterns.items() if not _fits(pattern, _value_at(path, row))]


def check_columns(patterns: Json) -> Json:
    if not patterns or not patterns.keys().isdisjoint(OPERATORS):
        raise ValueError('it names columns, such as {"total": 1999}')
    return patterns
