"""A tab's page loads as the extension reports them."""

from urllib.parse import urldefrag, urlencode

from reticle.host.protocol.events import Request
from reticle.host.protocol.messages import Hop
from reticle.host.session.causes import remember
from reticle.host.session.tab import Tab

_MAX_BODY = 65536


class ExtensionHops:
    def __init__(self) -> None:
        self._last: dict[str, Request] = {}
        """By the browser's id, which a load keeps through its redirects."""

    def _begin(self, tab: Tab, hop: Hop) -> None:
        earlier, url = self._last.get(hop.id), urldefrag(hop.url).url
        origin = f"load {hop.id}"
        if not earlier:
            tab.causes.load_began(origin, url)
        body = urlencode(hop.form or {}, doseq=True) if hop.form or hop.method == "GET" else None
        request = Request(
            type="net.pending",
            origin=origin,
            id=f"{earlier.id}+" if earlier else origin,
            initiator="document",
            method=hop.method,
            url=url,
            request_body=body and body[:_MAX_BODY],
            request_cut=len(body or "") > _MAX_BODY,
        )
        remember(self._last, hop.id, request, 100)
        tab.record(request)

    def receive(self, tab: Tab, hop: Hop) -> None:
        if hop.status is None and hop.error is None:
            return self._begin(tab, hop)
        request = self._last.get(hop.id)
        if request is None or request.id not in tab.open_requests:
            return None
        aborted = hop.error == "net::ERR_ABORTED"
        outcome = {"status": hop.status, "error": None if aborted else hop.error, "aborted": aborted}
        tab.record(
            request.model_copy(
                update={"type": "net.request", "headers": {"server-timing": hop.server_timing}, **outcome}
            )
        )
        if not hop.in_frame and (hop.status in (204, 205) or hop.disposition.lower().startswith("attachment")):
            tab.stay()
        elif not hop.in_frame and outcome["error"]:
            tab.load_failure = f"{request.url} did not load ({hop.error})"
        return None
