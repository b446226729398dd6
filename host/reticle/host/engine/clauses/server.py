"""What the clauses share that are judged on what the app's server did."""

from abc import abstractmethod
from dataclasses import replace

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.outcome import Outcome, inconclusive
from reticle.host.protocol.server import Handled
from reticle.host.timeline.requests import describe, is_write
from reticle.host.timeline.story import Story

NO_CHANNEL = (
    "no server evidence is reaching Reticle; add its middleware to the app's server "
    '("reticle.inject.django.ReticleMiddleware", or ReticleMiddleware(app) from reticle.inject.wsgi or .asgi)'
)


def reports(story: Story, *, counted: bool = True) -> list[Handled]:
    return [each.handled for each in story.served if story.counts(each.request) == counted]


def caused_reports(story: Story) -> list[Handled]:
    return [each.handled for each in story.served if each.request.cause == "caused"]


def handler_line(story: Story) -> str | None:
    """Of the action's request, and of a write before a read."""
    own = [each for each in story.served if each.request.cause != "ambient"]
    handlers = (each.handled.handler for each in sorted(own, key=lambda each: not is_write(each.request.event)))
    return next((f"{handler.file}:{handler.line}" for handler in handlers if handler and handler.file), None)


class ServerClause(Clause):
    blinded_by = ("server", "net", "load")
    absent: bool = False

    @abstractmethod
    def judge(self, story: Story) -> Outcome: ...

    def evaluate(self, story: Story, negated: bool = False) -> Outcome:
        return replace(self.judge(story), on_server=True) if story.server_seen else inconclusive(NO_CHANNEL)

    def gap(self, story: Story) -> str | None:
        if words := super().gap(story):
            return words
        if story.awaited:
            return f"the server has not closed {describe(story.awaited[0].event, story)}"
        reported = {each.request.event.id for each in story.served}
        for request in (seen.event for seen in story.requests if story.counts(seen)):
            if request.id not in reported and is_write(request) and not request.error:
                return f"no middleware reported on {describe(request, story)}"
        return None
