"""One stage's life."""

import asyncio
import os
import secrets
import time
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from reticle._project import Project
from reticle.host.environment import Environment, HeldClock, Snapshot
from reticle.host.errors import Json, ToolError
from reticle.host.lines.collector import LineCollector
from reticle.host.protocol.observed import Observed
from reticle.host.protocol.server import Database, Handled, KeepCaches, Process
from reticle.host.session.tabs import Tabs
from reticle.host.settings import App
from reticle.host.stage.clock import can_hold, clock_stamp, load_clock
from reticle.host.stage.data import State
from reticle.host.stage.files import kinds
from reticle.host.stage.files.repository import repository_of
from reticle.host.stage.files.slots import cache_of
from reticle.host.stage.files.stamps import stamps_of
from reticle.host.stage.first_page import ask_for_page
from reticle.host.stage.kept.restoring import Restorer
from reticle.host.stage.kept.store import DataStore
from reticle.host.stage.launch import Launch
from reticle.host.stage.layout import Layout
from reticle.host.stage.migrations import migrate
from reticle.host.stage.ports import free_ports
from reticle.host.stage.sandbox import Sandbox
from reticle.host.stage.taking_data import take
from reticle.inject._agent.variables import LINES_VARIABLE

_WORK_SECONDS = 3
_KEEPS_JOBS_IN_MEMORY = ("celery", "dramatiq")


def _unwritable(error: OSError) -> ToolError:
    advice = "Make room, or set XDG_CACHE_HOME to a folder that can be written."
    return ToolError("stage_failed", f"The stage's files could not be written: {error}.", advice)


class Stage(Environment):
    is_disposable = True

    def __init__(self, project: Project, app: App, slot: int, environ: Mapping[str, str], tabs: Tabs) -> None:
        self.id, self.slot, self.app = secrets.token_hex(6), slot, app
        self.ports = free_ports(2)
        self.url = f"http://localhost:{self.ports[0]}/"
        self.folder = project.folder / "stage" / self.id
        """Of its commands' output."""
        self.code = project.root
        self.lines = LineCollector(partial(tabs.agents.ask_for_lines, self.id))
        self.scripts: dict[str, Any] = {}
        self.stamps: dict[str, tuple[int, int]] = {}
        self.is_closed = False
        self.secrets: Mapping[str, str] = {}
        self.is_for_keeping = False
        """It is opened only to keep the developer's data."""
        self.is_playing = False
        """A replay has it, and has looked at the code already."""
        self._environ, self._tabs = environ, tabs
        try:
            self.layout = Layout(
                self.code, repository_of(self.code), cache_of(self.code, environ) / str(slot), self.folder
            )
            self._sandbox = sandbox = Sandbox(self.id, app, self.layout, self.ports, environ, self._watch_new_copy)
        except OSError as error:
            raise _unwritable(error) from error
        self.calls, self._data = sandbox.calls, sandbox.data
        is_python = sandbox.command_lines.is_python
        self._launch = Launch(
            app, self.ports, sandbox.commands, sandbox.start, is_python, self._package_files, self._agents, self.check
        )
        self._project, self._store = project, DataStore(project)
        self._built_from: object = None
        self._builds = 0
        self._started_at = 0.0
        self._is_up = self._has_agent = False
        self._changing = asyncio.Lock()

    @property
    def databases(self) -> list[Database]:
        return self._data.databases

    @property
    def has_agent(self) -> bool:
        return self._has_agent or any(each.serves for each in self._agents())

    @property
    def compiles(self) -> bool:
        """Its server compiles each page anew after a start."""
        return any(each.compiles for each in self._agents())

    @property
    def copies_user_data(self) -> bool:
        return bool(self.databases) and not (self.app.seed or self._data.kept)

    @property
    def clock(self) -> HeldClock | None:
        return self._data.clock.held

    @property
    def is_sealed(self) -> bool:
        return self._sandbox.fence != "none"

    @property
    def proxy_port(self) -> int:
        return self._sandbox.gateway.port_for(None)

    @property
    def records_lines(self) -> bool:
        return self._environ.get(LINES_VARIABLE) != "off"

    def replace_files(self, texts: Mapping[str, bytes | None]) -> None:
        """In its copy alone, from its next start or reset."""
        names = (os.path.relpath(self.code / path, self.layout.repository).replace(os.sep, "/") for path in texts)
        self._data.files.repository.replace(dict(zip(names, texts.values(), strict=True)))

    async def _watch_new_copy(self) -> None:
        """The action that first opens a database has its rows read too."""
        for tab in [each for each in self._tabs.all() if each.environment is self]:
            await tab.rows.mark(self.databases, only_new=True)

    def _agents(self) -> list[Process]:
        return [each for each in self._tabs.server.living() if each.stage == self.id]

    def _units(self) -> list[Handled]:
        return [each for each in self._tabs.server.all() if self._tabs.server.stage_of(each) == self.id]

    async def _seed(self) -> None:
        assert self.app.seed
        self._data.is_seeding = True
        try:
            seed = await self._launch.run_to_end(self.app.seed)
        finally:
            self._data.is_seeding = False
        if seed.code:
            raise seed.failure(f"ended with code {seed.code}")

    def _kept_stamp(self) -> object:
        return None if self.app.seed else self._store.stamp(), clock_stamp(self._project)

    def _package_files(self) -> str:
        files = (file for pattern in ("", "*/", "*/*/") for file in self.code.glob(f"{pattern}package.json"))
        return "".join(file.read_text(errors="replace") for file in files if "node_modules" not in file.parts)

    def _choose_data(self) -> None:
        self._built_from = self._kept_stamp()
        kept = None if self.app.seed or self.is_for_keeping else self._store.load()
        self._data.kept = Restorer(kept, self.layout, {**self._environ, **self.secrets}) if kept else None
        is_held = not self.is_for_keeping and can_hold(self.app, self._launch.is_python, self._package_files)
        self._data.clock.start(load_clock(self._project) if is_held else None)

    async def _make_and_serve(self, changed: list[str], *, with_new_data: bool) -> None:
        self._builds += with_new_data
        if with_new_data:
            self._choose_data()
        await (self._data.make() if with_new_data else self._data.files.take_edits())
        self.scripts, self._started_at = {}, time.time() * 1000
        self.stamps = stamps_of(self._data.files.project_files())
        self.lines.restart(changed, with_new_data=with_new_data)
        if with_new_data and self.app.seed:
            await self._seed()
        elif with_new_data:
            await migrate(self.app, self.layout, self._data, self._launch, is_sealed=self.is_sealed)
        if self.is_for_keeping:
            await take(self._data, self.layout, self.app.data, self._launch.serve)
            return
        self._has_agent = await self._launch.serve()
        if self.compiles and self.records_lines:
            await self.lines.tell_set_up_apart(partial(asyncio.to_thread, ask_for_page, self.ports[0]))
        if with_new_data:
            await self._data.settle()

    async def _start(self, changed: list[str], *, with_new_data: bool) -> None:
        self._is_up, self._sandbox.control.failure = False, None
        await self._sandbox.commands.end_all()
        stopped_before = len(self._sandbox.stopped)
        try:
            await self._make_and_serve(changed, with_new_data=with_new_data or not self._data.is_settled)
        except BaseException as error:
            await asyncio.shield(self._sandbox.commands.end_all())
            if isinstance(error, ToolError) and (stopped := self._sandbox.stopped[stopped_before:]):
                problem = f"The stage stopped {stopped[-1].what}.\n{error}"
                raise ToolError("stage_refused", problem, stopped[-1].advice) from error
            if isinstance(error, OSError):
                raise _unwritable(error) from error
            raise
        self._is_up = True

    async def open(self) -> None:
        self._tabs.context.redactor.paths.add(str(self.layout.copy.parent), str(self.layout.repository.parent))
        self._tabs.context.redactor.paths.add(str(self.layout.home), str(Path.home()))
        self._tabs.agents.on_stage[self.id] = self.lines.take
        async with self._changing:
            try:
                await self._sandbox.open()
            except OSError as error:
                raise _unwritable(error) from error
            await self._start([], with_new_data=True)

    async def try_out(self) -> Json:
        tried = await self._launch.try_out()
        stopped = [f"{each.what}. {each.advice}" for each in self._sandbox.stopped]
        return tried | {"stage": self.isolation, "stopped": next(iter(stopped), None)}

    def _lost_service(self) -> bool:
        try:
            self._data.check()
        except ToolError:
            return True
        return False

    async def _catch_up(self) -> str | None:
        await self.lines.catch_up()
        changed, lost_service = await self._data.files.edits(), self._lost_service()
        has_ended = lost_service or any(each.has_failed for each in self._sandbox.commands.running)
        if self._is_up and not changed and not has_ended:
            return None
        is_new = lost_service or kinds.shapes_data(changed) or self.lines.made_the_data(changed)
        await self._start(changed, with_new_data=is_new)
        why = f"{changed[0]} changed" if changed else "one of its processes had ended"
        return f"the stage was restarted{', on new data,' if is_new else ''} because {why}"

    async def refresh(self) -> str | None:
        async with self._changing:
            return None if self.is_playing else await self._catch_up()

    async def restart(self) -> None:
        async with self._changing:
            await self._start([], with_new_data=False)

    async def fail_postgres_commits(self, *, is_on: bool) -> None:
        await self._data.fail_postgres_commits(is_on=is_on)

    async def _is_at_rest(self) -> bool:
        """Work that the last flow left running would write into the next one's data."""
        deadline = time.monotonic() + _WORK_SECONDS
        while any(
            each.open and not each.message and each.method != "GET" and not self._tabs.server.was_cut_short(each)
            for each in self._units()
        ):
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(0.02)
        return True

    def _holds_later_job(self) -> bool:
        """A worker has taken it off the queue, where a reset would have reached it."""
        units = [each for each in self._units() if each.began > self._started_at]
        queues = {queue for each in self._agents() for queue in each.works if queue in _KEEPS_JOBS_IN_MEMORY}
        jobs = [job for each in units for job in each.started if job.queue in queues]
        ended = {each.job.key for each in units if each.job and each.job.end not in (None, "retry")}
        return any(job.key not in ended for job in jobs)

    def _holds_data_in_memory(self) -> bool:
        """A Node server that has taken a write, and has no database, may have kept it in a variable."""
        in_node = {each.id for each in self._agents() if each.counts_lines and not (each.databases or each.unwatched)}
        return not self.databases and any(
            each.process in in_node and each.method not in ("", "GET", "HEAD", "OPTIONS") and not each.calls
            for each in self._units()
        )

    async def save(self) -> Snapshot | None:
        state = await self._data.save() if await self._is_at_rest() and not self._holds_data_in_memory() else None
        if state is None:
            return None
        await self._tabs.agents.keep_caches(self.id, KeepCaches(action="save", name=(name := secrets.token_hex(6))))
        return Snapshot(self._builds, state, name)

    async def _restore(self, state: State) -> bool:
        is_idle = await self._is_at_rest() and not self._holds_later_job() and not self._holds_data_in_memory()
        if is_idle and await self._data.restore(state):
            if not self._data.files.is_remembered:
                return True
        else:  # A request that crashed may have left the database locked, too.
            await self._sandbox.commands.end_all()
            if not await self._data.restore(state):
                return False
        await self._start([], with_new_data=False)
        return await self._data.restore(state)  # Its start may have written.

    async def reset(self, snapshot: Snapshot | None = None) -> bool:
        """False if it could go back only to its base, and not to the snapshot."""
        async with self._changing:
            lacks_password = self._data.kept and self._data.kept.would_differ_with(self.secrets)
            if lacks_password or self._built_from != self._kept_stamp():
                await self._start(await self._data.files.edits(), with_new_data=True)
            await self._catch_up()
            self.calls.rules, self._sandbox.control.failure = (), None
            self.calls.stopped.clear()
            is_known = snapshot is not None and snapshot.build == self._builds
            if await self._restore(snapshot.state if snapshot and is_known else {}):
                caches = KeepCaches(action="restore", name=snapshot.caches if snapshot and is_known else "")
                await self._tabs.agents.keep_caches(self.id, caches)
                return is_known or snapshot is None
            await self._start([], with_new_data=True)
            return snapshot is None

    async def mark(self) -> object:
        return await self._data.files.mark(), len(self._sandbox.mail), len(self._sandbox.stopped)

    async def observed_since(self, mark: object) -> Observed:
        assert isinstance(mark, tuple)
        files, more = await self._data.files.changes_since(mark[0])
        mail, stopped = self._sandbox.mail[mark[1] :], self._sandbox.stopped[mark[2] :]
        return Observed(files=files, more_files=more, mail=mail, stopped=stopped)

    def check(self) -> None:
        if failure := self._sandbox.control.failure:
            self._sandbox.control.failure = None
            raise failure
        self._data.check()

    async def close(self) -> None:
        self._is_up = False
        self._tabs.agents.on_stage.pop(self.id, None)
        await self._sandbox.close()
