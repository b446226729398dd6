"""What the relay asks the host about one connection. Each question and answer is a line of JSON.

The host begins with the answers that it knows already, so that a connection need not wait for it.
"""

import json
import socket
from typing import Any, Literal, TypedDict

from reticle.host.stage.postgres.relay.wire import RejectedError

Question = Literal["certificate", "open", "claim", "stopped", "lost"]


class Opened(TypedDict):
    """The answer to `open`."""

    host: str
    port: int
    copy: str
    prefix: str
    """What the real name of each of the stage's databases begins with."""
    names: dict[str, str]
    """The app's name for each copy."""
    columns: dict[str, list[str]]
    """Of the catalogs that list databases."""
    left_out: list[str]
    """The relations that the original has and the copy does not."""
    holds_clock: bool


class Host:
    def __init__(self, channel: socket.socket) -> None:
        self.channel = channel
        self.user = ""
        self._answers = channel.makefile("rb")
        self._known = json.loads(self._answers.readline() or "{}")

    def ask(self, question: Question, **details: Any) -> Any:
        asked = json.dumps({"question": question, "user": self.user, **details})
        if asked in self._known:
            return self._known[asked]
        self.channel.sendall(asked.encode() + b"\n")
        if not (line := self._answers.readline()):
            raise RejectedError("Reticle's stage has ended this connection.", code="57P01")
        answer = json.loads(line)
        if "problem" in answer:
            raise RejectedError(answer["problem"], answer["hint"], answer["code"])
        return answer["value"]

    def close(self) -> None:
        self._answers.close()
        self.channel.close()
