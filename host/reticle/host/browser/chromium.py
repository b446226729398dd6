"""One running browser: its contexts, and the probe's files that it is served."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from reticle._origins import is_allowed, origin_of
from reticle._scripts import ROUTE, script
from reticle.host.browser.config import BrowserConfig
from reticle.host.browser.context import Context
from reticle.host.browser.devtools import DevToolsError, browser_errors, in_background
from reticle.host.browser.downloads import Downloads
from reticle.host.browser.executable import browser_to_run
from reticle.host.browser.mocks import fulfil
from reticle.host.browser.page import DrivenPage
from reticle.host.browser.process import BrowserProcess
from reticle.host.browser.proxy import proxy_settings
from reticle.host.browser.target import Target
from reticle.host.browser.watchdog import Watchdog
from reticle.host.browser.workers import WORKER_SCRIPTS, may_be_worker, tap_script
from reticle.host.environment import Environment
from reticle.host.errors import Json
from reticle.host.session.tab import Tab

_MAX_IDLE_CONTEXTS = 8
"""For each environment."""
_EVERY_TAB = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True, "filter": [{"type": "page"}]}


@dataclass(eq=False)
class _Owner:
    """A context, and what is driven in it."""

    context: Context
    environment: Environment
    is_shared: bool
    pages: list[DrivenPage] = field(default_factory=list)
    watchdogs: list[Watchdog] = field(default_factory=list)


class Chromium:
    def __init__(self, process: BrowserProcess, config: BrowserConfig) -> None:
        self._process = process
        self._session = process.session
        self._config = config
        self._contexts: list[_Owner] = []
        self._idle: list[_Owner] = []
        self._sharing = asyncio.Lock()
        self._leased: dict[DrivenPage, _Owner] = {}
        self._downloads = Downloads(self._session, process.folder / "downloads", self._tab_of_frame)
        self._opened_by: dict[str, DrivenPage] = {}
        """The popups that have no page yet."""
        self._session.on("Fetch.requestPaused", self._serve)
        self._session.on("Target.attachedToTarget", self._on_attached)

    @classmethod
    async def launch(cls, config: BrowserConfig, executable: str | None, headed: bool) -> "Chromium":
        path = await asyncio.to_thread(browser_to_run, executable)
        process = await BrowserProcess.start(path, config.page_config()["port"], headed=headed)
        chromium = cls(process, config)
        process.session.send("Target.setAutoAttach", _EVERY_TAB)
        # Only these are paused, so the app keeps its HTTP cache.
        process.session.send("Fetch.enable", {"patterns": [{"urlPattern": f"*{ROUTE}*"}, WORKER_SCRIPTS]})
        return chromium

    async def is_running(self) -> bool:
        try:
            return bool(await self._session.send("Browser.getVersion"))
        except DevToolsError:
            return False

    async def _serve(self, paused: Json) -> None:
        url = paused["request"]["url"]
        name = urlsplit(url).path.rpartition("/")[2]
        is_answered = "responseStatusCode" in paused or "responseErrorReason" in paused
        if not is_allowed(url, self._config.origins()) or (is_answered and not may_be_worker(paused)):
            self._session.send("Fetch.continueRequest", {"requestId": paused["requestId"]})
        elif is_answered:
            # A worker whose script we have served counts as public, and would lose its reach to other local servers.
            await asyncio.gather(*(each.context.allow_local_network(origin_of(url)) for each in self._contexts))
            await tap_script(self._session, paused)
        else:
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
                "Cross-Origin-Embedder-Policy": "credentialless",
            }
            fulfil(self._session, paused, 200, headers, body)

    def _tab_of_frame(self, frame: str) -> Tab | None:
        pages = (page for owner in self._contexts for page in owner.pages if frame in page.target.frames)
        page = next(pages, self._opened_by.get(frame))
        return page.tab if page else None

    def _on_attached(self, attached: Json) -> None:
        info, session = attached["targetInfo"], self._session.child(attached)
        owner = next((each for each in self._contexts if each.context.id == info.get("browserContextId")), None)
        if not owner:  # A person has opened it.
            session.send("Runtime.runIfWaitingForDebugger")
        elif info["targetId"] not in owner.context.targets:
            target = owner.context.take(session, info)
            if opener := next((each for each in owner.pages if each.target.id == info.get("openerId")), None):
                self._opened_by[target.id] = opener
                session.closed.add_done_callback(lambda _closed: self._opened_by.pop(target.id, None))
                in_background(self._adopt(owner, opener, target))

    async def _adopt(self, owner: _Owner, opener: DrivenPage, target: Target) -> None:
        await target.first_page()
        self._opened_by.pop(target.id, None)
        popup = self._wrap(owner, target)
        popup.tab.leased = opener.tab.leased
        await asyncio.gather(popup.adopt_popup(), self._watch(owner, popup))

    async def _new_context(self, environment: Environment, *, is_shared: bool) -> _Owner:
        proxy = proxy_settings(environment, self._config.page_config()["port"])
        created = await self._session.send("Target.createBrowserContext", {"disposeOnDetach": True, **proxy})
        context = Context(self._session, created["browserContextId"])
        self._downloads.allow_in(context.id)
        self._contexts.append(owner := _Owner(context, environment, is_shared))
        return owner

    async def _close_context(self, owner: _Owner) -> None:
        for held in (self._contexts, self._idle):
            with suppress(ValueError):
                held.remove(owner)
        await owner.context.close()

    def _wrap(self, owner: _Owner, target: Target) -> DrivenPage:
        driven = DrivenPage(target, owner.context, self._config.tabs, self._config.origins(), owner.environment)
        owner.pages = [*(each for each in owner.pages if not each.target.session.closed.done()), driven]
        return driven

    async def _watch(self, owner: _Owner, driven: DrivenPage) -> None:
        watchdog = await Watchdog.attach(driven, self._session)
        if not owner.is_shared:
            owner.watchdogs.append(watchdog)

    async def _new_page(self, owner: _Owner) -> DrivenPage:
        driven = self._wrap(owner, await owner.context.new_target())
        await asyncio.gather(driven.start(), self._watch(owner, driven))
        return driven

    async def open_shared(self, environment: Environment) -> DrivenPage:
        with browser_errors():
            async with self._sharing:
                known = (each for each in self._contexts if each.is_shared and each.environment is environment)
                owner = next(known, None) or await self._new_context(environment, is_shared=True)
            return await self._new_page(owner)

    async def lease(self, environment: Environment, storage_state: Json | None = None) -> DrivenPage:
        """A tab with no cookies or storage. Its context is used again, because the probe is warm in it."""
        with browser_errors():
            if owner := next((each for each in reversed(self._idle) if each.environment is environment), None):
                self._idle.remove(owner)
            owner = owner or await self._new_context(environment, is_shared=False)
            visited, owner.context.visited = owner.context.visited, set()
            owner.pages, owner.watchdogs = [], []
            driven = await self._new_page(owner)
            driven.tab.leased = True
            self._leased[driven] = owner
            if visited:
                await owner.context.clear(driven.target, visited)
            if storage_state:
                await owner.context.restore(storage_state)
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
        await asyncio.gather(*(each.close() for each in owner.context.targets.values()))
        has_room = sum(each.environment is owner.environment for each in self._idle) < _MAX_IDLE_CONTEXTS
        if has_room and not was_stuck and owner in self._contexts:
            self._idle.append(owner)
        else:
            await self._close_context(owner)

    async def close_contexts(self, environment: Environment) -> None:
        await asyncio.gather(*(self._close_context(each) for each in self._contexts if each.environment is environment))

    async def close(self) -> None:
        await self._process.close()
