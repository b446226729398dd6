"""A WebSocket. Each message that it receives is a unit."""

import sys

from reticle._project import Project
from reticle.inject._agent import process
from reticle.inject._agent.background import follow_tasks
from reticle.inject._agent.link import link_to
from reticle.inject._agent.protocol import Handled, Received, Socket
from reticle.inject._agent.record import Record, fresh_id, wall_ms

# A framework may pass a message on through a queue or a callback, and run the app's code a moment later.
_HANDOVER_SECONDS = 0.02


class Line:
    """As the context of the socket's tasks, it stands for whichever message is being handled."""

    def __init__(self, project: Project, url: str) -> None:
        self._project = project
        self._socket = Socket(id=fresh_id(), url=url, openedAt=wall_ms())
        self._count = 0
        self._newest: Record | None = None
        process.sockets[self._socket["id"]] = self._socket
        link_to(project).wake()

    @property
    def unit(self) -> Record | None:
        return self._newest.unit if self._newest else None

    def received(self) -> Record | None:
        self._count += 1
        self._newest = None
        if link_to(self._project).has_host:
            message = Received(socket=self._socket, number=self._count)
            self._newest = Record(self._project, Handled(id=fresh_id(), url=self._socket["url"], message=message))
            self._newest.report()
            self._newest.has_responded = False
            follow_tasks()
        return self._newest

    @staticmethod
    def handled(record: Record | None) -> None:
        if record:
            try:
                sys.modules["asyncio"].get_running_loop().call_later(_HANDOVER_SECONDS, record.end)
            except (KeyError, RuntimeError):  # The server runs on trio.
                record.end()

    def close(self) -> None:
        process.sockets.pop(self._socket["id"], None)
