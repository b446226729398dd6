"""A browser's process. It is reached through pipes, so no other user can drive it, and it ends when the host does."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, ClassVar

from reticle.host.browser.devtools import Connection, DevToolsError, Session
from reticle.host.browser.executable import installed_browser
from reticle.host.browser.switches import switches
from reticle.host.errors import ToolError

_START_SECONDS = 120
_END_SECONDS = 5
# Chromium wants its pipes as descriptors 3 and 4. The shell also removes the profile after a host that was killed.
_SHELL = 'exec 3<&0 4>&1 </dev/null >&2; "$@" & exec 3<&- 4>&-; wait $!; rm -rf -- "$0"'


def _spawn(command: list[str], folder: Path, log: IO[bytes]) -> tuple["subprocess.Popen[bytes]", Any, Any]:
    """Also returns the pipe to it, and the one from it."""
    if sys.platform == "win32":
        from asyncio.windows_utils import PipeHandle, pipe

        (its_input, to_it), (from_it, its_output) = (
            pipe(overlapped=(False, True), duplex=True),
            pipe(overlapped=(True, False)),
        )
        with PipeHandle(its_input), PipeHandle(its_output):
            os.set_handle_inheritable(its_input, True)
            os.set_handle_inheritable(its_output, True)
            inherited = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [its_input, its_output]})
            pipes = f"--remote-debugging-io-pipes={its_input},{its_output}"
            process = subprocess.Popen([*command, pipes], stdout=log, stderr=log, startupinfo=inherited)
        return process, PipeHandle(to_it), PipeHandle(from_it)
    process = subprocess.Popen(
        ["/bin/sh", "-c", _SHELL, folder, *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        start_new_session=True,
    )
    return process, process.stdin, process.stdout


def _command_lines(host_port: int, *, headed: bool) -> list[list[str]]:
    """To try in turn. Chromium's sandbox does not work for root, nor where user namespaces are forbidden."""
    usual, is_root = switches(host_port, headed=headed), sys.platform != "win32" and os.geteuid() == 0
    return [*([] if is_root else [usual]), [*usual, "--no-sandbox"]]


class BrowserProcess:
    session: Session
    _early: "ClassVar[BrowserProcess | None]" = None

    def __init__(self, executable: str, arguments: list[str]) -> None:
        self._asked = executable, arguments
        self.folder = Path(tempfile.mkdtemp(prefix="reticle-browser-"))
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        command = [executable, *arguments, f"--user-data-dir={self.folder / 'profile'}", "--remote-debugging-pipe"]
        self._process, self._to_it, self._from_it = _spawn(command, self.folder, self._log)

    async def _connect(self) -> None:
        loop = asyncio.get_running_loop()
        output, _ = await loop.connect_write_pipe(asyncio.Protocol, self._to_it)
        self._input, connection = await loop.connect_read_pipe(lambda: Connection(output), self._from_it)
        self.session = connection.browser
        await asyncio.wait_for(self.session.send("Browser.getVersion"), _START_SECONDS)

    def _last_words(self) -> str:
        self._log.seek(0)
        lines = self._log.read(100_000).decode(errors="replace").strip().splitlines()
        return lines[-1].rpartition("] ")[2] if lines else "it ended without a word"

    @classmethod
    def start_early(cls, host_port: int) -> None:
        """A headless browser, before the host has loaded. `start` takes it over if it is the one that is wanted."""
        chosen = os.environ.get("RETICLE_BROWSER")
        if executable := shutil.which(chosen) if chosen else installed_browser():
            cls._early = cls(executable, _command_lines(host_port, headed=False)[0])

    @classmethod
    def _early_or_new(cls, executable: str, arguments: list[str]) -> "BrowserProcess":
        early, cls._early = cls._early, None
        if early and early._asked == (executable, arguments):
            return early
        if early:
            early._to_it.close()  # It ends by itself then.
        return cls(executable, arguments)

    @classmethod
    async def start(cls, executable: str, host_port: int, *, headed: bool) -> "BrowserProcess":
        for arguments in _command_lines(host_port, headed=headed):
            process = cls._early_or_new(executable, arguments)
            try:
                await process._connect()
            except (DevToolsError, TimeoutError):
                reason = process._last_words()
                await process.close()
            except asyncio.CancelledError:
                process._kill()
                raise
            else:
                return process
        advice = (
            "Without a screen, run it headless."
            if headed
            else "Set RETICLE_BROWSER to a Chrome, Chromium or Edge that runs."
        )
        raise ToolError("no_browser", f"{executable} did not start: {reason}", advice)

    def _kill(self) -> None:
        if self._process.returncode is None:
            with suppress(OSError):
                if sys.platform == "win32":
                    self._process.kill()
                else:
                    os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._log.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    async def close(self) -> None:
        """It is asked first, since it keeps files of its own outside its profile."""
        self.session.send("Browser.close")
        try:
            with suppress(subprocess.TimeoutExpired):
                await asyncio.to_thread(self._process.wait, _END_SECONDS)
        finally:
            self._input.close()
            self._kill()
