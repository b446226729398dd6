"""`signal`: the app said that something happened."""

from collections.abc import Iterator

from reticle.host.engine.clauses.base import Count, EventClause, Pattern, Text, are_caused, could_decide
from reticle.host.engine.matching import matches
from reticle.host.engine.outcome import Outcome, amount, inconclusive, listing, tally
from reticle.host.errors import Json
from reticle.host.protocol.events import Signal
from reticle.host.timeline.story import Story


class SignalClause(EventClause):
    grade = "signal"
    blinded_by = ("signal",)
    advertised = ("name", "dataMatches")
    name: Text | None = None
    data_matches: Pattern = None
    count: Count | None = None
    ambient: bool = False

    @classmethod
    def proposals(cls, story: Story) -> Iterator[Json]:
        return ({"name": seen.event.name} for seen in story.own(Signal))

    def judge(self, story: Story) -> Outcome:
        def is_named(signal: Signal) -> bool:
            return signal.name == self.name if self.name else not signal.name.startswith("reticle:")

        def fits(signal: Signal) -> bool:
            return not self.has("data_matches") or matches(self.data_matches, signal.payload, partial=True)

        def show(signal: Signal) -> str:
            return f"{signal.name} {story.redactor.quote(signal.payload, limit=120)}"

        signals = [seen for seen in story.of(Signal) if self.ambient or story.counts(seen)]
        named = [seen for seen in signals if is_named(seen.event)]
        cut = [seen for seen in named if seen.event.cut and self.has("data_matches")]
        sizes_matter = "length" in self.key
        found = [seen for seen in named if fits(seen.event) and not (sizes_matter and seen in cut)]
        if could_decide(sum(seen not in found for seen in cut), len(found), self.count):
            return inconclusive("the signal's data was too large to record whole")
        elsewhere = [
            seen.event
            for seen in story.of(Signal)
            if not story.counts(seen) and is_named(seen.event) and fits(seen.event)
        ]
        wanted = f"signal {self.name or ''}".strip()
        if self.has("data_matches"):
            wanted += f" with data {story.redactor.quote(self.data_matches)}"
        seen_instead = listing([show(seen.event) for seen in named or signals])
        return tally(
            len(found),
            self.count,
            gap=self.gap(story),
            cumulative=True,
            grade=self.grade,
            evidence={"name": found[0].event.name, "data": found[0].event.payload} if found else None,
            assertion="signal.count" if found else "signal.payload" if named else "signal.absent",
            expected=amount(self.count, wanted),
            observed=f"saw {len(named or signals)}: {seen_instead}" if signals else "no signal was fired",
            ambient=show(elsewhere[0]) if elsewhere and not self.ambient else None,
            traced=are_caused(found),
        )
