"""`console`: the page logged something, or threw."""

from typing import Annotated, Literal

from reticle.host.engine.clauses.base import EventClause, Lowered, are_caused
from reticle.host.engine.outcome import Outcome, amount, listing, tally
from reticle.host.protocol.events import Log
from reticle.host.protocol.vocabulary import Channel
from reticle.host.timeline.story import Story

_CHANNELS: dict[str, tuple[Channel, ...]] = {
    "log": ("console.log",), "info": ("console.info",), "warn": ("console.warn",), "debug": ("console.debug",),
    "error": ("console.error", "error"),
}  # fmt: skip


class ConsoleClause(EventClause):
    advertised = ("level", "absent")
    level: Annotated[Literal["log", "info", "warn", "error", "debug"], Lowered] | None = None
    contains: str | None = None
    absent: bool = False

    @property
    def _levels(self) -> tuple[str, ...]:
        return (self.level,) if self.level else ("log", "warn", "error")

    def fits(self, log: Log) -> bool:
        return log.level in self._levels and (self.contains or "") in log.message

    def gap(self, story: Story) -> str | None:
        logs = (seen.event for seen in story.of(Log) if story.counts(seen))
        is_cut = self.contains and any(log.cut and log.level in self._levels for log in logs)
        dropped = story.gap_in(*(channel for level in self._levels for channel in _CHANNELS[level]))
        return dropped or ("a console message was too long to record whole" if is_cut else None)

    def judge(self, story: Story) -> Outcome:
        logs = [seen for seen in story.of(Log) if story.counts(seen)]
        found = [seen for seen in logs if self.fits(seen.event)]
        lines = [f"{seen.event.level}: {story.redactor.quote(seen.event.message)}" for seen in found or logs]
        elsewhere = [seen.event for seen in story.of(Log) if not story.counts(seen) and self.fits(seen.event)]
        wanted = f"console {self.level or 'message'}" + (f" containing {self.contains!r}" if self.contains else "")
        return tally(
            len(found),
            0 if self.absent else None,
            gap=self.gap(story),
            cumulative=True,
            evidence=lines[0] if found else None,
            assertion="console.absent" if self.absent else "console.present",
            expected=amount(0 if self.absent else None, wanted),
            observed=f"saw {listing(lines)}" if lines else "nothing was logged",
            ambient=story.redactor.quote(elsewhere[0].message) if elsewhere else None,
            traced=are_caused(found),
        )
