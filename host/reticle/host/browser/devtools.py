"""Speaks https://chromedevtools.github.io/devtools-protocol/ over a browser's pipes, where a NUL ends each message."""

import asyncio
import itertools
import json
import logging
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from reticle.host.errors import Json, ToolError

Listener = Callable[[Json], Coroutine[Any, Any, None] | None]
_log = logging.getLogger(__name__)
_running: set[asyncio.Task[None]] = set()


class DevToolsError(Exception):
    pass


class TargetClosed(DevToolsError):
    def __init__(self) -> None:
        super().__init__("the tab or the browser has been closed")


@contextmanager
def browser_errors() -> Iterator[None]:
    try:
        yield
    except DevToolsError as error:
        message = f"The browser failed: {str(error).splitlines()[0]}"
        raise ToolError("browser_failed", message, "Open the app again with reticle_navigate {url}.") from error


def in_background(work: Coroutine[Any, Any, None]) -> None:
    """For work that no longer matters once its tab has gone."""

    async def run() -> None:
        with suppress(DevToolsError):
            await work

    _running.add(task := asyncio.create_task(run()))
    task.add_done_callback(_running.discard)
    task.add_done_callback(lambda _task: work.close())


class Session:
    """With the browser, or with one of its tabs, frames or workers."""

    def __init__(self, connection: "Connection", name: str, parent: "Session | None") -> None:
        self.name, self.parent = name, parent
        self.closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._connection = connection
        self._listeners: dict[str, list[Listener]] = defaultdict(list)
        self._awaited: dict[int, asyncio.Future[Json]] = {}

    def on(self, event: str, listener: Listener) -> None:
        self._listeners[event].append(listener)

    def child(self, attached: Json) -> "Session":
        if child := self._connection.sessions.get(attached["sessionId"]):
            return child
        raise TargetClosed

    def send(self, method: str, params: Json | None = None) -> asyncio.Future[Json]:
        """It is sent at once, so commands keep their order whether or not each is awaited."""
        answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        answer.add_done_callback(lambda done: done.cancelled() or done.exception())
        if self.closed.done():
            answer.set_exception(TargetClosed())
        else:
            self._awaited[self._connection.write(self.name, method, params or {})] = answer
        return answer

    def receive(self, message: Json) -> None:
        if "id" not in message:
            for listener in self._listeners.get(message["method"], ()):
                if work := listener(message.get("params", {})):
                    in_background(work)
        elif (answer := self._awaited.pop(message["id"], None)) and not answer.done():
            if "error" in message:
                answer.set_exception(DevToolsError(message["error"]["message"]))
            else:
                answer.set_result(message["result"])

    def end(self) -> None:
        self.closed.set_result(None)
        self._listeners.clear()
        for answer in self._awaited.values():
            if not answer.done():
                answer.set_exception(TargetClosed())
        self._awaited.clear()


class Connection(asyncio.Protocol):
    def __init__(self, output: asyncio.WriteTransport) -> None:
        self.browser = Session(self, "", None)
        self.sessions = {"": self.browser}
        self._output = output
        self._numbers = itertools.count(1)
        self._unfinished: list[bytes] = []

    def write(self, session: str, method: str, params: Json) -> int:
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": params} | ({"sessionId": session} if session else {})
        if not self._output.is_closing():
            self._output.write(json.dumps(message).encode() + b"\0")
        return number

    def _end(self, session: Session) -> None:
        del self.sessions[session.name]
        for child in [each for each in self.sessions.values() if each.parent is session]:
            self._end(child)
        session.end()

    def _dispatch(self, message: Json) -> None:
        if not (session := self.sessions.get(message.get("sessionId", ""))):
            return
        if message.get("method") == "Target.attachedToTarget":
            name = message["params"]["sessionId"]
            self.sessions[name] = Session(self, name, session)
        elif message.get("method") == "Target.detachedFromTarget" and message["params"]["sessionId"] in self.sessions:
            self._end(self.sessions[message["params"]["sessionId"]])
        session.receive(message)

    def data_received(self, data: bytes) -> None:
        *ends, rest = data.split(b"\0")
        for end in ends:
            message, self._unfinished = b"".join([*self._unfinished, end]), []
            try:
                self._dispatch(json.loads(message.decode(errors="replace")))
            except Exception:  # One tab's surprise must not cut off every other tab.
                _log.exception("A message from the browser could not be handled")
        self._unfinished.append(rest)

    def connection_lost(self, exc: Exception | None) -> None:
        self._output.close()
        self._end(self.browser)
