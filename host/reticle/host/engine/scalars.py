"""Values as JSON compares them, and the number that a text shows."""

import math
import re
from decimal import Decimal
from typing import Any

_NUMBER = re.compile(r"((?<!\w)[-\u2212][^\w\s]?)?(\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<!\w)\.\d+)")


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_same(one: Any, other: Any) -> bool:
    """With no coercion: `1` is neither `true` nor `"1"`."""
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same, one, other))
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(is_same(value, other[key]) for key, value in one.items())
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def exactly(number: float) -> Decimal:
    """As it was written, so that 0.3 less 0.1 is 0.2."""
    return Decimal(str(number))


def sole_number(value: Any) -> Decimal | None:
    """None for a value with no number in it, or with several."""
    if is_number(value):
        return exactly(value) if isinstance(value, int) or math.isfinite(value) else None
    found = _NUMBER.findall(value) if isinstance(value, str) else []
    return Decimal("-" * bool(found[0][0]) + found[0][1].replace(",", "")) if len(found) == 1 else None
