"""`state`: one of the app's stores holds a value."""

from collections.abc import Iterator

from reticle.host.engine.clauses.base import Pattern
from reticle.host.engine.clauses.live import LiveClause
from reticle.host.engine.matching import matches
from reticle.host.engine.outcome import Outcome, inconclusive
from reticle.host.errors import Json
from reticle.host.protocol.events import Event, StateChange
from reticle.host.protocol.readings import Read, Reading, StateRead
from reticle.host.timeline.story import Story


class StateClause(LiveClause):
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

    def judge(self, reading: Reading, story: Story) -> Outcome:
        names = ", ".join(reading.store_names)
        if not reading.results:
            which = f"no store is named {self.store!r} (there is: {names})" if names else "the page has no store"
            return inconclusive(f"{which}; register one with reticle.registerStore(name, store)")
        holders = [result for result in reading.results if result.found]
        if len(holders) > 1:
            return inconclusive(
                f"several stores hold {self.path} ({', '.join(each.store for each in holders)}); name one with `store`"
            )
        if not holders:
            if broken := next((result for result in reading.results if result.error), None):
                return inconclusive(f"reading the store {broken.store} threw {broken.error}")
            keys = ", ".join(key for result in reading.results for key in result.keys[:12])
            return Outcome(
                False,
                assertion="state.path",
                expected=f"state at {self.path}",
                observed=f"the path ends at the keys [{keys}]",
            )
        [holder] = holders
        if holder.cut and self.has("equals"):
            return inconclusive(f"the value at {self.path} is too large to compare; use a longer path")
        shown = story.redactor.quote(holder.value, key=self.path or "state")
        return Outcome(
            not self.has("equals") or matches(self.equals, holder.value),
            evidence={"store": holder.store, "path": self.path, "value": holder.value if len(shown) < 200 else shown},
            grade=self.grade,
            assertion="state.equals",
            expected=f"{self.path} to be {story.redactor.quote(self.equals, key=self.path or 'state')}",
            observed=f"it is {shown}",
        )
