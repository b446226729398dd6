"""This process's line to the project's host: a token, then one JSON message a line.

A thread does the sending, so that no request waits for it.
"""

import atexit
import json
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from reticle._connecting import host_address
from reticle._project import Project
from reticle.inject._agent import django_users, memory_caches, process, routes
from reticle.inject._agent.protocol import ROUTES, TABLES, Handled, Process

MAX_WAITING = 500
_STUCK_SECONDS = 2
_LOOK_FOR_HOST_SECONDS = 0.25
_LOOK_AT_UNITS_SECONDS = 0.05
_WATCH_SECONDS = 300
Report = Callable[[], Handled]
State = Callable[[], str]


def _line(message: object) -> bytes:
    return json.dumps(message, ensure_ascii=False, default=str).encode(errors="replace") + b"\n"


def _answer_to(question: str) -> object:
    if question == TABLES:
        return process.catalog()
    if question == ROUTES:
        return routes.routes(process.project().root)
    asked = json.loads(question)
    return memory_caches.keep_caches(asked) if "action" in asked else django_users.make_user(asked)


def _in_background(work: Callable[..., None], *args: object) -> None:
    with suppress(RuntimeError):  # A process that is ending can start no thread.
        threading.Thread(target=work, args=args, name="reticle", daemon=True).start()


class Link:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._host_file = str(project.host_file)
        self._waiting: dict[str, Report] = {}
        self._watched: dict[str, tuple[Report, State, float]] = {}
        self._told: dict[str, str] = {}
        self._described: Process | None = None
        self._socket: socket.socket | None = None
        self._sending = threading.RLock()
        # A bare lock is the cheapest way to wake a thread.
        self._idle = threading.Lock()
        _in_background(self._run)

    @property
    def has_host(self) -> bool:
        return self._socket is not None or os.access(self._host_file, os.F_OK)

    def wake(self) -> None:
        if self._idle.locked():
            with suppress(RuntimeError):
                self._idle.release()

    def send(self, key: str, report: Report, state: State | None = None) -> None:
        """It is sent again whenever `state` changes. One that is dropped is a gap to the host."""
        if state:
            self._watched[key] = (report, state, time.monotonic() + _WATCH_SECONDS)
        if len(self._waiting) < MAX_WAITING:
            self._waiting[key] = report
        self.wake()

    def _connect(self) -> None:
        address = host_address(self._project)
        if not isinstance(address.get("agents"), int):
            return
        opened = socket.create_connection(("127.0.0.1", address["agents"]), _STUCK_SECONDS)
        opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket, self._described = opened, None
        opened.sendall(f"{address.get('token')}\n".encode())
        _in_background(self._listen, opened)

    def _listen(self, opened: socket.socket) -> None:
        unread = b""
        with suppress(Exception):
            while True:
                with suppress(TimeoutError):
                    if not (received := opened.recv(4096)):
                        break
                    *questions, unread = (unread + received).split(b"\n")
                    for answer in [_line(_answer_to(each.decode())) for each in questions]:
                        with self._sending:
                            opened.sendall(answer)
        self._drop(opened)

    def _drop(self, opened: socket.socket | None) -> None:
        if opened:
            self._socket = None if self._socket is opened else self._socket
            opened.close()

    def _deliver(self, lines: list[bytes]) -> None:
        if self._socket is None:
            self._connect()
        if opened := self._socket:
            described = process.describe(self._project.root)
            news = [_line(described)] if described is not self._described else []
            self._described = described
            if news or lines:
                opened.sendall(b"".join(news + lines))

    def _take(self) -> list[bytes]:
        for key, (report, state, until) in list(self._watched.items()):
            if (now := state()) != self._told.get(key):
                self._told[key], self._waiting[key] = now, report
            if now == "closed" or time.monotonic() > until:
                del self._watched[key], self._told[key]
        lines = []
        for key in list(self._waiting):
            with suppress(Exception):
                made = self._waiting.pop(key)()
                made["process"] = process.identity()
                lines.append(_line(made))
                if key in self._watched:
                    self._told[key] = "open" if made["open"] else "lingers" if made["lingers"] else "closed"
        return lines

    def flush(self) -> None:
        """For a process that may end without notice."""
        with suppress(Exception), self._sending:
            lines = self._take()
            for _attempt in range(2):  # A new host may have taken the old one's place.
                try:
                    self._deliver(lines)
                    break
                except OSError:
                    self._drop(self._socket)

    def _run(self) -> None:
        while True:
            self.flush()
            self._idle.acquire(timeout=_LOOK_AT_UNITS_SECONDS if self._watched else _LOOK_FOR_HOST_SECONDS)

    def abandon(self) -> None:
        """In a forked child. Its copy of the socket would hide the parent's end from the host."""
        if self._socket:
            with suppress(OSError):
                os.close(self._socket.detach())


_links: dict[Project, Link] = {}
_making = threading.Lock()


def link_to(project: Project) -> Link:
    if link := _links.get(project):
        return link
    with _making:
        return _links.get(project) or _links.setdefault(project, Link(project))


def _after_fork() -> None:
    global _making
    _making = threading.Lock()
    while _links:
        _links.popitem()[1].abandon()


@atexit.register
def _flush_all() -> None:
    for link in list(_links.values()):
        link.flush()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
