"""A tab as the DevTools protocol has it, with the frames and workers that run apart from it."""

import asyncio
import json
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from reticle.host.browser.devtools import DevToolsError, Session, TargetClosed
from reticle.host.browser.network import Exchange, Network, Stage
from reticle.host.browser.switches import VIEWPORT, window_for
from reticle.host.browser.workers import tap_worker
from reticle.host.errors import Json

_CHILDREN = {
    "autoAttach": True,
    "waitForDebuggerOnStart": True,
    "flatten": True,
    "filter": [{"type": "iframe"}, {"type": "worker"}],
}
_MEDIA = {
    "prefers-color-scheme": "light",
    "prefers-reduced-motion": "no-preference",
    "forced-colors": "none",
    "prefers-contrast": "no-preference",
}
_SCRIPT_SECONDS = 2
_CLOSE_TRIES, _CLOSE_SECONDS = 10, 0.5


class NavigationFailed(Exception):
    pass


class Target:
    def __init__(self, session: Session, info: Json) -> None:
        self.session = session
        self.id: str = info["targetId"]
        """Its main frame has the same."""
        self.url = ""
        self.size = VIEWPORT
        self.frames = {self.id}
        self.network = Network()
        self.on_frame_loaded: Callable[[str, str], None] = lambda _frame, _url: None
        self.on_frame_session: Callable[[Session], None] = lambda _session: None
        self.on_dialog: Callable[[str], bool | None] = lambda kind: kind == "beforeunload"
        """Whether to accept a dialog of this kind. None leaves it to a person."""
        self._scripts: dict[str, str] = {}
        self._script_ids: dict[Session, dict[str, asyncio.Future[Json]]] = {}
        self._loaders = deque[str](maxlen=20)
        self._arrival: asyncio.Future[str] | None = None
        """Of the navigation that is awaited: why it failed, or nothing."""
        self._is_same_document_enough = False
        self._load: Exchange | None = None
        self.network.observers.append(self._on_exchange)
        session.closed.add_done_callback(lambda _closed: self._end_navigation(str(TargetClosed())))
        session.send("Emulation.setFocusEmulationEnabled", {"enabled": True})
        session.on("Inspector.targetCrashed", lambda _event: self.close())
        session.on("Page.navigatedWithinDocument", self._on_moved)
        self._emulate_size()
        self._take_frame(session)

    @property
    def frame_sessions(self) -> list[Session]:
        return list(self._script_ids)

    def _take_frame(self, session: Session) -> None:
        self._script_ids[session] = {}
        session.closed.add_done_callback(lambda _closed: self._script_ids.pop(session))
        session.on("Page.frameAttached", lambda event: self.frames.add(event["frameId"]))
        session.on("Page.frameDetached", self._on_frame_detached)
        session.on("Page.frameNavigated", self._on_frame_loaded)
        session.on("Page.javascriptDialogOpening", partial(self._on_dialog, session))
        session.send("Page.enable")
        session.send("Security.setIgnoreCertificateErrors", {"ignore": True})
        session.send("Emulation.setEmulatedMedia", {"features": [{"name": n, "value": v} for n, v in _MEDIA.items()]})
        for name, source in self._scripts.items():
            self._add_script(session, name, source)
        self._watch(session)
        self.on_frame_session(session)
        session.send("Runtime.runIfWaitingForDebugger")

    def _watch(self, session: Session) -> None:
        self.network.watch(session)
        session.on("Target.attachedToTarget", partial(self._on_child, session))
        session.send("Target.setAutoAttach", _CHILDREN)

    def _on_child(self, parent: Session, attached: Json) -> None:
        session = parent.child(attached)
        if attached["targetInfo"]["type"] == "iframe":
            self._take_frame(session)
            return
        self._watch(session)
        if parent in self._script_ids:
            tap_worker(session)
        session.send("Runtime.runIfWaitingForDebugger")

    def _on_dialog(self, session: Session, dialog: Json) -> None:
        if (accept := self.on_dialog(dialog["type"])) is None:
            return
        session.send("Page.handleJavaScriptDialog", {"accept": accept})
        if dialog["type"] == "beforeunload" and not accept:
            self._end_navigation("the page asked before leaving, and was told to stay")

    def _on_frame_detached(self, event: Json) -> None:
        if event["reason"] == "remove":
            self.frames.discard(event["frameId"])
            self.network.leave_behind({event["frameId"]}, None)

    def _on_frame_loaded(self, event: Json) -> None:
        frame = event["frame"]
        url, is_main = frame["url"] + frame.get("urlFragment", ""), frame["id"] == self.id
        self.network.leave_behind({*self.frames, None} if is_main else {frame["id"]}, frame["loaderId"])
        if is_main:
            self.url, self.frames = url, {self.id}
            self._loaders.append(frame["loaderId"])
            self._end_navigation()
        self.on_frame_loaded(frame["id"], url)

    def _on_moved(self, event: Json) -> None:
        if event["frameId"] == self.id:
            self.url = event["url"]
            if self._is_same_document_enough:
                self._end_navigation()

    def _on_exchange(self, stage: Stage, exchange: Exchange) -> None:
        if stage == "sent" and exchange.is_navigation and exchange.frame == self.id:
            self._load = exchange
        elif exchange is self._load and exchange.failure:
            self._end_navigation(exchange.failure)

    def _end_navigation(self, failure: str = "") -> None:
        if self._arrival and not self._arrival.done():
            self._arrival.set_result(failure)

    def _expect_arrival(self, *, same_document: bool = False) -> asyncio.Future[str]:
        self._end_navigation()
        self._arrival, self._is_same_document_enough = asyncio.get_running_loop().create_future(), same_document
        return self._arrival

    async def _navigate_by(self, method: str, params: Json, *, same_document: bool) -> None:
        arrival, self._load = self._expect_arrival(same_document=same_document), None
        await self.session.send(method, params)
        if failure := await arrival:
            raise NavigationFailed(failure)

    async def navigate(self, url: str) -> None:
        """Like `reload` and `go_back`, it returns once the page has come, and has not loaded yet."""
        answer = await self.session.send("Page.navigate", {"url": url})
        if answer.get("isDownload"):
            return
        failure = answer.get("errorText")
        if not failure and "loaderId" in answer and answer["loaderId"] not in self._loaders:
            failure = await self._expect_arrival()
        if failure:
            raise NavigationFailed(failure)

    async def reload(self) -> None:
        await self._navigate_by("Page.reload", {}, same_document=False)

    async def go_back(self) -> None:
        history = await self.session.send("Page.getNavigationHistory")
        if history["currentIndex"] > 0:
            entry = {"entryId": history["entries"][history["currentIndex"] - 1]["id"]}
            await self._navigate_by("Page.navigateToHistoryEntry", entry, same_document=True)

    async def first_page(self) -> None:
        """A popup that only downloads a file never has one."""
        arrival = self._expect_arrival()
        shown = (await self.session.send("Page.getFrameTree"))["frameTree"]["frame"]["url"]
        if shown not in ("", ":"):
            self.url = self.url or shown
        elif await arrival and not self.url:
            await self.first_page()

    def _add_script(self, session: Session, name: str, source: str) -> None:
        self._script_ids[session][name] = session.send("Page.addScriptToEvaluateOnNewDocument", {"source": source})

    async def set_script(self, name: str, source: str) -> None:
        """It runs ahead of each document that loads from now on, in place of the last one of that name."""
        self._scripts[name] = source
        for session, added in list(self._script_ids.items()):
            earlier = added.get(name)
            self._add_script(session, name, source)
            with suppress(DevToolsError):  # A frame may go at any time.
                if earlier:
                    session.send("Page.removeScriptToEvaluateOnNewDocument", await asyncio.shield(earlier))
                # A page that came before the tab had taken the script would lack it. A stuck one never takes it.
                await asyncio.wait([added[name]], timeout=_SCRIPT_SECONDS)

    async def evaluate(self, function: str, argument: Any = None, *, apart: bool = False) -> Any:
        """`apart` runs it in a world of its own, which neither the app nor the taps see."""
        params: Json = {"expression": f"({function})({json.dumps(argument)})"}
        if apart:
            world = await self.session.send("Page.createIsolatedWorld", {"frameId": self.id, "worldName": "reticle"})
            params["contextId"] = world["executionContextId"]
        answer = await self.session.send("Runtime.evaluate", params | {"returnByValue": True, "awaitPromise": True})
        if thrown := answer.get("exceptionDetails"):
            raise DevToolsError(thrown.get("exception", {}).get("description") or thrown["text"])
        return answer["result"].get("value")

    def _emulate_size(self) -> asyncio.Future[Json]:
        width, height = self.size
        screen = {"screenWidth": width, "screenHeight": height, "deviceScaleFactor": 1, "mobile": False}
        return self.session.send("Emulation.setDeviceMetricsOverride", {"width": width, "height": height, **screen})

    async def resize(self, width: int, height: int) -> None:
        self.size, bounds = (width, height), dict(zip(("width", "height"), window_for(width, height), strict=True))
        with suppress(DevToolsError):  # A person may have maximised it.
            window = (await self.session.send("Browser.getWindowForTarget"))["windowId"]
            await self.session.send("Browser.setWindowBounds", {"windowId": window, "bounds": bounds})
        await self._emulate_size()

    async def close(self) -> None:
        """Chromium forgets to close a tab whose next page arrives just then, so it is asked until it has."""
        assert self.session.parent
        for _ in range(_CLOSE_TRIES):
            if not self.session.closed.done():
                self.session.parent.send("Target.closeTarget", {"targetId": self.id})
                await asyncio.wait([self.session.closed], timeout=_CLOSE_SECONDS)
