"""A browser context: tabs that share their cookies and storage with each other, and with no one else."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from typing import Any

from reticle._origins import origin_of
from reticle._scripts import script
from reticle.host.browser.devtools import DevToolsError, Session, TargetClosed
from reticle.host.browser.mocks import fulfil
from reticle.host.browser.target import NavigationFailed, Target
from reticle.host.errors import Json

_CLIPBOARD = ["clipboardReadWrite", "clipboardSanitizedWrite"]
_LOCAL_NETWORK = (["localNetworkAccess", "localNetwork", "loopbackNetwork"], ["localNetworkAccess"])
"""As newer versions of Chromium name it, and as older ones do."""
_COOKIE_FIELDS = ("name", "value", "url", "domain", "path", "expires", "httpOnly", "secure", "sameSite")
_STORAGE_SECONDS = 30
_STORES = "cookies,file_systems,indexeddb,local_storage,service_workers,cache_storage"


def saved_cookie(cookie: Json) -> Json:
    """As Playwright's storage state has it, which is the format of `--storage-state` too."""
    saved = {"sameSite": "Lax"} | {name: cookie[name] for name in _COOKIE_FIELDS if name in cookie}
    if key := cookie.get("partitionKey"):
        return saved | {"partitionKey": key["topLevelSite"], "_crHasCrossSiteAncestor": key["hasCrossSiteAncestor"]}
    return saved


def _browsers_cookie(saved: Json) -> Json:
    cookie = {name: saved[name] for name in _COOKIE_FIELDS if name in saved}
    if site := saved.get("partitionKey"):
        cookie["partitionKey"] = {
            "topLevelSite": site,
            "hasCrossSiteAncestor": saved.get("_crHasCrossSiteAncestor", True),
        }
    return cookie


def _in_storage_script(call: str) -> str:
    return f"(given) => {{{script('storage-state.js')}; return storageState.{call}(given)}}"


class Context:
    def __init__(self, browser: Session, name: str) -> None:
        self.id = name
        self.targets: dict[str, Target] = {}
        self.visited: set[str] = set()
        """The origins that may have stored something."""
        self._browser = browser
        self._send("Browser.grantPermissions", permissions=_CLIPBOARD)

    def _send(self, method: str, **params: Any) -> asyncio.Future[Json]:
        return self._browser.send(method, {"browserContextId": self.id, **params})

    def take(self, session: Session, info: Json) -> Target:
        target = self.targets[info["targetId"]] = Target(session, info)
        session.closed.add_done_callback(lambda _closed: self.targets.pop(target.id))
        return target

    async def new_target(self) -> Target:
        created = await self._send("Target.createTarget", url="about:blank")
        if not (target := self.targets.get(created["targetId"])):  # The browser attaches to it before it answers.
            raise TargetClosed
        await target.evaluate("() => 0")  # Chromium crashes a tab that is sent on before its blank page is there.
        return target

    async def allow_local_network(self, origin: str) -> None:
        for names in _LOCAL_NETWORK:
            with suppress(DevToolsError):
                await self._send("Browser.grantPermissions", origin=origin, permissions=[*_CLIPBOARD, *names])
                return

    async def add_cookies(self, cookies: list[Json]) -> None:
        await self._send("Storage.setCookies", cookies=list(map(_browsers_cookie, cookies)))

    async def _cookies(self) -> list[Json]:
        return list((await self._send("Storage.getCookies"))["cookies"])

    async def clear(self, target: Target, origins: Collection[str], *, host: str | None = None) -> None:
        """The storage of these origins, and the cookies of that host or else all."""
        stores = [{"origin": origin, "storageTypes": _STORES} for origin in origins]
        await asyncio.gather(*(target.session.send("Storage.clearDataForOrigin", each) for each in stores))
        if host is None:
            await self._send("Storage.clearCookies")
        elif left := [saved_cookie(each) for each in await self._cookies() if each["domain"].lstrip(".") == host]:
            await self.add_cookies([each | {"expires": 1} for each in left])

    @asynccontextmanager
    async def _blank_tab(self) -> AsyncIterator[Target]:
        """It opens any origin's storage, and asks no server."""
        target = await self.new_target()
        session = target.session

        def answer(paused: Json) -> None:
            fulfil(session, paused, 200, {"content-type": "text/html", "cache-control": "no-store"}, "<html></html>")

        try:
            session.on("Fetch.requestPaused", answer)
            session.send("Network.setBypassServiceWorker", {"bypass": True})
            session.send("Network.setCacheDisabled", {"cacheDisabled": True})
            async with asyncio.timeout(_STORAGE_SECONDS):
                await session.send("Fetch.enable")
                yield target
        except TimeoutError:
            raise DevToolsError(f"an origin's storage did not answer in {_STORAGE_SECONDS} s") from None
        except NavigationFailed as failure:
            raise DevToolsError(f"an origin's storage could not be opened ({failure})") from failure
        finally:
            await target.close()

    async def state(self, shown: Target) -> Json:
        stored, collect = {}, _in_storage_script("collect")
        if origin_of(shown.url) in self.visited:
            with suppress(DevToolsError, TimeoutError):  # The page is leaving, or may not use storage.
                found = await asyncio.wait_for(shown.evaluate(collect, apart=True), _STORAGE_SECONDS)
                stored[found["origin"]] = found
        if others := self.visited - stored.keys():
            async with self._blank_tab() as target:
                for origin in sorted(others):
                    await target.navigate(origin)
                    stored[origin] = await target.evaluate(collect)
        origins = [each for each in stored.values() if each["localStorage"] or each["indexedDB"]]
        return {"cookies": list(map(saved_cookie, await self._cookies())), "origins": origins}

    async def restore(self, state: Json) -> None:
        await self.add_cookies(state.get("cookies", []))
        if state.get("origins"):
            async with self._blank_tab() as target:
                for stored in state["origins"]:
                    self.visited.add(stored["origin"])
                    await target.navigate(stored["origin"])
                    await target.evaluate(_in_storage_script("restore"), stored)

    async def close(self) -> None:
        with suppress(DevToolsError):
            await self._send("Target.disposeBrowserContext")
