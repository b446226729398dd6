"""The stages of one host, and who has each."""

import asyncio
import itertools
import shutil
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING

from reticle._project import Project
from reticle.host.browser.browsers import Browsers
from reticle.host.environment import Isolation
from reticle.host.errors import ToolError
from reticle.host.session.tabs import Tabs
from reticle.host.settings import App
from reticle.host.stage.clock import clock_stamp, set_clock
from reticle.host.stage.files.slots import remove_unused
from reticle.host.stage.kept.store import DataStore

if TYPE_CHECKING:
    from reticle.host.stage.stage import Stage

IDLE_SECONDS = 300
_IS_PRIVATE = (
    "Flows start from the data in .reticle/data, which git ignores. "
    "For CI and other clones, `reticle seed --share` writes it without its secrets."
)
_OF_THE_SHELL = {"_", "PWD", "OLDPWD", "SHLVL"}
_RUNS_TWICE = " Another stage is running it too, so it must allow that: it can use no fixed port."


def _is_same_environment(one: Mapping[str, str], other: Mapping[str, str]) -> bool:
    return all(one.get(name) == other.get(name) for name in {*one, *other} - _OF_THE_SHELL)


@dataclass(eq=False)
class ClientStages:
    environ: Mapping[str, str] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict)
    """The flows' variables, from which shared data gets its passwords. The app's commands never see them."""
    live: "Stage | None" = None
    """The one that its tabs use."""
    is_private: bool = False
    """It does not use the one that `reticle up` keeps."""
    spare: "dict[Stage, asyncio.Task[None]]" = field(default_factory=dict)
    """Those that a replay has given back, each with its end."""
    replaced: Mapping[str, bytes | None] = field(default_factory=dict)
    """Other texts for some of the project's files, which its stages run instead. None stands for no file."""
    why_not_kept: str = ""
    """It is not tried again for each flow."""
    opening: asyncio.Lock = field(default_factory=asyncio.Lock)


class Stages:
    def __init__(self, project: Project, tabs: Tabs, browsers: Browsers) -> None:
        self.kept: ClientStages | None = None
        """That of `reticle up`."""
        self._project, self._tabs, self._browsers = project, tabs, browsers
        self._all: list[Stage] = []
        self._warm = ClientStages()
        """Those that outlast their client, so that the next one's pages are compiled already."""
        self._has_tidied = False
        self._keeping = asyncio.Lock()
        self._closing: set[asyncio.Task[None]] = set()

    @property
    def app(self) -> App | None:
        app = self._tabs.context.settings.app
        return app if app and app.start else None

    @property
    def has_warm(self) -> bool:
        return bool(self._warm.spare)

    def _take_warm(self, client: ClientStages) -> None:
        if not client.replaced and not client.spare and _is_same_environment(client.environ, self._warm.environ):
            for stage in list(self._warm.spare)[-1:]:
                self._warm.spare.pop(stage).cancel()
                stage.secrets = client.secrets
                self._keep_spare(client, stage)

    async def _open(self, client: ClientStages, *, is_for_keeping: bool = False) -> "Stage":
        if not (app := self.app):
            raise ToolError(
                "no_stage",
                "The settings have no `[app]` with `start`, so there is no stage.",
                "Run `reticle init`, or give the URL of a running app.",
            )
        module = await asyncio.to_thread(import_module, "reticle.host.stage.stage")
        is_first, self._has_tidied = not self._has_tidied, True
        if is_first:
            shutil.rmtree(self._project.folder / "stage", ignore_errors=True)  # What a killed host left.
        slot = next(each for each in itertools.count(1) if all(stage.slot != each for stage in self._all))
        stage: Stage = module.Stage(self._project, app, slot, client.environ, self._tabs)
        stage.replace_files(client.replaced)
        stage.is_for_keeping, stage.secrets = is_for_keeping, client.secrets
        self._all.append(stage)
        self._tabs.environments.stages.append(stage)
        try:
            await stage.open()
        except BaseException as error:
            await self._close(stage)
            if isinstance(error, ToolError) and error.code == "stage_failed" and self._all:
                error.recovery += _RUNS_TWICE
            raise
        if is_first:
            asyncio.get_running_loop().run_in_executor(None, remove_unused, stage.layout.slot.parent)
        return stage

    async def _close(self, stage: "Stage") -> None:
        async def close() -> None:
            try:
                await self._browsers.close_tabs(stage)
                await stage.close()
            finally:
                self._tabs.environments.stages.remove(stage)
                self._all.remove(stage)

        if stage in self._all and not stage.is_closed:
            stage.is_closed = True
            self._closing.add(task := asyncio.create_task(close()))
            task.add_done_callback(self._closing.discard)
            await asyncio.shield(task)

    async def _take_data(self, client: ClientStages) -> None:
        await self._close(await self._open(client, is_for_keeping=True))

    async def take_data(self, client: ClientStages) -> None:
        """Anew, from the developer's, and with the clock at the present. Each stage follows at its next reset."""
        async with self._keeping:
            if not (self.app and self.app.seed):
                await self._take_data(client)
            if self.app and self.app.clock:
                set_clock(self._project, client.environ)

    async def keep_data(self, client: ClientStages) -> str | None:
        """Unless some is kept already. Returns what the user should know of it."""
        store = DataStore(self._project)
        async with self._keeping:
            if not (app := self.app):
                return None
            if (is_new := not (app.seed or store.in_use)) and not client.why_not_kept:
                try:
                    await self._take_data(client)
                except ToolError as error:
                    client.why_not_kept = error.explained
            if is_new and not store.in_use:
                return f"Your data could not be kept, so footprints hold only while it stays. {client.why_not_kept}"
            if app.clock and clock_stamp(self._project) is None:
                set_clock(self._project, client.environ)
            kept = store.load() if is_new else None
            return _IS_PRIVATE if kept and (kept.index.database_files or kept.files()) else None

    async def live(self, client: ClientStages) -> "Stage":
        owner = self.kept if self.kept and not (client.is_private or client.live) else client
        async with owner.opening:
            if owner.live and owner.live.app != self.app and owner is not self.kept:
                await self._close(owner.live)
                owner.live = None
            owner.live = owner.live or await self._open(owner)
            return owner.live

    async def _expire(self, client: ClientStages, stage: "Stage") -> None:
        await asyncio.sleep(IDLE_SECONDS)
        del client.spare[stage]
        await self._close(stage)

    def _keep_spare(self, client: ClientStages, stage: "Stage") -> None:
        client.spare[stage] = asyncio.create_task(self._expire(client, stage))

    @asynccontextmanager
    async def borrowed(self, client: ClientStages) -> AsyncIterator["Stage"]:
        """For one flow. No other is on it meanwhile."""
        stage = None
        self._take_warm(client)
        while client.spare and not stage:
            stage, expiry = client.spare.popitem()
            expiry.cancel()
            if stage.app != self.app:
                await self._close(stage)
                stage = None
        stage = stage or await self._open(client)
        stage.replace_files(client.replaced)
        stage.is_playing = True
        try:
            yield stage
        finally:
            stage.is_playing = False
            self._keep_spare(client, stage)

    async def leave(self, client: ClientStages) -> None:
        """The client has gone."""
        if worth_keeping := [each for each in client.spare if each.compiles and not each.copies_user_data]:
            await self.end(self._warm)
            self._warm.environ = client.environ
        for stage in (each for each in worth_keeping if each in client.spare):
            client.spare.pop(stage).cancel()
            self._keep_spare(self._warm, stage)
        await self.end(client)

    async def end(self, client: ClientStages) -> None:
        self.kept = None if self.kept is client else self.kept
        ending, client.live = [*client.spare, *filter(None, [client.live])], None
        while client.spare:
            client.spare.popitem()[1].cancel()
        await asyncio.gather(*map(self._close, ending))

    @asynccontextmanager
    async def running(self, like: ClientStages, texts: Mapping[str, bytes | None]) -> AsyncIterator["StagePool"]:
        """Stages on the client's data that run other texts for some files. No later replay gets them."""
        own = ClientStages(like.environ, secrets=like.secrets, replaced=texts)
        try:
            yield StagePool(self, own)
        finally:
            await asyncio.shield(self.end(own))

    async def close(self) -> None:
        await asyncio.gather(*map(self._close, list(self._all)), *self._closing, return_exceptions=True)


@dataclass
class StagePool:
    """Lends a client's stages, and starts another when all are in use."""

    stages: Stages
    client: ClientStages
    isolation: Isolation | None = None
    is_disposable = True

    async def prepare(self) -> None:
        """The `reset` command is for a server of the developer's own, and would reset their data."""

    async def keep_data(self) -> str | None:
        return await self.stages.keep_data(self.client)

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator["Stage"]:
        async with self.stages.borrowed(self.client) as stage:
            if self.isolation != "unfenced":
                self.isolation = stage.isolation
            yield stage
