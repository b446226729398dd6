"""Sends reports to the project's host from a thread, so that no request waits for it."""

import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from reticle._connecting import connect_to_host
from reticle._project import Project
from reticle.inject._evidence.protocol import Handled

if TYPE_CHECKING:
    from websockets.sync.client import ClientConnection

MAX_WAITING = 500
Report = Callable[[], Handled]


class _Sender:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._waiting: dict[str, Report] = {}
        self._changed = threading.Condition()
        self._socket: ClientConnection | None = None
        threading.Thread(target=self._run, name="reticle", daemon=True).start()

    def add(self, key: str, report: Report) -> None:
        """One that is dropped leaves its request unreported, which the host takes for a gap."""
        with self._changed:
            if len(self._waiting) < MAX_WAITING:
                self._waiting[key] = report
                self._changed.notify()

    def _deliver(self, text: str) -> None:
        with suppress(Exception):  # The host has gone, or a new one has taken its place.
            if self._socket:
                self._socket.send(text)
                return
        self._socket = connect_to_host(self._project, "/server")
        if self._socket:
            self._socket.send(text)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                report = self._waiting.pop(next(iter(self._waiting)))
            with suppress(Exception):
                self._deliver(json.dumps(report(), ensure_ascii=False).encode(errors="replace").decode())


_senders: dict[tuple[int, Project], _Sender] = {}


def send(project: Project, key: str, report: Report) -> None:
    owner = (os.getpid(), project)  # No thread survives a fork.
    (_senders.get(owner) or _senders.setdefault(owner, _Sender(project))).add(key, report)
