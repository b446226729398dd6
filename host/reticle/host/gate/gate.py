"""The gate: the judgement of a change, with the checks that it gives up and what a person has approved."""

from dataclasses import dataclass, replace

from reticle._project import Project
from reticle.host.errors import Json, compact
from reticle.host.flows.affected import impact_of
from reticle.host.flows.store import FlowStore
from reticle.host.gate.judge import MAX_LISTED, ReplayFlows, judge_change
from reticle.host.gate.memory import Memory, fingerprint, key_of, matters
from reticle.host.gate.weakening import weakenings
from reticle.host.lines.code import Change, change_since, digests
from reticle.host.lines.kinds import is_source, is_test, kind_of
from reticle.host.lines.unit_tests import covered_by_tests
from reticle.host.lines.unrun import matches
from reticle.host.settings import Settings


@dataclass
class GateRequest:
    since: str | None
    files: list[str]
    coverage: str | None = None
    approves: bool = False
    accepts_coverage: bool = False


@dataclass
class Gate:
    project: Project
    settings: Settings
    request: GateRequest
    replay: ReplayFlows

    def __post_init__(self) -> None:
        self._memory = Memory(self.project)
        self._approving: list[str] = []

    def _is_approved(self, key: str, now: bool) -> bool:
        self._approving += [key] * now
        return now or key in self._memory.approved

    def _is_unwatched(self, change: Change) -> bool:
        """A change with no lines to run, such as a style sheet, is proved by flows alone."""
        unmapped = [each for each in change.paths if is_source(each) and not is_test(each) and kind_of(each) == "other"]
        return any(not each.startswith(".reticle/") for each in unmapped) and not FlowStore(self.project).files()

    async def judge(self) -> Json:
        whole = await change_since(self.project, self.request.since)
        named = [self.project.relative(each.replace("\\", "/")) or each for each in self.request.files]
        change = replace(
            whole,
            paths=[each for each in whole.paths if not named or each.startswith(".reticle/") or matches(each, named)],
        )
        head = {"since": self.request.since or "HEAD", "changedFiles": change.paths[:MAX_LISTED]}
        if not any(map(matters, change.paths)):
            return {
                "status": "pass",
                "verified": "yes",
                "because": "nothing has changed that could matter",
                **head,
                "flowsRun": [],
            }
        began = fingerprint(change)
        tested, stale = covered_by_tests(self.project, self.request.coverage)
        weaker = await weakenings(whole, self.settings)
        approved = [
            each for each in weaker if self._is_approved(key_of(whole.base, each["what"]), self.request.approves)
        ]
        impact = await impact_of(change, trusts_sources=False)
        judgement = await judge_change(impact, self.replay, self.settings.gate.ignore, tested)
        for path, digest in digests(self.project.root, list(judgement.missing)).items():
            if self._is_approved(key_of(path, digest), self.request.accepts_coverage):
                judgement.excuse(path)
        is_weaker = len(weaker) > len(approved)
        own_problems = {
            "it gives up checks, which a person must approve": is_weaker,
            "there are no flows to try it with": self._is_unwatched(change),
            "the files changed while the gate ran; run it again": fingerprint(change) != began,
        }
        result = judgement.to_json([words for words, holds in own_problems.items() if holds], is_refuted=is_weaker)
        has_passed, unrun, missing = result["verified"] == "yes", judgement.unrun, judgement.missing
        self._memory.save(passed=began if has_passed else "", approving=self._approving)
        return {
            "status": "pass" if has_passed else "fail",
            **result,
            **head,
            **compact(
                weakened=[each for each in weaker if each not in approved],
                approved=approved,
                changedFootprints=[each for each in change.paths if each.startswith(".reticle/footprints/")],
                excused=[f"{path}:{line}" for path, lines in unrun.excused.items() for line in sorted(lines)][
                    :MAX_LISTED
                ],
                staleCoverage=[each for each in stale if each in missing],
            ),
        }
