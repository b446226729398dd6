"""What the clauses share that are read from the page as it is now."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

from reticle.host.engine.clauses.base import Clause, are_caused
from reticle.host.engine.outcome import Outcome, inconclusive
from reticle.host.protocol.events import DomChange, Event, StateChange
from reticle.host.protocol.readings import Read, Reading
from reticle.host.protocol.vocabulary import Region
from reticle.host.timeline.story import Story

_UNREAD: dict[Region, str] = {
    "closed-shadow-root": "a closed shadow root cannot be read",
    "cross-origin-frame": "a cross-origin frame cannot be read",
    "virtual-list": "a virtual list has unmounted rows",
    "http-only": "HttpOnly cookies can be read only in a driven tab",
}
_HINDRANCES = {
    "covered": "covered",
    "clipped": "cut off by a box that cannot be scrolled to it",
    "unreadable": "too faint, small or blurred to make out",
}


def hindrance_in(reading: Reading, story: Story) -> str | None:
    """What keeps a match that the page renders from a person's sight."""
    words = next(
        (_HINDRANCES[state] for each in reading.samples for state in each.states if state in _HINDRANCES), None
    )
    if not (words and reading.near):
        return words
    cover = reading.near[0]
    return f'{words} by {cover.role} "{story.redactor.quote(cover.name or cover.text, limit=60)}" ({cover.ref})'


class LiveClause(Clause):
    changed_by: ClassVar[type[Event]] = StateChange

    @abstractmethod
    def read(self, exhaustive: bool) -> Read: ...

    @abstractmethod
    def judge(self, reading: Reading, story: Story) -> Outcome: ...

    @property
    def lasts(self) -> bool:
        return True

    def reads(self, negated: bool = False) -> dict[str, Read]:
        """An absence needs to know what cannot be read."""
        exhaustive = negated or getattr(self, "absent", False) or self.has("count")
        return {self._name(negated): self.read(exhaustive)}

    def _name(self, negated: bool) -> str:
        return "not " * negated + self.key

    def unread(self, reading: Reading, story: Story, absence: bool) -> str | None:
        if reading.cut:
            return "too many elements matched to check them all"
        return next((_UNREAD[region] for region in reading.unread), None) or (None if absence else self.gap(story))

    def judge_reading(self, reading: Reading | None, story: Story) -> Outcome:
        if reading is None:
            return inconclusive("the page was still loading" if story.navigating else "the page could not be read")
        if reading.error:
            return inconclusive(f"the page could not be read: {reading.error}")
        return self.judge(reading, story)

    def evaluate(self, story: Story, negated: bool = False) -> Outcome:
        reading = story.page.readings.get(self._name(negated))
        if reading and reading.scope_missing and negated:
            return inconclusive("the scope matches nothing, so nothing was searched")
        traced = story.holds_action and are_caused(story.own(self.changed_by))
        return replace(self.judge_reading(reading, story), traced=traced)

    def is_news(self, story: Story, negated: bool = False) -> bool:
        assert story.acted
        before = self.judge_reading(story.acted.baseline.get(self._name(negated)), story)
        return story.crossed_documents or bool(before.inconclusive) or before.passed == negated


class ShownClause(LiveClause):
    """About what a person sees, which may come and go."""

    blinded_by = ("view",)
    changed_by = DomChange
    absent: bool = False

    @property
    @abstractmethod
    def wording(self) -> str | None:
        """The words that it looks for."""

    def concerns(self, event: Event) -> bool:
        if not isinstance(event, DomChange) or not self.wording:
            return False
        shown = (event.name, event.text, event.appeared, event.old if self.absent else None)
        return any(self.wording.casefold() in each.casefold() for each in shown if each)

    def evaluate(self, story: Story, negated: bool = False) -> Outcome:
        outcome = super().evaluate(story, negated)
        reading, earlier = story.page.readings.get(self.key), story.first_held.get(self.key)
        if outcome.missed and not negated and earlier and reading and reading.count < earlier.count:
            held = self.judge_reading(earlier, story)
            if held.passed:
                return replace(held, undone=None if earlier.live else held.expected, traced=outcome.traced)
        return outcome
