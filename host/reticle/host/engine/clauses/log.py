"""`log`: the server logged a warning, or worse."""

from typing import Annotated, Literal

from reticle.host.engine.clauses.base import Lowered
from reticle.host.engine.clauses.server import ServerClause, reports
from reticle.host.engine.outcome import Outcome, amount, listing, tally
from reticle.host.protocol.server import Logged
from reticle.host.timeline.story import Story


class LogClause(ServerClause):
    level: Annotated[Literal["warn", "warning", "error", "critical"], Lowered] | None = None
    contains: str | None = None

    def fits(self, record: Logged) -> bool:
        levels = {"warn": ("warning",), "error": ("error", "critical")}.get(self.level or "", (self.level,))
        return (self.level is None or record.level in levels) and (self.contains or "") in record.message

    def judge(self, story: Story) -> Outcome:
        records = [record for handled in reports(story) for record in handled.logs]
        found = [record for record in records if self.fits(record)]
        lines = [f"{each.level}: {story.redactor.quote(each.message)}" for each in found or records]
        wanted = 0 if self.absent else None
        return tally(
            len(found),
            wanted,
            gap=self.gap(story),
            cumulative=True,
            evidence=lines[0] if found else None,
            assertion="log.absent" if self.absent else "log.present",
            expected=amount(
                wanted,
                f"server log {self.level or 'record'}" + (f" containing {self.contains!r}" if self.contains else ""),
            ),
            observed=f"saw {listing(lines)}" if lines else "nothing was logged at warning or above",
        )
