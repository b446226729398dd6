"""One stage's life."""

import asyncio
import os
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from reticle._project import Project
from reticle.host.agent_environment import agent_environment, with_project_python
from reticle.host.environment import Environment, Snapshot
from reticle.host.errors import ToolError
from reticle.host.lines.collector import LineCollector
from reticle.host.protocol.server import Database, Process
from reticle.host.rows.addresses import as_url
from reticle.host.session.tabs import Tabs
from reticle.host.settings import App
from reticle.host.stage import safety
from reticle.host.stage.calls import Calls
from reticle.host.stage.code import Stamps, changed_between, code_stamps, shapes_data
from reticle.host.stage.commands import Commands, free_ports
from reticle.host.stage.data import Data
from reticle.host.stage.door import Door
from reticle.host.stage.launch import Launch
from reticle.inject._agent.variables import GUARDS_VARIABLE, LINES_VARIABLE, STAGE_VARIABLE

_WORK_SECONDS = 3


class Stage(Environment):
    is_disposable = True
    proxy_port = None

    def __init__(
        self, project: Project, app: App, slot: int, environ: Mapping[str, str], tabs: Tabs, locks: safety.WriteLocks
    ) -> None:
        self.id, self.slot, self.app = secrets.token_hex(6), slot, app
        self.ports = free_ports(2)
        self.url = f"http://localhost:{self.ports[0]}/"
        self.folder = project.folder / "stage" / self.id
        self.code = project.root
        self.calls: Calls = Calls()
        self.lines = LineCollector()
        self.scripts: dict[str, Any] = {}
        self.is_closed = False
        self.is_playing = False
        """A replay has it, and has looked at the code already."""
        self._project, self._environ, self._tabs, self._locks = project, environ, tabs, locks
        try:
            self._named = app.databases(self.code, environ)
        except ValueError as error:
            raise ToolError("settings_invalid", f"`app.database`: {error}.", "Correct it and try again.") from error
        safety.check_commands(app, self._named)
        self.folder.mkdir(parents=True)
        self._data = Data(self.code, self.folder.resolve())
        self._door = Door(app, self._named, self._data, self.calls, self._watch_new_copy)
        self._commands = Commands(self.id, self.code, self.folder)
        self._locked: list[str] = []
        self.stamps: Stamps = {}
        self._builds = 0
        self._is_up = self._has_agent = False
        self._changing = asyncio.Lock()

    @property
    def databases(self) -> list[Database]:
        return self._data.databases

    @property
    def has_agent(self) -> bool:
        return self._has_agent

    @property
    def is_sealed(self) -> bool:
        return self._has_agent

    @property
    def copies_user_data(self) -> bool:
        return bool(self.databases) and not self.app.seed

    @property
    def records_lines(self) -> bool:
        return self._environ.get(LINES_VARIABLE) != "off"

    async def _watch_new_copy(self) -> None:
        """The action that first opens a database has its rows read too."""
        for tab in [each for each in self._tabs.all() if each.environment is self]:
            await tab.rows.mark(self.databases, only_new=True)

    def _agents(self) -> list[Process]:
        return [each for each in self._tabs.server.living() if each.stage == self.id]

    def _env_for(self, own: Mapping[str, str]) -> dict[str, str]:
        env = {**with_project_python(self.code, self._environ), "PYTHONUNBUFFERED": "1", **own}
        env.pop("RETICLE_DISABLE", None)
        return agent_environment(self._project, env) | {
            STAGE_VARIABLE: f"{self.id} {self._door.port} {self._door.token}",
            GUARDS_VARIABLE: os.pathsep.join(each.name for each in self._named if each.dialect == "sqlite"),
        }

    async def _copy_named(self) -> None:
        for database in self._named:
            try:
                await self._data.copy_of(database, is_empty=bool(self.app.seed))
            except ToolError:
                # The app may know a password that the settings do not. The copy is then made when it connects.
                if database.dialect == "sqlite" or database.password or self.app.uses("database"):
                    raise

    def _launch(self) -> Launch:
        scheme = self.app.urls(self._environ)[0].partition("://")[0].strip() if self._named else ""
        values = {"port": self.ports[0], "port2": self.ports[1], "slot": self.slot}
        url = as_url(self.databases[0], scheme) if self.app.uses("database") else ""
        filled = {name: str(value) for name, value in values.items()} | {"database": url}
        return Launch(
            self.app, self._named, self._commands, self._data, self._door, filled, self._env_for, self._agents
        )

    async def _start(self, *, with_new_data: bool) -> None:
        self._is_up, self._door.refusal = False, None
        await self._commands.end_all()
        before, self.stamps, self.scripts = self.stamps, await asyncio.to_thread(code_stamps, self.code), {}
        with_new_data = with_new_data or not self._data.is_settled
        self.lines.restart(changed_between(before, self.stamps), with_new_data=with_new_data)
        try:
            if with_new_data:
                self._builds += 1
                await self._data.drop()
                await self._copy_named()
            if not self._locked and not all(map(safety.is_python, self.app.commands)):
                self._locked = self._locks.take(self._named)
            launch = self._launch()
            if with_new_data:
                await launch.seed()
            if await launch.serve():
                self._locks.release(self._locked)
            if with_new_data:
                await self._data.settle()
        except BaseException:
            await asyncio.shield(self._commands.end_all())
            self._locks.release(self._locked)
            raise
        self._is_up, self._has_agent = True, launch.has_agent

    async def open(self) -> None:
        await self._door.open()
        self._tabs.agents.on_stage[self.id] = self.lines.take
        async with self._changing:
            await self._start(with_new_data=True)

    async def _catch_up(self) -> str | None:
        changed = changed_between(self.stamps, await asyncio.to_thread(code_stamps, self.code))
        has_ended = any(
            each.setting == "start" or each.process.returncode
            for each in self._commands.running
            if each.process.poll() is not None
        )
        if self._is_up and not changed and not has_ended:
            return None
        await self._start(with_new_data=(is_new := shapes_data(changed) or self.lines.made_the_data(changed)))
        why = f"{changed[0]} changed" if changed else "one of its commands had ended"
        return f"the stage was restarted{', on new data,' * is_new} because {why}"

    async def refresh(self) -> str | None:
        async with self._changing:
            return None if self.is_playing else await self._catch_up()

    async def _is_at_rest(self) -> bool:
        """Work that the last flow left running would write into the next one's data."""
        server, deadline = self._tabs.server, time.monotonic() + _WORK_SECONDS
        while any(
            each.open
            and not each.message
            and each.method != "GET"
            and server.stage_of(each) == self.id
            and not server.was_cut_short(each)
            for each in server.all()
        ):
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(0.02)
        return True

    async def save(self) -> Snapshot | None:
        state = await self._data.save() if await self._is_at_rest() else None
        return None if state is None else Snapshot(self._builds, state)

    async def reset(self, snapshot: Snapshot | None = None) -> bool:
        """False if it could go back only to its base, and not to the snapshot."""
        async with self._changing:
            await self._catch_up()
            self.calls.rules, self._door.refusal = (), None
            self.calls.stopped.clear()
            if not await self._is_at_rest():
                await self._start(with_new_data=False)
            is_known = snapshot is not None and snapshot.build == self._builds
            if await self._data.restore(snapshot.state if snapshot and is_known else {}):
                return is_known or snapshot is None
            await self._start(with_new_data=True)
            return snapshot is None

    def check(self) -> None:
        if refusal := self._door.refusal:
            self._door.refusal = None
            raise refusal

    async def close(self) -> None:
        self._is_up = False
        self._door.close()
        self._tabs.agents.on_stage.pop(self.id, None)
        await self._commands.end_all()
        self._locks.release(self._locked)
        with suppress(OSError):
            await self._data.drop()
        await asyncio.gather(self.calls.close(), self._commands.close())
