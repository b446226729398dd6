"""How a door reaches its project's host, starting one if there is none."""

import itertools
import json
import os
import secrets
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import NamedTuple, Self

from filelock import FileLock
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import ClientConnection

from reticle._connecting import connect_to_host
from reticle._project import Project
from reticle.host.errors import Json, ToolError
from reticle.host.tool_names import WITH_THE_KEY, calls_explore

SHELL_CLIENT = "shell"
"""All uses of the `call` command are one client."""
_START_SECONDS = 60
MAX_CALL_CHARS = 30_000_000
MAX_CALL_DEPTH = 150
Progress = Callable[[Json], None]


class Answer(NamedTuple):
    result: Json
    failed: bool

    def value(self) -> Json:
        """Raises ToolError if the call failed."""
        if not self.failed:
            return self.result
        details = dict(self.result)
        raise ToolError(details.pop("code"), details.pop("error"), details.pop("recovery"), **details)

    @property
    def is_good(self) -> bool:
        """Neither an error, nor a verdict other than a pass."""
        result = self.result
        failed_flow = isinstance(result.get("status"), str) and result["status"] not in (
            "ok",
            "pass",
            "healed",
            "nothing_to_heal",
        )
        return not (self.failed or result.get("verified", "yes") != "yes" or failed_flow or result.get("unverifiable"))


def _require_shallow(args: object) -> None:
    """The host could not read a deeper call, and would take this client for a broken one."""
    level = [args]
    for _ in range(MAX_CALL_DEPTH):
        containers = (
            each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list)
        )
        if not (level := list(itertools.chain.from_iterable(containers))):
            return
    raise ToolError("invalid_arguments", f"A call may be nested {MAX_CALL_DEPTH} deep.", "Send something simpler.")


def _shareable_environment() -> dict[str, str]:
    """One client's secrets must not reach another through the host's environment."""
    own = ("RETICLE_SECRET_", "RETICLE_VAR_", "ANTHROPIC_API_KEY", "ANTHROPIC_CUSTOM_HEADERS")
    return {name: value for name, value in os.environ.items() if not name.startswith(own)}


def _spawn(project: Project, warm: bool) -> "subprocess.Popen[bytes]":
    with (project.folder / "host.log").open("wb") as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "reticle.host.daemon", *(["--warm"] if warm else [])],
            env=_shareable_environment() | {"RETICLE_PROJECT": str(project.root)},
            cwd=project.root,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )


def _start_host(project: Project, warm: bool) -> ClientConnection:
    with FileLock(project.prepare() / "start.lock", timeout=_START_SECONDS):
        if socket := connect_to_host(project, "/client"):
            return socket
        process, deadline = _spawn(project, warm), time.monotonic() + _START_SECONDS
        threading.Thread(target=process.wait, daemon=True).start()
        while process.returncode is None and time.monotonic() < deadline:
            if socket := connect_to_host(project, "/client"):
                return socket
            time.sleep(0.02)
        process.kill()
    said = (project.folder / "host.log").read_text(errors="replace").strip().rpartition("\n")[2]
    raise ToolError("host_failed", f"The host did not start. {said}", "More may be in .reticle/host.log.")


class HostClient:
    """Safe to use from several threads. A call is sent once, and never again after a reconnect."""

    def __init__(self, project: Project, name: str | None = None, *, warm: bool = False) -> None:
        """With `warm`, a host that this starts has its browser start while it loads."""
        self._warm = warm
        self.project = project
        self.env: dict[str, str] = {}
        """Sent with each call, beside the RETICLE_* variables of this process."""
        self._name = name or secrets.token_hex(8)
        self._socket: ClientConnection | None = None
        self._waiting: dict[int, tuple[Future[Answer], Progress | None]] = {}
        self._introduced: ClientConnection | None = None
        self._numbers = itertools.count()
        self._lock = threading.RLock()

    def connect(self, *, start: bool = True) -> bool:
        with self._lock:
            if self._socket is None:
                try:
                    self._socket = connect_to_host(self.project, "/client") or (
                        _start_host(self.project, self._warm) if start else None
                    )
                except OSError as error:
                    advice = "Run this in a project folder that you can write to, or set RETICLE_PROJECT."
                    raise ToolError(
                        "host_failed", f"No host could be started in {self.project.root}: {error}.", advice
                    ) from error
                if self._socket:
                    threading.Thread(target=self._listen, args=(self._socket,), daemon=True).start()
            return self._socket is not None

    def _listen(self, socket: ClientConnection) -> None:
        with suppress(ConnectionClosed):
            for message in map(json.loads, socket):
                future, progress = self._waiting.get(message["id"], (None, None))
                if "progress" in message and progress:
                    progress(message["progress"])
                elif "result" in message and future and future.set_running_or_notify_cancel():
                    future.set_result(Answer(message["result"], message["failed"]))
        with self._lock:
            self._socket = None
            lost = ToolError(
                "host_lost",
                "The host went away during the call.",
                "An action may have been sent. Look at the page before you repeat it.",
            )
            for future, _ in list(self._waiting.values()):
                if not future.done() and future.set_running_or_notify_cancel():
                    future.set_result(Answer(lost.to_json(), True))

    def _post(self, text: str) -> None:
        with suppress(ConnectionClosed):  # The listener answers for what is waiting.
            if socket := self._socket:
                socket.send(text)

    def submit(
        self, tool: str = "", args: Json | None = None, progress: Progress | None = None, *, kind: str = "call"
    ) -> Future[Answer]:
        """Cancelling the future cancels the call."""
        number, future = next(self._numbers), Future[Answer]()

        def forget(_future: object) -> None:
            del self._waiting[number]
            if future.cancelled():
                self._post(json.dumps({"kind": "cancel", "id": number}))

        wanted = ("RETICLE_", *WITH_THE_KEY) if calls_explore(tool, args) else ("RETICLE_",)
        env = {name: value for name, value in os.environ.items() if name.startswith(wanted)} | self.env
        message = {"kind": kind, "id": number, "client": self._name, "tool": tool, "args": args or {}, "env": env}
        try:
            _require_shallow(args)
            text = json.dumps(message)
            if len(text) > MAX_CALL_CHARS:
                raise ToolError("invalid_arguments", f"A call may have {MAX_CALL_CHARS:,} characters.", "Send less.")
            with self._lock:
                self.connect()
                self._waiting[number] = (future, progress)
                future.add_done_callback(forget)
                # A stage's commands run as they would from this client's shell.
                if tool and self._introduced is not self._socket:
                    self._introduced, text = self._socket, json.dumps(message | {"environ": _shareable_environment()})
                self._post(text)
        except ToolError as error:
            future.set_result(Answer(error.to_json(), True))
        return future

    def call(
        self, tool: str = "", args: Json | None = None, progress: Progress | None = None, *, kind: str = "call"
    ) -> Answer:
        return self.submit(tool, args, progress, kind=kind).result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: object, _trace: object) -> None:
        """Whoever presses Ctrl-C does not wait for the stages to go."""
        self.close() if isinstance(error, KeyboardInterrupt) else self.leave()

    def leave(self) -> None:
        """Closes, once nothing is left of its stages."""
        if self._socket:
            self.call("_down", kind="private")
        self.close()

    @property
    def is_connected(self) -> bool:
        return self._socket is not None

    def close(self) -> None:
        if socket := self._socket:
            socket.close()
