"""Ends a page whose script never returns. Left alone, it holds a core and every tab of its process."""

import asyncio
from contextlib import suppress
from typing import Any

from reticle._origins import origin_of
from reticle._scripts import ROUTE
from reticle.host.browser.devtools import DevToolsError, Session
from reticle.host.browser.page import DrivenPage

_STUCK_SECONDS = 5
_STOP_SECONDS = 2


class Watchdog:
    def __init__(self, driven: DrivenPage, session: Session, browser: Session) -> None:
        self.has_fired = False
        self._driven = driven
        self._session = session
        self._browser = browser

    @classmethod
    async def attach(cls, driven: DrivenPage, browser: Session) -> "Watchdog":
        """While the page is well: one that is stuck takes no new session."""
        attached = await browser.send("Target.attachToTarget", {"targetId": driven.target.id, "flatten": True})
        watchdog = cls(driven, browser.child(attached), browser)
        driven.tab.end_if_stuck = watchdog.end_if_stuck
        return watchdog

    async def _answers(self, method: str, params: dict[str, Any], seconds: float) -> bool:
        with suppress(DevToolsError):  # A page that has gone is not stuck.
            try:
                await asyncio.wait_for(self._session.send(method, params), seconds)
            except TimeoutError:
                return False
        return True

    def _awaits_server(self) -> bool:
        """The browser holds questions back while a page load waits for its answer."""
        timeline = self._driven.tab.timeline
        return bool(timeline.page_hop and timeline.page_hop.id in timeline.open_requests)

    async def end_if_stuck(self) -> bool:
        if self.has_fired or self._awaits_server():
            return self.has_fired
        if await self._answers("Runtime.evaluate", {"expression": "0"}, _STUCK_SECONDS) or self._awaits_server():
            return False
        self.has_fired = True
        self._driven.tab.notes["stuck"] = "a script of the page never returned, so the tab was closed"
        await asyncio.shield(self._end())
        return True

    async def _end(self) -> None:
        # Stopping the script is not enough: a timer or listener can start it again as the page leaves. The probe keeps
        # the process alive, and the context's next tab would land in it.
        await self._answers("Page.stopLoading", {}, _STOP_SECONDS)  # Chromium will not crash a page that is leaving.
        if not await self._answers("Page.crash", {}, _STOP_SECONDS):
            with suppress(DevToolsError, TimeoutError):  # The tab is closed whatever becomes of its process.
                await asyncio.wait_for(self._close_probe(), _STOP_SECONDS)
        await self._driven.close()

    async def _close_probe(self) -> None:
        """A page that stuck as the next one arrived takes no command. Its process ends once nothing else holds it."""
        own = (await self._session.send("Target.getTargetInfo"))["targetInfo"]
        for target in (await self._browser.send("Target.getTargets"))["targetInfos"]:
            is_probe = target["type"] == "shared_worker" and ROUTE in target["url"]
            is_here = target.get("browserContextId") == own["browserContextId"]
            if is_probe and is_here and origin_of(target["url"]) == origin_of(self._driven.tab.url):
                await self._browser.send("Target.closeTarget", {"targetId": target["targetId"]})
