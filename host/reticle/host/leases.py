"""The isolated tabs that agents hold, each until it is given back or lies idle."""

import asyncio
from typing import TYPE_CHECKING

from reticle.host.browser.browsers import Browsers
from reticle.host.session.tab import Tab

if TYPE_CHECKING:
    from reticle.host.browser.page import DrivenPage

IDLE_SECONDS = 300


class Leases:
    def __init__(self, browsers: Browsers) -> None:
        self._browsers = browsers
        self._held: dict[str, tuple[DrivenPage, asyncio.Task[None]]] = {}

    def __len__(self) -> int:
        return len(self._held)

    async def _expire(self, tab: Tab) -> None:
        await asyncio.sleep(IDLE_SECONDS)
        async with tab.lock:
            await asyncio.shield(self.release(tab.id))

    def hold(self, page: "DrivenPage") -> None:
        self._held[page.tab.id] = (page, asyncio.create_task(self._expire(page.tab)))

    def renew(self, tab: Tab) -> None:
        if tab.id in self._held:
            page, expiry = self._held[tab.id]
            expiry.cancel()
            self._held[tab.id] = (page, asyncio.create_task(self._expire(tab)))

    async def release(self, tab_id: str) -> bool:
        if tab_id not in self._held:
            return False
        page, expiry = self._held.pop(tab_id)
        expiry.cancel()
        await self._browsers.release(page)
        return True
