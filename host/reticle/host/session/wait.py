"""Waits until the engine's answer is final."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from reticle.host.clock import now_ms
from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.decision import Case
from reticle.host.engine.predicates import SETTLED
from reticle.host.engine.trial import LOOK_AGAIN_MS, Trial
from reticle.host.protocol.readings import Reading
from reticle.host.protocol.session import Acted
from reticle.host.session.read import read_story
from reticle.host.session.tab import Tab
from reticle.host.session.tables import lacks_tables
from reticle.host.timeline.assemble import browser_knew_more
from reticle.host.timeline.causes import Window
from reticle.host.timeline.outstanding import Deadlines, outstanding
from reticle.host.timeline.story import Story
from reticle.host.timeline.timeline import LOAD_CEILING_MS

MAX_WAIT_MS = 300_000
DEFAULT_TIMEOUT_MS = 4000
DEFAULT_HORIZON_MS = 1500
_MAX_RECHECKS = 3


def _deadline(tab: Tab, timeout_ms: float) -> Callable[[], float]:
    """The time that a dev server takes to compile a page for the first time does not count."""
    began, compiling = now_ms(), partial(tab.timeline.server.time_compiling, tab.environment.id)
    before, most = compiling(began), LOAD_CEILING_MS if timeout_ms else 0
    return lambda: began + timeout_ms + min(compiling(now_ms()) - before, most)


async def judge(
    tab: Tab,
    predicate: Clause,
    window: Window,
    *,
    timeout_ms: float = DEFAULT_TIMEOUT_MS,
    horizon_ms: float = DEFAULT_HORIZON_MS,
    overtime_ms: float = 0,
    acted: Acted | None = None,
    declared: Sequence[Clause] = (),
    before: dict[str, Reading] | None = None,
) -> Case:
    """`before` stands in for the readings that `acted` would have."""
    deadline = _deadline(tab, timeout_ms)
    patience = Deadlines(deadline(), horizon_ms, overtime_ms=overtime_ms)
    trial, rechecks = Trial(predicate, patience, acted, declared, before, explain=timeout_ms == 0), 0
    has_asked = False
    while True:
        version = tab.version
        after_frame = trial.wants_frame and tab.driver is not None
        story = await read_story(tab, window, predicate, explain=trial.explain, after_frame=after_frame)
        trial.patience = replace(trial.patience, deadline=deadline())
        case, wait_ms = trial.consider(story)
        if wait_ms is not None:
            await tab.changed(version, wait_ms)
            continue
        if not has_asked and lacks_tables(predicate, case.story):
            has_asked = True
            await tab.agents.ask_for_tables()
            continue
        if not tab.driver or case.story.gone or rechecks == _MAX_RECHECKS:
            return case
        await tab.driver.catch_up()
        if not browser_knew_more(tab.timeline, case.story):
            return case
        rechecks += 1


async def await_requests(tab: Tab, window: Window, timeout_ms: float, *, timers_ms: float = 0) -> tuple[Story, bool]:
    """Wait for an action's requests and page loads, and only its shortest timers. Says whether they ended in time."""
    deadline = _deadline(tab, timeout_ms)
    while True:
        version = tab.version
        story = await read_story(tab, window, SETTLED)
        patience = Deadlines(deadline(), timers_ms, timers=bool(timers_ms))
        waiting_for = outstanding(story, SETTLED.names, patience)
        busy = any(each.unsettles and each.wait_until and not (timers_ms and each.is_loop) for each in waiting_for)
        if story.gone or not busy or story.now >= patience.deadline:
            return story, not busy
        await tab.changed(version, min(patience.deadline - story.now, LOOK_AGAIN_MS))
