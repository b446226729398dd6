"""What `text` and `state` share: a value that is read from the page, and may have to satisfy a property."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any

from reticle.host.answers.base import MISSING
from reticle.host.engine.clauses.live import LiveClause
from reticle.host.engine.clauses.satisfies import Satisfies, Unsure
from reticle.host.engine.outcome import Outcome, inconclusive
from reticle.host.protocol.readings import Reading
from reticle.host.timeline.story import Story


class ValuedClause(LiveClause):
    satisfies: Satisfies | None = None

    @abstractmethod
    def value_in(self, reading: Reading) -> Any:
        """MISSING if it is not there, and Unsure if it could not be read whole."""

    @abstractmethod
    def shown(self, value: Any, story: Story) -> str: ...

    def value_among(self, readings: dict[str, Reading]) -> Any:
        reading = readings.get(self._name(False)) or readings.get(self._name(True))
        if reading is None or reading.error:
            return Unsure(f"the page could not be read{f': {reading.error}' if reading else ''}")
        return self.value_in(reading)

    def is_news(self, story: Story, negated: bool = False) -> bool:
        return bool(self.satisfies and self.satisfies.is_relative) or super().is_news(story, negated)

    def with_property(self, outcome: Outcome, reading: Reading, story: Story, subject: str) -> Outcome:
        """`outcome` is that of its other fields."""
        if not self.satisfies or not outcome.passed:
            return outcome
        why = f"`{self.satisfies.name}` needs a reading from before an action, so give it as that action's `until`"
        before = Unsure(why) if story.before is None else self.value_among(story.before)
        value = self.value_in(reading)
        holds = value if isinstance(value, Unsure) else self.satisfies.holds(value, before)
        if isinstance(holds, Unsure):
            return inconclusive(f"{subject}: {holds.why}")
        observed = f"it is {self.shown(value, story)}"
        if self.satisfies.is_relative:
            observed += f", and was {'not there' if before is MISSING else self.shown(before, story)}"
        return replace(
            outcome,
            passed=holds,
            assertion=f"{self.kind}.satisfies",
            expected=f"{subject} to satisfy {story.redactor.quote(str(self.satisfies))}",
            observed=observed,
            rests_on_absence=self.satisfies.name == "unchanged",
        )
