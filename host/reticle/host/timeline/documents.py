"""Joins a document to its tab, from its first word to its last."""

from reticle.host.bounded import remember
from reticle.host.protocol.events import Alarm, BlindSpot, Download, Garbled, Lost, Navigation, Request, TapFailure
from reticle.host.protocol.probe import Hello, Numbered
from reticle.host.protocol.readings import PageStatus
from reticle.host.protocol.session import Unparsed
from reticle.host.timeline import downloads, loads
from reticle.host.timeline.causes import Departure
from reticle.host.timeline.timeline import Document, Expected, Timeline

_STRAGGLERS_MS = 400


def successor_of(timeline: Timeline, document: Document | None) -> str:
    """The origin of the next document. The old page's word on why it left may come after that has arrived."""
    return f"after {document.id if document else timeline.id}"


def _lost(timeline: Timeline, dropped: int | None) -> None:
    timeline.record(Lost(type="transport.overflow", origin=timeline.causes.newest, traced=False, dropped=dropped))


def _account_for(timeline: Timeline, document: Document, seq: int) -> None:
    """The document has numbered its reports up to here."""
    if seq > document.seq:
        _lost(timeline, seq - document.seq)
        document.seq = seq


def _follow_navigation(timeline: Timeline, document: Document, event: Navigation) -> None:
    is_current = document is timeline.document
    if event.type == "nav.start":
        departure = Departure(event.url, event.origin, event.traced, timeline.now, event.method or "GET")
        timeline.depart(departure, whole_page=is_current and not event.in_frame)
        if not event.in_frame:
            timeline.causes.adopt(successor_of(timeline, document), event.origin, event.traced)
        elif not timeline.sees_loads:
            spot = BlindSpot(type="blind-spot", origin=event.origin, traced=event.traced, kind="frame-load", count=1)
            timeline.record(spot if departure.method == "GET" else spot.model_copy(update={"kind": "frame-write"}))
    elif event.type == "nav.cancel" and is_current:
        timeline.stay()
    elif event.type == "document.end":
        document.ended = True
    elif event.type == "document.ready":
        timeline.title = event.title or ""
        loads.expect_hops(timeline, document, event)
        if is_current and not timeline.departure:
            timeline.loading = False


def _browser_sees(spot: BlindSpot, timeline: Timeline) -> bool:
    return (spot.kind == "download" and timeline.is_driven) or (spot.kind == "frame-status" and timeline.sees_loads)


def receive(timeline: Timeline, document: Document, report: Numbered) -> None:
    if report.seq <= document.seq:
        return  # It came twice: by the socket, and handed over by the next document.
    _account_for(timeline, document, report.seq - 1)
    document.seq, timeline.seen_at, chain = report.seq, timeline.now, report.chain
    for event in report.events:
        event.origin, event.traced, event.from_poll = chain.origin, chain.traced, chain.from_poll
        event.seq, event.document_id = report.seq, document.id
        if isinstance(event, Navigation):
            _follow_navigation(timeline, document, event)
        elif isinstance(event, TapFailure) and event.standing:
            document.failed_taps[event.tap] = event
        elif isinstance(event, Request) and event.initiator == "document" and timeline.sees_loads:
            timeline.causes.frame_loaded(event.url, event.origin, event.traced)
            continue  # The browser tells more of it.
        elif isinstance(event, BlindSpot) and _browser_sees(event, timeline):
            continue
        timeline.record(event)
        if isinstance(event, Download):
            downloads.asked_for(timeline, event)
        elif isinstance(event, Alarm):
            remember(document.alarms, event.text, document.alarms.get(event.text, event.t), 50)


def garbled(timeline: Timeline, document: Document, message: Unparsed) -> None:
    if message.document == document.id and message.seq == document.seq + 1:
        document.seq += 1
    timeline.record(Garbled(type="transport.garbled", origin=timeline.causes.newest, traced=False, message=message.why))


def read(timeline: Timeline, page: PageStatus) -> None:
    timeline.url, timeline.title, timeline.hidden, timeline.seen_at = page.url, page.title, page.hidden, timeline.now
    if timeline.document and timeline.document.id == page.document_id:
        _account_for(timeline, timeline.document, page.seq)


def leave(timeline: Timeline, document: Document) -> None:
    if timeline.document is document:
        timeline.document, timeline.left_at = None, timeline.now


def arrive(timeline: Timeline, document: Document) -> None:
    hello, previous = document.hello, timeline.latest
    if previous:
        leave(timeline, previous)
        timeline.expected.append(Expected(previous, timeline.now + _STRAGGLERS_MS))
    timeline.causes.adopt(document.id, successor_of(timeline, previous), traced=True)
    document.came_by, document.arrived = timeline.departure, timeline.tick()
    timeline.documents.append(document)
    timeline.document, timeline.seen_at = document, timeline.now
    timeline.departure, timeline.loading, timeline.load_failure = None, not hello.ready, None
    timeline.url, timeline.title, timeline.hidden, timeline.focused = (
        hello.url,
        hello.title,
        hello.hidden,
        hello.focused,
    )
    _account_for(timeline, document, hello.seq)


def rejoin(timeline: Timeline, document: Document, link: str, hello: Hello) -> None:
    if document.link != link and hello.seq <= document.seq:
        _lost(timeline, None)
    _account_for(timeline, document, hello.seq)
    document.link = link
    if timeline.latest is document and not document.ended:
        timeline.document = document


def _close_accounts(timeline: Timeline, document: Document, is_late: bool) -> bool:
    if not document.ended and not is_late:
        return False
    if not document.ended:
        _lost(timeline, None)
    for request in [each for each in timeline.open_requests.values() if each.document_id == document.id]:
        timeline.record(request.model_copy(update={"type": "net.request", "cut_off": True}))
    return True


def advance(timeline: Timeline, now: float) -> None:
    """Move its clock on, and settle what was expected and has come, or is too late."""
    timeline.now = now
    for each in list(timeline.expected):
        is_late = now >= each.deadline
        if (
            loads.place(timeline, each.document, each.ready, is_late)
            if each.ready
            else _close_accounts(timeline, each.document, is_late)
        ):
            timeline.expected.remove(each)
