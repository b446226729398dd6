"""`allOf`, `anyOf` and `not`, with a third value for what cannot be told."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field, PlainSerializer, PlainValidator, ValidationInfo

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.outcome import GRADES, Grade, Outcome, listing
from reticle.host.protocol.readings import Read
from reticle.host.timeline.story import Story


def _parse_child(raw: Any, info: ValidationInfo) -> Any:
    """The parser of whole predicates comes as the context."""
    return raw if isinstance(raw, Clause) or info.context is None else info.context(raw)


_Child = Annotated[Clause, PlainValidator(_parse_child), PlainSerializer(lambda clause: clause.to_json())]


def _needing_all(outcomes: list[Outcome]) -> dict[str, Any]:
    """The caveats of a result that each of these outcomes is needed for."""
    return {
        "gap": next((each.gap for each in outcomes if each.gap), None),
        "rests_on_absence": any(each.rests_on_absence for each in outcomes),
        "irreversible": all(each.irreversible for each in outcomes),
        "ambient": next((each.ambient for each in outcomes if each.ambient), None),
        "undone": next((each.undone for each in outcomes if each.undone), None),
        "on_server": any(each.on_server for each in outcomes),
        "traced": all(each.traced for each in outcomes),
    }


def _firmest(outcomes: list[Outcome]) -> Outcome:
    """Of outcomes that each decide the result alone."""
    return min(
        outcomes,
        key=lambda each: (
            bool(each.gap or each.ambient or each.undone),
            each.missed and not each.irreversible,
            -GRADES.index(each.grade) * each.passed,
        ),
    )


class _Several(Clause):
    advertised = ("predicates",)
    predicates: list[_Child] = Field(min_length=1)

    def children(self) -> list[Clause]:
        return self.predicates

    def is_news(self, story: Story, negated: bool = False) -> bool | None:
        holding = [child for child in self.predicates if child.evaluate(story, negated).passed != negated]
        answers = {child.is_news(story, negated) for child in holding}
        return True if True in answers else False if False in answers else None


class AllOf(_Several):
    @property
    def is_consequence(self) -> bool:
        return any(child.is_consequence for child in self.predicates)

    def required(self) -> Iterator[Clause]:
        for child in self.predicates:
            yield from child.required()

    def evaluate(self, story: Story, negated: bool = False) -> Outcome:
        outcomes = [child.evaluate(story, negated) for child in self.predicates]
        if misses := [each for each in outcomes if each.missed]:
            return _firmest(misses)
        if unsure := next((each for each in outcomes if each.inconclusive), None):
            return unsure
        return Outcome(
            True,
            evidence=[each.evidence for each in outcomes if each.evidence],
            grade=max((each.grade for each in outcomes), key=GRADES.index),
            expected=" and ".join(each.expected for each in outcomes),
            observed=listing([each.observed for each in outcomes]),
            **_needing_all(outcomes),
        )


class AnyOf(_Several):
    @property
    def is_consequence(self) -> bool:
        return all(child.is_consequence for child in self.predicates)

    def evaluate(self, story: Story, negated: bool = False) -> Outcome:
        outcomes = [child.evaluate(story, negated) for child in self.predicates]
        if held := [each for each in outcomes if each.passed]:
            return _firmest(held)
        if unsure := next((each for each in outcomes if each.inconclusive), None):
            return unsure
        return Outcome(
            False,
            assertion="anyOf",
            expected=" or ".join(each.expected for each in outcomes),
            observed=listing(list(dict.fromkeys(each.observed for each in outcomes))),
            **_needing_all(outcomes),
        )


class Not(Clause):
    advertised = ("predicate",)
    predicate: _Child

    def children(self) -> list[Clause]:
        return [self.predicate]

    def reads(self, negated: bool = False) -> dict[str, Read]:
        return self.predicate.reads(not negated)

    def is_news(self, story: Story, negated: bool = False) -> bool | None:
        return self.predicate.is_news(story, not negated)

    def evaluate(self, story: Story, negated: bool = False) -> Outcome:
        inner = self.predicate.evaluate(story, not negated)
        if inner.inconclusive:
            return inner
        grade: Grade = "none" if inner.grade == "none" else "presence"
        return replace(
            inner,
            passed=not inner.passed,
            grade=grade,
            assertion="not",
            expected=f"not {inner.expected}",
            ambient=None,
            evidence=None,
        )
