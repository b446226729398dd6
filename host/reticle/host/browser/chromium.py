"""One running browser: its contexts, and the probe's files that it is served."""

import asyncio
import base64
import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import Browser, BrowserContext, CDPSession, Error, Page, Playwright

from reticle._origins import is_allowed, origin_of
from reticle._scripts import ROUTE, script
from reticle.host.browser.config import BrowserConfig
from reticle.host.browser.executable import browser_to_run
from reticle.host.browser.features import NO_CALLS_HOME, headless_flags
from reticle.host.browser.page import DrivenPage, browser_errors
from reticle.host.browser.proxy import proxy_settings
from reticle.host.browser.watchdog import Watchdog
from reticle.host.browser.workers import WORKER_SCRIPTS, may_be_worker, tap_script
from reticle.host.environment import Environment
from reticle.host.errors import Json, ToolError

_MAX_IDLE_CONTEXTS = 8
"""For each environment."""
_PERMISSIONS = ["clipboard-read", "clipboard-write"]


@dataclass(eq=False)
class _Context:
    context: BrowserContext
    environment: Environment
    is_shared: bool
    pages: list[DrivenPage] = field(default_factory=list)
    watchdogs: list[Watchdog] = field(default_factory=list)


class Chromium:
    def __init__(self, browser: Browser, session: CDPSession, config: BrowserConfig) -> None:
        self._browser = browser
        self._session = session
        self._config = config
        self._contexts: list[_Context] = []
        self._idle: list[_Context] = []
        self._sharing = asyncio.Lock()
        self._leased: dict[DrivenPage, _Context] = {}
        session.on("Fetch.requestPaused", self._serve)

    @classmethod
    async def launch(
        cls, playwright: Playwright, config: BrowserConfig, executable: str | None, headed: bool
    ) -> "Chromium":
        path = browser_to_run(executable, playwright.chromium.executable_path)
        # A worker that we serve counts as public, and would need the local-network permission to reach the host.
        # Exempting the host's port instead leaves the app's own permissions as they are.
        flags = ["--disable-quic", f"--ip-address-space-overrides=127.0.0.1:{config.page_config()['port']}=public"]
        flags += [*NO_CALLS_HOME, *([] if headed else headless_flags())]
        try:
            browser = await playwright.chromium.launch(executable_path=path, headless=not headed, args=flags)
        except Error as error:
            advice = (
                "Without a screen, run it headless."
                if headed
                else "Set RETICLE_BROWSER to a Chrome, Chromium or Edge that runs."
            )
            raise ToolError("no_browser", f"{path} did not start: {error.message.splitlines()[0]}", advice) from error
        with browser_errors():
            session = await browser.new_browser_cdp_session()
            chromium = cls(browser, session, config)
            # Only these are paused, so the app keeps its HTTP cache.
            await session.send("Fetch.enable", {"patterns": [{"urlPattern": f"*{ROUTE}*"}, WORKER_SCRIPTS]})
        return chromium

    async def is_running(self) -> bool:
        try:
            return bool(await self._session.send("Browser.getVersion"))
        except Exception:  # Playwright raises a bare one when its own process has died.
            return False

    async def _keep_local(self, origin: str) -> None:
        """A worker whose script we have served counts as public, and would lose its reach to other local servers."""
        for context in self._browser.contexts:
            with suppress(Error):
                await context.grant_permissions([*_PERMISSIONS, "local-network-access"], origin=origin)

    async def _serve(self, paused: Json) -> None:
        url = paused["request"]["url"]
        name = urlsplit(url).path.rpartition("/")[2]
        with suppress(Error):
            is_answered = "responseStatusCode" in paused or "responseErrorReason" in paused
            if not is_allowed(url, self._config.origins()) or (is_answered and not may_be_worker(paused)):
                await self._session.send("Fetch.continueRequest", {"requestId": paused["requestId"]})
                return
            if is_answered:
                await self._keep_local(origin_of(url))
                await tap_script(self._session, paused)
                return
            # The middleware's own bootstrap is left empty: the page has ours already.
            body = (
                json.dumps(self._config.page_config())
                if name == "config"
                else script(name)
                if name == "worker.js"
                else ""
            )
            headers = {
                "Content-Type": "application/json" if name == "config" else "text/javascript",
                "Cache-Control": "no-store",
            }
            headers |= {"Cross-Origin-Embedder-Policy": "credentialless"}
            answer = {"responseCode": 200, "body": base64.b64encode(body.encode()).decode()}
            listed = [{"name": key, "value": value} for key, value in headers.items()]
            await self._session.send(
                "Fetch.fulfillRequest", {"requestId": paused["requestId"], "responseHeaders": listed, **answer}
            )

    async def _new_context(self, environment: Environment, *, is_shared: bool) -> _Context:
        proxy = proxy_settings(environment, self._config.page_config()["port"])
        context = await self._browser.new_context(ignore_https_errors=True, permissions=_PERMISSIONS, proxy=proxy)
        self._contexts.append(owner := _Context(context, environment, is_shared))
        return owner

    async def _close_context(self, owner: _Context) -> None:
        for held in (self._contexts, self._idle):
            with suppress(ValueError):
                held.remove(owner)
        with suppress(Exception):  # Playwright raises a bare one when its own process has died.
            await owner.context.close()

    def _wrap(self, owner: _Context, page: Page) -> DrivenPage:
        driven = DrivenPage(page, self._config.tabs, self._config.origins(), owner.environment)
        owner.pages = [
            *(each for each in owner.pages if not owner.is_shared or not each.tab.timeline.closed),
            driven,
        ]

        async def adopt(popup: Page) -> None:
            child = self._wrap(owner, popup)
            child.tab.leased = driven.tab.leased
            with suppress(Error):
                await asyncio.gather(child.adopt_popup(), self._watch(owner, child))

        page.on("popup", adopt)
        return driven

    async def _watch(self, owner: _Context, driven: DrivenPage) -> None:
        watchdog = await Watchdog.attach(driven, self._session)
        if not owner.is_shared:
            owner.watchdogs.append(watchdog)

    async def _new_page(self, owner: _Context) -> DrivenPage:
        driven = self._wrap(owner, await owner.context.new_page())
        await asyncio.gather(driven.start(), self._watch(owner, driven))
        return driven

    async def open_shared(self, environment: Environment) -> DrivenPage:
        with browser_errors():
            async with self._sharing:
                known = (each for each in self._contexts if each.is_shared and each.environment is environment)
                owner = next(known, None) or await self._new_context(environment, is_shared=True)
            return await self._new_page(owner)

    async def lease(self, environment: Environment, storage_state: Any = None) -> DrivenPage:
        """A tab with no cookies or storage. Its context is used again, because the probe is warm in it."""
        with browser_errors():
            if owner := next((each for each in reversed(self._idle) if each.environment is environment), None):
                self._idle.remove(owner)
            owner = owner or await self._new_context(environment, is_shared=False)
            visited = {origin for each in owner.pages for origin in each.visited}
            owner.pages, owner.watchdogs = [], []
            driven = await self._new_page(owner)
            driven.tab.leased = True
            self._leased[driven] = owner
            if visited:
                await asyncio.gather(owner.context.clear_cookies(), driven.clear_storage(visited))
            if storage_state and storage_state.get("origins"):
                await owner.context.set_storage_state(storage_state)
                driven.visited |= {each["origin"] for each in storage_state["origins"]}
            elif storage_state:
                await owner.context.add_cookies(storage_state.get("cookies", []))
            return driven

    def has_leased(self, driven: DrivenPage) -> bool:
        return driven in self._leased

    async def release(self, driven: DrivenPage) -> None:
        owner = self._leased.pop(driven)
        if owner not in self._contexts:
            return
        # The probe keeps a context's process alive, and with it whatever a stuck page left behind.
        was_stuck = any(await asyncio.gather(*(each.end_if_stuck() for each in owner.watchdogs)))
        await asyncio.gather(*(each.close() for each in owner.pages))
        has_room = sum(each.environment is owner.environment for each in self._idle) < _MAX_IDLE_CONTEXTS
        if has_room and not was_stuck and owner in self._contexts:
            self._idle.append(owner)
        else:
            await self._close_context(owner)

    async def close_contexts(self, environment: Environment) -> None:
        await asyncio.gather(*(self._close_context(each) for each in self._contexts if each.environment is environment))

    async def close(self) -> None:
        with suppress(Exception):
            await self._browser.close()
