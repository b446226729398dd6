"""Starts a browser when one is first needed. Playwright is slow to import, so it is not loaded before."""

import asyncio
import importlib
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any

from reticle.host.browser.config import BrowserConfig
from reticle.host.browser.driver_process import has_started_early, started_driver
from reticle.host.session.tab import Tab

if TYPE_CHECKING:
    from playwright.async_api import Playwright

    from reticle.host.browser.chromium import Chromium
    from reticle.host.browser.page import DrivenPage

MAX_LEASES = 16


class Browsers:
    def __init__(self, config: BrowserConfig) -> None:
        self._config = config
        self._playwright: Playwright | None = None
        self._running: dict[tuple[str | None, bool], Chromium] = {}
        self._starting = asyncio.Lock()
        self._leases = asyncio.Semaphore(MAX_LEASES)

    async def _started_playwright(self) -> "Playwright":
        await asyncio.to_thread(importlib.import_module, "reticle.host.browser.chromium")
        self._playwright = self._playwright or await started_driver()
        return self._playwright

    async def warm_up(self) -> None:
        """All but the browser itself, which may never be needed."""
        async with self._starting:
            await self._started_playwright()

    async def _browser(self, env: Mapping[str, str]) -> "Chromium":
        choice = (env.get("RETICLE_BROWSER") or os.environ.get("RETICLE_BROWSER"), env.get("RETICLE_HEADED") == "1")
        async with self._starting:
            if choice in self._running and not await self._running[choice].is_running():
                del self._running[choice]
                if not self._running:
                    await self.close()
            if choice not in self._running:
                playwright = await self._started_playwright()
                from reticle.host.browser.chromium import Chromium

                self._running[choice] = await Chromium.launch(playwright, self._config, *choice)
            return self._running[choice]

    async def open(self, env: Mapping[str, str]) -> Tab:
        return (await (await self._browser(env)).open()).tab

    @property
    def is_full(self) -> bool:
        return self._leases.locked()

    async def lease(self, env: Mapping[str, str], storage_state: Any = None) -> "DrivenPage":
        await self._leases.acquire()
        try:
            return await (await self._browser(env)).lease(storage_state)
        except BaseException:
            self._leases.release()
            raise

    async def release(self, page: "DrivenPage") -> None:
        for browser in self._running.values():
            if browser.has_leased(page):
                await browser.release(page)
        await page.close()
        self._leases.release()

    @asynccontextmanager
    async def leased(self, env: Mapping[str, str], storage_state: Any = None) -> AsyncIterator["DrivenPage"]:
        page = await self.lease(env, storage_state)
        try:
            yield page
        finally:
            await asyncio.shield(self.release(page))

    async def close(self) -> None:
        for browser in self._running.values():
            await browser.close()
        if self._playwright or has_started_early():
            with suppress(Exception):  # Its process may have died.
                await (self._playwright or await started_driver()).stop()
            self._playwright = None
