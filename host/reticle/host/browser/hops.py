"""Tells a driven tab's timeline what Playwright says of its page loads, scripts and downloads."""

import asyncio
import itertools
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Download, Error, Page, Request, Response

from reticle._origins import origin_of
from reticle.host.bounded import remember
from reticle.host.clock import now_ms
from reticle.host.protocol.browser import Hop, Saving, ScriptLoad
from reticle.host.protocol.vocabulary import MAX_BODY, MAX_DOWNLOAD
from reticle.host.session.tab import Tab


def _text(body: bytes | None) -> str | None:
    """Enough of it for the timeline to see that it is too long."""
    return body[: 4 * MAX_BODY + 4].decode(errors="replace") if body else None


def _read_saved(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        return {"size": path.stat().st_size, "contents": file.read(MAX_DOWNLOAD).decode(errors="replace")}


class Hops:
    def __init__(self, page: Page, tab: Tab, key: str) -> None:
        self._page = page
        self._tab = tab
        self._key = key
        self._numbers = itertools.count()
        self._sent: dict[Request, Hop] = {}
        self._scripts: dict[Request, int] = {}
        self._loading: set[Request] = set()
        self._loaded_at = 0.0
        self.authorizations: dict[str, str] = {}
        """By origin, the last such header that a script sent there."""
        page.on("request", self._on_request)
        page.on("response", self._on_response)
        page.on("response", self._on_error_page)
        page.on("requestfailed", self._on_failure)
        page.on("requestfinished", self._on_end)
        page.on("download", self._on_download)

    def loading_at(self) -> float:
        return now_ms() if self._loading else self._loaded_at

    def _on_request(self, request: Request) -> None:
        if request.resource_type == "document" and request.frame is self._page.main_frame:
            self._loading.clear()  # The browser may never tell how the last page's requests ended.
        elif request.resource_type in ("script", "stylesheet") and self._tab.timeline.navigating:
            self._loading.add(request)
        if request.resource_type == "script" and not self._tab.timeline.navigating:
            self._scripts[request] = next(self._numbers)
            self._tab.tell(ScriptLoad(id=self._scripts[request], done=False))
        if request.resource_type in ("xhr", "fetch") and (given := request.headers.get("authorization")):
            self.authorizations[origin_of(request.url)] = given
        if not request.is_navigation_request() or not request.url.startswith("http"):
            return
        earlier = request.redirected_from and self._sent.get(request.redirected_from)
        hop = Hop(
            kind="hop",
            tab=self._key,
            id=earlier.id if earlier else f"{self._tab.id}-{next(self._numbers)}",
            stage="sent",
            method=request.method,
            url=request.url,
            in_frame=request.frame is not self._page.main_frame,
        )
        remember(self._sent, request, hop, 100)
        self._tell(hop, body=_text(request.post_data_buffer))

    def _tell(self, hop: Hop, **news: Any) -> None:
        self._tab.tell(hop.model_copy(update=news))

    def _answered(self, hop: Hop, response: Response, body: bytes | None = None) -> None:
        head = {"status": response.status, "status_text": response.status_text, "headers": response.headers}
        self._tell(hop, stage="answered", body=_text(body), **head)

    def _on_response(self, response: Response) -> None:
        """At once, so that a redirect is told before the next hop."""
        if response.request in self._sent:
            self._loaded_at = now_ms()
        if (hop := self._sent.get(response.request)) and response.status < 400:
            self._answered(hop, response)
        elif response.status >= 400:
            self._on_end(response.request, status=response.status)

    async def _on_error_page(self, response: Response) -> None:
        if (hop := self._sent.get(response.request)) and response.status >= 400:
            body = None
            with suppress(Error):
                body = await response.body()
            self._answered(hop, response, body)

    def _on_end(self, request: Request, status: int | None = None) -> None:
        if request in self._loading:
            self._loading.remove(request)
            self._loaded_at = now_ms()
        if request in self._scripts:
            number = self._scripts.pop(request)
            self._tab.tell(ScriptLoad(id=number, done=True, url=request.url, status=status, error=request.failure))

    def _on_failure(self, request: Request) -> None:
        self._on_end(request)
        if hop := self._sent.get(request):
            self._tell(hop, stage="failed", error=request.failure)

    async def _on_download(self, download: Download) -> None:
        url = download.url if download.url.startswith("http") else ""
        file = Saving(url=url, filename=download.suggested_filename)
        self._tab.tell(file)
        try:
            outcome = await asyncio.to_thread(_read_saved, await download.path())
        except (Error, OSError):
            outcome = {"error": "the download failed"}
        self._tab.tell(file.model_copy(update={"done": True, **outcome}))
