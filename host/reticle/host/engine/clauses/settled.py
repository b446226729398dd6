"""`settled`: the page has gone quiet. It proves nothing."""

from pydantic import Field

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.outcome import Outcome
from reticle.host.protocol.events import Event
from reticle.host.timeline.outstanding import BUSY
from reticle.host.timeline.requests import describe
from reticle.host.timeline.story import Seen, Story

_ACTIVITY = ("net.pending", "net.request", "dom.batch", "document.ready")


class SettledClause(Clause):
    grade = "none"
    quiet_ms: int = Field(500, ge=0, le=60000)

    def evaluate(self, story: Story, negated: bool = False) -> Outcome:
        def is_own(seen: Seen[Event]) -> bool:
            return seen.cause != "ambient" and not seen.event.from_poll

        unanswered = [seen.event for seen in story.requests if is_own(seen) and seen.event.type == "net.pending"]
        last = max(
            (seen.event.at for seen in story.events if is_own(seen) and seen.event.type in _ACTIVITY),
            default=story.started_at,
        )
        observed = BUSY if story.page.busy else f"the page changed {story.now - last:.0f} ms ago"
        return Outcome(
            not (unanswered or story.navigating or story.page.busy) and story.now - last >= self.quiet_ms,
            grade=self.grade,
            assertion="settled",
            expected=f"{self.quiet_ms} ms of quiet",
            observed=describe(unanswered[0], story) if unanswered else observed,
        )
