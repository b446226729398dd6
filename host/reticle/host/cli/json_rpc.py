"""JSON-RPC on standard input and output, one message to a line."""

import itertools
import json
import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from reticle.host.errors import Json

PARSE_ERROR, INVALID_REQUEST, UNKNOWN_METHOD, INVALID_PARAMS = -32700, -32600, -32601, -32602


class Peer:
    """Safe to write to from several threads."""

    def __init__(self) -> None:
        # A stray print must not land among the messages.
        self._output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        self._writing = threading.Lock()
        self._numbers = itertools.count()
        self._asked: dict[str, Future[Any]] = {}

    def send(self, **fields: Any) -> None:
        line = json.dumps({"jsonrpc": "2.0", **fields}, separators=(",", ":")) + "\n"
        with self._writing, suppress(OSError):  # The client has gone, and the input ends next.
            self._output.write(line.encode())
            self._output.flush()

    def refuse(self, number: Any, code: int, message: str, **more: Any) -> None:
        self.send(id=number, error={"code": code, "message": message, **more})

    def ask(self, method: str) -> Future[Any]:
        """Gives None for an error."""
        answer = self._asked[number := f"reticle-{next(self._numbers)}"] = Future[Any]()
        self.send(id=number, method=method)
        return answer

    def _requests_in(self, message: Any) -> Iterator[Json]:
        number = message.get("id") if isinstance(message, dict) else None
        if not isinstance(message, dict) or not isinstance(number, str | int | None):
            self.refuse(None, INVALID_REQUEST, "A message is an object, whose `id` is a text or a whole number.")
        elif "method" not in message and message.keys() & {"result", "error"}:
            if answer := self._asked.pop(str(number), None):
                answer.set_result(message.get("result"))
        elif isinstance(message.get("method"), str) and isinstance(message.get("params") or {}, dict):
            yield message
        else:
            self.refuse(number, INVALID_REQUEST, "A request has a `method`, and its `params` are an object.")

    def requests(self) -> Iterator[Json]:
        """With the notifications, until the input ends."""
        for line in filter(bytes.strip, sys.stdin.buffer):
            try:
                message = json.loads(line)
            except (ValueError, RecursionError):
                self.refuse(None, PARSE_ERROR, "The line is not JSON.")
                continue
            yield from self._requests_in(message)
