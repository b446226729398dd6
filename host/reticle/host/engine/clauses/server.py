"""What the clauses share that are judged on what the app's server did."""

from abc import abstractmethod
from dataclasses import replace

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.outcome import Outcome, inconclusive
from reticle.host.protocol.events import Request, Stream
from reticle.host.protocol.server import Handled
from reticle.host.timeline.requests import describe, is_write, short_url
from reticle.host.timeline.story import Served, Story

_OFF_STAGE = "start the app's server with `reticle run -- COMMAND`, or open it on a stage (`reticle init`)"
_ON_STAGE = "a stage sees inside Python and Node servers only, so check the page or its requests instead"
UNSURE = {
    "shared": "may be another's doing, since other work ran on the server meanwhile; repeat the action by itself",
    "late": "may be a timer's doing, since the stage saw it while no work of the action's was running",
}
"""Why something that only the stage saw proves nothing, by its credit."""


def watch_advice(story: Story) -> str:
    return _ON_STAGE if story.is_staged else _OFF_STAGE


def no_channel(story: Story) -> str:
    return f"no server evidence is reaching Reticle; {watch_advice(story)}"


def reports(story: Story, *, counted: bool = True) -> list[Handled]:
    return [each.handled for each in story.units(counted=counted)]


def caused(story: Story) -> list[Served]:
    return [each for each in story.served if each.request.cause == "caused"]


def handler_line(story: Story) -> str | None:
    """Of the action's request, and of a write before a read."""

    def only_reads(served: Served) -> bool:
        return isinstance(served.request.event, Request) and not is_write(served.request.event)

    own = story.own_served
    return next(filter(None, (each.handled.handler_at for each in sorted(own, key=only_reads))), None)


def unfinished_work(story: Story) -> str | None:
    return next((f"{each.words} is outstanding; {each.advice}" for each in story.awaited if not each.is_brief), None)


def unseen_work(story: Story) -> str | None:
    """Work of the server's that has not ended, or that no agent saw."""
    if unfinished := unfinished_work(story):
        return unfinished
    reported = {id(each.request.event) for each in story.served}
    for request in (seen.event for seen in story.requests if story.counts(seen)):
        if id(request) not in reported and is_write(request) and not request.error:
            return f"no agent reported on {describe(request, story)}; if it is the app's, {watch_advice(story)}"
    for frame in (seen.event for seen in story.of(Stream) if story.counts(seen)):
        if id(frame) not in reported and frame.direction == "out" and not frame.from_poll:
            return f"no agent reported on a message to {short_url(frame.url, story)}"
    return None


class OnServer(Clause):
    absent: bool = False

    def gap(self, story: Story) -> str | None:
        return story.gap_in("server", "net", "load", *self.blinded_by) or unseen_work(story)

    @staticmethod
    def marked(outcome: Outcome, story: Story) -> Outcome:
        return replace(outcome, on_server=True) if story.server_seen else inconclusive(no_channel(story))


class ServerClause(OnServer):
    @abstractmethod
    def judge(self, story: Story) -> Outcome: ...

    def evaluate(self, story: Story, negated: bool = False) -> Outcome:
        return self.marked(self.judge(story), story)
