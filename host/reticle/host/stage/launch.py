"""Runs a stage's commands, and waits until the app answers."""

import asyncio
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from http import HTTPStatus

from reticle.host.errors import Json
from reticle.host.protocol.server import Process
from reticle.host.settings import App
from reticle.host.stage.commands import Command, Commands
from reticle.host.stage.first_page import ask_for_page, landing_page
from reticle.host.stage.ports import listening_at

SEED_SECONDS = 600
START_SECONDS = 120
_UNKNOWN_WORKER_SECONDS = 5
_ENDING_SECONDS = 2
_RELOAD_SECONDS = 10
_STAYS_UP_SECONDS = 1
_QUEUES = {
    "celery": r"\bcelery\b.*\bworker\b", "rq": r"\brq(\.cli)? .*worker|\brqworker", "huey": r"huey_consumer|run_huey",
    "dramatiq": r"dramatiq", "django.tasks": r"db_worker",
}  # fmt: skip
_NODE_WORKER = re.compile(r"\b(node|tsx|ts-node|npm|pnpm|yarn)\b.*worker")


@dataclass
class Launch:
    app: App
    ports: list[int]
    commands: Commands
    start: Callable[[str, str], Command]
    """From a setting and its text."""
    is_python: Callable[[str], bool]
    packages: Callable[[], str]
    """The text of the project's package.json files."""
    agents: Callable[[], list[Process]]
    check: Callable[[], None]

    @property
    def _has_port2_in_env(self) -> bool:
        """A Node server behind a front end is told its port that way."""
        return self.app.env.get("PORT") == "{port2}"

    async def _until(self, is_so: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while True:
            is_over = is_so()
            self.check()
            for each in self.commands.running:
                if each.has_failed and each.setting != "seed":
                    raise each.failure(f"ended with code {each.code}")
            if is_over or time.monotonic() > deadline:
                return bool(is_over)
            await asyncio.sleep(0.01)

    async def run_to_end(self, text: str) -> Command:
        """A seed, or what stands in for one. Its exit code is the caller's to judge."""
        command = self.start("seed", text)
        if not await self._until(lambda: command.code is not None, SEED_SECONDS):
            raise command.failure(f"took over {SEED_SECONDS} s")
        await self.commands.end_all()
        return command

    async def _await_worker(self, worker: Command) -> None:
        """A job that is sent before its worker is up would be taken for one that nobody watches."""
        queue = next((name for name, sign in _QUEUES.items() if re.search(sign, worker.text)), None)
        if not queue and _NODE_WORKER.search(worker.text) and '"bullmq"' in self.packages():
            queue = "bullmq"
        if "{port2}" in worker.text or (worker.text == self.app.workers[0] and self._has_port2_in_env):
            if not await self._until(lambda: listening_at(self.ports[1]), START_SECONDS):
                raise worker.failure(f"did not listen on {{port2}} within {START_SECONDS} s")
        elif queue:
            if not await self._until(lambda: any(queue in each.works for each in self.agents()), START_SECONDS):
                raise worker.failure(f"took no jobs within {START_SECONDS} s")
        elif self.is_python(worker.text) or self.app.uses("port2"):
            await self._until(
                lambda: (
                    worker.code is not None or listening_at(self.ports[1]) or any(each.works for each in self.agents())
                ),
                _UNKNOWN_WORKER_SECONDS,
            )

    async def serve(self) -> bool:
        """Says whether an agent serves the app."""
        assert self.app.start
        server, workers = (
            self.start("start", self.app.start),
            [self.start("workers", each) for each in self.app.workers],
        )
        if not await self._until(lambda: listening_at(self.ports[0]), START_SECONDS):
            raise server.failure(f"did not listen on {{port}} within {START_SECONDS} s")
        for worker in workers:
            await self._await_worker(worker)
        # So that an app which sets itself up only when it must has done so.
        asking = asyncio.gather(*(asyncio.to_thread(ask_for_page, port) for port in self.ports))
        while not (await asyncio.wait([asking], timeout=0.1))[0]:
            self.check()
        # A server with workers listens before they start, and ends a moment after they have failed to.
        await self._until(lambda: asking.result()[0] is not None, _ENDING_SECONDS)
        if not await self._until(lambda: listening_at(self.ports[0]), _RELOAD_SECONDS):
            raise server.failure("stopped listening on {port}")
        return any(page.has_agent for page in asking.result() if page)

    async def try_out(self) -> Json:
        """How the running app answers at `/`. Raises ToolError if one of its processes does not stay up."""
        server, *workers = self.commands.running
        page, second = await asyncio.gather(*(asyncio.to_thread(landing_page, port) for port in self.ports))
        await self._until(lambda: False, _STAYS_UP_SECONDS if workers else 0)
        if not page:
            raise server.failure("listens on {port}, but gave no HTTP answer at /")
        for worker in workers:
            if worker.code is not None and any(re.search(sign, worker.text) for sign in _QUEUES.values()):
                raise worker.failure("ended")
        has_failed = second and second.status >= HTTPStatus.INTERNAL_SERVER_ERROR
        return {
            "status": page.status,
            "path": page.path,
            "location": page.location,
            "output": server.last_words(),
            "secondOutput": has_failed
            and next((each for each in workers if "{port2}" in each.text), server).last_words(),
            "workers": sum(each.code is None for each in workers),
        }
