"""The gate: the judgement of a change, with the checks that it gives up and what a person has approved."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from reticle._project import Project
from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.affected import impact_of
from reticle.host.flows.mutate import MutationTrial
from reticle.host.flows.store import FlowStore
from reticle.host.flows.suite import Suite
from reticle.host.footprints.store import FootprintStore
from reticle.host.gate.judge import Judgement, ReplayFlows, judge_change
from reticle.host.gate.memory import Memory, fingerprint, key_of, paths_that_matter
from reticle.host.gate.mutation import Mutated, mutate_change
from reticle.host.gate.put_back import ReplayWith, drop_shown_removals
from reticle.host.gate.scope import MAX_LISTED, head_of, narrowed, nothing_to_judge
from reticle.host.gate.weakening import weakenings
from reticle.host.lines.code import Change, change_since, digests
from reticle.host.lines.kinds import is_test, kind_of
from reticle.host.lines.unit_tests import covered_by_tests
from reticle.host.settings import Settings

FindJourneys = Callable[[Change, list[tuple[str, int]]], Awaitable[dict[tuple[str, int], list[str]]]]
"""For lines that never ran: the steps that would run each."""
AuditChange = Callable[[Change, Suite], Awaitable[Json]]
"""Audits the steps of this suite's flows that run changed code."""


@dataclass
class GateRequest:
    since: str | None
    files: list[str]
    coverage: str | None = None
    approves: bool = False
    accepts_coverage: bool = False
    mutates: bool = False


@dataclass
class Gate:
    project: Project
    settings: Settings
    request: GateRequest
    replay: ReplayFlows
    replay_with: ReplayWith
    trial: MutationTrial
    find_journeys: FindJourneys
    audit: AuditChange

    def __post_init__(self) -> None:
        self._memory = Memory(self.project)
        self._approving: list[str] = []

    def _is_approved(self, key: str, now: bool) -> bool:
        self._approving += [key] * now
        return now or key in self._memory.approved

    def _is_unwatched(self, change: Change) -> bool:
        """A change with no lines to run, such as a style sheet, is proved by flows alone."""
        unmapped = [
            each for each in change.paths if change.is_source(each) and not is_test(each) and kind_of(each) == "other"
        ]
        return any(not each.startswith(".reticle/") for each in unmapped) and not FlowStore(self.project).files()

    async def _journeys(self, judgement: Judgement) -> dict[tuple[str, int], list[str]]:
        """A flow that fails comes first, and may be why a line did not run."""
        places = [(path, line) for path, lines in judgement.unrun.missing.items() for line in lines]
        if not places or (judgement.suite and judgement.suite.status != "pass"):
            return {}
        with suppress(ToolError):  # It is only advice.
            return await self.find_journeys(judgement.impact.change, places)
        return {}

    async def _audited(self, judgement: Judgement) -> Json:
        """Only what could pass otherwise."""
        if self.settings.audit.in_gate and judgement.suite and judgement.to_json([])["verified"] == "yes":
            return await self.audit(judgement.impact.change, judgement.suite)
        return {}

    async def judge(self) -> Json:
        whole = await change_since(self.project, self.request.since)
        change = narrowed(whole, self.request.files)
        if not paths_that_matter(change):
            return nothing_to_judge(change, self.request.since)
        began = fingerprint(change)
        tested, stale = covered_by_tests(self.project, self.request.coverage)
        weaker = await weakenings(whole, self.settings)
        approved = [
            each for each in weaker if self._is_approved(key_of(whole.base, each["what"]), self.request.approves)
        ]
        impact = await impact_of(change, trusts_sources=False)
        judgement = await judge_change(impact, self.replay, self.settings.gate.ignore, tested)
        now = digests(self.project.root, judgement.unproved_files)
        for path in judgement.unproved_files:
            if self._is_approved(key_of(path, now.get(path, whole.base)), self.request.accepts_coverage):
                judgement.excuse(path)
        await drop_shown_removals(judgement, self.replay_with)
        judgement.journeys = await self._journeys(judgement)
        mutated = await mutate_change(judgement, self.trial) if self.request.mutates else Mutated()
        is_weaker = len(weaker) > len(approved)
        audited = await self._audited(judgement)
        flaws = [each["what"] for each in audited.get("findings", [])]
        own_problems = {
            f"the audit found what the base does not have: {'; '.join(flaws[:3])}": bool(flaws),
            "it gives up checks, which a person must approve": is_weaker,
            f"no flow notices {len(mutated.survivors)} of {mutated.tried} faults in the changed lines": bool(
                mutated.survivors
            ),
            "there are no flows to try it with": self._is_unwatched(change),
            "the files changed while the gate ran; run it again": fingerprint(change) != began,
        }
        result = judgement.to_json(
            [words for words, holds in own_problems.items() if holds], is_refuted=is_weaker or bool(flaws)
        )
        has_passed, unrun = result["verified"] == "yes", judgement.unrun
        footprints = FootprintStore(self.project)
        self._memory.save(passed=began if has_passed else "", approving=self._approving)
        return {
            "status": "pass" if has_passed else "fail",
            **result,
            **head_of(change, self.request.since),
            **compact(
                weakened=[each for each in weaker if each not in approved],
                approved=approved,
                mutants=self.request.mutates and mutated.counts(),
                survivors=mutated.survivors,
                audit=audited,
                changedFootprints=[each for each in change.paths if each.startswith(".reticle/footprints/")],
                excused=[f"{path}:{line}" for path, lines in unrun.excused.items() for line in sorted(lines)][
                    :MAX_LISTED
                ],
                staleCoverage=[each for each in stale if each in unrun.missing],
                withoutFootprint=[each for each in impact.affected if not footprints.path(each).exists()],
            ),
        }
