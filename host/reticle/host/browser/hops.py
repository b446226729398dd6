"""A driven tab's page loads, hop by hop: a page itself sees only the last."""

import itertools
import secrets
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from reticle.host.protocol import events
from reticle.host.session.log import now_ms
from reticle.host.session.tab import Tab

if TYPE_CHECKING:
    from playwright.async_api import Download, Page, Request, Response

_MAX_BODY = 65536
# A module runs a moment after it has arrived.
_EVALUATION_MS = 25


class Hops:
    def __init__(self, page: "Page", tab: Tab) -> None:
        self._page = page
        self._tab = tab
        self._prefix = f"load {secrets.token_hex(3)}"
        self._count = itertools.count()
        self._open: dict[Request, events.Request] = {}
        self._last: events.Request | None = None
        self._scripts: set[Request] = set()
        self._script_arrived_at = 0.0
        page.on("request", self._on_request)
        page.on("response", self._on_response)
        page.on("requestfailed", self._on_failure)
        page.on("requestfinished", self._on_end)
        page.on("download", self._on_download)

    @property
    def loading_scripts(self) -> bool:
        return bool(self._scripts) or now_ms() - self._script_arrived_at < _EVALUATION_MS

    @property
    def was_plain_get(self) -> bool:
        return self._last is None or self._last.method == "GET"

    def _is_main(self, request: "Request") -> bool:
        return request.frame is self._page.main_frame

    def _on_request(self, request: "Request") -> None:
        if request.resource_type == "script" and not self._tab.navigating:
            self._scripts.add(request)
        if not request.is_navigation_request() or not request.url.startswith("http"):
            return
        number = f"{self._prefix}-{next(self._count)}"
        earlier = request.redirected_from and self._open.pop(request.redirected_from, None)
        if not earlier:
            self._tab.causes.load_began(number, request.url)
        body = request.post_data_buffer or b""
        hop = events.Request(
            type="net.pending",
            origin=earlier.origin if earlier else number,
            id=number,
            initiator="document",
            method=request.method,
            url=request.url,
            request_body=body[:_MAX_BODY].decode(errors="replace") if body or request.method == "GET" else None,
            request_cut=len(body) > _MAX_BODY,
        )
        self._open[request] = hop
        if self._is_main(request):
            self._last = hop
            self._scripts.clear()
        self._tab.record(hop)

    def _finish(self, hop: events.Request, **outcome: Any) -> None:
        if hop.id in self._tab.open_requests:
            self._tab.record(
                hop.model_copy(update={"type": "net.request", "duration_ms": round(now_ms() - hop.at), **outcome})
            )

    async def _on_response(self, response: "Response") -> None:
        from playwright.async_api import Error

        hop = self._open.get(response.request)
        if hop is None:
            return
        head = {"status": response.status, "status_text": response.status_text, "headers": response.headers}
        body = None
        if response.status >= 400:
            with suppress(Error):
                body = (await response.body()).decode(errors="replace")
        recorded = {"response_body": body and body[:_MAX_BODY], "response_cut": len(body or "") > _MAX_BODY}
        self._finish(hop, **head, **recorded, content_type=response.headers.get("content-type"))

    def _on_end(self, request: "Request") -> None:
        if request in self._scripts:
            self._scripts.discard(request)
            self._script_arrived_at = now_ms()
            self._tab.wake()
        if len(self._open) > 100:
            del self._open[next(iter(self._open))]

    def _on_failure(self, request: "Request") -> None:
        self._on_end(request)
        hop = self._open.get(request)
        if hop is None or request.failure == "net::ERR_HTTP_RESPONSE_CODE_FAILURE":
            if hop is self._last and hop:
                self._tab.load_failure = f"{hop.url} answered with an error and no page"
            return
        aborted = request.failure == "net::ERR_ABORTED"
        self._finish(hop, **({"aborted": True} if aborted else {"error": request.failure}))
        if hop is not self._last:
            return
        departure = self._tab.departure
        if not aborted:
            self._tab.load_failure = f"{hop.url} did not load ({request.failure})"
        elif departure and self._tab.causes.share_root(hop.origin, departure.origin):
            self._tab.stay()  # A download, or an answer with no content.
        self._tab.wake()

    def _on_download(self, download: "Download") -> None:
        if self._last and self._last.url == download.url:
            remark = {
                "type": "download",
                "origin": self._last.origin,
                "filename": download.suggested_filename,
                "url": download.url,
            }
            self._tab.record(events.Remark.model_validate(remark))
