"""Tells a window of a timeline as a story: each event with its cause, the server's side, and the gaps."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from reticle.host.protocol.events import Event, Log, RejectionHandled, Request, RouteChange
from reticle.host.protocol.readings import PageStatus, Work
from reticle.host.redaction import Redactor
from reticle.host.timeline.causes import Window
from reticle.host.timeline.gaps import gaps_in
from reticle.host.timeline.observed import on_stage_in
from reticle.host.timeline.rows import rows_in
from reticle.host.timeline.server_side import with_server_side
from reticle.host.timeline.story import Seen, Story
from reticle.host.timeline.timeline import Timeline

_MOST_NOTES = 3


def _standing(events: list[Event]) -> list[Event]:
    """Without the rejections that the app came to handle, which the browser too takes off its console."""
    handled = {event.rejection for event in events if isinstance(event, RejectionHandled)}
    return [each for each in events if not (isinstance(each, Log | RejectionHandled) and each.rejection in handled)]


@dataclass(frozen=True)
class Look:
    """What came of asking the live page just now. With no `page`, it is between two documents, or is stuck."""

    page: PageStatus | None
    is_stuck: bool = False


@dataclass(frozen=True)
class StoryContext:
    """What the project and the tab add to each of their stories."""

    ignore: list[str] = field(default_factory=list)
    redactor: Redactor = field(default_factory=Redactor)
    notes: Sequence[str] = ()


def activity_in(timeline: Timeline, window: Window, look: Look | None, telling: StoryContext) -> Story:
    """What the page and the server did, which says what is worth reading from the databases. `story_of` ends it."""
    page, gone = look.page if look else None, timeline.gone or bool(look and look.is_stuck)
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
        navigating=not (page or gone) if look else timeline.navigating,
        gone=gone,
        skew=timeline.skew,
        notes=[*telling.notes, *(timeline.document.hello.notes if timeline.document else [])],
        ignore=telling.ignore,
        redactor=telling.redactor,
    )
    story = with_server_side(timeline, story)
    return replace(story, gaps=[*gaps_in(story, lived), *story.gaps])


def story_of(timeline: Timeline, window: Window, activity: Story, wider: dict[int, Story] | None = None) -> Story:
    """The readings must be newer than the activity, or work that it shows as ended could lack its rows and files."""
    rows, on_stage = rows_in(timeline, activity, window), on_stage_in(timeline, activity, window)
    last = rows.readings[-1] if rows.readings else None
    names = {name.rpartition(".")[2].lower() for name in last.names} if last else set()
    are_all = bool(last and names and not last.unread and not activity.server_seen)
    stopped = dict.fromkeys(each.what for each in on_stage.also_stopped) if on_stage else {}
    notes = [f"the stage stopped {activity.redactor.text(what)}, which the action did not need" for what in stopped]
    return replace(
        activity,
        rows=rows,
        on_stage=on_stage,
        tables=activity.tables | names,
        knows_all_tables=activity.knows_all_tables or are_all,
        notes=activity.notes + notes[:_MOST_NOTES],
        wider=wider or {},
    )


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
