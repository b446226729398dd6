"""`text`: the page shows these words."""

from typing import Any, Self

from pydantic import Field, model_validator

from reticle.host.answers.base import MISSING
from reticle.host.engine.clauses.base import Count, Text
from reticle.host.engine.clauses.live import ShownClause, hindrance_in
from reticle.host.engine.clauses.satisfies import Unsure
from reticle.host.engine.clauses.valued import ValuedClause
from reticle.host.engine.outcome import Outcome, allows_none, amount, bounds, inconclusive, tally
from reticle.host.protocol.readings import Read, Reading, TextRead
from reticle.host.timeline.story import Story


class TextClause(ValuedClause, ShownClause):
    advertised = ("contains", "absent")
    contains: Text | None = None
    visible: bool | None = None
    scope: str | None = None
    count: Count | None = None
    ignore_case: bool = False
    is_scope: bool = Field(False, alias="self")
    """The match is the scope's element itself, with all of its text."""

    @model_validator(mode="after")
    def _names_a_text(self) -> Self:
        if not self.contains and not (self.satisfies and self.scope):
            raise ValueError("`contains` is required, unless `satisfies` is given with a `scope`")
        if self.satisfies and (self.absent or self.count is not None):
            raise ValueError("`satisfies` cannot be used with `absent` or `count`")
        if self.is_scope and not self.scope:
            raise ValueError("`self` needs a `scope`")
        return self

    @property
    def wording(self) -> str | None:
        return self.contains

    def shown(self, value: Any, story: Story) -> str:
        return f'"{story.redactor.quote(value)}"'

    def value_in(self, reading: Reading) -> Any:
        if reading.count and (reading.cut or reading.value is None):
            return Unsure("the text is too long to read whole; narrow its `scope`")
        return reading.value if reading.count else MISSING

    def read(self, exhaustive: bool) -> Read:
        return TextRead(
            kind="text",
            contains=self.contains or "",
            scope=self.scope,
            hidden_too=self.visible is False,
            ignore_case=self.ignore_case,
            exhaustive=exhaustive,
            of_scope=self.is_scope or not self.contains,
            whole=bool(self.satisfies),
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
        subject = f'text "{self.contains}"' if self.contains else f"text in {self.scope}"
        outcome = tally(
            reading.count,
            wanted,
            gap=self.unread(reading, story, allows_none(wanted)),
            cumulative=False,
            evidence={"text": story.redactor.quote(reading.text, limit=100)} if reading.count else None,
            assertion="text.absent" if self.absent else "text.count" if reading.count else "text.present",
            expected=amount(wanted, subject),
            observed=observed,
        )
        return self.with_property(outcome, reading, story, f"the {subject}")
