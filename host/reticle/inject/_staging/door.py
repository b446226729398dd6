"""Asks the stage, and waits for its ruling."""

import json
import os
import socket

from reticle.inject._agent.protocol import Question, Reaching, Ruling
from reticle.inject._agent.variables import STAGE_VARIABLE

_, _PORT, _TOKEN = os.environ[STAGE_VARIABLE].split()
_COPYING_SECONDS = 600


class RefusedError(RuntimeError):
    pass


def ask(question: Question) -> str:
    """What to use instead, if anything."""
    try:
        with (
            socket.create_connection(("127.0.0.1", int(_PORT)), _COPYING_SECONDS) as line,
            line.makefile("rb") as answers,
        ):
            line.sendall(f"{_TOKEN}\n{json.dumps(question)}\n".encode())
            ruling: Ruling = json.loads(answers.readline())
    except (OSError, ValueError) as error:
        raise RefusedError("Reticle's stage has ended, so this process may open nothing more.") from error
    if refusal := ruling.get("refusal"):
        raise RefusedError(f"Reticle's stage refused: {refusal}")
    return ruling.get("instead", "")


def reach(sort: str, name: str) -> None:
    ask(Reaching(sort=sort, name=name, kind="reaching"))  # type: ignore[typeddict-item]
