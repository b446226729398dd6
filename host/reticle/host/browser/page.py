"""One tab of the driven browser."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import CDPSession, Dialog, Error, Frame, Page
from playwright.async_api import TimeoutError as BrowserTimeout

from reticle._origins import is_allowed, origin_of
from reticle._scripts import bootstrap
from reticle.host.browser.forgetting import forget_old_requests
from reticle.host.browser.hops import Hops
from reticle.host.browser.mocks import Mocks
from reticle.host.browser.page_clock import PageClock
from reticle.host.browser.pictures import masked_picture
from reticle.host.browser.seeding import Seed
from reticle.host.browser.workers import tap_workers
from reticle.host.environment import Environment
from reticle.host.errors import Json, ToolError
from reticle.host.mocks import Rules
from reticle.host.protocol.commands import Input
from reticle.host.protocol.session import LoadEnded
from reticle.host.session.direct_request import ADD_SENDER, SENDER, DirectRequest
from reticle.host.session.driver import Leaving
from reticle.host.session.tabs import Tabs

_BLOCKED = "globalThis[Symbol.for('reticle')]?.link.blocked"
_INPUT_SECONDS = 45
_LOGIN_ADVICE = (
    "The server asks for an HTTP login. Navigate once with `name:password@` before the host in the URL, "
    "then to the plain URL; the browser keeps the login."
)


@contextmanager
def browser_errors() -> Iterator[None]:
    try:
        yield
    except Error as error:
        message = f"The browser failed: {error.message.splitlines()[0]}"
        raise ToolError("browser_failed", message, "Open the app again with reticle_navigate {url}.") from error


class DrivenPage:
    _session: CDPSession

    def __init__(self, page: Page, tabs: Tabs, origins: Collection[str], environment: Environment) -> None:
        key = secrets.token_hex(8)
        self.page = page
        self.tab = tabs.open_driven(key, environment)
        self.tab.driver = self
        self.mocks = Mocks(page)
        self.visited: set[str] = set()
        self._tabs = tabs
        self.origins = list(origins)
        self._script = bootstrap(via="driven", origins=origins, tab=key)
        self._clock = PageClock(page, environment)
        self._hops = Hops(page, self.tab, key)
        self._leaving = Leaving(stay=False)
        forget_old_requests(page)
        page.on("close", lambda _page: tabs.close(self.tab))
        page.on("dialog", self._on_dialog)
        page.on("crash", self._on_crash)
        page.on("framenavigated", self._on_navigated)
        page.on("domcontentloaded", self._lift_blocking_policy)

    async def start(self) -> None:
        self._session, _ = await asyncio.gather(
            self.page.context.new_cdp_session(self.page), self.page.add_init_script(self._script)
        )
        await asyncio.gather(tap_workers(self._session), self._clock.follow(self._session))

    async def adopt_popup(self) -> None:
        """Its first page is already running, so the taps come late there."""
        with suppress(Error):
            await self.start()
            await self.page.wait_for_load_state("domcontentloaded")
            await self.page.evaluate(f"() => {{{self._script}{self._clock.script}}}")

    async def _on_crash(self, _page: Page) -> None:
        await self.close()

    def answer_leaving(self, *, stay: bool) -> Leaving:
        self._leaving = Leaving(stay)
        return self._leaving

    async def _on_dialog(self, dialog: Dialog) -> None:
        """The page's own tap answers the other kinds, where an action opened them."""
        if self.tab.on_person and not self.tab.lock.locked():
            return  # The person answers it.
        is_leaving = dialog.type == "beforeunload"
        self._leaving.was_asked |= is_leaving
        with suppress(Error):
            await (dialog.accept() if is_leaving and not self._leaving.stay else dialog.dismiss())
            if is_leaving and self._leaving.stay:
                self.tab.tell(LoadEnded())

    def _on_navigated(self, frame: Frame) -> None:
        if origin := origin_of(frame.url):
            self.visited.add(origin)
            if frame is self.page.main_frame and not is_allowed(frame.url, self.origins):
                self.tab.tell(LoadEnded(failure=f"it has left for {origin}, which is not an allowed origin"))

    async def _lift_blocking_policy(self, _page: Page) -> None:
        """Only a page whose content policy stops the probe has that policy switched off."""
        with suppress(Error):
            for _ in range(10):
                if await self.tab.until(lambda: not self.tab.timeline.navigating, 100) or "policy" in self.tab.notes:
                    return
                if await self.page.evaluate(_BLOCKED):
                    self.tab.notes["policy"] = (
                        "the page's content policy blocked the probe, so the driven browser switched it off"
                    )
                    await self._session.send("Page.enable")
                    await self._session.send("Page.setBypassCSP", {"enabled": True})
                    if not (hop := self.tab.timeline.page_hop) or hop.method == "GET":
                        await self.page.reload(wait_until="commit")

    async def _click(self, request: Input) -> None:
        for modifier in request.modifiers:
            await self.page.keyboard.down(modifier)
        await self.page.mouse.click(request.x, request.y, click_count=request.count, delay=request.ms)
        for modifier in request.modifiers:
            await self.page.keyboard.up(modifier)

    async def _send_input(self, request: Input) -> None:
        mouse, keyboard = self.page.mouse, self.page.keyboard
        match request.kind:
            case "click":
                await self._click(request)
            case "move":
                await mouse.move(request.x, request.y)
            case "down":
                await mouse.move(request.x, request.y)
                await mouse.down()
            case "up":
                await mouse.move(request.x, request.y, steps=5)
                await mouse.up()
            case "press":
                await keyboard.press("+".join([*request.modifiers, request.text]))
            case "insert":
                await keyboard.insert_text(request.text)
            case "type":
                await keyboard.type(request.text)

    async def send_input(self, request: Input) -> None:
        # If the tab closes or hangs under the input, the verdict says so.
        with suppress(TimeoutError):
            try:
                await asyncio.wait_for(
                    self._send_input(request), _INPUT_SECONDS if request.ms or request.kind == "type" else 10
                )
            except Error:
                if not await self.tab.until(lambda: self.tab.timeline.closed, 500):
                    with browser_errors():
                        raise

    async def go(self, *, url: str | None, back: bool, hard: bool, timeout_ms: float) -> None:
        await self._clock.follow(self._session)
        try:
            if hard:
                await self._session.send("Network.clearBrowserCache")
            if url:
                await self.page.goto(url, wait_until="commit", timeout=max(timeout_ms, 1))
            else:
                await (self.page.go_back if back else self.page.reload)(wait_until="commit", timeout=max(timeout_ms, 1))
        except BrowserTimeout:
            return
        except Error as error:
            if "Download is starting" in error.message or "interrupted by another navigation" in error.message:
                return
            reason = error.message.splitlines()[0].partition(": ")[2].partition(" at ")[0]
            raise ToolError(
                "navigation_failed",
                f"{url or 'The page'} did not load ({reason}).",
                _LOGIN_ADVICE if "AUTH_CREDENTIALS" in reason else "Start the dev server, or check the address.",
            ) from error

    def loading_at(self) -> float:
        return self._hops.loading_at()

    async def catch_up(self) -> None:
        try:
            await asyncio.wait_for(self._session.send("Runtime.evaluate", {"expression": "0"}), 1)
        except Exception as error:  # Playwright raises a bare one when its own process has died.
            if "closed" in str(error):
                self._tabs.close(self.tab)

    async def add_sender(self, request: DirectRequest) -> None:
        authorization = self._hops.authorizations.get(origin_of(self.page.url), "")
        with browser_errors():
            await self.page.evaluate(ADD_SENDER, [SENDER, request.model_dump(), authorization])

    async def cookies(self) -> list[tuple[str, str, bool]]:
        with browser_errors():
            return [
                (each["name"], each["value"], each["httpOnly"])
                for each in await self.page.context.cookies(self.page.url)
            ]

    async def mock(self, rules: Rules) -> None:
        with browser_errors():
            await self.mocks.replace(rules)
            # What a service worker fetches for the page is out of the mocks' reach.
            if rules:
                await self._session.send("Network.enable")
            await self._session.send("Network.setBypassServiceWorker", {"bypass": bool(rules)})
        self.tab.notes.pop("mocks", None)
        self.tab.notes |= {"mocks": "some requests are answered by mocks"} if rules else {}

    async def start_coverage(self) -> None:
        with browser_errors():
            await asyncio.gather(
                self._session.send("Profiler.enable"),
                self._session.send("Profiler.startPreciseCoverage", {"callCount": False, "detailed": True}),
            )

    async def take_coverage(self) -> list[Json]:
        """Of each script, since it was last taken."""
        with browser_errors():
            return list((await self._session.send("Profiler.takePreciseCoverage"))["result"])

    async def stop_coverage(self) -> None:
        with browser_errors():
            await self._session.send("Profiler.disable")

    async def resize(self, width: int, height: int) -> None:
        with browser_errors():
            await self.page.set_viewport_size({"width": width, "height": height})

    async def screenshot(self, *, full_page: bool = False, clip: Any = None) -> bytes:
        with browser_errors():
            return await masked_picture(self.page, self.tab, full_page, clip)

    async def start_over(self, origin: str, state: Any) -> None:
        """With the cookies and storage that a replay would begin with."""
        self._hops.authorizations.clear()
        with suppress(Error):  # It fails between two pages.
            await self._session.send("Page.stopLoading")  # A late answer, as for the icon, may set a cookie.
        with browser_errors():
            await asyncio.gather(
                self.clear_storage({origin}), self.page.context.clear_cookies(domain=urlsplit(origin).hostname)
            )
            # Unlike Playwright's own, this outlasts the coming of an error page.
            await self._session.send("Runtime.evaluate", {"expression": "sessionStorage.clear()"})
            if state and state["origins"]:
                await self.page.context.set_storage_state(state)
            elif state:
                await self.page.context.add_cookies(state["cookies"])

    @asynccontextmanager
    async def seeded(self, seed: Seed, url: str) -> AsyncIterator[None]:
        """Around the first navigation. The script has a world of its own, so no tap takes its writes for the app's."""
        self.visited.add(origin_of(url))
        try:
            await self.page.context.add_cookies(seed.cookies_for(url))
        except Error:
            advice = "Check each one's name, domain, path, secure and sameSite."
            raise ToolError("invalid_arguments", "The browser refused the cookies of `seedStorage`.", advice) from None
        with browser_errors():
            await self._session.send("Page.enable")
            script = {"source": seed.script_for(url), "worldName": "reticle-seed"}
            added = await self._session.send("Page.addScriptToEvaluateOnNewDocument", script)
        yield
        with suppress(Error):
            await self._session.send("Page.removeScriptToEvaluateOnNewDocument", added)

    async def browser_state(self) -> Json:
        with browser_errors():
            return dict(await self.page.context.storage_state(indexed_db=True))

    async def clear_storage(self, origins: set[str]) -> None:
        kinds = "cookies,file_systems,indexeddb,local_storage,service_workers,cache_storage"
        for origin in origins:
            await self._session.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": kinds})

    async def close(self) -> None:
        self._tabs.close(self.tab)
        with suppress(Exception):
            await self.page.close()
