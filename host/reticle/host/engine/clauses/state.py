"""`state`: one of the app's stores holds a value."""

from collections.abc import Iterator
from typing import Any

from reticle.host.answers.base import MISSING
from reticle.host.engine.clauses.base import Pattern
from reticle.host.engine.clauses.satisfies import Unsure
from reticle.host.engine.clauses.valued import ValuedClause
from reticle.host.engine.matching import matches
from reticle.host.engine.outcome import Outcome, inconclusive
from reticle.host.errors import Json
from reticle.host.protocol.events import Event, StateChange
from reticle.host.protocol.readings import Read, Reading, StateRead, StoreReading
from reticle.host.timeline.story import Story


class StateClause(ValuedClause):
    grade = "state"
    advertised = ("path", "equals")
    path: str
    store: str | None = None
    equals: Pattern = None

    @classmethod
    def proposals(cls, story: Story) -> Iterator[Json]:
        for change in (seen.event for seen in story.own(StateChange)):
            if isinstance(change.value, int | str) and not story.redactor.is_sensitive(change.path):
                yield {"store": change.name, "path": change.path, "equals": change.value}

    def concerns(self, event: Event) -> bool:
        return isinstance(event, StateChange) and event.path in ("", self.path.partition(".")[0])

    def read(self, exhaustive: bool) -> Read:
        return StateRead(kind="state", store=self.store, path=self.path)

    def shown(self, value: Any, story: Story) -> str:
        return story.redactor.quote(value, key=self.path or "state")

    def _holder(self, reading: Reading) -> StoreReading | Unsure | None:
        if not reading.results:
            names = ", ".join(reading.store_names)
            which = f"no store is named {self.store!r} (there is: {names})" if names else "the page has no store"
            return Unsure(f"{which}; register one with reticle.registerStore(name, store)")
        holders = [result for result in reading.results if result.found]
        if len(holders) > 1:
            names = ", ".join(each.store for each in holders)
            return Unsure(f"several stores hold {self.path} ({names}); name one with `store`")
        broken = (
            Unsure(f"reading the store {each.store} threw {each.error}") for each in reading.results if each.error
        )
        return holders[0] if holders else next(broken, None)

    def value_in(self, reading: Reading) -> Any:
        holder = self._holder(reading)
        if not isinstance(holder, StoreReading):
            return holder or MISSING
        too_large = Unsure(f"the value at {self.path} is too large to compare; use a longer path")
        return too_large if holder.cut else holder.value

    def judge(self, reading: Reading, story: Story) -> Outcome:
        holder = self._holder(reading)
        if isinstance(holder, Unsure):
            return inconclusive(holder.why)
        if holder is None:
            keys = ", ".join(key for result in reading.results for key in result.keys[:12])
            return Outcome(
                False,
                assertion="state.path",
                expected=f"state at {self.path}",
                observed=f"the path ends at the keys [{keys}]",
            )
        if holder.cut and self.has("equals"):
            return inconclusive(self.value_in(reading).why)
        shown = self.shown(holder.value, story)
        outcome = Outcome(
            not self.has("equals") or matches(self.equals, holder.value),
            evidence={"store": holder.store, "path": self.path, "value": holder.value if len(shown) < 200 else shown},
            grade=self.grade,
            assertion="state.equals",
            expected=f"{self.path} to be {self.shown(self.equals, story)}",
            observed=f"it is {shown}",
        )
        return self.with_property(outcome, reading, story, self.path or "the state")
