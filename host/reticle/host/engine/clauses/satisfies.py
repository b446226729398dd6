"""`satisfies`: a property of a text or a state, by itself or against what it was before the action."""

import json
import operator
from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from reticle.host.engine.js_patterns import compiled, is_found
from reticle.host.engine.scalars import exactly, is_number, is_same, sole_number
from reticle.host.protocol.model import Strict

_NEEDS = {"oneOf": {"values"}, "withinTolerance": {"of", "tolerance"}, "matchesPattern": {"pattern"}, "type": {"is"}}
_RELATIVE = ("changed", "unchanged", "increased", "decreased")
_TYPES = {"string": (str,), "number": (int, float), "boolean": (bool,), "array": (list,), "object": (dict,)}


@dataclass(frozen=True)
class Unsure:
    """In place of a value, or of an answer."""

    why: str


def _give_or_take(value: float, tolerance: float) -> str:
    return f"{value:.15g}" + (f" ± {tolerance:.15g}" if tolerance else "")


class By(Strict):
    op: Literal["equals", "at-least", "at-most"]
    value: FiniteFloat = Field(ge=0)
    tolerance: FiniteFloat = Field(0, ge=0)

    def __str__(self) -> str:
        bound = {"equals": "", "at-least": "at least ", "at-most": "at most "}[self.op]
        return f"by {bound}{_give_or_take(self.value, self.tolerance)}"


class Satisfies(Strict):
    name: Literal[
        "nonEmpty", "oneOf", "withinTolerance", "matchesPattern", "type",
        "changed", "unchanged", "increased", "decreased",
    ] = Field(alias="property")  # fmt: skip
    values: list[Any] = Field([], min_length=1)
    of: FiniteFloat = 0
    tolerance: FiniteFloat = Field(0, ge=0)
    pattern: str = Field("", min_length=1, max_length=1000)
    of_type: Literal["string", "number", "boolean", "array", "object"] = Field("string", alias="is")
    by: By | None = None

    @model_validator(mode="after")
    def _fits_property(self) -> Self:
        given, needed = self.to_json().keys() - {"property"}, _NEEDS.get(self.name, set())
        if missing := sorted(needed - given):
            raise ValueError(f"`{self.name}` needs `{missing[0]}`")
        if extra := sorted(given - needed - ({"by"} if self.name in _RELATIVE[2:] else set())):
            raise ValueError(f"`{self.name}` does not take `{extra[0]}`")
        compiled(self.pattern)
        return self

    @property
    def is_relative(self) -> bool:
        return self.name in _RELATIVE

    def _has_moved(self, value: Any, before: Any) -> bool | Unsure:
        now, then = sole_number(value), sole_number(before)
        if now is None or then is None:
            return Unsure(f"`{self.name}` needs exactly one number, both before the action and after it")
        step = now - then if self.name == "increased" else then - now
        if not self.by or step <= 0:
            return step > 0
        over = step - exactly(self.by.value)
        off = {"equals": abs, "at-least": operator.neg, "at-most": operator.pos}[self.by.op](over)  # type: ignore[operator]
        return bool(off <= exactly(self.by.tolerance))

    def holds(self, value: Any, before: Any) -> bool | Unsure:
        """`before` is MISSING if there was no such text or state."""
        if self.is_relative and isinstance(before, Unsure):
            return before
        match self.name:
            case "nonEmpty":
                return (value.strip() if isinstance(value, str) else value) not in (None, "", [], {})
            case "oneOf":
                return any(is_same(value, each) for each in self.values)
            case "withinTolerance":
                number = sole_number(value) if is_number(value) else None
                return number is not None and abs(number - exactly(self.of)) <= exactly(self.tolerance)
            case "matchesPattern":
                found = isinstance(value, str) and is_found(self.pattern, value)
                return Unsure("the pattern takes too long to match; make it simpler") if found is None else found
            case "type":
                return type(value) in _TYPES[self.of_type]
            case "changed" | "unchanged":
                return is_same(value, before) == (self.name == "unchanged")
        return self._has_moved(value, before)

    def __str__(self) -> str:
        details = {
            "oneOf": json.dumps(self.values, ensure_ascii=False),
            "withinTolerance": _give_or_take(self.of, self.tolerance),
            "matchesPattern": f"/{self.pattern}/",
            "type": self.of_type,
        }
        return f"{self.name} {self.by or details.get(self.name, '')}".strip()
