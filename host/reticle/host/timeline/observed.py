"""Tells which of the things that a stage saw are the action's. It sees them from outside, so time must tell."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeVar
from urllib.parse import urlsplit

from reticle.host.protocol.events import Request, Stream
from reticle.host.protocol.observed import FileChange, ObservedRead, Stopped
from reticle.host.protocol.server import Handled, Mail
from reticle.host.timeline.causes import Window
from reticle.host.timeline.requests import ignored_by, is_first_party, is_write
from reticle.host.timeline.server_log import is_same_url
from reticle.host.timeline.story import Attributed, Credit, OnStage, Seen, Story
from reticle.host.timeline.timeline import Timeline

# An agent follows the work that goes on after an answer. Without one, it is allowed this long.
_UNWATCHED_FILE_MS, _UNWATCHED_MAIL_MS = 200, 1000
_SLACK_MS = 25
_EARLIER_ACTIONS = 20
_FOR_EVER = float("inf")
_Item = TypeVar("_Item", FileChange, Mail, Stopped)


def _stamped(items: list[_Item], known: list[_Item], offset: float, now: float) -> list[_Item]:
    """Each gets its time on the host's clock: when it was first read, unless the stage knows an earlier one."""
    earlier = [(each.model_copy(update={"at": 0}), each.at) for each in known]
    stamped = []
    for item in items:
        bare = item.model_copy(update={"at": 0})
        same = next((each for each in earlier if each[0] == bare), None)
        earlier = [each for each in earlier if each is not same]
        # A file that was written again may hold the same, and a deleted one has only its folder's time.
        is_timed = item.at and not (same and isinstance(item, FileChange) and item.op == "delete")
        at = min(now, item.at + offset) if is_timed else same[1] if same else now
        stamped.append(item.model_copy(update={"at": at}))
    return stamped


def on_host_clock(reading: ObservedRead, earlier: ObservedRead | None, now: float) -> ObservedRead:
    known, offset = earlier or ObservedRead(action=reading.action), now - reading.wall
    files = _stamped(reading.files, known.files, offset, now)
    mail = _stamped(reading.mail, known.mail, offset, now)
    stopped = _stamped(reading.stopped, known.stopped, offset, now)
    return reading.model_copy(update={"files": files, "mail": mail, "stopped": stopped})


@dataclass(frozen=True)
class _Span:
    """Of work on the server, on the host's clock."""

    start: float
    end: float


def _span_of(event: Request | Stream) -> _Span:
    if isinstance(event, Stream):
        return _Span(event.at, event.at)
    return _Span(event.began_at, _FOR_EVER if event.type == "net.pending" else event.at)


def _asks_the_server(event: Request | Stream, story: Story) -> bool:
    if isinstance(event, Stream):
        return event.direction == "out" or event.transport == "fetch"
    return is_first_party(event, story) and (is_write(event) or not event.from_poll)


def _net_effect(first: Attributed[FileChange], then: Attributed[FileChange]) -> Attributed[FileChange] | None:
    """Of two steps on one file, as if they had been one."""
    if first.item.op == "create" and then.item.op == "delete":
        return None
    op = "delete" if then.item.op == "delete" else "create" if first.item.op == "create" else "update"
    credit = then.credit if then.credit == first.credit else "shared"
    return replace(then, item=then.item.model_copy(update={"op": op}), credit=credit)


def _is_same_mail(seen: Mail, reported: Mail) -> bool:
    """A library may spell a domain in another way on the wire, and a service's template has its own subject."""
    subjects = {" ".join(each.subject.split()) for each in (seen, reported)} - {""}
    names = [{address.lower().partition("@")[0] for address in each.to} for each in (seen, reported)]
    return len(subjects) <= 1 and (names[0] <= names[1] or names[1] <= names[0])


class _Attribution:
    def __init__(self, timeline: Timeline, story: Story, stage: str, began: float) -> None:
        self._timeline, self._story, self._stage = timeline, story, stage
        traffic: list[Seen[Request] | Seen[Stream]] = [*story.requests, *story.of(Stream)]
        asking = [each for each in traffic if _asks_the_server(each.event, story)]
        own_units = {each.handled.id: each.handled for each in story.units()}
        self._units = timeline.server.at_work_since(began, stage)
        self._other_units = [each for each in self._units if each.id not in own_units]
        ends = [_span_of(each.event).end for each in asking if story.counts(each)]
        ends += [timeline.server.updated(each) for each in own_units.values()]
        is_at_work = any(not each.is_brief and each.until > story.now >= each.due for each in story.awaited)
        self._own_end = _FOR_EVER if is_at_work else max(ends, default=-_FOR_EVER)
        reported = {id(each.request.event) for each in story.served}
        sent = [each.event for each in asking if story.counts(each)]
        self._is_watched = bool(own_units) and all(
            id(each) in reported or (isinstance(each, Request) and not is_write(each)) for each in sent
        )
        unfinished = [each for each in story.in_flight if _asks_the_server(each, story)]
        others = [*(each.event for each in asking if not story.counts(each)), *unfinished]
        self._rivals = [_span_of(each) for each in others if isinstance(each, Stream) or is_write(each)]
        self._rivals += [self._span_of_unit(each) for each in self._other_units if each.method not in ("GET", "HEAD")]

    def _span_of_unit(self, handled: Handled) -> _Span:
        server = self._timeline.server
        is_running = handled.open and not handled.lingers and not server.was_cut_short(handled)
        return _Span(server.arrived(handled) - handled.ms, _FOR_EVER if is_running else server.updated(handled))

    def _began(self, reading: ObservedRead) -> float:
        return self._timeline.causes.actions[reading.action].began

    def _credit(self, reading: ObservedRead, at: float, unwatched_ms: float) -> Credit:
        began = self._began(reading)
        if self._own_end < began:
            return "ambient"
        if at > self._own_end + (_SLACK_MS if self._is_watched else unwatched_ms):
            return "late"
        following = (each.began for each in self._timeline.causes.actions.values() if each.began > began)
        until = min(at + _SLACK_MS, next(following, _FOR_EVER))
        is_shared = reading.is_crowded or any(each.start < until and each.end > began for each in self._rivals)
        return "shared" if is_shared else "own"

    def _was_idle(self, at: float) -> bool:
        """Whether nothing that is known was at work on the server then."""
        timeline, since = self._timeline, at - _UNWATCHED_FILE_MS
        events = timeline.log.since(timeline.log.cursor_at(since) - 1)
        ended = (each for each in events if isinstance(each, Request | Stream) and each.type != "net.pending")
        asked = (each for each in [*ended, *timeline.open_requests.values()] if _asks_the_server(each, self._story))
        units = (
            each for each in timeline.server.at_work_since(since, self._stage) if each.method != "GET" or each.open
        )
        return not any(
            each.start <= at + _SLACK_MS for each in [*map(_span_of, asked), *map(self._span_of_unit, units)]
        )

    def _changes_by_itself(self, path: str, reading: ObservedRead) -> bool:
        began, readings = self._began(reading), list(self._timeline.observed.values())
        earlier = (change for each in readings[-_EARLIER_ACTIONS:] for change in each.files if change.at < began)
        return any(change.path == path and self._was_idle(change.at) for change in earlier)

    def files(self, readings: list[ObservedRead]) -> list[Attributed[FileChange]]:
        by_path: dict[str, Attributed[FileChange]] = {}
        for reading in readings:
            for change in reading.files:
                credit = self._credit(reading, change.at, _UNWATCHED_FILE_MS)
                is_restless = credit in ("own", "shared") and self._changes_by_itself(change.path, reading)
                now = Attributed(change, "late" if is_restless else credit)
                if net := _net_effect(first, now) if (first := by_path.pop(change.path, None)) else now:
                    by_path[change.path] = net
        return list(by_path.values())

    def mail(self, readings: list[ObservedRead]) -> Iterator[Attributed[Mail]]:
        """What an agent has reported belongs to that unit, whoever's it is."""
        reported = [mail for each in self._units for mail in each.mail]
        for reading in readings:
            for mail in reading.mail:
                if same := next((each for each in reported if _is_same_mail(mail, each)), None):
                    reported = [each for each in reported if each is not same]
                else:
                    yield Attributed(mail, self._credit(reading, mail.at, _UNWATCHED_MAIL_MS))

    def _page_needed(self, stopped: Stopped) -> bool:
        """One that no tap saw may have been the action's."""
        story, place = self._story, urlsplit(stopped.url)[1:3]
        traffic: list[Seen[Request] | Seen[Stream]] = [*story.requests, *story.of(Stream)]
        traffic += [Seen(each, "ambient") for each in story.in_flight]
        sent = [each for each in traffic if urlsplit(each.event.url)[1:3] == place]
        is_beacon = [isinstance(each.event, Request) and each.event.initiator == "beacon" for each in sent]
        return not sent or any(each.cause != "ambient" and not flag for each, flag in zip(sent, is_beacon, strict=True))

    def needed(self, stopped: Stopped, reading: ObservedRead) -> bool:
        if stopped.url and ignored_by(stopped.url, self._story):
            return False
        if stopped.by_page:
            return self._page_needed(stopped)

        def called(units: list[Handled]) -> bool:
            return any(is_same_url(call.url, stopped.url) for each in units for call in each.calls)

        if called([each.handled for each in self._story.units()]):
            return True
        return self._own_end >= self._began(reading) and not called(self._other_units)


def on_stage_in(timeline: Timeline, story: Story, window: Window) -> OnStage | None:
    readings = [timeline.observed[each.id] for each in window.actions if each.id in timeline.observed]
    if not readings:
        return None
    missing = "the stage was not read for each of its actions" if len(readings) < len(window.actions) else None
    if more := sum(each.more_files for each in readings):
        missing = f"{more} more files changed than are listed"
    if not any(each.files or each.mail or each.stopped for each in readings):
        return OnStage(unread=missing)
    attribution = _Attribution(timeline, story, readings[-1].stage, window.actions[0].began)
    stopped = [(each, attribution.needed(each, reading)) for reading in readings for each in reading.stopped]
    return OnStage(
        files=attribution.files(readings),
        mail=list(attribution.mail(readings)),
        refused=[each for each, is_needed in stopped if is_needed],
        also_stopped=[each for each, is_needed in stopped if not is_needed],
        unread=missing,
    )
