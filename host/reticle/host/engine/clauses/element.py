"""`element`: one that a locator finds is in a state."""

from reticle.host.engine.clauses.live import ShownClause, hindrance_in
from reticle.host.engine.outcome import Outcome, amount, inconclusive, listing, tally
from reticle.host.errors import Json, compact
from reticle.host.protocol.locators import Locator
from reticle.host.protocol.model import field_names
from reticle.host.protocol.readings import Descriptor, ElementRead, ElementState, Read, Reading
from reticle.host.timeline.story import Story


def _name(element: Descriptor, story: Story) -> str:
    text = f'{element.role} "{story.redactor.quote(element.name or element.text, limit=80)}"'
    facts = [*([] if element.visible else ["hidden"]), *element.states]
    given = compact(value=element.value, testid=element.testid, attrs=element.attrs)
    facts += [f"{key} {story.redactor.quote(value, key=key, limit=80)}" for key, value in given.items()]
    return f"{text} [{', '.join(facts)}]" if facts else text


class ElementClause(ShownClause):
    advertised = ("query", "state")
    query: Locator
    state: ElementState | None = None

    @classmethod
    def spelled_out(cls, fields: Json) -> Json:
        """A locator's fields may stand beside `kind`."""
        flat, query = {key: fields[key] for key in field_names(Locator) if key in fields}, fields.get("query", {})
        rest = {key: value for key, value in fields.items() if key not in flat}
        return {**rest, "query": {**query, **flat}} if flat and isinstance(query, dict) else rest

    @property
    def wording(self) -> str | None:
        return self.query.name or self.query.text

    def read(self, exhaustive: bool) -> Read:
        query = self.query.to_json()
        return ElementRead(kind="element", query=query, state=self.state or "visible", exhaustive=exhaustive)

    def judge(self, reading: Reading, story: Story) -> Outcome:
        if reading.scope_missing and (self.absent or self.state == "hidden"):
            return inconclusive(f"the scope {self.query.scope} matches nothing, so nothing was searched")
        wanted = 0 if self.absent else None
        if reading.samples:
            observed = f"found {listing([_name(each, story) for each in reading.samples])}"
            if hindrance := hindrance_in(reading, story):
                observed += f", which is {hindrance}"
        elif reading.near:
            observed = f"none matches; the nearest: {listing([_name(each, story) for each in reading.near])}"
        else:
            observed = "its scope matches nothing" if reading.scope_missing else "none matches"
        first = reading.samples[0] if reading.count and reading.samples else None
        gone_from_sight = self.state == "hidden" and not reading.present and not self.absent
        if gone_from_sight:
            observed += " (for an element that is gone, use `absent`)"
        query = story.redactor.quote(self.query.to_json())
        return tally(
            reading.count,
            wanted,
            gap=self.gap(story) if reading.present and not self.absent else self.unread(reading, story, self.absent),
            cumulative=False,
            evidence=compact(ref=first.ref, role=first.role, name=first.name, value=first.value) if first else None,
            assertion="element.absent"
            if self.absent
            else f"element.{self.state or 'visible'}"
            if reading.present
            else "element.present",
            expected=amount(wanted, f"{self.state or 'visible'} element {query}"),
            observed=observed,
        )
