"""What the app's servers and workers have reported, until the tab that caused each unit asks for it."""

import re
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import unquote, urldefrag, urlsplit

from reticle.host.bounded import remember
from reticle.host.protocol.server import SERVER_TIMING_NAME, Catalog, Handled, Process, Queue, Socket, Started
from reticle.host.protocol.session import ProcessGone

_REMEMBERED = 2000
_MAX_PROCESSES = 500
_MAX_REDIRECTS = 20
_CLOCK_SLACK_MS = 20
_SERVER_ID = re.compile(rf'(?:^|,)\s*{SERVER_TIMING_NAME};desc="?([\w-]+)')


def server_id_in(server_timing: str | None) -> str | None:
    stamp = _SERVER_ID.search(server_timing or "")
    return stamp[1] if stamp else None


def is_same_url(one: str, other: str) -> bool:
    """A server may escape a path in another way than the browser did."""
    return unquote(urldefrag(one).url) == unquote(urldefrag(other).url)


def is_same_route(one: str, other: str) -> bool:
    """Whatever its origin, which a dev server's proxy changes."""
    first, second = urlsplit(one), urlsplit(other)
    return (unquote(first.path), first.query) == (unquote(second.path), second.query)


class Ended(NamedTuple):
    at: float
    changed: list[str]


class ServerLog:
    def __init__(self) -> None:
        self._records: dict[str, Handled] = {}
        self._arrived: dict[str, float] = {}
        self._updated: dict[str, float] = {}
        self._came_from: dict[str, str] = {}
        self._attempts: dict[tuple[str, str], list[str]] = {}
        self._sendings: dict[tuple[str, str], set[float]] = {}
        self._messages: dict[tuple[str, int], str] = {}
        self.garbled: dict[str, str] = {}
        """By unit, why its report did not parse."""
        self.processes: dict[str, Process] = {}
        self.ended: dict[str, Ended] = {}
        self.catalogs: dict[str, Catalog] = {}
        self.sockets: dict[str, tuple[Socket, str]] = {}
        """With the process that has each."""
        self._compiling_since: dict[str, float] = {}
        self._compiled_ms: dict[str, float] = {}
        self.served_since = -float("inf")
        """When the newest process that serves requests was first heard of."""

    def add(self, handled: Handled, now: float) -> None:
        if handled.job and handled.id not in self._records:
            key = handled.job.queue, handled.job.key
            remember(self._attempts, key, [*self._attempts.get(key, [])[-100:], handled.id], _REMEMBERED)
        for started in handled.started:
            key = started.queue, started.key
            remember(self._sendings, key, {*sorted(self._sendings.get(key, ()))[-100:], started.at}, _REMEMBERED)
        if message := handled.message:
            remember(self._messages, (message.socket.id, message.number), handled.id, _REMEMBERED)
            remember(self.sockets, message.socket.id, (message.socket, handled.process), _REMEMBERED)
        remember(self._records, handled.id, handled, _REMEMBERED)
        remember(self._arrived, handled.id, self._arrived.get(handled.id, now), _REMEMBERED)
        self._updated.pop(handled.id, None)  # It stays in the order of time.
        remember(self._updated, handled.id, now, _REMEMBERED)
        self.garbled.pop(handled.id, None)

    def add_garbled(self, server_id: str, why: str) -> None:
        remember(self.garbled, server_id, why, _REMEMBERED)

    def _note_compiling(self, process: str, is_compiling: bool, now: float) -> None:
        if is_compiling:
            self._compiling_since.setdefault(process, now)
        elif (since := self._compiling_since.pop(process, None)) is not None:
            stage = self.processes[process].stage
            self._compiled_ms[stage] = self._compiled_ms.get(stage, 0) + now - since

    def time_compiling(self, stage: str, now: float) -> float:
        """How long its dev servers have kept requests waiting, in all."""
        ongoing = (now - at for process, at in self._compiling_since.items() if self.processes[process].stage == stage)
        return self._compiled_ms.get(stage, 0) + sum(ongoing)

    def add_process(self, process: Process, now: float) -> None:
        if process.serves and not getattr(self.processes.get(process.id), "serves", False):
            self.served_since = now
        self._note_compiling(process.id, process.is_compiling, now)
        self.processes[process.id] = process
        self.ended.pop(process.id, None)
        for socket in process.sockets:
            remember(self.sockets, socket.id, (socket, process.id), _REMEMBERED)

    def end_process(self, gone: ProcessGone, now: float) -> None:
        self._note_compiling(gone.id, False, now)
        self.ended[gone.id] = Ended(now, gone.changed)
        self.catalogs.pop(gone.id, None)
        if len(self.ended) > _MAX_PROCESSES:
            oldest = next(iter(self.ended))
            del self.ended[oldest]
            self.processes.pop(oldest, None)

    def living(self) -> list[Process]:
        return [each for each in self.processes.values() if each.id not in self.ended]

    def tables(self, read: frozenset[str] = frozenset()) -> tuple[frozenset[str], bool]:
        """The tables of the app's databases, and whether those are all. `read` are those that the host has found."""
        names = read.union(name.lower() for catalog in self.catalogs.values() for name in catalog.tables)
        has_other = any(each.hides == "sql" for process in self.living() for each in process.unwatched)
        is_whole = all(each.is_whole and (read or not each.is_left_to_host) for each in self.catalogs.values())
        return names, bool(names) and not has_other and is_whole

    def all(self) -> list[Handled]:
        return list(self._records.values())

    def stage_of(self, handled: Handled) -> str:
        process = self.processes.get(handled.process)
        return process.stage if process else ""

    def with_sql_since(self, moment: float, stage: str) -> list[Handled]:
        recent = takewhile(lambda key: self._updated[key] >= moment, reversed(self._updated))
        return [each for each in filter(None, map(self.get, recent)) if each.sql and self.stage_of(each) == stage]

    def at_work_since(self, moment: float, stage: str) -> list[Handled]:
        busy = (each for each in self._records.values() if each.open or self.updated(each) >= moment)
        return [each for each in busy if self.stage_of(each) == stage]

    def get(self, server_id: str | None) -> Handled | None:
        return self._records.get(server_id or "")

    def arrived(self, handled: Handled) -> float:
        return self._arrived.get(handled.id, 0)

    def updated(self, handled: Handled) -> float:
        return self._updated.get(handled.id, 0)

    def was_cut_short(self, handled: Handled) -> bool:
        return handled.open and handled.process in self.ended

    def message(self, socket: Socket, number: int) -> Handled | None:
        return self.get(self._messages.get((socket.id, number)))

    def attempts_at(self, started: Started) -> list[Handled]:
        """An app may give several jobs the same id, one after another."""
        key = started.queue, started.key
        until = min((at for at in self._sendings.get(key, ()) if at > started.at), default=float("inf"))
        known = filter(None, map(self.get, self._attempts.get(key, [])))
        return sorted((each for each in known if started.at <= each.began < until), key=lambda each: each.began)

    def is_busy(self, queue: Queue) -> bool:
        running = (each for each in self._records.values() if each.open and not self.was_cut_short(each))
        return any(each.job and each.job.queue == queue for each in running)

    def claim_crash(self, method: str, url: str, after: float) -> str | None:
        """The id of the one request that raised at this address."""
        crashes = [
            each
            for each in self._records.values()
            if each.exceptions and each.method == method and (each.unstamped or each.status >= 500)
            if (is_same_route if each.forwarded else is_same_url)(each.url, url)
            if self._arrived.get(each.id, 0) >= after - _CLOCK_SLACK_MS
        ]
        return crashes[0].id if len(crashes) == 1 else None

    def _redirected_to(self, handled: Handled, after: float) -> Handled | None:
        """A page never sees a redirect's own id. Where two could have led here, neither is guessed at."""
        if handled.id not in self._came_from:
            taken = set(self._came_from.values())
            candidates = [
                each
                for each in self._records.values()
                if each.location and is_same_url(each.location, handled.url) and each.is_document == handled.is_document
                if each.id not in taken and each is not handled and self._arrived.get(each.id, 0) >= after
            ]
            if len(candidates) != 1:
                return None
            remember(self._came_from, handled.id, candidates[0].id, _REMEMBERED)
        return self.get(self._came_from[handled.id])

    def hops(self, last: Handled, after: float, is_first: Callable[[list[Handled]], bool]) -> list[Handled] | None:
        """The redirects that led to a request, and itself; None unless all of them are known."""
        chain = [last]
        while not is_first(chain):
            earlier = self._redirected_to(chain[0], after)
            if earlier is None or len(chain) > _MAX_REDIRECTS:
                return None
            chain.insert(0, earlier)
        return chain
