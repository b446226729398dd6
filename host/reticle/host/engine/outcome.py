"""What a clause came to."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

from reticle.host.errors import Json, compact

Grade = Literal["none", "presence", "state", "net", "server", "signal"]
GRADES: tuple[Grade, ...] = get_args(Grade)
CONSEQUENCES = GRADES[2:]
Wanted = int | dict[str, int] | None
"""How many matches: exactly, by comparisons, or None for one or more."""


@dataclass(frozen=True)
class Outcome:
    passed: bool
    evidence: Any = None
    grade: Grade = "presence"
    assertion: str = ""
    expected: str = ""
    observed: str = ""
    inconclusive: str | None = None
    gap: str | None = None
    """Lost or unseen evidence that could have turned this result around."""
    rests_on_absence: bool = False
    """It stands only as long as nothing more is found."""
    irreversible: bool = False
    ambient: str | None = None
    """For a miss, the ambient event that would have met the clause."""
    traced: bool = True
    on_server: bool = False
    undone: str | None = None
    """It held for a while, and does not now."""

    @property
    def missed(self) -> bool:
        return not self.passed and not self.inconclusive

    @property
    def failure_reason(self) -> str:
        return self.inconclusive or f"expected {self.expected}, but {self.observed}"

    def to_json(self) -> Json:
        result = {"pass": self.passed, **compact(evidence=self.evidence, inconclusive=self.inconclusive)}
        if self.missed:
            result |= {"failureReason": self.failure_reason, "expected": self.expected}
            result |= {"observed": self.observed, "assertion": self.assertion}
        return result


def inconclusive(why: str) -> Outcome:
    return Outcome(False, inconclusive=why)


def bounds(wanted: Wanted) -> tuple[int, float]:
    """The fewest and the most that will do."""
    if wanted is None or isinstance(wanted, int):
        return (1, float("inf")) if wanted is None else (wanted, wanted)
    most = min(wanted.get("$lte", float("inf")), wanted.get("$lt", float("inf")) - 1)
    return max(wanted.get("$gte", 0), wanted.get("$gt", -1) + 1), most


def allows_none(wanted: Wanted) -> bool:
    return bounds(wanted)[0] == 0


def wants_none(wanted: Wanted) -> bool:
    return bounds(wanted)[1] == 0


def tally(found: int, wanted: Wanted, *, gap: str | None, cumulative: bool, **details: Any) -> Outcome:
    """Judge a number of matches. Events are `cumulative`."""
    fewest, most = bounds(wanted)
    passed = fewest <= found <= most
    decided = found > most or (passed and most == float("inf"))
    if fewest == 0:
        details["grade"] = "presence"
    if passed or decided:
        details.pop("ambient", None)
    return Outcome(
        passed,
        gap=None if decided else gap,
        rests_on_absence=not decided,
        irreversible=decided and cumulative,
        **details,
    )


def amount(wanted: Wanted, thing: str) -> str:
    fewest, most = bounds(wanted)
    if wanted is None or most == 0:
        return f"{'no' if most == 0 else 'a'} {thing}"
    if most == float("inf"):
        return f"at least {fewest} x {thing}"
    return f"{'exactly' if fewest == most else f'{fewest} to' if fewest else 'at most'} {most} x {thing}"


def listing(items: list[str], limit: int = 4) -> str:
    return "; ".join(items[:limit]) + (f"; and {len(items) - limit} more" if len(items) > limit else "")
