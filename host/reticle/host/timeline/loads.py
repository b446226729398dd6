"""A page load's hops, from whichever source has them: the browser, else the middleware, else the page itself."""

from urllib.parse import urldefrag, urlencode

from reticle.host.bounded import remember
from reticle.host.protocol.browser import Hop, ScriptLoad
from reticle.host.protocol.events import BlindSpot, Navigation, Request
from reticle.host.protocol.server import Handled
from reticle.host.protocol.vocabulary import MAX_BODY
from reticle.host.timeline.server_log import is_same_url
from reticle.host.timeline.timeline import Document, Expected, Timeline

_HOPS_MS = 2000
_ABORTED = "net::ERR_ABORTED"
_ERROR_WITHOUT_PAGE = "net::ERR_HTTP_RESPONSE_CODE_FAILURE"


def _leaves_page(status: int, is_attachment: bool) -> bool:
    return status not in (204, 205) and not (is_attachment and status < 400)


def _begin(timeline: Timeline, hop: Hop, url: str) -> Request:
    earlier, origin = timeline.hops.get(hop.id), f"load {hop.id}"
    if not earlier:
        timeline.causes.load_began(origin, url, timeline.now)
    sent = urlencode(hop.form, doseq=True) if hop.form else hop.body if hop.stage == "sent" else None
    body = "" if hop.method == "GET" else sent
    request = Request(
        type="net.pending",
        origin=origin,
        id=f"{earlier.id}+" if earlier else origin,
        initiator="document",
        method=hop.method,
        url=url,
        request_body=body and body[:MAX_BODY],
        request_cut=len(body or "") > MAX_BODY,
    )
    remember(timeline.hops, hop.id, request, 100)
    if not hop.in_frame:
        timeline.page_hop = request
        timeline.scripts.clear()
    timeline.record(request)
    return request


def _finish(timeline: Timeline, request: Request, **outcome: object) -> None:
    if request.id in timeline.open_requests:
        ended = {"type": "net.request", "duration_ms": round(timeline.now - request.at)}
        timeline.record(request.model_copy(update=ended | outcome))


def _stay(timeline: Timeline, request: Request) -> None:
    """Unless another load has been announced since."""
    if timeline.departure and timeline.causes.share_root(request.origin, timeline.departure.origin):
        timeline.stay()


def _answered(timeline: Timeline, request: Request, hop: Hop) -> None:
    body, status = hop.body, hop.status or 0
    head = {"status": status, "status_text": hop.status_text, "headers": hop.headers}
    recorded = {"response_body": body and body[:MAX_BODY], "response_cut": len(body or "") > MAX_BODY}
    _finish(timeline, request, **head, **recorded, content_type=hop.headers.get("content-type"))
    if hop.in_frame or ("location" in hop.headers and 300 <= status < 400):
        return
    if _leaves_page(status, hop.headers.get("content-disposition", "").lower().startswith("attachment")):
        timeline.landings.append(request.url)
        if timeline.is_driven:  # However long the server took, the page now gets its time to connect.
            timeline.left_at = timeline.now
    elif request is timeline.page_hop:
        _stay(timeline, request)


def _failed(timeline: Timeline, request: Request, error: str | None) -> None:
    if error == _ABORTED:
        # The server may have done a write all the same.
        _finish(timeline, request, **{"aborted" if request.method == "GET" else "cut_off": True})
    elif error != _ERROR_WITHOUT_PAGE:  # That one has an answer, which tells more.
        _finish(timeline, request, error=error)
    if request is not timeline.page_hop:
        return
    if error == _ABORTED:
        _stay(timeline, request)
    elif error == _ERROR_WITHOUT_PAGE:
        timeline.load_failure = f"{request.url} answered with an error and no page"
    else:
        timeline.load_failure = f"{request.url} did not load ({error})"


def from_browser(timeline: Timeline, hop: Hop) -> None:
    request, url = timeline.hops.get(hop.id), urldefrag(hop.url).url
    # The end of a hop stands for its beginning too, if that was lost.
    if hop.stage == "sent" or request is None or (request.method, request.url) != (hop.method, url):
        request = _begin(timeline, hop, url)
    if hop.stage == "answered":
        _answered(timeline, request, hop)
    elif hop.stage == "failed":
        _failed(timeline, request, hop.error)


def _as_request(handled: Handled, origin: str, traced: bool = True) -> Request:
    return Request(
        type="net.request",
        origin=origin,
        traced=traced,
        id=handled.id,
        initiator="document",
        method=handled.method,
        url=handled.url,
        status=handled.status,
        server_id=handled.id,
    )


def from_server(timeline: Timeline, handled: Handled) -> None:
    """For a load that brings no probe: a download, no content, or an error page."""
    departure, stays = timeline.departure, not _leaves_page(handled.status, handled.attachment)
    if timeline.sees_loads or not departure or not handled.is_document or handled.open:
        return
    if (stays or handled.status >= 500) and is_same_url(departure.url, handled.url):
        timeline.record(_as_request(handled, departure.origin, departure.traced))
        if stays:
            timeline.stay()
        elif handled.unstamped:
            timeline.load_failure = f"{handled.url} answered with an error page from outside the middleware"


def expect_hops(timeline: Timeline, document: Document, ready: Navigation) -> None:
    # The browser's word on a tab's first load may have come before anyone knew the tab.
    is_unheard = timeline.sees_loads and document is timeline.documents[0]
    if not ready.restored and not is_unheard:
        timeline.expected.append(Expected(document, timeline.now + _HOPS_MS, ready))


def _placed_by_browser(timeline: Timeline, document: Document) -> bool:
    landing = next((url for url in timeline.landings if is_same_url(url, document.hello.url)), None)
    if landing:
        timeline.landings.remove(landing)
    return bool(landing)


def _placed_by_server(timeline: Timeline, document: Document, ready: Navigation) -> bool:
    last, departure = timeline.server.get(ready.server_id), document.came_by
    after = (departure.at if departure else timeline.now) - _HOPS_MS
    chain = timeline.server.hops(last, after, lambda hops: len(hops) > ready.redirects) if last else None
    for handled in chain or []:
        timeline.record(_as_request(handled, document.id))
    return bool(chain)


def _place_by_page(timeline: Timeline, document: Document, ready: Navigation) -> None:
    departure, url, hop = document.came_by, urldefrag(ready.url).url, timeline.page_hop
    if hop and hop.id in timeline.open_requests and is_same_url(hop.url, document.hello.url):
        _finish(timeline, hop, status=ready.status or 0, server_id=ready.server_id)
        return
    timeline.record(
        Request(
            type="net.request",
            origin=document.id,
            id=f"{document.id}-0",
            initiator="document",
            method=departure.method if departure and not ready.redirects else "GET",
            url=url,
            status=ready.status or 0,
            server_id=ready.server_id,
        )
    )
    if ready.redirects or (departure and departure.url and urldefrag(departure.url).url != url):
        timeline.record(BlindSpot(type="blind-spot", origin=document.id, kind="page-load", count=1))


def place(timeline: Timeline, document: Document, ready: Navigation, is_late: bool) -> bool:
    """Says whether the load that brought this document is now on record."""
    if _placed_by_browser(timeline, document) if timeline.sees_loads else _placed_by_server(timeline, document, ready):
        return True
    if (timeline.sees_loads or ready.server_id) and not is_late:
        return False
    _place_by_page(timeline, document, ready)
    return True


def script(timeline: Timeline, load: ScriptLoad) -> None:
    if not load.done and not timeline.navigating:
        timeline.scripts.add(load.id)
    elif load.done and load.id in timeline.scripts:
        timeline.scripts.remove(load.id)
        timeline.script_arrived_at = timeline.now
    if load.done and (load.status or load.error not in (None, _ABORTED)) and not timeline.navigating:
        # The page names its own report alike, so the two count once.
        failed = Request(type="net.request", id=f"script {load.url}", initiator="resource", method="GET", url=load.url)
        outcome = {"status": load.status, "error": None if load.status else load.error, "is_script": True}
        timeline.record(failed.model_copy(update={"origin": timeline.causes.newest, "traced": False, **outcome}))
