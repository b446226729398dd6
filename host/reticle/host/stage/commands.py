"""The processes of one stage."""

import asyncio
import itertools
import os
import re
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from reticle.host.errors import ToolError
from reticle.host.stage.keeper import OWNER_VARIABLE, end_processes, processes_of

_TAIL_LINES = 25
_EXCEPTION = re.compile(r"^[\w.]+(Error|Exception): .{1,300}", re.MULTILINE)
_SEARCHED_BYTES = 200_000
_TAIL_BYTES = 3000


@dataclass
class Command:
    setting: str
    """Such as `start`."""
    text: str
    """As the settings have it. The filled one may hold a password."""
    process: "subprocess.Popen[bytes]"
    log: Path

    @property
    def code(self) -> int | None:
        return self.process.poll()

    @property
    def has_failed(self) -> bool:
        """A worker that ends well has done its job."""
        return bool(self.code) or (self.code == 0 and self.setting == "start")

    def output(self) -> str:
        return self.log.read_bytes()[-_TAIL_BYTES:].decode(errors="replace").strip()

    def last_words(self) -> str:
        lines = self.output().splitlines()[-_TAIL_LINES:]
        ending = "The end of its output:\n" + "\n".join(lines) if lines else "It printed nothing."
        # A server with workers ends in a traceback of its own, long after the one that says why.
        first = _EXCEPTION.search(self.log.read_bytes()[-_SEARCHED_BYTES:].decode(errors="replace"))
        return f"Its first error: {first[0]}\n{ending}" if first and first[0].strip() not in ending else ending

    def failure(self, what: str) -> ToolError:
        return ToolError(
            "stage_failed",
            f"The stage did not start: `{self.text}` {what}. {self.last_words()}\n",
            f"Fix the app, or `app.{self.setting}` in the settings.",
        )


class Keeper:
    def __init__(self, stage: str, logs: Path) -> None:
        self.stage, self._logs = stage, logs
        self._numbers = itertools.count()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "reticle.host.stage.keeper", stage, logs],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def new_log(self, name: str) -> Path:
        return self._logs / f"{name}-{next(self._numbers)}.log"

    def tell_of(self, command: Command) -> None:
        """When it starts, and again when it has ended."""
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.write(f"{command.process.pid}\n".encode())

    async def close(self) -> None:
        await asyncio.to_thread(self._process.communicate)


class Commands:
    """Those that end together."""

    def __init__(self, keeper: Keeper, part: str) -> None:
        self.running: list[Command] = []
        self._keeper, self._owner = keeper, f"{keeper.stage} {part}"

    def start(self, setting: str, text: str, words: list[str] | str, cwd: Path, env: Mapping[str, str]) -> Command:
        """A string of `words` is for the shell."""
        log = self._keeper.new_log(setting)
        with log.open("ab") as output:
            # Some dev servers end when their input does.
            process = subprocess.Popen(
                words,
                shell=isinstance(words, str),
                cwd=cwd,
                env={**env, OWNER_VARIABLE: self._owner},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=os.name != "nt",
            )
        self.running.append(command := Command(setting, text, process, log))
        self._keeper.tell_of(command)
        return command

    def processes(self) -> list[psutil.Process]:
        return processes_of(self._owner, [each.process.pid for each in self.running])

    async def end_all(self) -> None:
        ended, self.running = self.running, []
        if ended:
            await asyncio.to_thread(end_processes, self._owner, [each.process.pid for each in ended])
        for each in ended:
            self._keeper.tell_of(each)
            await asyncio.to_thread(each.process.communicate)
