"""An action and its verdict. Live calls, replay and explore all come through here."""

from dataclasses import dataclass, replace

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.decision import Case, Decision, decide
from reticle.host.engine.predicates import all_of
from reticle.host.engine.report import verdict_fields
from reticle.host.errors import Json
from reticle.host.session.act import perform
from reticle.host.session.navigate import navigate
from reticle.host.session.performed import Intent, Performed
from reticle.host.session.tab import Tab
from reticle.host.session.tables import require_tables
from reticle.host.session.wait import judge


@dataclass(frozen=True)
class Verdict:
    case: Case
    decision: Decision

    @classmethod
    def of(cls, case: Case) -> "Verdict":
        return cls(case, decide(case))

    @property
    def is_yes(self) -> bool:
        return self.decision.verified == "yes"

    def even_if_already_true(self) -> "Verdict":
        if self.decision.reason != "already_true":
            return self
        findings = [each for each in self.case.findings if each.kind != "no-effect"]
        return Verdict.of(replace(self.case, story=replace(self.case.story, acted=None), findings=findings))

    def to_json(self) -> Json:
        return verdict_fields(self.case, self.decision)


def on_own_evidence(tab: Tab, case: Case) -> Verdict:
    """A pass that needs what another client's action caused is none."""
    verdict, own = Verdict.of(case), tab.authors.own_part(case.story)
    if verdict.is_yes and not case.predicate.evaluate(own).passed:
        why = "only another client's action in this tab met the check; act yourself, in a tab from reticle_lease"
        return Verdict(case, Decision("unknown", "ambient_match", why))
    return verdict


def lasting_part(predicate: Clause) -> Clause | None:
    """The clauses that must hold again after a reload."""
    lasting = [clause for clause in predicate.required() if clause.lasts]
    return all_of(lasting) if lasting else None


async def _after_reload(tab: Tab, verdict: Verdict, timeout_ms: float, horizon_ms: float) -> Verdict:
    lasting = lasting_part(verdict.case.predicate)
    if lasting is None:
        why = "`durable` needs an element, text, state or storage clause to read again after the reload"
        return Verdict(verdict.case, Decision("unknown", "inconclusive", why))
    arrival = await navigate(tab)
    earlier = verdict.case.story.acted
    case = await judge(
        tab,
        lasting,
        arrival.window,
        timeout_ms=timeout_ms,
        horizon_ms=horizon_ms,
        before=earlier.baseline if earlier else None,
    )
    again = Verdict.of(case)
    if again.is_yes:
        return Verdict(
            verdict.case, Decision("yes", "proved", f"{verdict.decision.because}; it also held after a reload")
        )
    return Verdict(
        again.case,
        Decision(again.decision.verified, again.decision.reason, f"after a reload, {again.decision.because}"),
    )


async def act_and_judge(
    tab: Tab, intent: Intent, predicate: Clause, *, horizon_ms: float, durable: bool = False, overtime_ms: float = 0
) -> tuple[Performed, Verdict]:
    await require_tables(tab, predicate)
    performed = await perform(tab, intent, predicate)
    case = await judge(
        tab,
        predicate,
        performed.window,
        timeout_ms=intent.timeout_ms,
        horizon_ms=horizon_ms,
        overtime_ms=overtime_ms,
        acted=performed.acted,
    )
    verdict = on_own_evidence(tab, case)
    return performed, await _after_reload(
        tab, verdict, intent.timeout_ms, horizon_ms
    ) if durable and verdict.is_yes else verdict
