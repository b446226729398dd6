"""Opens every driven tab, and starts a browser when one is first needed."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from reticle.host.browser.chromium import Chromium
from reticle.host.browser.config import BrowserConfig
from reticle.host.browser.page import DrivenPage
from reticle.host.environment import Environment
from reticle.host.errors import Json, ToolError
from reticle.host.mocks import Rules

MAX_LEASES = 16


@dataclass(frozen=True)
class Actor:
    """One user of the app. Their tab has a browser context to itself, which holds only what is given here."""

    browser_state: Json | None = None
    mocks: Rules = ()


class Browsers:
    def __init__(self, config: BrowserConfig) -> None:
        self._config = config
        self._running: dict[tuple[str | None, bool], Chromium] = {}
        self._starting = asyncio.Lock()
        self._leases = asyncio.Semaphore(MAX_LEASES)

    async def warm_up(self, env: Mapping[str, str]) -> None:
        with suppress(ToolError):  # The call that needs a browser says what is wrong.
            await self._browser(env)

    async def _browser(self, env: Mapping[str, str]) -> Chromium:
        choice = (env.get("RETICLE_BROWSER") or os.environ.get("RETICLE_BROWSER"), env.get("RETICLE_HEADED") == "1")
        async with self._starting:
            if choice in self._running and not await self._running[choice].is_running():
                await self._running.pop(choice).close()
            if choice not in self._running:
                self._running[choice] = await Chromium.launch(self._config, *choice)
            return self._running[choice]

    @property
    def is_full(self) -> bool:
        return self._leases.locked()

    async def open(self, environment: Environment, env: Mapping[str, str], actor: Actor | None = None) -> DrivenPage:
        """With no actor, the tab shares its cookies with the environment's other such tabs. Else `release` it."""
        # The user may give a stage's address as that of a server of their own. Its tabs are the stage's all the same.
        home = environment if environment.is_disposable else self._config.tabs.environments.at(environment.url)
        if actor is None:
            return await (await self._browser(env)).open_shared(home)
        await self._leases.acquire()
        try:
            page = await (await self._browser(env)).lease(home, actor.browser_state)
        except BaseException:
            self._leases.release()
            raise
        try:
            if actor.mocks:
                await page.mock(actor.mocks)
        except BaseException:
            await asyncio.shield(self.release(page))
            raise
        return page

    async def release(self, page: DrivenPage) -> None:
        for browser in list(self._running.values()):
            if browser.has_leased(page):
                await browser.release(page)
        await page.close()
        self._leases.release()

    @asynccontextmanager
    async def opened(self, environment: Environment, env: Mapping[str, str], actor: Actor) -> AsyncIterator[DrivenPage]:
        page = await self.open(environment, env, actor)
        try:
            yield page
        finally:
            await asyncio.shield(self.release(page))

    async def close_tabs(self, environment: Environment) -> None:
        """Its ports may go to another program once it has ended."""
        await asyncio.gather(*(browser.close_contexts(environment) for browser in self._running.values()))

    async def close(self) -> None:
        async with self._starting:
            await asyncio.gather(*(browser.close() for browser in self._running.values()))
