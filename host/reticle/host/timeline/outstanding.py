"""What a story is still waiting for, and how long each piece is worth it."""

from dataclasses import dataclass

from reticle.host.protocol.events import BACKGROUND, Download, Saved, Signal
from reticle.host.timeline.outcomes import conversations, word_on
from reticle.host.timeline.requests import Named, describe, is_first_party, is_write, may_be_mislabelled, short_url
from reticle.host.timeline.story import Awaited, Story
from reticle.host.timeline.timeline import LOAD_CEILING_MS

QUIET_MS = 50
BUSY = "a promise that was given to reticle.busy"
# A timer that is due at the very horizon needs a moment to run, and to report.
_GRACE_MS = 250
# A request that is older than this is taken for a long poll, which nothing queues behind.
_QUEUE_MS = 1000
# A check of a page that has just loaded waits this long for its start-up, also if it has no time of its own.
_START_UP_MS = 5000


@dataclass(frozen=True)
class Deadlines:
    """Moments on the story's clock, in milliseconds."""

    deadline: float
    horizon_ms: float
    held_at: float | None = None
    """When the predicate first held, or a veto was first seen."""
    timers: bool = True
    overtime_ms: float = 0
    """How far past the deadline a request or page load of the action's is still waited for."""

    def last_moment(self, story: Story) -> float:
        """Where overtime is given, a page that is still on its way gets as long as any other load."""
        return self.deadline + (LOAD_CEILING_MS if self.overtime_ms and story.navigating else self.overtime_ms)


@dataclass(frozen=True)
class Outstanding:
    words: str
    wait_until: float
    unsettles: bool = True
    """Whether the action has not settled while this lasts."""
    is_in_vain: bool = False
    """It is the server's, and will not come within the limit."""
    is_loop: bool = False


def _open_requests(story: Story, is_named: Named, horizon: float, limit: float) -> list[Outstanding]:
    found = []
    for seen in story.requests:
        request = seen.event
        is_own_loop = request.origin == seen.action
        if not request.is_open or (request.from_poll and not is_write(request) and not is_own_loop):
            continue
        words, first_party = describe(request, story), is_first_party(request, story, is_named)
        if request.cut_off:
            found += [Outstanding(words, 0)] if seen.cause != "ambient" and first_party and is_write(request) else []
        elif seen.cause == "caused" and first_party:
            found.append(Outstanding(words, limit))
        elif seen.cause != "ambient":
            found.append(Outstanding(words, horizon, unsettles=first_party and not request.from_poll))
        elif first_party and may_be_mislabelled(seen, story):
            found.append(Outstanding(words, horizon, unsettles=False))
    return found


def _unfinished_answers(story: Story, is_named: Named, limit: float) -> list[Outstanding]:
    own = (seen.event for seen in story.requests if seen.cause != "ambient" and not seen.event.from_poll)
    unfinished = [
        f"the outcome of {describe(request, story)}"
        for request in own
        if is_first_party(request, story, is_named) and word_on(request, story).says == "pending"
    ]
    unfinished += [
        f"an answer on {short_url(seen.event.url, story)}"
        for seen, word in conversations(story)
        if word.says == "pending" and not seen.event.from_poll
    ]
    return [Outstanding(words, limit) for words in unfinished]


def _downloads(story: Story, horizon: float, limit: float) -> list[Outstanding]:
    if story.saving:
        return [Outstanding(f"the download of {story.redactor.quote(story.saving[0])}", limit)]
    is_announced = story.is_driven and len(story.own(Download)) > len(story.own(Saved))
    return [Outstanding("a download", horizon)] if is_announced else []


def _may_have_left_work(story: Story) -> bool:
    """A click that has sent nothing may have left its write to a timer that was running already."""
    return bool(story.acted and story.acted.kind in ("click", "submit")) and story.sent_nothing


def _queue_ahead(story: Story, is_named: Named, horizon: float) -> list[Outstanding]:
    """An action that has sent nothing may be awaiting another's request, which no tap can tell.

    One that began after the action counts too: it may have been queued first.
    """
    if not story.holds_action or any(seen.cause != "ambient" for seen in story.requests):
        return []
    ends = [(request, request.at + _QUEUE_MS) for request in story.in_flight]
    ends += [
        (seen.event, min(seen.event.at + (_QUEUE_MS if seen.event.is_open else QUIET_MS), horizon))
        for seen in story.requests
    ]
    return [
        Outstanding(describe(request, story), end, unsettles=False)
        for request, end in ends
        if end > story.now and is_first_party(request, story, is_named)
    ]


def _list_is_stale(story: Story) -> bool:
    """Whether the action's code has run since the page listed its work, and so may have scheduled more."""
    page = story.page
    ended = {seen.event.id for seen in story.requests if not seen.event.is_open}
    return any(work.id in ended for work in page.pending) or any(
        seen.cause == "caused"
        and seen.event.traced
        and seen.event.type not in BACKGROUND
        and seen.event.document_id == page.document_id
        and seen.event.seq > page.seq
        for seen in story.events
    )


def _on_the_server(awaited: Awaited, story: Story, horizon: float, limit: float) -> Outstanding:
    """A pass waits for a job that is due later only up to the horizon, unless that job has failed before."""
    is_in_vain = awaited.until <= story.now or awaited.due > limit
    is_later = awaited.due > horizon and not awaited.doubt
    until = 0 if is_in_vain or is_later else min(awaited.until, horizon if awaited.is_brief else limit)
    return Outstanding(awaited.words, until, awaited.unsettles, is_in_vain)


def outstanding(story: Story, is_named: Named, patience: Deadlines) -> list[Outstanding]:
    horizon = (story.now if patience.held_at is None else patience.held_at) + patience.horizon_ms
    limit = max(patience.last_moment(story), horizon)
    found = _open_requests(story, is_named, horizon, limit) + _queue_ahead(story, is_named, horizon)
    found += _unfinished_answers(story, is_named, limit) + _downloads(story, horizon, limit)
    if story.navigating:
        found.append(Outstanding("a page load", limit))
    if story.page.busy and any(seen.event.name == "reticle:busy" for seen in story.own(Signal)):
        found.append(Outstanding(BUSY, limit))
    found += [_on_the_server(each, story, horizon, limit) for each in story.awaited]
    if _list_is_stale(story):
        found.append(Outstanding("work that is not yet listed", horizon + _GRACE_MS, unsettles=False))
    for work in story.page.pending:
        if work.kind == "request" and not story.gap_in("net"):
            continue  # Its events say more.
        if work.kind == "standing timer":
            if _may_have_left_work(story) and patience.timers and story.now + work.due_ms <= horizon:
                found.append(Outstanding("a standing timer", horizon + _GRACE_MS, unsettles=False))
            continue
        if work.is_own_job:
            until = limit if story.holds_action else max(limit, patience.deadline + _START_UP_MS)
            found.append(Outstanding("the page's hydration" if work.kind == "hydration" else f"a {work.kind}", until))
            continue
        is_timer = work.kind.endswith("timer") and work.due_ms > 0
        due_soon = (
            story.now + work.due_ms <= horizon and work.kind != "frozen timer" and (patience.timers or not is_timer)
        )
        words = f"a {work.kind} due in {work.due_ms:.0f} ms" if is_timer else f"a pending {work.kind}"
        words = f"a loop's next {work.kind}" if work.from_poll else words
        if due_soon or work.traced or work.from_poll:
            found.append(
                Outstanding(
                    words, horizon + _GRACE_MS if due_soon else 0, due_soon and work.traced, is_loop=work.from_poll
                )
            )
    return found
