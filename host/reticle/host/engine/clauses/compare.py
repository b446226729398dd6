"""`compare`: two values agree, each from a request, a signal, a store or the page."""

from abc import abstractmethod
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, FiniteFloat, model_validator

from reticle.host.answers.base import MISSING, parse_body
from reticle.host.engine.clauses.base import Clause, Text, are_caused
from reticle.host.engine.clauses.net import NetClause
from reticle.host.engine.clauses.satisfies import Satisfies, Unsure
from reticle.host.engine.clauses.state import StateClause
from reticle.host.engine.clauses.text import TextClause
from reticle.host.engine.clauses.valued import ValuedClause
from reticle.host.engine.matching import follow
from reticle.host.engine.outcome import GRADES, Grade, Outcome, inconclusive
from reticle.host.engine.scalars import exactly, is_same, sole_number
from reticle.host.protocol.events import Event, Request, Signal
from reticle.host.protocol.model import Strict
from reticle.host.protocol.readings import Read, Reading
from reticle.host.protocol.vocabulary import Channel
from reticle.host.redaction import MASK
from reticle.host.timeline.requests import describe, parse_request_body
from reticle.host.timeline.story import Seen, Story


class _EventSide(Strict):
    """The last matching event of the window."""

    grade: ClassVar[Grade]
    blinded_by: ClassVar[tuple[Channel, ...]]
    path: str

    @abstractmethod
    def events(self, story: Story) -> list[Seen[Any]]: ...

    @abstractmethod
    def value_of(self, event: Any, story: Story) -> Any: ...

    def value(self, story: Story) -> Any:
        counted = [seen for seen in self.events(story) if story.counts(seen)]
        return self.value_of(counted[-1].event, story) if counted else MISSING


class NetSide(_EventSide):
    grade, blinded_by = "net", NetClause.blinded_by
    source: Literal["net"] = Field(alias="from")
    url_contains: Text
    method: Text | None = None
    body: Literal["response", "request"] = "response"

    @cached_property
    def clause(self) -> NetClause:
        return NetClause(kind="net", url_contains=self.url_contains, method=self.method)

    def events(self, story: Story) -> list[Seen[Any]]:
        return [seen for seen in story.requests if self.clause.addresses(seen.event) and not seen.event.aborted]

    def value_of(self, event: Request, story: Story) -> Any:
        if event.is_open:
            return Unsure(f"{describe(event, story)} has not finished")
        is_sent = self.body == "request"
        body, cut = (event.request_body, event.request_cut) if is_sent else (event.response_body, event.response_cut)
        if body is None or cut:
            return Unsure(f"the {self.body} body of {describe(event, story)} was not recorded whole")
        parsed = parse_request_body(body) if is_sent else parse_body(body)
        return follow(parsed, self.path) if self.path else parsed

    def __str__(self) -> str:
        return f"{self.path} in the {self.body} of {(self.method or '').upper()} {self.url_contains}".replace("  ", " ")


class SignalSide(_EventSide):
    grade, blinded_by = "signal", ("signal",)
    source: Literal["signal"] = Field(alias="from")
    name: Text

    def events(self, story: Story) -> list[Seen[Any]]:
        return [seen for seen in story.of(Signal) if seen.event.name == self.name]

    def value_of(self, event: Signal, story: Story) -> Any:
        if event.cut:
            return Unsure("the signal's data was too large to record whole")
        return follow(event.payload, self.path) if self.path else event.payload

    def __str__(self) -> str:
        return f"{self.path} in the signal {self.name}"


class StateSide(Strict):
    source: Literal["state"] = Field(alias="from")
    path: str
    store: str | None = None

    @cached_property
    def clause(self) -> ValuedClause:
        return StateClause(kind="state", path=self.path, store=self.store)

    def __str__(self) -> str:
        return f"the state at {self.path}"


class TextSide(Strict):
    source: Literal["text"] = Field(alias="from")
    scope: Text

    @cached_property
    def clause(self) -> ValuedClause:
        return TextClause(kind="text", scope=self.scope, satisfies=Satisfies(name="nonEmpty"))

    def __str__(self) -> str:
        return f"the text of {self.scope}"


Side = Annotated[NetSide | SignalSide | StateSide | TextSide, Field(discriminator="source")]


class CompareClause(Clause):
    left: Side
    right: Side
    mode: Literal["value", "number"] = Field("value", alias="as")
    tolerance: FiniteFloat = Field(0, ge=0)

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if self.left.model_dump() == self.right.model_dump():
            raise ValueError("`left` and `right` are the same, so they would always agree")
        if self.tolerance and self.mode != "number":
            raise ValueError('`tolerance` needs `as: "number"`')
        return self

    @property
    def _live(self) -> list[ValuedClause]:
        return [side.clause for side in (self.left, self.right) if isinstance(side, StateSide | TextSide)]

    @property
    def _of_events(self) -> list[_EventSide]:
        return [side for side in (self.left, self.right) if isinstance(side, _EventSide)]

    @property
    def _grade(self) -> Grade:
        return max([*(each.grade for each in self._live), *(each.grade for each in self._of_events)], key=GRADES.index)

    @property
    def is_consequence(self) -> bool:
        return self._grade != "presence"

    @property
    def lasts(self) -> bool:
        return not self._of_events

    def reads(self, negated: bool = False) -> dict[str, Read]:
        return {name: read for clause in self._live for name, read in clause.reads().items()}

    def names(self, request: Request) -> bool:
        return any(isinstance(side, NetSide) and side.clause.names(request) for side in self._of_events)

    def concerns(self, event: Event) -> bool:
        return any(clause.concerns(event) for clause in self._live)

    def _value(self, side: Side, story: Story, readings: dict[str, Reading]) -> Any:
        value = side.value(story) if isinstance(side, NetSide | SignalSide) else side.clause.value_among(readings)
        if isinstance(value, list | dict):
            return Unsure(f"{side} is a list or an object; use a longer path")
        if isinstance(value, str) and MASK in value:
            return Unsure(f"{side} is redacted")
        is_read = value is not MISSING and not isinstance(value, Unsure)
        if is_read and self.mode == "number" and sole_number(value) is None:
            return Unsure(f"{side} does not hold exactly one number: it is {self._shown(side, value, story)}")
        return value

    def _shown(self, side: Side, value: Any, story: Story) -> str:
        shown = "not there" if value is MISSING else story.redactor.quote(value, key=getattr(side, "path", ""))
        return f'"{shown}"' if isinstance(value, str) and shown[:1] != '"' else shown

    def _agree(self, left: Any, right: Any) -> bool:
        if left is MISSING or right is MISSING:
            return False
        one, other = sole_number(left), sole_number(right)
        if self.mode == "value" or one is None or other is None:
            return is_same(left, right)
        return abs(one - other) <= exactly(self.tolerance)

    def _judge(self, story: Story, readings: dict[str, Reading]) -> Outcome:
        sides = (self.left, self.right)
        left, right = values = [self._value(side, story, readings) for side in sides]
        if unsure := next((each for each in values if isinstance(each, Unsure)), None):
            return inconclusive(unsure.why)
        shown = [self._shown(side, value, story) for side, value in zip(sides, values, strict=True)]
        observed = f"the first is {shown[0]}, and the second {shown[1]}"
        passed = self._agree(left, right)
        if not passed and self.mode == "value" and sole_number(left) == sole_number(right) is not None:
            observed += ' (to compare their numbers, add `as: "number"`)'
        unmet = [side for side in self._of_events if not any(map(story.counts, side.events(story)))]
        channels = [channel for side in self._of_events for channel in side.blinded_by]
        unread = (
            clause.unread(readings[clause.key], story, False)
            for clause in self._live
            if clause.value_among(readings) is MISSING
        )
        return Outcome(
            passed,
            evidence={"left": shown[0], "right": shown[1]},
            grade=self._grade,
            assertion="compare",
            expected=f"{self.left} to equal {self.right}",
            observed=observed,
            gap=story.gap_in(*channels) or next(filter(None, unread), None),
            # A later request or signal would take the place of the one that was compared.
            rests_on_absence=bool(self._of_events),
            ambient=next((str(side) for side in unmet if side.events(story)), None),
            traced=are_caused([seen for side in self._of_events for seen in side.events(story) if story.counts(seen)]),
        )

    def evaluate(self, story: Story, negated: bool = False) -> Outcome:
        return self._judge(story, story.page.readings)

    def is_news(self, story: Story, negated: bool = False) -> bool | None:
        assert story.acted
        if self._of_events:
            return None if negated and not any(side.events(story) for side in self._of_events) else True
        before = self._judge(story, story.acted.baseline)
        return story.crossed_documents or bool(before.inconclusive) or before.passed == negated
