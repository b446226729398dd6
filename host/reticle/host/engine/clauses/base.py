"""What every kind of clause is. A kind is one module that fills this in, and one line of `KINDS`."""

import json
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BeforeValidator, Field

from reticle.host.engine.matching import check_pattern
from reticle.host.engine.outcome import CONSEQUENCES, Grade, Outcome, Wanted, allows_none, bounds
from reticle.host.errors import Json
from reticle.host.protocol.events import Event, Request
from reticle.host.protocol.model import Strict
from reticle.host.protocol.readings import Read
from reticle.host.protocol.vocabulary import Channel
from reticle.host.timeline.story import Seen, Story


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("a blank text would match anything")
    return text


def _count(given: Any) -> Any:
    is_pattern = isinstance(given, dict) and given and given.keys() <= {"$gt", "$gte", "$lt", "$lte"}
    if not all(type(each) is int and each >= 0 for each in (given.values() if is_pattern else [given])):
        raise ValueError('it is a whole number from 0, or a pattern of $gt, $gte, $lt and $lte such as {"$lte":5}')
    fewest, most = bounds(given)
    if fewest > most or (fewest, most) == (0, float("inf")):
        raise ValueError(f"{'no' if fewest > most else 'any'} number would fit it")
    return given


Pattern = Annotated[Any, AfterValidator(check_pattern)]
Text = Annotated[str, AfterValidator(_not_blank)]
Count = Annotated[Annotated[int, Field(ge=0)] | dict[str, int], BeforeValidator(_count)]
Lowered = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class Clause(Strict):
    kind: str
    grade: ClassVar[Grade] = "presence"
    """How much it proves, when it holds by finding something."""
    blinded_by: ClassVar[tuple[Channel, ...]] = ()
    advertised: ClassVar[tuple[str, ...]] = ()
    """The fields that the tool list has room for."""

    @classmethod
    def spelled_out(cls, fields: Json) -> Json:
        """Its fields, from a shorthand."""
        return fields

    @classmethod
    def proposals(cls, story: Story) -> Iterator[Json]:
        """The fields of clauses of this kind that the story would have met."""
        yield from ()

    @abstractmethod
    def evaluate(self, story: Story, negated: bool = False) -> Outcome:
        """`negated` says that it stands under a `not`, which turns the outcome around afterwards."""

    def is_news(self, story: Story, negated: bool = False) -> bool | None:
        """Whether, holding now, it did not before the action. None if it cannot prove an action."""
        outcome = self.evaluate(story, negated)
        return True if outcome.evidence and outcome.passed else None

    def gap(self, story: Story) -> str | None:
        return story.gap_in(*self.blinded_by)

    def reads(self, negated: bool = False) -> dict[str, Read]:
        """What the probe must read from the live page."""
        return {key: read for child in self.children() for key, read in child.reads(negated).items()}

    def names(self, request: Request) -> bool:
        """Whether it asks about this request, which makes that the app's own."""
        return any(child.names(request) for child in self.children())

    def concerns(self, event: Event) -> bool:
        """Whether the event changed the very thing that it reads from the page."""
        return any(child.concerns(event) for child in self.children())

    def blames(self, story: Story) -> str | None:
        """The line of the server's code that best explains a miss."""
        return next(filter(None, (child.blames(story) for child in self.children())), None)

    @property
    def is_consequence(self) -> bool:
        """Whether it checks that something happened, and not only what is shown."""
        return self.grade in CONSEQUENCES and not allows_none(self.wanted)

    @property
    def wanted(self) -> Wanted:
        return 0 if getattr(self, "absent", False) else getattr(self, "count", None)

    @property
    def lasts(self) -> bool:
        """Whether it can be read again after a reload."""
        return bool(self.children()) and all(child.lasts for child in self.children())

    def has(self, field: str) -> bool:
        """Tells `equals: null` from no `equals`."""
        return field in self.model_fields_set

    def children(self) -> list["Clause"]:
        return []

    def walk(self) -> Iterator["Clause"]:
        yield self
        for child in self.children():
            yield from child.walk()

    def required(self) -> Iterator["Clause"]:
        """The clauses that must all hold: those at the top, or under `allOf`."""
        yield self

    @cached_property
    def key(self) -> str:
        return json.dumps(self.to_json(), ensure_ascii=False, separators=(",", ":"))


class EventClause(Clause):
    """Judged on the window's events."""

    since: int | None = None

    @abstractmethod
    def judge(self, story: Story) -> Outcome: ...

    def evaluate(self, story: Story, negated: bool = False) -> Outcome:
        return self.judge(story if self.since is None else story.wider.get(self.since, story))


def are_caused(found: Sequence[Seen[Event]]) -> bool:
    return all(seen.cause == "caused" for seen in found)


def could_decide(unsure: int, found: int, wanted: Wanted) -> bool:
    """Whether the matches that cannot be checked could change the result."""
    fewest, most = bounds(wanted)
    return found <= most and (found < fewest <= found + unsure or (found + unsure > most and found + unsure >= fewest))
