"""`net`: the page made a request."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

from pydantic import model_validator

from reticle.host.engine.clauses.requests import RequestClause, proposed
from reticle.host.engine.clauses.server import unfinished_work
from reticle.host.engine.outcome import Outcome, inconclusive
from reticle.host.errors import Json
from reticle.host.protocol.events import Request
from reticle.host.timeline.calls import calls_in
from reticle.host.timeline.requests import describe, is_first_party, is_write
from reticle.host.timeline.story import Story


class NetClause(RequestClause):
    grade = "net"
    blinded_by = ("net", "load")
    advertised = ("method", "urlContains", "status", "count", "bodyMatches")
    repeatable: bool = False
    """The same write may be sent to it twice."""

    @model_validator(mode="after")
    def _names_what_may_repeat(self) -> Self:
        if self.repeatable and not (self.url_contains or "").strip():
            raise ValueError("`repeatable` needs a `urlContains`")
        return self

    @classmethod
    def proposals(cls, story: Story) -> Iterator[Json]:
        for request in (seen.event for seen in story.requests if seen.cause == "caused"):
            if request.ok and is_write(request) and is_first_party(request, story):
                yield proposed(request)

    def names(self, request: Request) -> bool:
        return bool(self.url_contains) and self.addresses(request)

    def judge(self, story: Story) -> Outcome:
        outcome = super().judge(story)
        if not (self.url_contains and outcome.rests_on_absence) or any(
            self.addresses(each.event) for each in story.requests
        ):
            return outcome
        calls = calls_in(story)
        if call := next(
            (each.event for each in calls.requests if calls.counts(each) and self.addresses(each.event)), None
        ):
            return inconclusive(f"`net` is what the page sends; the server sent {describe(call, story)}, so use `call`")
        # Work that is not seen may be sending it.
        return replace(outcome, gap=outcome.gap or unfinished_work(story)) if outcome.passed else outcome
