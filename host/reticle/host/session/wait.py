"""Waits until the engine's answer is final."""

from collections.abc import Sequence
from dataclasses import replace

from reticle.host.engine.decision import Case, build_case
from reticle.host.engine.evidence import Acted, Evidence
from reticle.host.engine.predicates import SETTLED, Clause
from reticle.host.engine.settling import Patience, outstanding, wait_until
from reticle.host.protocol.events import Request
from reticle.host.protocol.messages import Reading
from reticle.host.session.causes import Window
from reticle.host.session.log import now_ms
from reticle.host.session.read import gather
from reticle.host.session.tab import Tab

DEFAULT_TIMEOUT_MS = 4000
DEFAULT_HORIZON_MS = 1500
# Some changes fire no event: a field's value, a CSS transition, a store without `subscribe`.
_LOOK_AGAIN_MS = 100
_MAX_RECHECKS = 3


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
) -> Case:
    patience = Patience(now_ms() + timeout_ms, horizon_ms, overtime_ms=overtime_ms)
    first_held: dict[str, Reading] = {}
    held_at_once: bool | None = None
    explain = timeout_ms == 0
    rechecks = 0
    while True:
        version = tab.version
        evidence = await gather(tab, window, predicate, explain=explain)
        evidence.acted, evidence.declared, evidence.first_held = acted, list(declared), first_held
        evidence.held_at_once = held_at_once is not False
        case = build_case(predicate, evidence, patience)
        held_at_once = case.outcome.passed if held_at_once is None else held_at_once
        if case.outcome.passed and not first_held:
            first_held = evidence.readings
        if patience.held_at is None and (case.outcome.passed or case.first("veto")):
            patience = replace(patience, held_at=evidence.now)
            case = replace(case, outstanding=outstanding(predicate, evidence, patience))
        wait_ms = wait_until(case.outcome, case.findings, case.outstanding, evidence, patience) - evidence.now
        if wait_ms > 0:
            await tab.changed(version, min(wait_ms, _LOOK_AGAIN_MS))
        elif not case.outcome.passed and not explain and evidence.readings:
            explain = True
        elif rechecks < _MAX_RECHECKS and await _browser_knew_more(tab, evidence):
            rechecks += 1
        else:
            return case


async def _browser_knew_more(tab: Tab, evidence: Evidence) -> bool:
    """The browser's reports take another road than the page's, and may be behind them."""
    if not tab.driver or evidence.gone:
        return False
    await tab.driver.catch_up()
    last = evidence.events[-1].event.t if evidence.events else evidence.since
    hops = any(isinstance(event, Request) and event.initiator == "document" for event in tab.log.since(last))
    unseen_script = tab.driver.loading_scripts and not any(work.kind == "script" for work in evidence.page.pending)
    return hops or unseen_script


async def await_requests(tab: Tab, window: Window, timeout_ms: float) -> tuple[Evidence, bool]:
    """Wait for an action's requests and page loads, not its timers. Says whether they ended in time."""
    deadline = now_ms() + timeout_ms
    while True:
        version = tab.version
        evidence = await gather(tab, window, SETTLED)
        waiting_for = outstanding(SETTLED, evidence, Patience(deadline, 0, timers=False))
        busy = any(each.unsettles and each.wait_until for each in waiting_for)
        if evidence.gone or not busy or evidence.now >= deadline:
            return evidence, not busy
        await tab.changed(version, min(deadline - evidence.now, _LOOK_AGAIN_MS))
