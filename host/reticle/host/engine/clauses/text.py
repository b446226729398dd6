"""`text`: the page shows these words."""

from reticle.host.engine.clauses.base import Count, Text
from reticle.host.engine.clauses.live import ShownClause, hindrance_in
from reticle.host.engine.outcome import Outcome, allows_none, amount, bounds, inconclusive, tally
from reticle.host.protocol.readings import Read, Reading, TextRead
from reticle.host.timeline.story import Story


class TextClause(ShownClause):
    advertised = ("contains", "absent")
    aliases = {"text": "contains", "value": "contains", "query": "contains"}
    contains: Text
    visible: bool | None = None
    scope: str | None = None
    count: Count | None = None
    ignore_case: bool = False

    @property
    def wording(self) -> str:
        return self.contains

    def read(self, exhaustive: bool) -> Read:
        return TextRead(
            kind="text",
            contains=self.contains,
            scope=self.scope,
            hidden_too=self.visible is False,
            ignore_case=self.ignore_case,
            exhaustive=exhaustive,
        )

    def judge(self, reading: Reading, story: Story) -> Outcome:
        wanted = self.wanted
        if reading.scope_missing and allows_none(wanted):
            return inconclusive(f"the scope {self.scope} matches nothing, so nothing was searched")
        text, hindrance = story.redactor.quote(reading.text), hindrance_in(reading, story)
        if hindrance and wanted and 0 < bounds(wanted)[0] <= reading.count <= bounds(wanted)[1]:
            return inconclusive(f"the page has the text as often as expected, but at least once it is {hindrance}")
        if reading.count:
            observed = f'it is shown {reading.count} time{"s" * (reading.count > 1)}, as in "{text}"'
        elif hindrance:
            observed = f"it is {hindrance}"
        elif reading.present:
            observed = "it is only in a part of the page that is hidden"
        else:
            observed = (
                f"the scope {self.scope} matches nothing" if reading.scope_missing else f'the page shows "{text}"'
            )
        return tally(
            reading.count,
            wanted,
            gap=self.unread(reading, story, allows_none(wanted)),
            cumulative=False,
            evidence={"text": story.redactor.quote(reading.text, limit=100)} if reading.count else None,
            assertion="text.absent" if self.absent else "text.count" if reading.count else "text.present",
            expected=amount(wanted, f'text "{self.contains}"'),
            observed=observed,
        )
