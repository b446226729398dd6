"""The processes of one stage."""

import asyncio
import os
import socket
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from reticle.host.errors import ToolError
from reticle.host.stage.keeper import end_processes, processes_of

_TAIL_LINES = 25
_TAIL_BYTES = 3000


def free_ports(count: int) -> list[int]:
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in listeners]
    for each in listeners:
        each.close()
    return ports


def listening_at(port: int) -> str | None:
    for host in ("127.0.0.1", "::1"):
        with suppress(OSError), socket.create_connection((host, port), 1):
            return host
    return None


@dataclass
class Running:
    setting: str
    """Such as `start`."""
    command: str
    process: "subprocess.Popen[bytes]"
    log: Path

    def failure(self, what: str) -> ToolError:
        lines = self.log.read_bytes()[-_TAIL_BYTES:].decode(errors="replace").strip().splitlines()[-_TAIL_LINES:]
        output = "The end of its output:\n" + "\n".join(lines) if lines else "It printed nothing."
        return ToolError(
            "stage_failed",
            f"The stage did not start: `{self.command}` {what}. {output}\n",
            f"Fix the app, or `app.{self.setting}` in the settings.",
        )

    def require_alive(self) -> None:
        """A worker that ends well has done its job."""
        code = self.process.poll()
        if code or (code == 0 and self.setting == "start"):
            raise self.failure(f"ended with code {code}")


class Commands:
    def __init__(self, stage: str, root: Path, folder: Path) -> None:
        self.running: list[Running] = []
        self._stage, self._root, self._folder = stage, root, folder
        self._keeper = subprocess.Popen(
            [sys.executable, "-P", "-m", "reticle.host.stage.keeper", stage, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def _tell_keeper(self, running: Running) -> None:
        assert self._keeper.stdin
        with suppress(OSError):
            self._keeper.stdin.write(f"{running.process.pid}\n".encode())

    def start(self, setting: str, command: str, env: Mapping[str, str]) -> Running:
        log = self._folder / f"{setting}-{len(self.running)}.log"
        with log.open("wb") as output:
            # Some dev servers end when their input does.
            process = subprocess.Popen(
                command,
                shell=True,
                cwd=self._root,
                env=env,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=os.name != "nt",
            )
        self.running.append(running := Running(setting, command, process, log))
        self._tell_keeper(running)
        return running

    def processes(self) -> list[psutil.Process]:
        return processes_of(self._stage, [each.process.pid for each in self.running])

    async def end_all(self) -> None:
        ended, self.running = self.running, []
        await asyncio.to_thread(end_processes, self._stage, [each.process.pid for each in ended])
        for each in ended:
            self._tell_keeper(each)
            await asyncio.to_thread(each.process.communicate)

    async def close(self) -> None:
        await self.end_all()
        await asyncio.to_thread(self._keeper.communicate)
