"""Judges a change."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from reticle._project import Project
from reticle.host.errors import Json, compact
from reticle.host.flows.affected import Impact, impact_of, lines_by_flow, unrun_in
from reticle.host.flows.store import FlowStore
from reticle.host.flows.suite import Suite
from reticle.host.gate.memory import Memory, fingerprint, key_of, matters
from reticle.host.gate.weakening import weakenings
from reticle.host.lines.code import Change, change_since, digests
from reticle.host.lines.kinds import is_source, is_test, kind_of
from reticle.host.lines.ran import Lines
from reticle.host.lines.unit_tests import covered_by_tests
from reticle.host.lines.unrun import Unrun, described, matches
from reticle.host.settings import Settings

MAX_LISTED = 200
Replay = Callable[[list[str]], Awaitable[Suite]]


@dataclass
class Request:
    since: str | None
    files: list[str]
    coverage: str | None = None
    approves: bool = False
    accepts_coverage: bool = False


def _plural(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


@dataclass
class Gate:
    project: Project
    settings: Settings
    request: Request
    replay: Replay

    def __post_init__(self) -> None:
        self._memory = Memory(self.project)
        self._approving: list[str] = []

    def _is_approved(self, key: str, now: bool) -> bool:
        self._approving += [key] * now
        return now or key in self._memory.approved

    def _unrun(self, impact: Impact, suite: Suite | None, tested: Lines) -> tuple[Unrun, Lines]:
        unrun = replace(unrun_in(impact, suite, self.settings.gate.ignore), tested=tested, excused={})
        missing = unrun.lines()
        for path, digest in digests(self.project.root, list(missing)).items():
            if self._is_approved(key_of(path, digest), self.request.accepts_coverage):
                unrun.excused.setdefault(path, set()).update(missing.pop(path))
        return unrun, missing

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
        suite = await self.replay(impact.affected) if impact.affected else None
        unrun, missing = self._unrun(impact, suite, tested)
        problems = compact(
            failed=suite
            and suite.status != "pass"
            and f"{_plural(sum(not each.passed for each in suite.played), 'flow')} did not pass",
            unrun=missing
            and f"{_plural(sum(map(len, missing.values())), 'changed line')} never ran in a flow that passed",
            weaker=len(weaker) > len(approved) and "it gives up checks, which a person must approve",
            unwatched=self._is_unwatched(change) and "there are no flows to try it with",
            moved=fingerprint(change) != began and "the files changed while the gate ran; run it again",
        )
        self._memory.save(passed="" if problems else began, approving=self._approving)
        proof = (
            f"{_plural(len(impact.affected), 'affected flow')} passed, and {_plural(unrun.needed, 'changed line')} ran"
        )
        return {
            "status": "fail" if problems else "pass",
            "verified": "no" if (suite and suite.failed) or "weaker" in problems else "unknown" if problems else "yes",
            "because": "; ".join(problems.values()) or proof,
            **head,
            "flowsRun": impact.affected,
            **compact(
                stage=suite and suite.stage,
                suite=suite and suite.to_json(),
                neverRan=described(unrun, missing, lines_by_flow(impact, suite))[:MAX_LISTED],
                weakened=[each for each in weaker if each not in approved],
                approved=approved,
                changedFootprints=[each for each in change.paths if each.startswith(".reticle/footprints/")],
                excused=[f"{path}:{line}" for path, lines in unrun.excused.items() for line in sorted(lines)][
                    :MAX_LISTED
                ],
                staleCoverage=[each for each in stale if each in missing],
            ),
        }
