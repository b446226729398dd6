"""The decision: an ordered table of small rules, of which the first that applies is the verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.findings import find
from reticle.host.engine.findings.base import Finding, Tier
from reticle.host.engine.findings.quiet import caught_words
from reticle.host.engine.findings.retries import is_under_way
from reticle.host.engine.outcome import Outcome, listing
from reticle.host.timeline.outstanding import Deadlines, Outstanding, outstanding
from reticle.host.timeline.requests import describe
from reticle.host.timeline.story import Story

Verified = Literal["yes", "no", "unknown"]
_EXPLAIN_A_MISS = ("error-shown", "wrong-answer", "exception-swallowed", "never-awaited", "command-failed")


@dataclass(frozen=True)
class Case:
    predicate: Clause
    story: Story
    outcome: Outcome
    findings: list[Finding]
    outstanding: list[Outstanding]

    def first(self, tier: Tier) -> Finding | None:
        return next((finding for finding in self.findings if finding.tier == tier), None)

    @property
    def unsettled(self) -> str | None:
        return next((each.words for each in self.outstanding if each.unsettles), None)


@dataclass(frozen=True)
class Decision:
    verified: Verified
    reason: str
    because: str

    def without_check(self, case: Case) -> "Decision":
        """For a step that declared nothing, where only a veto is worth naming."""
        veto = case.first("veto")
        return Decision("no", "contradicted", str(veto)) if veto and self.reason != "not_actionable" else self


def build_case(predicate: Clause, story: Story, patience: Deadlines, declared: Sequence[Clause] = ()) -> Case:
    outcome = predicate.evaluate(story)
    findings = find(predicate, story, outcome, declared)
    return Case(predicate, story, outcome, findings, outstanding(story, predicate.names, patience))


def _version_skew(case: Case) -> str | None:
    return case.story.skew and f"{case.story.skew}; restart the dev server and reload the page"


def _not_actionable(case: Case) -> str | None:
    acted = case.story.acted
    return f"the control stayed {acted.obstacle}, so nothing was sent" if acted and acted.obstacle else None


def _stage_refused(case: Case) -> str | None:
    refusal = next((each for each in case.findings if each.kind == "stage-refused"), None)
    return f"{refusal.counter}, so the app could not do all its work. {refusal.detail}" if refusal else None


def _server_reloaded(case: Case) -> str | None:
    file = case.story.reloaded
    return file and f"the dev server was reloading during the action, because {file} changed; repeat it once that is up"


def _stale_code(case: Case) -> str | None:
    """A failure of the old code says no more of the new than a success does."""
    for served in case.story.units():
        if changed := served.handled.stale:
            owner = "worker" if served.attempt_at else "server"
            return f"the code is stale: {listing(changed)} changed after the {owner} read it; restart the {owner}"
    return None


def _vetoed_miss(case: Case) -> str | None:
    veto = case.first("veto")
    return f"{veto}; expected {case.outcome.expected}" if veto and case.outcome.missed else None


def _vetoed(case: Case) -> str | None:
    veto = case.first("veto")
    return f"{'the check held, but ' * case.outcome.passed}{veto}" if veto else None


def _observation_lost(case: Case) -> str | None:
    return "the tab went away during the wait; open the app again and repeat the check" if case.story.gone else None


def _inconclusive(case: Case) -> str | None:
    return None if case.story.navigating else case.outcome.inconclusive


def _outcome_pending(case: Case) -> str | None:
    if case.outcome.passed or case.outcome.irreversible:
        return None
    own = (seen.event for seen in case.story.requests if seen.cause != "ambient")
    accepted = next((describe(each, case.story) for each in own if is_under_way(each, case.story)), None)
    if awaited := next((each for each in case.story.awaited if not each.is_brief), None):
        return f"not seen yet, while waiting for {awaited.words}; {awaited.advice}"
    waiting = case.unsettled or accepted or (case.story.page.hidden and "a background tab's slowed timers")
    if not waiting:
        return None
    return f"not seen yet, while waiting for {waiting}; raise timeout_ms, or call reticle_assert with action `wait`"


def _ambient_match(case: Case) -> str | None:
    if not case.outcome.missed or not case.outcome.ambient:
        return None
    return (
        f"only {case.outcome.ambient} matches, and this action did not cause it; "
        f"if a standing timer should send it, add `ambient: true`"
    )


def _unclean_capture(case: Case) -> str | None:
    return (
        f"{case.outcome.expected} was not seen, but {case.outcome.gap}"
        if case.outcome.missed and case.outcome.gap
        else None
    )


def _missed(case: Case) -> str | None:
    if case.outcome.passed:
        return None
    hints = [each.counter for each in case.findings if each.kind in _EXPLAIN_A_MISS]
    caught = (each for served in case.story.own_served for each in served.handled.caught if not each.only_asks)
    hints += [f"the server handled {caught_words(each, case.story)}" for each in caught]
    return "; ".join([case.outcome.failure_reason, *hints[:1]])


def _nothing_declared(case: Case) -> str | None:
    return (
        "no outcome was named, so nothing is proved; say in `until` what should follow"
        if case.outcome.grade == "none"
        else None
    )


def _already_true(case: Case) -> str | None:
    if case.story.acted and case.predicate.is_news(case.story) is False:
        return "the check held before the action, so it proves nothing about it; name something that the action changes"
    return None


def _absence_blind_spot(case: Case) -> str | None:
    if case.outcome.gap:
        return f"the check rests on finding nothing more, but {case.outcome.gap}"
    if case.outcome.rests_on_absence and case.unsettled:
        return (
            f"the check rests on finding nothing more, "
            f"but {case.unsettled} is outstanding; raise timeout_ms or horizon_ms"
        )
    return None


def _doubted(case: Case) -> str | None:
    if doubt := case.first("doubt"):
        return f"the check held, but {doubt}"
    return "the check held, but the next page has not loaded; raise timeout_ms" if case.story.navigating else None


_RULES: tuple[tuple[Callable[[Case], str | None], Verified, str], ...] = (
    (_version_skew, "unknown", "version_skew"),
    (_not_actionable, "no", "not_actionable"),
    (_stage_refused, "unknown", "stage_refused"),
    (_server_reloaded, "unknown", "server_reloaded"),
    (_stale_code, "unknown", "stale_code"),
    (_vetoed_miss, "no", "assertion_failed"),
    (_vetoed, "no", "contradicted"),
    (_observation_lost, "unknown", "observation_lost"),
    (_inconclusive, "unknown", "inconclusive"),
    (_outcome_pending, "unknown", "outcome_pending"),
    (_ambient_match, "unknown", "ambient_match"),
    (_unclean_capture, "unknown", "unclean_capture"),
    (_missed, "no", "assertion_failed"),
    (_nothing_declared, "unknown", "nothing_declared"),
    (_already_true, "unknown", "already_true"),
    (_absence_blind_spot, "unknown", "absence_blind_spot"),
    (_doubted, "unknown", "evidence_incomplete"),
)


def decide(case: Case) -> Decision:
    for rule, verified, reason in _RULES:
        if because := rule(case):
            return Decision(verified, reason, because)
    return Decision("yes", "proved", f"held at {case.outcome.grade} grade, and nothing contradicts it")
