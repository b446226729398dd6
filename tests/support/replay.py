"""Plays a transcript through the timeline and the engine on a fake clock, as the session would."""

from typing import NamedTuple

from reticle.host.engine.decision import decide
from reticle.host.engine.predicates import parse_predicate
from reticle.host.engine.report import verdict_fields
from reticle.host.engine.trial import Trial
from reticle.host.protocol.session import ActionSent, PageRead
from reticle.host.timeline.assemble import Look, StoryContext, activity_in, browser_knew_more, story_of
from reticle.host.timeline.causes import Window
from reticle.host.timeline.outstanding import Deadlines
from reticle.host.timeline.timelines import Timelines
from reticle.host.timeline.transcript import Transcript

TAB = "s1"
FROM_BROWSER = ("hop", "script", "saving")
_PARSER = Transcript.parser()


class Line(NamedTuple):
    at: float
    sender: str
    message: dict
    delay: float = 0


class _Player:
    def __init__(self, lines):
        self.timelines, self.page, self.now = Timelines(), None, 0
        self.waiting = sorted((Line(*line) for line in lines), key=lambda line: line.at + line.delay)

    def deliver(self, line):
        self.waiting.remove(line)
        [(_, _, message)] = _PARSER.validate_python([line[:3]])
        self.timelines.feed(line.sender, message, self.now)
        if isinstance(message, PageRead):
            self.page = message.status
        return message

    def deliver_next(self):
        self.now = max(self.now, self.waiting[0].at + self.waiting[0].delay)
        return self.deliver(self.waiting[0])

    def wait(self, ms):
        """Until the page was next read. After the last reading, it stays as it was."""
        if any(line.message["kind"] == "read" for line in self.waiting):
            while not isinstance(self.deliver_next(), PageRead):
                pass
        elif self.waiting and self.waiting[0].at + self.waiting[0].delay <= self.now + ms:
            self.deliver_next()
        else:
            self.now += max(ms, 1)
            self.timelines.advance(self.now)

    def catch_up(self):
        for line in [each for each in self.waiting if each.message["kind"] in FROM_BROWSER and each.at <= self.now]:
            self.deliver(line)

    def story(self, timeline, window, ignore):
        is_there = self.page and timeline.document and timeline.document.id == self.page.document_id
        page = self.page if is_there and not timeline.navigating else None
        return story_of(timeline, window, activity_in(timeline, window, Look(page), StoryContext(ignore)))


def replay(lines, predicate, timeout_ms=4000, horizon_ms=1500, ignore=()):
    """The verdict on its last action, with `ms` for how long that took to be final."""
    player = _Player(lines)
    while any(line.message["kind"] == "sent" for line in player.waiting):
        message = player.deliver_next()
    assert isinstance(message, ActionSent)
    timeline, began, player.page = player.timelines.by_id[TAB], player.now, None
    action = timeline.causes.actions[message.id]
    trial, wait_ms = Trial(parse_predicate(predicate), Deadlines(began + timeout_ms, horizon_ms), action.acted), 0
    while True:
        if wait_ms is not None:
            player.wait(wait_ms)
        case, wait_ms = trial.consider(player.story(timeline, Window.of(action), list(ignore)))
        if wait_ms is None and timeline.is_driven:
            player.catch_up()
        if wait_ms is None and not browser_knew_more(timeline, case.story):
            return {**verdict_fields(case, decide(case)), "ms": round(player.now - began)}
