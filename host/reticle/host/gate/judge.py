"""The one judge of a change: do the flows that it affects pass, and did they run its lines?"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice
from pathlib import PurePosixPath

from reticle.host.errors import Json, compact
from reticle.host.flows.affected import Impact
from reticle.host.flows.results import Played
from reticle.host.flows.suite import Suite
from reticle.host.gate.scope import MAX_LISTED
from reticle.host.lines.evidence import Evidence, has_any
from reticle.host.lines.kinds import FLOW_FILES
from reticle.host.lines.ran import Lines
from reticle.host.lines.store import LineStore
from reticle.host.lines.text_code import decode
from reticle.host.lines.unrun import Unrun, nearest_flow
from reticle.host.plurals import plural

ReplayFlows = Callable[[list[str]], Awaitable[Suite]]


@dataclass
class Judgement:
    impact: Impact
    suite: Suite | None
    unrun: Unrun
    journeys: dict[tuple[str, int], list[str]] = field(default_factory=dict)
    """The steps that were found to run a line which no flow ran."""

    @property
    def unproved_files(self) -> list[str]:
        return sorted({*self.unrun.missing, *(each.path for each in self.unrun.removed)})

    def excuse(self, path: str) -> None:
        unrun = self.unrun
        lines = {*unrun.missing.pop(path, ()), *(each.line for each in unrun.removed if each.path == path)}
        unrun.excused.setdefault(path, set()).update(lines)
        unrun.removed = [each for each in unrun.removed if each.path != path]

    @property
    def _played(self) -> list[Played]:
        return self.suite.played if self.suite else []

    @property
    def problems(self) -> list[str]:
        problems = []
        if self.suite and self.suite.status != "pass":
            problems.append(f"{plural(sum(not each.passed for each in self._played), 'flow')} did not pass")
        if count := sum(map(len, self.unrun.missing.values())):
            problems.append(f"{plural(count, 'changed line')} never ran in a flow that passed")
        if count := len(self.unrun.removed):
            problems.append(f"no flow shows what {plural(count, 'removal')} changed")
        return problems

    def _failed_with(self, path: str, line: int) -> str | None:
        """A flow that ran the line, and did not pass."""
        for each in self._played:
            ran = (each.ran.own, each.ran.start_up) if each.ran else (each.ran_before_failing,)
            if not each.passed and any(has_any(lines, path, [line]) for lines in ran):
                return each.flow.name
        return None

    @cached_property
    def _lines_by_flow(self) -> dict[str, Mapping[str, Iterable[int]]]:
        stored: dict[str, Mapping[str, Iterable[int]]] = {name: each.own for name, each in self.impact.lines.items()}
        return stored | {each.flow.name: each.ran.own for each in self._played if each.ran}

    def _described(self, path: str, line: int, code: str, **told: str | None) -> Json:
        nearest = nearest_flow(path, line, self._lines_by_flow)
        return {
            "file": path,
            "line": line,
            "source": f"{path}:{line}",
            "code": code,
            **compact(nearestFlow=nearest, **told),
        }

    def _never_ran(self) -> Iterator[Json]:
        for path, lines in sorted(self.unrun.missing.items()):
            rows = decode(self.impact.change.now(path) or b"").split("\n")
            for line in sorted(lines):
                code = "".join(rows[line - 1 : line]).strip()[:100]
                failed = None if has_any(self.unrun.evidence.ran, path, [line]) else self._failed_with(path, line)
                why = f"it ran in the flow {failed}, which did not pass" if failed else self.unrun.why(path, line)
                yield self._described(path, line, code, why=why, failedFlow=failed) | compact(
                    journey=self.journeys.get((path, line))
                )

    def _not_judged(self) -> list[str]:
        """The changed files that no flow ran, and that none was replayed for."""
        change, loaded = self.impact.change, self.unrun.evidence.loaded
        others = [each for each in change.paths if not each.startswith(".reticle/") and each not in loaded]
        return [
            each
            for each in others
            if each not in self.unproved_files
            and (each in self.unrun.passed_over or not (self.suite and change.is_source(each)))
        ]

    def _proof(self) -> str:
        flows = f"{plural(len(self.impact.affected), 'affected flow')} passed"
        if self.suite and not self.suite.has_lines:
            return flows
        if self.unrun.needed:
            return f"{flows}, and {plural(self.unrun.needed, 'changed line')} ran"
        if self.unrun.excused:
            return f"{flows}, and all of the changed lines are excused"
        return f"{flows}, and the change adds no line of the app's that could run"

    def to_json(self, more_problems: list[str], *, is_refuted: bool = False) -> Json:
        """A caller may hold more against the change. A flow that could not run proves nothing against it."""
        suite, problems = self.suite, [*self.problems, *more_problems]
        has_broken = suite and any(not each.could_not_run for each in suite.failed)
        removed = [self._described(each.path, each.line, each.code, why=each.why) for each in self.unrun.removed]
        return {
            "verified": "no" if has_broken or is_refuted else "unknown" if problems else "yes",
            "because": "; ".join(problems) or self._proof(),
            "changedFiles": self.impact.change.paths[:MAX_LISTED],
            "flowsRun": self.impact.affected,
            **compact(
                stage=suite and suite.stage,
                suite=suite and suite.to_json(),
                neverRan=list(islice(self._never_ran(), MAX_LISTED)),
                removed=removed[:MAX_LISTED],
                notJudged=self._not_judged()[:MAX_LISTED],
            ),
        }


def _evidence(impact: Impact, passed: list[Played], tested: Lines) -> Evidence:
    change, store = impact.change, LineStore(impact.change.project)
    deleted = (each for each in change.before if each.startswith(FLOW_FILES) and change.now(each) is None)
    # A flow that ran a removed line speaks for it only if it still passes, or if a person lets it go too.
    witnesses = {*(each.flow.name for each in passed), *(PurePosixPath(each).stem for each in deleted)}

    @cache
    def before(text: bytes) -> list[set[int]]:
        return [lines for name, lines in store.ran_in(text).items() if name in witnesses]

    loaded = set[str]()
    for entry in impact.lines.values():
        with suppress(OSError):
            loaded.update(store.digests(entry.files))
    return Evidence([each.ran for each in passed if each.ran], tested, loaded, before)


async def judge_change(
    impact: Impact, replay: ReplayFlows, ignore: list[str], tested: Lines | None = None
) -> Judgement:
    """`tested` are the lines that unit tests ran."""
    suite = await replay(impact.affected) if impact.affected else None
    passed = [each for each in (suite.played if suite else ()) if each.passed]
    unrun = Unrun(impact.change, _evidence(impact, passed, tested or {}), ignore)
    if not suite or suite.has_lines:
        await asyncio.to_thread(unrun.find)
    return Judgement(impact, suite, unrun)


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
