"""Tells a window of a timeline as a story: each event with its cause, the server's side, and the gaps."""

from dataclasses import replace
from functools import partial

from reticle.host.protocol.events import Event, Log, RejectionHandled, Request, RouteChange
from reticle.host.protocol.readings import PageStatus, Work
from reticle.host.protocol.server import PROXY_ID, Handled
from reticle.host.redaction import Redactor
from reticle.host.timeline.causes import Window
from reticle.host.timeline.gaps import gaps_in
from reticle.host.timeline.requests import describe
from reticle.host.timeline.server_log import is_same_url
from reticle.host.timeline.story import Gap, Seen, Served, Story
from reticle.host.timeline.timeline import Timeline

SILENT_SERVER_ADVICE = "the server may be reporting to another project's host: run `reticle doctor <url>`"
# How long the report of a crash may lag behind the error page.
_CRASH_MS = 300
# A report is sent as soon as the answer is out. One that is this late is probably going to another host.
_SILENT_MS = 1000


def _begins_at(url: str, hops: list[Handled]) -> bool:
    return len(hops) > 1 and is_same_url(hops[0].url, url)


def _claim_crash(timeline: Timeline, story: Story, seen: Seen[Request]) -> None:
    """An exception that passed the middleware left no id on its answer."""
    request = seen.event
    request.server_id = timeline.server.claim_crash(
        request.method, request.url, request.at - (request.duration_ms or 0)
    )
    timeline.server_seen |= bool(request.server_id)
    if (
        not request.server_id
        and timeline.server_seen
        and seen.cause != "ambient"
        and story.now < request.at + _CRASH_MS
    ):
        story.awaited.append(seen)


def _join_server(timeline: Timeline, story: Story, seen: Seen[Request]) -> None:
    request, server = seen.event, timeline.server
    if not request.server_id and request.status == 500:
        _claim_crash(timeline, story, seen)
    if not request.server_id or request.server_id.startswith(PROXY_ID):
        return
    last = server.get(request.server_id)
    chain = [last] if last else None
    if last and request.final_url:
        began = request.at - (request.duration_ms or 0) - 100
        chain = server.hops(last, began, partial(_begins_at, request.url))
    story.served += [Served(seen, handled) for handled in chain or []]
    if seen.cause == "ambient":
        return
    if why := server.garbled.get(request.server_id):
        words = f"the server's report on {describe(request, story)} did not parse ({why})"
        story.gaps.append(Gap("garbled", words, ("server", "error")))
    elif not request.streamed and (not chain or any(handled.open for handled in chain)):
        story.awaited.append(seen)
        if not last:
            is_silent = story.now > request.at + _SILENT_MS
            story.is_server_silent |= is_silent
            words = f"the server has sent no report on {describe(request, story)}"
            story.gaps.append(Gap("unreported", words + f"; {SILENT_SERVER_ADVICE}" * is_silent, ("server", "error")))


def _standing(events: list[Event]) -> list[Event]:
    """Without the rejections that the app came to handle, which the browser too takes off its console."""
    handled = {event.rejection for event in events if isinstance(event, RejectionHandled)}
    return [each for each in events if not (isinstance(each, Log | RejectionHandled) and each.rejection in handled)]


def story_of(
    timeline: Timeline, window: Window, page: PageStatus | None, ignore: list[str], redactor: Redactor
) -> Story:
    """`page` is what the live page said just now, if it was asked."""
    own, lived = {action.id for action in window.actions}, timeline.documents_since(window.since)
    known = lived[0].polls if lived else None
    polls = known.repeated_before(window.since) if known else frozenset()

    def classify(event: Event) -> Seen[Event]:
        seen = timeline.causes.classify(event, own)
        # A poll whose chain was lost is still that poll.
        is_old_poll = (
            isinstance(event, Request)
            and not (event.traced or event.from_poll)
            and event.initiator != "document"
            and event.endpoint in polls
        )
        return replace(seen, cause="ambient") if is_old_poll and event.origin in own else seen

    if page and timeline.loading_scripts and window.actions:
        script = Work(origin=window.actions[-1].id, kind="script", due_ms=0)
        page = page.model_copy(update={"pending": [*page.pending, script]})
    story = Story(
        events=[classify(event) for event in _standing(timeline.log.since(window.since))],
        in_flight=[request for request in timeline.open_requests.values() if request.started <= window.since],
        page=page or PageStatus(url=timeline.url, hidden=timeline.hidden),
        now=timeline.now,
        since=window.since,
        started_at=window.actions[-1].at if window.actions else 0,
        holds_action=window.holds_action,
        polls=known.called_before(window.since) if known else frozenset(),
        sound=known.sound_before(window.since) if known else frozenset(),
        others=frozenset(each.id for each in timeline.causes.window_since(window.since).actions) - own,
        old_alarms=frozenset(text for each in lived[:1] for text, t in each.alarms.items() if t <= window.since),
        saving=[name for name, origin in timeline.saving if timeline.causes.root(origin)[0] in own],
        is_driven=timeline.is_driven,
        evicted=timeline.log.evicted_since(window.since),
        navigating=timeline.navigating,
        gone=timeline.gone,
        skew=timeline.skew,
        notes=list(timeline.document.hello.notes if timeline.document else []),
        ignore=ignore,
        redactor=redactor,
    )
    for seen in story.requests:
        _join_server(timeline, story, seen)
    story.server_seen = timeline.server_seen
    story.gaps[:0] = gaps_in(story, lived)
    return story


def origins_of(timeline: Timeline, window: Window) -> list[str]:
    """Whose pending work the page must list."""
    own, document = [action.id for action in window.actions], timeline.document
    return own[-200:] + ([document.id] if document and timeline.causes.root(document.id)[0] in own else [])


def was_rerouted(timeline: Timeline, since: int) -> bool:
    return any(isinstance(event, RouteChange) for event in timeline.log.since(since))


def browser_knew_more(timeline: Timeline, story: Story) -> bool:
    """The browser's reports take another road than the page's, and may have been behind this story."""
    last = story.events[-1].event.t if story.events else story.since
    hops = any(isinstance(event, Request) and event.initiator == "document" for event in timeline.log.since(last))
    return hops or (timeline.loading_scripts and not any(work.kind == "script" for work in story.page.pending))
