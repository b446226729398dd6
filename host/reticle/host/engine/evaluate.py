"""Evaluates a predicate, with a third value for what cannot be told."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from reticle.host.engine import event_clauses
from reticle.host.engine.evidence import Evidence
from reticle.host.engine.live_clauses import is_live, judge_live
from reticle.host.engine.outcome import GRADES, Outcome, listing
from reticle.host.engine.predicates import (
    AllOf,
    AnyOf,
    Clause,
    ElementClause,
    EventClause,
    Not,
    RouteClause,
    ServerClause,
    TextClause,
)
from reticle.host.engine.server_clauses import judge_server
from reticle.host.protocol.events import DomChange, RouteChange, StateChange

_EVENT_JUDGES: dict[str, Callable[[Any, Evidence], Outcome]] = {
    "signal": event_clauses.judge_signal,
    "net": event_clauses.judge_net,
    "route": event_clauses.judge_route,
    "console": event_clauses.judge_console,
    "animation": event_clauses.judge_animation,
    "settled": event_clauses.judge_settled,
}


def _needing_all(outcomes: list[Outcome]) -> dict[str, Any]:
    """The caveats of a result that each of these outcomes is needed for."""
    return {
        "gap": next((each.gap for each in outcomes if each.gap), None),
        "rests_on_absence": any(each.rests_on_absence for each in outcomes),
        "irreversible": all(each.irreversible for each in outcomes),
        "ambient": next((each.ambient for each in outcomes if each.ambient), None),
        "undone": next((each.undone for each in outcomes if each.undone), None),
        "traced": all(each.traced for each in outcomes),
    }


def _firmest(outcomes: list[Outcome]) -> Outcome:
    """Of outcomes that each decide the result alone."""
    return min(
        outcomes,
        key=lambda each: (
            bool(each.gap or each.ambient or each.undone),
            each.missed and not each.irreversible,
            -GRADES.index(each.grade) * each.passed,
        ),
    )


def _all_of(outcomes: list[Outcome]) -> Outcome:
    if misses := [each for each in outcomes if each.missed]:
        return _firmest(misses)
    if unsure := next((each for each in outcomes if each.inconclusive), None):
        return unsure
    return Outcome(
        True,
        evidence=[each.evidence for each in outcomes if each.evidence],
        grade=max((each.grade for each in outcomes), key=GRADES.index),
        expected=" and ".join(each.expected for each in outcomes),
        observed=listing([each.observed for each in outcomes]),
        **_needing_all(outcomes),
    )


def _any_of(outcomes: list[Outcome]) -> Outcome:
    if held := [each for each in outcomes if each.passed]:
        return _firmest(held)
    if unsure := next((each for each in outcomes if each.inconclusive), None):
        return unsure
    return Outcome(
        False,
        assertion="anyOf",
        expected=" or ".join(each.expected for each in outcomes),
        observed=listing(list(dict.fromkeys(each.observed for each in outcomes))),
        **_needing_all(outcomes),
    )


def _negated(inner: Outcome) -> Outcome:
    if inner.inconclusive:
        return inner
    grade = "none" if inner.grade == "none" else "presence"
    return replace(
        inner,
        passed=not inner.passed,
        grade=grade,
        assertion="not",
        expected=f"not {inner.expected}",
        ambient=None,
        evidence=None,
    )


def _live(clause: Clause, evidence: Evidence, negated: bool) -> Outcome:
    reading = evidence.readings.get(clause.key)
    outcome = judge_live(clause, reading, evidence)
    shown = isinstance(clause, TextClause | ElementClause)
    if reading and reading.scope_missing and negated:
        return Outcome(False, inconclusive="the scope matches nothing, so nothing was searched")
    earlier = evidence.first_held.get(clause.key)
    if shown and outcome.missed and not negated and earlier and reading and reading.count < earlier.count:
        held = judge_live(clause, earlier, evidence)
        if held.passed:
            outcome = replace(held, undone=None if earlier.live else held.expected)
    changes = evidence.own(DomChange) if shown else evidence.own(StateChange)
    return replace(outcome, traced=evidence.holds_action and all(seen.cause == "caused" for seen in changes))


def evaluate(clause: Clause, evidence: Evidence, negated: bool = False) -> Outcome:
    match clause:
        case AllOf():
            return _all_of([evaluate(child, evidence, negated) for child in clause.predicates])
        case AnyOf():
            return _any_of([evaluate(child, evidence, negated) for child in clause.predicates])
        case Not():
            return _negated(evaluate(clause.predicate, evidence, not negated))
        case ServerClause():
            return judge_server(clause, evidence)
        case EventClause(since=int(since)):
            return _EVENT_JUDGES[clause.kind](clause, evidence.wider.get(since, evidence))
    return _live(clause, evidence, negated) if is_live(clause) else _EVENT_JUDGES[clause.kind](clause, evidence)


def is_news(clause: Clause, evidence: Evidence, negated: bool = False) -> bool | None:
    """Whether a clause that holds did not before the action. None for one that cannot prove an action."""
    assert evidence.acted
    if isinstance(clause, Not):
        return is_news(clause.predicate, evidence, not negated)
    if clause.children():
        holding = [child for child in clause.children() if evaluate(child, evidence, negated).passed != negated]
        answers = {is_news(child, evidence, negated) for child in holding}
        return True if True in answers else False if False in answers else None
    if isinstance(clause, RouteClause):
        named = bool(clause.pathname or clause.contains)
        held_before = named and event_clauses.route_fits(clause, evidence.acted.url) != negated
        return evidence.crossed_documents or (bool(evidence.of(RouteChange)) and not held_before)
    if is_live(clause):
        before = judge_live(clause, evidence.acted.baseline.get(clause.key), evidence)
        return evidence.crossed_documents or bool(before.inconclusive) or before.passed == negated
    outcome = evaluate(clause, evidence, negated)
    return True if outcome.evidence and outcome.passed else None
