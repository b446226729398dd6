"""Joins the server's units to the page's requests and socket frames, as one tree of cause."""

from dataclasses import replace
from functools import partial

from reticle.host.answers.trpc import is_streamed_call
from reticle.host.protocol.events import Request, Stream
from reticle.host.protocol.server import PROXY_ID, Handled, Raised, Socket
from reticle.host.timeline.jobs import awaited_for, job_of
from reticle.host.timeline.requests import describe, is_write, short_url
from reticle.host.timeline.server_log import ServerLog, is_same_route, is_same_url, server_id_in
from reticle.host.timeline.story import Awaited, Gap, Job, Seen, Served, Story
from reticle.host.timeline.timeline import Timeline

SILENT_SERVER_ADVICE = "the server may be reporting to another project's host: run `reticle doctor <url>`"
# How long the report of a crash, or the end of a process, may lag behind the page's word of it.
_CRASH_MS = 300
# A report is sent as soon as the answer is out. One that is this late is probably going to another host.
_SILENT_MS = 1000
_RESTART_MS = 30_000
_WALL_SLACK_MS = 5
# Time for the message of each socket that might be the page's to be reported.
_RIVALS_MS = 150
_MAX_UNITS = 2000
_FINITE_STREAMS = ("text/x-component", "text/x-script", "text/sveltekit-data")
Root = Seen[Request] | Seen[Stream]


def name_of(served: Served, story: Story) -> str:
    event, handled = served.request.event, served.handled
    if served.attempt_at:
        return str(served.attempt_at)
    if served.parent:
        return f"{handled.method} {story.redactor.quote(handled.url, limit=120)}"
    return describe(event, story) if isinstance(event, Request) else f"a message to {short_url(event.url, story)}"


def _may_never_end(request: Request) -> bool:
    """Some frameworks stream each answer, and end it."""
    ends = is_streamed_call(request) or (request.content_type or "").startswith(_FINITE_STREAMS)
    return request.streamed and not ends


def _begins_at(url: str, hops: list[Handled]) -> bool:
    return len(hops) > 1 and is_same_url(hops[0].url, url)


class _Joiner:
    def __init__(self, timeline: Timeline, story: Story) -> None:
        self._timeline = timeline
        self._server: ServerLog = timeline.server
        self._story = story
        self.served: list[Served] = []
        self.awaited: list[Awaited] = []
        self.gaps: list[Gap] = []
        self.reloaded: str | None = None

    def _is_unfinished_write(self, served: Served) -> bool:
        event = served.request.event
        if served.parent or isinstance(event, Stream):
            return True
        return is_write(event) and event.status != 202

    def _await_unit(self, served: Served) -> None:
        story, handled, name = self._story, served.handled, name_of(served, self._story)
        words = name if served.attempt_at else f"the server's work on {name}"
        is_endless = isinstance(event := served.request.event, Request) and _may_never_end(event) and not served.parent
        if self._server.was_cut_short(handled):
            self.reloaded = self.reloaded or next(iter(self._server.ended[handled.process].changed), None)
            self.gaps.append(Gap("lost", f"the process that ran {name} ended before it was done", ("server", "error")))
        elif handled.lingers or (handled.open and handled.message and not story.holds_action):
            self.awaited.append(Awaited(words, is_brief=True, unsettles=False))
        elif handled.open and not is_endless:
            doubt = f"the server is still working on {name}" if self._is_unfinished_write(served) else None
            self.awaited.append(Awaited(words, doubt=doubt))

    def _await_report(self, name: str, server_id: str, since: float, *, writes: bool) -> None:
        story = self._story
        if why := self._server.garbled.get(server_id):
            self.gaps.append(
                Gap("garbled", f"the server's report on {name} did not parse ({why})", ("server", "error"))
            )
            return
        is_silent = story.now > since + _SILENT_MS
        advice = SILENT_SERVER_ADVICE if is_silent else Awaited.advice
        doubt = f"the server is still working on {name}" if writes else None
        self.awaited.append(Awaited(f"the server's work on {name}", advice, doubt))
        words = f"the server has sent no report on {name}" + f"; {SILENT_SERVER_ADVICE}" * is_silent
        self.gaps.append(Gap("unreported", words, ("server", "error")))

    def _add(self, root: Root, first: Handled) -> None:
        """A unit, the jobs that it started, the watched services that it called, and so on."""
        story, server, is_own = self._story, self._server, root.cause != "ambient"
        waiting: list[tuple[Handled, Handled | None, Job | None]] = [(first, None, None)]
        for handled, parent, attempt_at in waiting:
            if len(self.served) >= _MAX_UNITS:
                return self.gaps.append(
                    Gap("dropped", "the action caused too much work to follow", ("server", "error"))
                )
            served = Served(root, handled, [job_of(each, server) for each in handled.started], parent, attempt_at)
            self.served.append(served)
            waiting += [(attempt, handled, job) for job in served.jobs for attempt in job.attempts]
            for call in handled.calls:
                called = server_id_in(call.server_timing)
                if callee := server.get(called):
                    waiting.append((callee, handled, None))
                elif called and is_own and not called.startswith(PROXY_ID):
                    name = f"{call.method} {story.redactor.quote(call.url, limit=120)}"
                    self.awaited.append(Awaited(f"the report on {name}", until=server.updated(handled) + _SILENT_MS))
            if is_own:
                self._await_unit(served)
                self.awaited += filter(None, (awaited_for(job, handled, server, story.now) for job in served.jobs))
        return None

    def _explain_failure(self, event: Request | Stream, began: float) -> None:
        """A server that reloads drops its connections, and refuses new ones for a while."""
        story, server = self._story, self._server
        for process, ended in server.ended.items():
            was_down = began - _RESTART_MS < ended.at and not ended.at < server.served_since < began
            is_server = getattr(server.processes.get(process), "serves", False)
            if is_server and ended.changed and was_down and ended.at < event.at + _CRASH_MS:
                self.reloaded = ended.changed[0]
        is_watched = self._timeline.server_seen or any(each.serves for each in server.living())
        if is_watched and not self.reloaded and story.now < event.at + _CRASH_MS:
            self.awaited.append(Awaited("the server's word on a failure", until=event.at + _CRASH_MS))

    def _claim_crash(self, seen: Seen[Request]) -> None:
        """An exception that passed the agent left no id on its answer, and another origin's error page shows none."""
        request = seen.event
        request.server_id = self._server.claim_crash(request.method, request.url, request.began_at)
        self._timeline.server_seen |= bool(request.server_id)
        if not request.server_id and seen.cause != "ambient":
            self._explain_failure(request, request.began_at)

    def join_request(self, seen: Seen[Request]) -> None:
        request, story = seen.event, self._story
        if not request.server_id and ((request.status or 0) >= 500 or (request.error and not request.aborted)):
            self._claim_crash(seen)
        if not request.server_id or request.server_id.startswith(PROXY_ID):
            return
        last = self._server.get(request.server_id)
        chain = [last] if last else None
        if last and request.final_url:
            began = request.began_at - 100
            chain = self._server.hops(last, began, partial(_begins_at, request.url))
        for handled in chain or []:
            self._add(seen, handled)
        if seen.cause == "ambient":
            return
        name, writes = describe(request, story), is_write(request) and request.status != 202
        if request.server_id in self._server.garbled or not (last or _may_never_end(request)):
            self._await_report(name, request.server_id, request.at, writes=writes)
        elif not chain and not _may_never_end(request):
            doubt = f"the server is still working on {name}" if writes else None
            self.awaited.append(Awaited(f"the server's work on {name}", doubt=doubt))

    def _sockets_like(self, frame: Stream) -> list[Socket]:
        sent = frame.sent
        assert sent
        return [
            socket
            for socket, _ in self._server.sockets.values()
            if sent.opened_from - _WALL_SLACK_MS <= socket.opened_at <= sent.opened_to + _WALL_SLACK_MS
            if is_same_route(socket.url, frame.url)
        ]

    def join_frame(self, seen: Seen[Stream]) -> None:
        """A socket is known by its address and the moment of its opening. Between two alike, none is guessed."""
        frame, story, server = seen.event, self._story, self._server
        if frame.error and seen.cause != "ambient":
            self._explain_failure(frame, frame.at)
        if not frame.sent or not (sockets := self._sockets_like(frame)):
            return
        self._timeline.server_seen = True
        reported = filter(None, (server.message(each, frame.sent.number) for each in sockets))
        fitting = [each for each in reported if each.began >= frame.sent.at - _WALL_SLACK_MS]
        is_decided = len(sockets) == 1 or story.now >= frame.at + _RIVALS_MS
        name = f"a message to {short_url(frame.url, story)}"
        if len(fitting) == 1 and is_decided:
            self._add(seen, fitting[0])
        elif seen.cause == "ambient":
            return
        elif len(fitting) > 1:
            words = f"another tab's socket cannot be told from the one that {name} took; reload the page"
            self.gaps.append(Gap("unreported", words, ("server", "error")))
        elif ended := server.ended.get(server.sockets[sockets[0].id][1]):
            self.reloaded = self.reloaded or next(iter(ended.changed), None)
            self.gaps.append(Gap("lost", f"the server ended before it read {name}", ("server", "error")))
        else:
            doubt = f"the server has not read {name}" if story.holds_action else None
            self.awaited.append(
                Awaited(f"the server's work on {name}", doubt=doubt, is_brief=not doubt, unsettles=bool(doubt))
            )

    def bystanders(self, messages: list[Handled]) -> tuple[list[Handled], list[Raised]]:
        """A message may be handled outside any unit, or by the handler of an earlier one that was waiting for it."""
        server, woken = self._server, list[Raised]()
        since, theirs = min(each.began for each in messages), {each.process for each in messages}
        strays = [each for each in server.all() if each.stray and each.process in theirs and each.began >= since]
        sockets, own = {each.message.socket.id for each in messages if each.message}, {each.id for each in messages}
        for earlier in server.all() if self._story.holds_action else ():
            is_on_socket = earlier.message and earlier.message.socket.id in sockets
            if is_on_socket and earlier.id not in own and earlier.began < since:
                woken += [each for each in earlier.exceptions if each.severe and each.at >= since]
                if earlier.open and not server.was_cut_short(earlier):
                    self.awaited.append(Awaited("the handler of an earlier message", is_brief=True, unsettles=False))
        return strays, woken


def with_server_side(timeline: Timeline, story: Story) -> Story:
    joiner, server = _Joiner(timeline, story), timeline.server
    for request in story.requests:
        joiner.join_request(request)
    for frame in story.of(Stream):
        joiner.join_frame(frame)
    units = [each.handled for each in joiner.served if story.counts(each.request)]
    processes = dict.fromkeys(each.process for each in units)
    messages = [each for each in units if each.message]
    strays, woken = joiner.bystanders(messages) if messages else ([], [])
    tables, knows_all_tables = server.tables()
    return replace(
        story,
        served=joiner.served,
        awaited=joiner.awaited,
        gaps=joiner.gaps,
        reloaded=joiner.reloaded,
        strays=strays,
        woken=woken,
        processes=[server.processes[each] for each in processes if each in server.processes],
        tables=tables,
        knows_all_tables=knows_all_tables,
        server_seen=timeline.server_seen,
    )
