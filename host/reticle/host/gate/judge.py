"""The one judge of a change: do the flows that it affects pass, and did they run its lines?"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from reticle.host.errors import Json, compact
from reticle.host.flows.affected import Impact
from reticle.host.flows.suite import Suite
from reticle.host.gate.scope import MAX_LISTED
from reticle.host.lines.ran import Lines
from reticle.host.lines.unrun import Unrun, described

ReplayFlows = Callable[[list[str]], Awaitable[Suite]]


def _plural(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


@dataclass
class Judgement:
    impact: Impact
    suite: Suite | None
    unrun: Unrun
    missing: Lines
    """The changed lines that never ran, and are not excused."""

    def excuse(self, path: str) -> None:
        self.unrun.excused.setdefault(path, set()).update(self.missing.pop(path))

    @property
    def problems(self) -> list[str]:
        problems = []
        if self.suite and self.suite.status != "pass":
            problems.append(f"{_plural(sum(not each.passed for each in self.suite.played), 'flow')} did not pass")
        if self.missing:
            count = sum(map(len, self.missing.values()))
            problems.append(f"{_plural(count, 'changed line')} never ran in a flow that passed")
        return problems

    def _never_ran(self) -> list[Json]:
        fresh = {each.flow.name: each.ran.own for each in (self.suite.played if self.suite else ()) if each.ran}
        stored = {name: entry.own for name, entry in self.impact.lines.items()}
        by_flow = {name: {path: list(lines) for path, lines in own.items()} for name, own in (stored | fresh).items()}
        return described(self.unrun, self.missing, by_flow)[:MAX_LISTED]

    def to_json(self, more_problems: list[str], *, is_refuted: bool = False) -> Json:
        """A caller may hold more against the change. A flow that could not run proves nothing against it."""
        suite, problems = self.suite, [*self.problems, *more_problems]
        has_broken = suite and any(not each.could_not_run for each in suite.failed)
        proof = f"{_plural(len(self.impact.affected), 'affected flow')} passed"
        if not suite or suite.has_lines:
            proof += f", and {_plural(self.unrun.needed, 'changed line')} ran"
        return {
            "verified": "no" if has_broken or is_refuted else "unknown" if problems else "yes",
            "because": "; ".join(problems) or proof,
            "changedFiles": self.impact.change.paths[:MAX_LISTED],
            "flowsRun": self.impact.affected,
            **compact(stage=suite and suite.stage, suite=suite and suite.to_json(), neverRan=self._never_ran()),
        }


async def judge_change(
    impact: Impact, replay: ReplayFlows, ignore: list[str], tested: Lines | None = None
) -> Judgement:
    """`tested` are the lines that unit tests ran."""
    suite = await replay(impact.affected) if impact.affected else None
    passed = [each.ran for each in (suite.played if suite else ()) if each.passed and each.ran]
    unrun = Unrun(impact.change, passed, ignore, tested=tested or {}, excused={})
    return Judgement(impact, suite, unrun, unrun.lines() if not suite or suite.has_lines else {})


def _why_unproved(judgement: Judgement) -> list[str]:
    impact, suite = judgement.impact, judgement.suite
    if suite is None:
        return ["no flow covers the change; record one that does"]
    if suite.status != "pass":
        return suite.reasons()[:1]
    ran = {path for each in suite.played if each.ran for path in (*each.ran.own, *each.ran.start_up)}
    if not impact.tied and ran.isdisjoint(impact.change.paths):
        return ["no flow is known to use the changed files; record one that does"]
    return []


def change_result(judgement: Judgement) -> Json:
    """For `reticle_verify {action: "change"}`, whose yes needs a flow that uses the changed files."""
    impact, suite = judgement.impact, judgement.suite
    return judgement.to_json(_why_unproved(judgement)) | {
        "unknownProvenance": impact.unknown_provenance,
        **compact(contradictions=suite and suite.contradictions(), untouched=impact.unlisted),
        "measured": ["flows", "contradictions", "coverage"] if suite else [],
    }
