"""Patterns over JSON values, for `equals`, `dataMatches` and the body matches."""

import operator
from typing import Any

from reticle.host.answers.base import MISSING
from reticle.host.engine.scalars import is_number, is_same

_COMPARISONS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
OPERATORS = (*_COMPARISONS, "$contains", "$length")


def check_pattern(pattern: Any, depth: int = 0) -> Any:
    """Raises ValueError for a pattern that could only mislead."""
    if depth > 32:
        raise ValueError("a pattern may be nested at most 32 deep")
    if isinstance(pattern, dict):
        for key, value in pattern.items():
            if key.startswith("$") and key not in OPERATORS:
                raise ValueError(f"{key} is not an operator; use {', '.join(OPERATORS)}")
            if key in _COMPARISONS and not is_number(value):
                raise ValueError(f"{key} needs a number")
    for inner in pattern.values() if isinstance(pattern, dict) else pattern if isinstance(pattern, list) else ():
        check_pattern(inner, depth + 1)
    return pattern


def follow(value: Any, path: str) -> Any:
    if isinstance(value, dict) and path in value:
        return value[path]
    head, dot, rest = path.partition(".")
    if isinstance(value, dict):
        inner = value.get(head, MISSING)
    elif isinstance(value, list | str) and head == "length":
        inner = len(value)
    elif isinstance(value, list) and head.isdecimal() and int(head) < len(value):
        inner = value[int(head)]
    else:
        return MISSING
    return follow(inner, rest) if dot else inner


def _holds(key: str, wanted: Any, value: Any, partial: bool) -> bool:
    if key in _COMPARISONS:
        return is_number(value) and bool(_COMPARISONS[key](value, wanted))
    if key == "$length":
        return isinstance(value, list | str | dict) and matches(wanted, len(value))
    if key == "$contains":
        if isinstance(value, str):
            return isinstance(wanted, str) and wanted in value
        return isinstance(value, list) and any(matches(wanted, item, partial=True) for item in value)
    return matches(wanted, follow(value, key), partial=partial)


def matches(pattern: Any, value: Any, *, partial: bool = False) -> bool:
    """With `partial`, an object may have more keys than its pattern names."""
    if value is MISSING:
        return False
    if pattern == "*":
        return True
    if isinstance(pattern, list):
        same_length = isinstance(value, list) and len(value) == len(pattern)
        return same_length and all(matches(*pair, partial=partial) for pair in zip(pattern, value, strict=True))
    if not isinstance(pattern, dict):
        return is_same(pattern, value)
    is_literal = not any(key.startswith("$") or "." in key for key in pattern)
    if is_literal and not partial and (not isinstance(value, dict) or value.keys() != pattern.keys()):
        return False
    return (bool(pattern) or isinstance(value, dict)) and all(_holds(*item, value, partial) for item in pattern.items())
