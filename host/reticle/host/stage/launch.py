"""Runs a stage's commands, waits until the app answers, and has it shown to be on the stage's data."""

import asyncio
import http.client
import re
import shlex
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass

from reticle.host.protocol.server import Database, Process
from reticle.host.settings import PLACEHOLDERS, App
from reticle.host.stage import safety
from reticle.host.stage.commands import Commands, Running, listening_at
from reticle.host.stage.data import Data
from reticle.host.stage.door import Door
from reticle.inject._agent.variables import LINES_VARIABLE

SEED_SECONDS = 600
START_SECONDS = 120
_UNKNOWN_WORKER_SECONDS = 5
_QUEUES = {
    "celery": r"\bcelery\b.*\bworker\b", "rq": r"\brq(\.cli)? .*worker|\brqworker", "huey": r"huey_consumer|run_huey",
    "dramatiq": r"dramatiq", "django.tasks": r"db_worker",
}  # fmt: skip
_PLACEHOLDER = re.compile(rf"(?<!\$)\{{({'|'.join(PLACEHOLDERS)})\}}")


def _ask_for_page(port: int) -> None:
    """So that an app which connects to its database only when it must has done so."""
    if host := listening_at(port):
        with (
            suppress(OSError, http.client.HTTPException),
            closing(http.client.HTTPConnection(host, port, timeout=START_SECONDS)) as line,
        ):
            line.request("GET", "/", headers={"Host": f"localhost:{port}", "Accept": "text/html"})
            line.getresponse().read(1000)


@dataclass
class Launch:
    app: App
    named: list[Database]
    commands: Commands
    data: Data
    door: Door
    values: dict[str, str]
    """Of the placeholders."""
    env_for: Callable[[Mapping[str, str]], dict[str, str]]
    agents: Callable[[], list[Process]]
    has_agent: bool = False

    def _start(self, setting: str, command: str) -> Running:
        def quoted(found: re.Match[str]) -> str:
            is_in_quotes = any(command[: found.start()].count(mark) % 2 for mark in "'\"")
            return self.values[found[1]] if is_in_quotes else shlex.quote(self.values[found[1]])

        own = {name: _PLACEHOLDER.sub(lambda found: self.values[found[1]], text) for name, text in self.app.env.items()}
        env = ({LINES_VARIABLE: "seed"} if setting == "seed" else {}) | self.env_for(own)
        running = self.commands.start(setting, _PLACEHOLDER.sub(quoted, command), env)
        running.command = command  # The filled one may hold a password.
        return running

    async def _until(self, is_so: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while True:
            is_over = is_so()
            if self.door.refusal:
                raise self.door.refusal
            for each in self.commands.running:
                each.require_alive()
            if is_over or time.monotonic() > deadline:
                return bool(is_over)
            await asyncio.sleep(0.02)

    async def seed(self) -> None:
        if self.app.seed:
            self.door.is_seeding, seeding = True, self._start("seed", self.app.seed)
            if not await self._until(lambda: seeding.process.poll() is not None, SEED_SECONDS):
                raise seeding.failure(f"took over {SEED_SECONDS} s")
            self.door.is_seeding = False
            await self.commands.end_all()

    async def _await_worker(self, worker: Running) -> None:
        """A job that is sent before its worker is up would be taken for one that nobody watches."""
        queue = next((name for name, sign in _QUEUES.items() if re.search(sign, worker.command)), None)
        if "{port2}" in worker.command:
            if not await self._until(lambda: listening_at(int(self.values["port2"])), START_SECONDS):
                raise worker.failure(f"did not listen on {{port2}} within {START_SECONDS} s")
        elif queue:
            if not await self._until(lambda: any(queue in each.works for each in self.agents()), START_SECONDS):
                raise worker.failure(f"took no jobs within {START_SECONDS} s")
        elif safety.is_python(worker.command) or self.app.uses("port2"):
            await self._until(
                lambda: (
                    worker.process.poll() is not None
                    or listening_at(int(self.values["port2"]))
                    or any(each.works for each in self.agents())
                ),
                _UNKNOWN_WORKER_SECONDS,
            )

    async def _sessions(self) -> int:
        if not self.app.uses("database") or self.data.databases[0].dialect == "sqlite":
            return 0
        from reticle.host.stage.postgres_server import sessions_on

        return await sessions_on(self.data.databases[0])

    async def serve(self) -> bool:
        """Raises ToolError unless the app is on the stage's data. False if only a lock shows that."""
        assert self.app.start
        ports, sessions = [int(self.values[name]) for name in ("port", "port2")], await self._sessions()
        server, workers = (
            self._start("start", self.app.start),
            [self._start("workers", each) for each in self.app.workers],
        )
        if not await self._until(lambda: listening_at(ports[0]), START_SECONDS):
            raise server.failure(f"did not listen on {{port}} within {START_SECONDS} s")
        for worker in workers:
            await self._await_worker(worker)
        await asyncio.gather(*(asyncio.to_thread(_ask_for_page, port) for port in ports))
        await self._until(lambda: True, 0)
        seen = await asyncio.to_thread(lambda: safety.Sighting(self.commands.processes(), self.door.greeted, ports))
        await safety.require_none_open([*self.named, *(each.original for each in self.data.copies.values())], seen)
        self.has_agent = seen.agent_listens
        if seen.agent_listens or "start" in self.app.trust:
            return True
        if self.app.uses("database") and await safety.was_opened(self.data.databases[0], seen, sessions):
            return True
        if self.app.uses("database") and all(each.dialect == "sqlite" for each in self.named):
            return False
        raise safety.not_shown(self.app)
