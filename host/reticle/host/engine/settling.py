"""When an answer is final. The caller does the waiting."""

from dataclasses import dataclass

from reticle.host.engine.credit import BACKGROUND
from reticle.host.engine.evidence import Evidence
from reticle.host.engine.finding import Finding
from reticle.host.engine.outcome import Outcome
from reticle.host.engine.predicates import Clause
from reticle.host.engine.request_findings import may_be_mislabelled
from reticle.host.engine.requests import describe, is_first_party, is_write

QUIET_MS = 50
QUIET_AFTER_UNTRACED_MS = 300
# Only a driven browser tells of a pending `import()`. Elsewhere a pass waits for one to arrive.
IMPORT_MS = 150
# A timer that is due at the very horizon needs a moment to run, and to report.
_GRACE_MS = 250
# A request that is older than this is taken for a long poll, which nothing queues behind.
_QUEUE_MS = 1000


@dataclass(frozen=True)
class Patience:
    """Moments on the evidence's clock, in milliseconds."""

    deadline: float
    horizon_ms: float
    held_at: float | None = None
    """When the predicate first held, or a veto was first seen."""
    timers: bool = True
    overtime_ms: float = 0
    """How far past the deadline a request or page load of the action's is still waited for."""


@dataclass(frozen=True)
class Outstanding:
    words: str
    wait_until: float
    unsettles: bool = True
    """Whether the action has not settled while this lasts."""


def _open_requests(predicate: Clause, evidence: Evidence, horizon: float, limit: float) -> list[Outstanding]:
    found = []
    for seen in evidence.requests:
        request = seen.event
        is_own_loop = request.origin == seen.action
        if not request.is_open or (request.trace == "poll" and not is_write(request) and not is_own_loop):
            continue
        words, first_party = describe(request, evidence), is_first_party(request, evidence, predicate)
        if request.cut_off:
            found += [Outstanding(words, 0)] if seen.cause != "ambient" and first_party and is_write(request) else []
        elif seen.cause == "caused" and first_party:
            found.append(Outstanding(words, limit))
        elif seen.cause != "ambient":
            found.append(Outstanding(words, horizon, unsettles=first_party and request.trace != "poll"))
        elif first_party and may_be_mislabelled(seen, evidence):
            found.append(Outstanding(words, horizon, unsettles=False))
    return found


def _queue_ahead(predicate: Clause, evidence: Evidence, horizon: float) -> list[Outstanding]:
    """An action that has sent nothing may be awaiting another's request, which no tap can tell.

    One that began after the action counts too: it may have been queued first.
    """
    if not evidence.holds_action or any(seen.cause != "ambient" for seen in evidence.requests):
        return []
    ends = [(request, request.at + _QUEUE_MS) for request in evidence.in_flight]
    ends += [
        (seen.event, min(seen.event.at + (_QUEUE_MS if seen.event.is_open else QUIET_MS), horizon))
        for seen in evidence.requests
    ]
    return [
        Outstanding(describe(request, evidence), end, unsettles=False)
        for request, end in ends
        if end > evidence.now and is_first_party(request, evidence, predicate)
    ]


def _list_is_stale(evidence: Evidence) -> bool:
    """Whether the action's code has run since the page listed its work, and so may have scheduled more."""
    page = evidence.page
    ended = {seen.event.id for seen in evidence.requests if not seen.event.is_open}
    return any(work.id in ended for work in page.pending) or any(
        seen.cause == "caused"
        and seen.event.trace == "direct"
        and seen.event.type not in BACKGROUND
        and seen.event.document_id == page.document_id
        and seen.event.seq > page.seq
        for seen in evidence.events
    )


def outstanding(predicate: Clause, evidence: Evidence, patience: Patience) -> list[Outstanding]:
    horizon = (evidence.now if patience.held_at is None else patience.held_at) + patience.horizon_ms
    limit = max(patience.deadline + patience.overtime_ms, horizon)
    found = _open_requests(predicate, evidence, horizon, limit) + _queue_ahead(predicate, evidence, horizon)
    if evidence.navigating:
        found.append(Outstanding("a page load", limit))
    found += [Outstanding(f"the server's work on {describe(seen.event, evidence)}", limit) for seen in evidence.awaited]
    if _list_is_stale(evidence):
        found.append(Outstanding("work that is not yet listed", horizon + _GRACE_MS, unsettles=False))
    for work in evidence.page.pending:
        if work.kind == "request":
            continue  # Its events say more.
        if work.is_own_job:
            found.append(Outstanding(f"a {work.kind}", limit))
            continue
        is_timer = work.kind.endswith("timer") and work.due_ms > 0
        due_soon = (
            evidence.now + work.due_ms <= horizon and work.kind != "frozen timer" and (patience.timers or not is_timer)
        )
        words = f"a {work.kind} due in {work.due_ms:.0f} ms" if is_timer else f"a pending {work.kind}"
        words = f"a loop's next {work.kind}" if work.trace == "poll" else words
        if due_soon or work.trace != "lost":
            found.append(
                Outstanding(words, horizon + _GRACE_MS if due_soon else 0, due_soon and work.trace == "direct")
            )
    return found


def _quiet_at(evidence: Evidence) -> float:
    """A lost chain leaves nothing pending, so an absence also needs a silence."""
    own = [seen for seen in evidence.events if seen.cause != "ambient" and seen.event.type not in BACKGROUND]
    unchained = [seen for seen in own if seen.event.trace != "poll"]
    untraced = any(seen.cause == "untraced" and seen.event.type.startswith("net.") for seen in unchained)
    last = max((seen.event.at for seen in unchained), default=evidence.started_at)
    return last + (QUIET_AFTER_UNTRACED_MS if untraced else QUIET_MS)


def wait_until(
    outcome: Outcome, findings: list[Finding], waiting_for: list[Outstanding], evidence: Evidence, patience: Patience
) -> float:
    """The latest moment at which to look again. If that has come, the answer is final."""
    if evidence.skew or evidence.gone or (evidence.acted and evidence.acted.obstacle):
        return 0
    if outcome.missed and outcome.irreversible:
        return 0
    blocked_until = max((each.wait_until for each in waiting_for), default=0)
    if any(finding.tier == "veto" for finding in findings):
        return blocked_until  # A retry may yet make it good.
    if not outcome.passed:
        if patience.held_at is None and any(each.unsettles and each.wait_until for each in waiting_for):
            return patience.deadline + patience.overtime_ms
        # What held may hold again, once a page load or other work of the action's is over.
        return max(patience.deadline, 0 if patience.held_at is None else blocked_until)
    assert patience.held_at is not None
    horizon = patience.held_at + patience.horizon_ms
    if any(finding.kind in ("route-rendered-nothing", "transient") for finding in findings):
        return max(blocked_until, horizon)
    if evidence.holds_action and not evidence.is_driven:
        blocked_until = max(blocked_until, min(patience.held_at + IMPORT_MS, horizon))
    return max(blocked_until, min(_quiet_at(evidence), horizon) if outcome.rests_on_absence else 0)
