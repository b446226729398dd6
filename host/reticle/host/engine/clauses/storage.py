"""`storage`: web storage or a cookie holds a value."""

from pydantic import Field

from reticle.host.answers.base import parse_body
from reticle.host.engine.clauses.base import Pattern
from reticle.host.engine.clauses.live import LiveClause
from reticle.host.engine.matching import matches
from reticle.host.engine.outcome import Outcome, amount, tally
from reticle.host.protocol.events import Event, StorageChange
from reticle.host.protocol.readings import Read, Reading, StorageRead
from reticle.host.protocol.vocabulary import Area
from reticle.host.timeline.story import Story


class StorageClause(LiveClause):
    grade = "state"
    advertised = ("area", "key")
    absent: bool = False
    area: Area
    storage_key: str = Field(alias="key")
    equals: Pattern = None

    def concerns(self, event: Event) -> bool:
        return isinstance(event, StorageChange) and event.key == self.storage_key

    def read(self, exhaustive: bool) -> Read:
        return StorageRead(kind="storage", area=self.area, key=self.storage_key)

    def judge(self, reading: Reading, story: Story) -> Outcome:
        key, value = self.storage_key, reading.value
        fits = value is not None and (
            not self.has("equals") or matches(self.equals, value) or matches(self.equals, parse_body(value))
        )
        shown = story.redactor.quote(value, key="cookie" if reading.http_only else key)
        wanted = f"{self.area} key {key!r}" + (
            f" equal to {story.redactor.quote(self.equals, key=key)}" if self.has("equals") else ""
        )
        return tally(
            int(fits),
            0 if self.absent else None,
            gap=self.unread(reading, story, absence=True) if value is None else None,
            cumulative=False,
            grade=self.grade,
            evidence={"area": self.area, "key": key} if fits else None,
            assertion="storage.absent" if self.absent else "storage.present" if value is None else "storage.equals",
            expected=amount(0 if self.absent else None, wanted),
            observed="it is not set" if value is None else f"it is {shown}",
        )
