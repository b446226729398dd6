"""Whatever was lost or out of sight, and the kinds of evidence that each such gap hides."""

from collections.abc import Iterator

from reticle.host.protocol.events import BlindSpot, Dropped, Event, Garbled, Lost, Request, TapFailure
from reticle.host.protocol.server import BACK_END, SERVER_TAP_COVERS, Handled, Process, Unwatched
from reticle.host.protocol.vocabulary import CONSOLE, EVERYTHING, TAP_COVERS, Channel, Spot
from reticle.host.timeline.requests import describe, is_the_apps, is_write
from reticle.host.timeline.story import Gap, Story
from reticle.host.timeline.timeline import Document

_SPOTS: dict[Spot, tuple[str, tuple[Channel, ...]]] = {
    "new-tab": ("a new tab was opened", ("load", "route", "view")),
    "css-hover": ("CSS :hover needs the real input of a driven tab (reticle_lease)", ("view", "anim")),
    "download": ("the browser fetched a download by itself", ("load",)),
    "untapped-worker": ("an untapped worker was given work", ("net", "error", "storage", *CONSOLE)),
    "page-load": ("a page load's method or redirects were not seen", ("load",)),
    "frame-load": ("a frame's page load may not have been seen whole", ("load",)),
    "frame-write": ("the answer to a form in a frame was not seen", ("net",)),
    "frame-status": ("the status of a frame's page needs a driven tab (reticle_lease)", ("net",)),
}


def _hidden_by_dropping(channel: Channel) -> tuple[Channel, ...]:
    """What was dropped may itself have told of a gap, or of a page load."""
    return EVERYTHING if channel in ("gap", "load") else (channel,)


def _told_by(event: Event) -> Gap | None:
    match event:
        case BlindSpot():
            return Gap("blind spot", *_SPOTS[event.kind])
        case Dropped():
            words = f"{event.dropped} {event.channel} events were dropped"
            return Gap("dropped", words, _hidden_by_dropping(event.channel))
        case TapFailure():
            return Gap("failed tap", f"the {event.site} tap failed: {event.message}", TAP_COVERS[event.tap])
        case Lost():
            return Gap("lost", "events were lost on their way from the page", EVERYTHING)
        case Garbled():
            return Gap("garbled", f"a report from the page did not parse ({event.message})", EVERYTHING)
    return None


def _frame_writes_were_answered(story: Story) -> bool:
    """The page reports the answer if it can read the frame, and no redirect came between."""
    sent = sum(seen.event.kind == "frame-write" for seen in story.own(BlindSpot))
    answers = [seen.event for seen in story.own(Request) if seen.event.document_id]
    return 0 < sent <= sum(each.initiator == "document" and each.method != "GET" for each in answers)


def _is_a_strangers_frame(event: Event, story: Story) -> bool:
    """Its failure would be no more than a warning."""
    return isinstance(event, BlindSpot) and event.kind == "frame-status" and not is_the_apps(event.url or "", story)


def _of_the_page(story: Story, documents: list[Document]) -> Iterator[Gap]:
    events = [
        each.event for each in story.events if story.counts(each) and not _is_a_strangers_frame(each.event, story)
    ]
    if _frame_writes_were_answered(story):
        events = [each for each in events if not (isinstance(each, BlindSpot) and each.kind == "frame-write")]
    standing = (failure for document in documents for failure in document.failed_taps.values())
    yield from filter(None, map(_told_by, [*standing, *events]))
    for name, why in documents[-1].hello.broken_plugins.items() if documents else ():
        yield Gap("failed tap", f"the plugin {name} did not load: {why}", TAP_COVERS["plugins"])
    for channel in sorted(story.evicted):
        yield Gap("dropped", f"{channel} events overflowed the host's buffer", _hidden_by_dropping(channel))


def _cut_bodies(story: Story) -> Iterator[Gap]:
    for request in (seen.event for seen in story.requests if story.counts(seen)):
        if request.response_cut or request.request_cut:
            is_data = (
                (request.response_body or "{").lstrip()[:1] in "{["
                and not request.streamed
                and not request.response_tail
            )
            is_unread = request.response_cut and is_data and not request.response_outline and request.ok
            hides: tuple[Channel, ...] = ("body", "outcome") if is_unread and is_write(request) else ("body",)
            yield Gap("cut body", f"a body of {describe(request, story)} was not recorded whole", hides)


def _broken_streams(story: Story) -> Iterator[Gap]:
    """The outcome of a write may be in the part that was dropped."""
    is_dropped = "stream" in story.evicted or any(seen.event.channel == "stream" for seen in story.own(Dropped))
    for request in (seen.event for seen in story.requests if is_dropped and story.counts(seen)):
        if request.streamed and is_write(request):
            yield Gap("cut body", f"the stream of {describe(request, story)} was not recorded whole", ("outcome",))


def _unwatched(each: Unwatched) -> Gap:
    return Gap("unwatched", each.what, BACK_END if each.hides == "any" else (each.hides,))


def _of_the_server(story: Story) -> Iterator[Gap]:
    known = {process.id for process in story.processes}
    for handled in (each.handled for each in story.units()):
        yield from map(_unwatched, handled.unwatched)
        if handled.cut:
            yield Gap("dropped", "a request's server evidence was too large to record whole", ("server",))
        if handled.process not in known:
            yield Gap("lost", "the server has not said what is watched in it", ("server",))
    reporters: list[Handled | Process] = [*(each.handled for each in story.units()), *story.processes]
    for tap in (tap for each in reporters for tap in each.failed_taps):
        yield Gap("failed tap", f"the server's {tap} tap failed", SERVER_TAP_COVERS[tap])
    yield from (_unwatched(each) for process in story.processes for each in process.unwatched)


def gaps_in(story: Story, documents: list[Document]) -> list[Gap]:
    """`documents` are those that lived during its window."""
    return list(
        dict.fromkeys(
            [*_of_the_page(story, documents), *_cut_bodies(story), *_broken_streams(story), *_of_the_server(story)]
        )
    )
