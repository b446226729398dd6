"""Asks the stage, and waits for its ruling. The fence's supervisor asks the same way."""

from __future__ import annotations

import json
import os
from _socket import socket
from contextlib import closing

from reticle.inject._agent.variables import STAGE_VARIABLE

TYPE_CHECKING = False  # The supervisor starts before each command, and `typing` is slow to load.
if TYPE_CHECKING:
    from reticle.inject._agent.protocol import Question, Ruling, StageSetup

SETUP_TEXT = os.environ.get(STAGE_VARIABLE, "")
setup: StageSetup | None = json.loads(SETUP_TEXT) if SETUP_TEXT else None
"""None off a stage."""
UNRESOLVED = "127.255.255.254"
"""Stands for a name that has no address, since a mock may answer for it."""
_COPYING_SECONDS = 600
_lasting: dict[str, Ruling] = {}


class RefusedError(PermissionError):
    def __init__(self, refusal: str) -> None:
        super().__init__(f"Reticle's stage stopped {refusal}")


def _exchange(stage: StageSetup, question: str) -> Ruling:
    # The bare class, because gevent and this agent both change the one that `socket` exports.
    with closing(socket()) as line:
        line.settimeout(_COPYING_SECONDS)
        line.connect(("127.0.0.1", stage["port"]))
        line.sendall(f"{stage['token']}\n{question}\n".encode())
        ruling: Ruling = json.loads(b"".join(iter(lambda: line.recv(65536), b"")))
        return ruling


def ask(question: Question) -> Ruling:
    """Raises RefusedError."""
    assert setup
    try:
        ruling = _lasting.get(text := json.dumps(question)) or _exchange(setup, text)
    except (OSError, ValueError) as error:
        raise RefusedError("this process, because the stage has ended.") from error
    if ruling.get("lasts"):
        _lasting[text] = ruling
    if refusal := ruling.get("refusal"):
        raise RefusedError(refusal)
    return ruling


def is_within(path: str, folders: list[str]) -> bool:
    return any(path == each or path.startswith(each + os.sep) for each in folders)


def require_writable(path: str, real_path: str) -> None:
    """Raises RefusedError."""
    assert setup
    if not is_within(real_path, setup["writable"]):
        ask({"kind": "writing", "path": path, "realPath": real_path})


def leads_connections() -> bool:
    """Whether it falls to the agent to lead this process's connections to the stage."""
    return setup is not None and setup["fence"] != "supervisor"
