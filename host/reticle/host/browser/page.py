"""One tab of the driven browser."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit

from reticle._origins import is_allowed, origin_of
from reticle._scripts import bootstrap
from reticle.host.browser.context import Context, saved_cookie
from reticle.host.browser.devtools import DevToolsError, TargetClosed, browser_errors
from reticle.host.browser.hops import Hops
from reticle.host.browser.input import RealInput
from reticle.host.browser.mocks import Mocks
from reticle.host.browser.page_clock import PageClock
from reticle.host.browser.pictures import masked_picture
from reticle.host.browser.seeding import Seed
from reticle.host.browser.target import NavigationFailed, Target
from reticle.host.environment import Environment
from reticle.host.errors import Json, ToolError
from reticle.host.mocks import Rules
from reticle.host.protocol.commands import Input
from reticle.host.protocol.session import LoadEnded
from reticle.host.session.direct_request import ADD_SENDER, SENDER, DirectRequest
from reticle.host.session.driver import Leaving
from reticle.host.session.tabs import Tabs

_PARSED = """() => document.readyState === "loading" &&
  new Promise((resolve) => addEventListener("DOMContentLoaded", () => resolve()))"""
_BLOCKED = "() => globalThis[Symbol.for('reticle')]?.link.blocked"
_INPUT_SECONDS = 45
_LOGIN_ADVICE = (
    "The server asks for an HTTP login. Navigate once with `name:password@` before the host in the URL, "
    "then to the plain URL; the browser keeps the login."
)


class DrivenPage:
    def __init__(
        self, target: Target, context: Context, tabs: Tabs, origins: Collection[str], environment: Environment
    ) -> None:
        key = secrets.token_hex(8)
        self.target = target
        self.tab = tabs.open_driven(key, environment)
        self.tab.driver = self
        self.mocks = Mocks(target)
        self.origins = list(origins)
        self._context, self._session, self._tabs = context, target.session, tabs
        self._script = bootstrap(via="driven", origins=origins, tab=key)
        self._clock = PageClock(target, environment)
        self._hops = Hops(target, self.tab, key)
        self._input = RealInput(target.session)
        self._leaving = Leaving(stay=False)
        target.on_frame_loaded, target.on_dialog = self._on_frame_loaded, self._on_dialog
        self._session.closed.add_done_callback(lambda _closed: tabs.close(self.tab))
        self._session.on("Inspector.targetCrashed", lambda _event: tabs.close(self.tab))
        self._session.on("Page.domContentEventFired", self._lift_blocking_policy)

    async def start(self) -> None:
        await self.target.set_script("bootstrap", self._script)
        await self._clock.follow()

    async def adopt_popup(self) -> None:
        """Its first page is already running, so the taps come late there."""
        self._context.visited.update(filter(None, [origin_of(self.target.url)]))
        await self.start()
        await self.target.evaluate(_PARSED, apart=True)
        await self.target.evaluate(f"() => {{{self._script}{self._clock.script}}}")

    def answer_leaving(self, *, stay: bool) -> Leaving:
        self._leaving = Leaving(stay)
        return self._leaving

    def _on_dialog(self, kind: str) -> bool | None:
        """The page's own tap answers the other kinds, where an action opened them."""
        if self.tab.on_person and not self.tab.lock.locked():
            return None
        is_leaving = kind == "beforeunload"
        self._leaving.was_asked |= is_leaving
        if is_leaving and self._leaving.stay:
            self.tab.tell(LoadEnded())
        return is_leaving and not self._leaving.stay

    def _on_frame_loaded(self, frame: str, url: str) -> None:
        if origin := origin_of(url):
            self._context.visited.add(origin)
            if frame == self.target.id and not is_allowed(url, self.origins):
                self.tab.tell(LoadEnded(failure=f"it has left for {origin}, which is not an allowed origin"))

    async def _lift_blocking_policy(self, _event: Json) -> None:
        """Only a page whose content policy stops the probe has that policy switched off."""
        for _ in range(10):
            if await self.tab.until(lambda: not self.tab.timeline.navigating, 100) or "policy" in self.tab.notes:
                return
            if await self.target.evaluate(_BLOCKED):
                self.tab.notes["policy"] = (
                    "the page's content policy blocked the probe, so the driven browser switched it off"
                )
                await self._session.send("Page.setBypassCSP", {"enabled": True})
                if not (hop := self.tab.timeline.page_hop) or hop.method == "GET":
                    await self._session.send("Page.reload")

    async def send_input(self, request: Input) -> None:
        # If the tab closes or hangs under the input, the verdict says so.
        with suppress(TimeoutError):
            try:
                await asyncio.wait_for(
                    self._input.send(request), _INPUT_SECONDS if request.ms or request.kind == "type" else 10
                )
            except DevToolsError:
                if not await self.tab.until(lambda: self.tab.timeline.closed, 500):
                    with browser_errors():
                        raise

    async def go(self, *, url: str | None, back: bool, hard: bool, timeout_ms: float) -> None:
        target = self.target
        try:
            async with asyncio.timeout(max(timeout_ms, 1) / 1000):
                await self._clock.follow()
                if hard:
                    await self._session.send("Network.clearBrowserCache")
                await (target.navigate(url) if url else target.go_back() if back else target.reload())
        except TimeoutError:
            return
        except (NavigationFailed, DevToolsError) as error:
            reason = str(error)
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
        except TargetClosed:
            self._tabs.close(self.tab)
        except (DevToolsError, TimeoutError):  # It is between two pages.
            pass

    async def add_sender(self, request: DirectRequest) -> None:
        authorization = self._hops.authorizations.get(origin_of(self.target.url), "")
        with browser_errors():
            await self.target.evaluate(ADD_SENDER, [SENDER, request.model_dump(), authorization])

    async def whole_cookies(self) -> list[Json]:
        with browser_errors():
            found = await self._session.send("Network.getCookies", {"urls": [self.target.url]})
        return list(map(saved_cookie, found["cookies"]))

    async def cookies(self) -> list[tuple[str, str, bool]]:
        return [(each["name"], each["value"], each["httpOnly"]) for each in await self.whole_cookies()]

    async def mock(self, rules: Rules) -> None:
        with browser_errors():
            await self.mocks.replace(rules)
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
            await self.target.resize(width, height)

    async def screenshot(self, *, full_page: bool = False, clip: Json | None = None) -> bytes:
        with browser_errors():
            return await masked_picture(self.target, self.tab, full_page, clip)

    async def start_over(self, origin: str, state: Json | None) -> None:
        """With the cookies and storage that a replay would begin with."""
        self._hops.authorizations.clear()
        with suppress(DevToolsError):  # It fails between two pages.
            await self._session.send("Page.stopLoading")  # A late answer, as for the icon, may set a cookie.
        origins = {origin, *(each["origin"] for each in (state or {}).get("origins", []))}
        with browser_errors():
            await self._context.clear(self.target, origins, host=urlsplit(origin).hostname)
            await self._session.send("Runtime.evaluate", {"expression": "sessionStorage.clear()"})
            await self._context.restore(state or {})

    async def replace_cookies(self, origin: str, cookies: list[Json]) -> None:
        with browser_errors():
            await self._context.clear(self.target, (), host=urlsplit(origin).hostname)
            await self._context.add_cookies(cookies)

    @asynccontextmanager
    async def seeded(self, seed: Seed, url: str) -> AsyncIterator[None]:
        """Around the first navigation. The script has a world of its own, so no tap takes its writes for the app's."""
        self._context.visited.add(origin_of(url))
        try:
            await self._context.add_cookies(seed.cookies_for(url))
        except DevToolsError:
            advice = "Check each one's name, domain, path, secure and sameSite."
            raise ToolError("invalid_arguments", "The browser refused the cookies of `seedStorage`.", advice) from None
        with browser_errors():
            script = {"source": seed.script_for(url), "worldName": "reticle-seed"}
            added = await self._session.send("Page.addScriptToEvaluateOnNewDocument", script)
        yield
        self._session.send("Page.removeScriptToEvaluateOnNewDocument", added)

    async def browser_state(self) -> Json:
        with browser_errors():
            return await self._context.state(self.target)

    async def close(self) -> None:
        self._tabs.close(self.tab)
        await self.target.close()
