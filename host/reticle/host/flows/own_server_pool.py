"""Lends one running server to all flows at once, after the project's `reset` command."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from reticle.host.environment import Environment, Isolation
from reticle.host.errors import ToolError
from reticle.host.redaction import Redactor

RESET_SECONDS = 300


@dataclass
class OwnServerPool:
    server: Environment
    reset_command: str | None
    env: Mapping[str, str]
    redactor: Redactor
    isolation: Isolation | None = None
    """Given if the user named the address of a stage, such as that of `reticle up`."""
    is_disposable = False

    async def prepare(self) -> None:
        if not self.reset_command:
            return
        process = await asyncio.create_subprocess_shell(
            self.reset_command,
            cwd=self.server.code,
            env={**os.environ, **self.env},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        try:
            output, _ = await asyncio.wait_for(process.communicate(), RESET_SECONDS)
        except TimeoutError:
            output = f"it took over {RESET_SECONDS} s".encode()
        finally:
            with suppress(ProcessLookupError):
                process.kill()
        if process.returncode != 0:
            said = self.redactor.text(output.decode(errors="replace")).strip()[-300:]
            raise ToolError(
                "reset_failed", f"The `reset` command failed: {said or process.returncode}", "Fix it; no flow was run."
            )

    async def keep_data(self) -> str | None:
        """The user's own data is theirs to keep."""
        return None

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator[Environment]:
        yield self.server
