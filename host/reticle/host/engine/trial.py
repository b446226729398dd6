"""When an answer is final. The session does the reading and the waiting that a trial asks for."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.clauses.net import NetClause
from reticle.host.engine.decision import Case, build_case
from reticle.host.protocol.events import BACKGROUND
from reticle.host.protocol.readings import Reading
from reticle.host.protocol.session import Acted
from reticle.host.timeline.outstanding import QUIET_MS, Deadlines, outstanding
from reticle.host.timeline.story import Story

QUIET_AFTER_UNTRACED_MS = 300
# Only a driven browser tells of a pending `import()`. Elsewhere a pass waits for one to arrive.
IMPORT_MS = 150
# Some changes fire no event: a field's value, a CSS transition, a store without `subscribe`.
LOOK_AGAIN_MS = 100
# The stage may stop a write before the page or an agent has reported that it was not the action's.
_REPORT_MS = 250


def _quiet_at(story: Story, is_untraced: bool) -> float:
    """A lost chain leaves nothing pending, so an absence also needs a silence."""
    own = [seen for seen in story.events if seen.cause != "ambient" and seen.event.type not in BACKGROUND]
    unchained = [seen for seen in own if not seen.event.from_poll]
    untraced = is_untraced or any(seen.cause == "untraced" and seen.event.type.startswith("net.") for seen in unchained)
    last = max((seen.event.at for seen in unchained), default=story.started_at)
    return last + (QUIET_AFTER_UNTRACED_MS if untraced else QUIET_MS)


def _is_all_accounted_for(case: Case) -> bool:
    """No chain was lost and nothing is pending, so a calm frame does as well as a silence."""
    story, outcome = case.story, case.outcome
    if not (outcome.passed and outcome.rests_on_absence and outcome.traced and story.is_driven) or outcome.on_server:
        return False
    is_pending = story.page.pending or case.outstanding or story.in_flight or story.awaited or story.gaps
    is_traced = all(seen.cause == "caused" for seen in story.events if seen.event.type not in BACKGROUND)
    return is_traced and not is_pending and not any(seen.event.is_open for seen in story.requests)


def _final_at(case: Case, patience: Deadlines) -> float:
    story, outcome, findings, waiting_for = case.story, case.outcome, case.findings, case.outstanding
    if story.skew or story.gone or story.reloaded or (story.acted and story.acted.obstacle):
        return 0
    if story.refused:
        return story.refused[0].at + _REPORT_MS
    if outcome.missed and outcome.irreversible:
        return 0
    blocked_until = max((each.wait_until for each in waiting_for), default=0)
    if case.first("veto"):
        return blocked_until  # A retry may yet make it good.
    if not outcome.passed:
        if outcome.on_server and blocked_until <= story.now and any(each.is_in_vain for each in waiting_for):
            return 0
        if patience.held_at is None and any(each.unsettles and each.wait_until for each in waiting_for):
            return patience.last_moment(story)
        # What held may hold again, once a page load or other work of the action's is over.
        return max(patience.deadline, 0 if patience.held_at is None else blocked_until)
    assert patience.held_at is not None
    horizon = patience.held_at + patience.horizon_ms
    if any(finding.kind in ("route-rendered-nothing", "transient") for finding in findings):
        return max(blocked_until, horizon)
    if story.holds_action and not story.is_driven:
        blocked_until = max(blocked_until, min(patience.held_at + IMPORT_MS, horizon))
    if not outcome.rests_on_absence or (story.page.calm and _is_all_accounted_for(case)):
        return blocked_until
    return max(blocked_until, min(_quiet_at(story, outcome.on_server and not outcome.traced), horizon))


@dataclass
class Trial:
    predicate: Clause
    patience: Deadlines
    acted: Acted | None = None
    declared: Sequence[Clause] = ()
    before: dict[str, Reading] | None = None
    """Stands in for the readings that `acted` would have."""
    explain: bool = False
    """Whether the page is to be read for what explains a miss."""
    after_frame: bool = False
    """Whether the next reading is to let a frame pass first."""
    _first_held: dict[str, Reading] = field(default_factory=dict)
    _held_at_once: bool | None = None

    @property
    def wants_frame(self) -> bool:
        """A count of requests will need one, so its first reading lets it pass already."""
        is_first = self._held_at_once is None and self.acted is not None
        counts = (isinstance(each, NetClause) and each.count is not None for each in self.predicate.walk())
        return self.after_frame or (is_first and any(counts))

    def consider(self, story: Story) -> tuple[Case, float | None]:
        """The case as it stands, and at most how long to wait before the next look. None if it is final."""
        story = replace(
            story,
            acted=self.acted,
            before=self.acted.baseline if self.acted else self.before,
            first_held=self._first_held,
            held_at_once=self._held_at_once is not False,
        )
        case = build_case(self.predicate, story, self.patience, self.declared)
        passed = case.outcome.passed
        self._held_at_once = passed if self._held_at_once is None else self._held_at_once
        if passed and not self._first_held:
            self._first_held = story.page.readings
        if self.patience.held_at is None and (passed or case.first("veto")):
            self.patience = replace(self.patience, held_at=story.now)
            case = replace(case, outstanding=outstanding(story, self.predicate.names, self.patience))
        if (wait_ms := _final_at(case, self.patience) - story.now) > 0:
            self.after_frame = not self.after_frame and not story.page.calm and _is_all_accounted_for(case)
            return case, 0 if self.after_frame else min(wait_ms, LOOK_AGAIN_MS)
        if not passed and not self.explain and story.page.readings:
            self.explain = True
            return case, 0
        return case, None
