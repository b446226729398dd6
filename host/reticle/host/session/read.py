"""Collects the evidence of a window, from the tab's log and from the live page."""

from dataclasses import replace
from functools import partial

from reticle._scripts import PROXY_ID
from reticle.host.engine.evidence import Evidence, Seen, Served
from reticle.host.engine.live_clauses import reads_for
from reticle.host.engine.predicates import Clause, EventClause
from reticle.host.errors import Json, ToolError
from reticle.host.protocol.events import Event, Log, RejectionHandled, Request, RouteChange
from reticle.host.protocol.messages import PageStatus, Reading, Work
from reticle.host.protocol.server import Handled
from reticle.host.session.causes import Window
from reticle.host.session.link import DocumentGone
from reticle.host.session.log import now_ms
from reticle.host.session.server_log import is_same_url
from reticle.host.session.tab import Tab

_STREAMED = ("event-stream", "ndjson", "jsonl")
# How long the report of a crash may lag behind the error page.
_CRASH_MS = 300
# A report is sent as soon as the answer is out. One that is this late is probably going to another host.
_SILENT_MS = 1000


def _begins_at(url: str, hops: list[Handled]) -> bool:
    return len(hops) > 1 and is_same_url(hops[0].url, url)


def _add_server_side(tab: Tab, evidence: Evidence) -> None:
    server = tab.context.server
    for seen in evidence.requests:
        request = seen.event
        if not request.server_id and request.status == 500:
            request.server_id = server.claim_crash(request.method, request.url, request.at - (request.duration_ms or 0))
            tab.server_seen |= bool(request.server_id)
            if (
                not request.server_id
                and tab.server_seen
                and seen.cause != "ambient"
                and evidence.now < request.at + _CRASH_MS
            ):
                evidence.awaited.append(seen)
        if not request.server_id or request.server_id.startswith(PROXY_ID):
            continue
        last = server.get(request.server_id)
        chain = [last] if last else None
        if last and request.final_url:
            began = request.at - (request.duration_ms or 0) - 100
            chain = server.hops(last, began, partial(_begins_at, request.url))
        evidence.served += [Served(seen, handled) for handled in chain or []]
        is_stream = any(kind in (request.content_type or "") for kind in _STREAMED) or request.response_cut
        if seen.cause != "ambient" and not is_stream and (not chain or any(handled.open for handled in chain)):
            evidence.awaited.append(seen)
            evidence.is_server_silent |= not last and evidence.now > request.at + _SILENT_MS


def _standing(events: list[Event]) -> list[Event]:
    """Without the rejections that the app came to handle, which the browser too takes off its console."""
    handled = {event.rejection for event in events if isinstance(event, RejectionHandled)}
    return [each for each in events if not (isinstance(each, Log | RejectionHandled) and each.rejection in handled)]


def logged(tab: Tab, window: Window, page: PageStatus | None = None) -> Evidence:
    own = {action.id for action in window.actions}
    known = tab.latest.polls if tab.latest and tab.latest.arrived <= window.since else tab.earlier_polls
    polls = known.repeated_before(window.since)

    def classify(event: Event) -> Seen[Event]:
        seen = tab.causes.classify(event, own)
        # A poll whose chain was lost is still that poll.
        is_old_poll = (
            isinstance(event, Request)
            and event.trace == "lost"
            and event.initiator != "document"
            and event.endpoint in polls
        )
        return replace(seen, cause="ambient") if is_old_poll and event.origin in own else seen

    evidence = Evidence(
        events=[classify(event) for event in _standing(tab.log.since(window.since))],
        in_flight=[request for request in tab.open_requests.values() if request.started <= window.since],
        page=page or PageStatus(url=tab.url, hidden=tab.hidden),
        now=now_ms(),
        since=window.since,
        started_at=window.actions[-1].at if window.actions else 0,
        holds_action=window.holds_action,
        polls=known.called_before(window.since),
        is_driven=bool(tab.driver),
        server_seen=tab.server_seen,
        evicted=tab.log.evicted_since(window.since),
        broken_plugins=tab.latest.hello.broken_plugins if tab.latest else {},
        navigating=tab.navigating,
        gone=tab.gone,
        skew=tab.skew,
        notes=[*tab.notes.values(), *(tab.document.hello.notes if tab.document else [])],
        ignore=tab.context.settings.ignore,
        redactor=tab.context.redactor,
    )
    _add_server_side(tab, evidence)
    return evidence


async def with_cookies(tab: Tab, reads: dict[str, Json], readings: list[Reading]) -> dict[str, Reading]:
    """A page cannot read its HttpOnly cookies."""
    by_clause = dict(zip(reads, readings, strict=True))
    for key, read in reads.items():
        if read.get("area") != "cookies":
            continue
        if tab.driver:
            found = [(value, hidden) for name, value, hidden in await tab.driver.cookies() if name == read["key"]]
            by_clause[key] = Reading(value=found[0][0], http_only=found[0][1]) if found else Reading()
        else:
            by_clause[key].unread = ["http-only"]
    return by_clause


async def _read_page(tab: Tab, window: Window, reads: list[Json], explain: bool) -> PageStatus | None:
    document = tab.document
    if document is None or tab.navigating:
        return None
    own = {action.id for action in window.actions}
    origins = [*own][-200:] + ([document.id] if tab.causes.root(document.id)[0] in own else [])
    rerouted = any(isinstance(event, RouteChange) for event in tab.log.since(window.since))
    try:
        answer = await document.link.command(
            document.id, "read", {"origins": origins, "reads": reads, "explain": explain, "blank": rerouted}
        )
    except DocumentGone:
        return None
    page = PageStatus.model_validate(answer)
    tab.url, tab.title, tab.hidden, tab.seen_at = page.url, page.title, page.hidden, now_ms()
    if tab.driver and tab.driver.loading_scripts and window.actions:
        page.pending.append(Work(origin=window.actions[-1].id, trace="direct", kind="script", due_ms=0))
    return None if tab.navigating else page


async def gather(tab: Tab, window: Window, predicate: Clause, *, explain: bool = False) -> Evidence:
    reads = reads_for(predicate)
    try:
        page = await _read_page(tab, window, list(reads.values()), explain)
    except ToolError as error:
        if error.code != "page_unresponsive":
            raise
        return replace(logged(tab, window), gone=True)
    readings = await with_cookies(tab, reads, page.readings) if page else {}
    evidence = logged(tab, window, page)
    evidence.readings = readings
    evidence.navigating = page is None and not evidence.gone
    for clause in predicate.walk():
        if isinstance(clause, EventClause) and clause.since is not None:
            evidence.wider[clause.since] = logged(tab, tab.causes.window_since(clause.since), page)
    return evidence
