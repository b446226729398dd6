"""Joins a document to its tab, from its first word to its last."""

import asyncio
from urllib.parse import urldefrag

from reticle.host.protocol.events import Event, Loss, Navigation, Request
from reticle.host.protocol.messages import Numbered
from reticle.host.protocol.server import Handled
from reticle.host.session.causes import Departure
from reticle.host.session.log import now_ms
from reticle.host.session.tab import Document, Tab

_STRAGGLERS_MS = 400
_SERVER_MS = 2000
_background: set[asyncio.Task[None]] = set()


def _in_background(tab: Tab, task: asyncio.Task[None]) -> None:
    def finished(_task: object) -> None:
        _background.discard(task)
        tab.unfinished -= 1
        tab.wake()

    tab.unfinished += 1
    _background.add(task)
    task.add_done_callback(finished)


def lost(tab: Tab, dropped: int | None) -> None:
    tab.record(Loss(type="transport.overflow", origin=tab.causes.newest, trace="lost", dropped=dropped))


def _hop(document: Document, number: int, **fields: object) -> Request:
    own = {"type": "net.request", "origin": document.id, "id": f"{document.id}-{number}", "initiator": "document"}
    return Request.model_validate(own | fields)


async def _record_load(tab: Tab, document: Document, ready: Navigation, departure: Departure | None) -> None:
    """Where no browser reports a load's hops, the middleware does. The page itself knows only the last."""
    chain: list[Handled] | None = None

    def all_reported() -> bool:
        nonlocal chain
        last = tab.context.server.get(ready.server_id)
        after = (departure.at if departure else now_ms()) - _SERVER_MS
        chain = tab.context.server.hops(last, after, lambda hops: len(hops) > ready.redirects) if last else None
        return bool(chain)

    if ready.server_id:
        await tab.until(all_reported, _SERVER_MS)
    for number, hop in enumerate(chain or []):
        tab.record(
            _hop(document, number, id=hop.id, method=hop.method, url=hop.url, status=hop.status, server_id=hop.id)
        )
    if chain:
        return
    method = departure.method if departure and not ready.redirects else "GET"
    url = urldefrag(ready.url).url
    tab.record(_hop(document, 0, method=method, url=url, status=ready.status or 0, server_id=ready.server_id))
    if ready.redirects or (departure and departure.url and urldefrag(departure.url).url != url):
        tab.record(Loss(type="blind-spot", origin=document.id, kind="page-load", count=1))


def _follow_navigation(tab: Tab, document: Document, event: Navigation) -> None:
    is_current = document is tab.document
    if event.type == "nav.start":
        departure = Departure(event.url, event.origin, event.trace, event.method or "GET")
        tab.depart(departure, whole_page=is_current and not event.in_frame)
        if not event.in_frame:
            tab.causes.adopt(f"after {document.id}", event.origin, event.trace)
        elif not tab.sees_loads:
            kind = "frame-load" if departure.method == "GET" else "frame-write"
            tab.record(Loss(type="blind-spot", origin=event.origin, trace=event.trace, kind=kind, count=1))
    elif event.type == "nav.cancel" and is_current:
        tab.stay()
    elif event.type == "document.end":
        document.ended = True
    elif event.type == "document.ready":
        tab.title = event.title or ""
        if not tab.sees_loads and not event.restored:
            _in_background(tab, asyncio.create_task(_record_load(tab, document, event, document.came_by)))
        if is_current and not tab.departure:
            tab.loading = False


def receive(tab: Tab, document: Document, report: Numbered) -> None:
    if report.seq <= document.seq:
        return  # It came twice: by the socket, and handed over by the next document.
    if report.seq > document.seq + 1:
        lost(tab, report.seq - document.seq - 1)
    document.seq, tab.seen_at = report.seq, now_ms()
    event: Event
    for event in report.events:
        event.seq, event.document_id = report.seq, document.id
        if isinstance(event, Navigation):
            _follow_navigation(tab, document, event)
        elif isinstance(event, Request) and event.initiator == "document" and tab.sees_loads:
            tab.causes.frame_loaded(event.url, event.origin, event.trace)
            continue  # The browser tells more of it.
        tab.record(event)


async def _close_accounts(tab: Tab, document: Document) -> None:
    if not await tab.until(lambda: document.ended, _STRAGGLERS_MS):
        lost(tab, None)
    for request in [each for each in tab.open_requests.values() if each.document_id == document.id]:
        tab.record(request.model_copy(update={"type": "net.request", "cut_off": True}))


def leave(tab: Tab, document: Document) -> None:
    document.link.abandon(document.id)
    if tab.document is document:
        tab.document, tab.left_at = None, now_ms()
        tab.wake()


def arrive(tab: Tab, document: Document) -> None:
    hello, previous = document.hello, tab.latest
    if previous:
        tab.earlier_polls = previous.polls
        leave(tab, previous)
        _in_background(tab, asyncio.create_task(_close_accounts(tab, previous)))
    # The old page's word on why it left may still be on its way, so the link is made by name.
    tab.causes.adopt(document.id, f"after {previous.id if previous else tab.id}", "direct")
    document.came_by, document.arrived = tab.departure, tab.log.tick()
    tab.document = tab.latest = document
    tab.departure, tab.loading, tab.load_failure = None, not hello.ready, None
    tab.url, tab.title, tab.hidden, tab.focused, tab.seen_at = (
        hello.url,
        hello.title,
        hello.hidden,
        hello.focused,
        now_ms(),
    )
    tab.exercised.clear()
    tab.wake()


def answered(tab: Tab, departure: Departure, handled: Handled, *, stays: bool) -> None:
    """The server answered a load with a download, with nothing, or with an error page that may have no probe."""
    cause = {"origin": departure.origin, "trace": departure.trace}
    answer = {"method": handled.method, "url": handled.url, "status": handled.status, "server_id": handled.id}
    tab.record(
        Request.model_validate({"type": "net.request", "id": handled.id, "initiator": "document", **cause, **answer})
    )
    if stays:
        tab.stay()
    elif handled.unstamped:
        tab.load_failure = f"{handled.url} answered with an error page from outside the middleware"
