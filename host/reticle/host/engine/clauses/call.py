"""`call`: the server sent a request to another."""

from collections.abc import Iterator
from dataclasses import replace

from reticle.host.engine.clauses.requests import RequestClause, proposed
from reticle.host.engine.clauses.server import OnServer, caused
from reticle.host.engine.outcome import Outcome
from reticle.host.errors import Json
from reticle.host.timeline.calls import calls_in, calls_of
from reticle.host.timeline.requests import is_write
from reticle.host.timeline.story import Story


class CallClause(OnServer, RequestClause):
    grade = "server"
    blinded_by = ("call",)
    advertised = ("urlContains",)

    @classmethod
    def proposals(cls, story: Story) -> Iterator[Json]:
        calls = (request for served in caused(story) for _, request in calls_of(served))
        return (proposed(request) for request in calls if request.ok and is_write(request))

    def blames(self, story: Story) -> str | None:
        calls = (pair for served in story.units() for pair in calls_of(served))
        return next((call.source for call, request in calls if self.addresses(request)), None)

    def judge(self, story: Story) -> Outcome:
        outcome = super().judge(calls_in(story))
        return self.marked(replace(outcome, gap=self.gap(story) if outcome.rests_on_absence else None), story)
