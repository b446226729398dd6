"""Chooses flows, plays them, and sums them up."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from reticle._project import Project
from reticle.host.clock import now_ms
from reticle.host.environment import Isolation
from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows import runs
from reticle.host.flows.model import Flow, check_of
from reticle.host.flows.results import Played
from reticle.host.flows.runner import Runner
from reticle.host.flows.store import FlowStore
from reticle.host.flows.strength import declares_something
from reticle.host.footprints.store import FootprintStore
from reticle.host.footprints.words import grouped
from reticle.host.redaction import Redactor
from reticle.host.viewer.picture_store import PictureStore

MAX_PARALLEL = 16
_MAX_LISTED = 20


@dataclass
class Selection:
    flows: list[Flow]
    unreadable: list[Played] = field(default_factory=list)
    left_out: list[Json] = field(default_factory=list)
    why_none: str = "There are no flows. Make some with `reticle verify --crawl`, `reticle record` or reticle_record."
    is_saved: bool = True


def select(
    store: FlowStore,
    *,
    names: Sequence[str] = (),
    labels: Sequence[str] = (),
    only: Sequence[str] | None = None,
    shard: tuple[int, int] = (1, 1),
) -> Selection:
    """A flow that is asked for by name runs even as a draft."""
    chosen, files = Selection([]), store.files()
    wanted = [name for name in dict.fromkeys(names) or files if only is None or name in only]
    for name in wanted[shard[0] - 1 :: shard[1]]:
        try:
            flow = store.read_listed(name, files[name]) if name in files else store.load(name)
        except ToolError as error:
            if name not in files:
                raise
            chosen.unreadable.append(
                Played(Flow.model_construct(version=1, name=name, created_at=0, steps=[]), could_not_run=error)
            )
            continue
        if labels and not {label.casefold() for label in labels} & {label.casefold() for label in flow.labels}:
            continue
        if flow.left_out_because and not names:
            chosen.left_out.append({"flow": name, "reason": flow.left_out_because})
        else:
            chosen.flows.append(flow)
    if files:
        limits = compact(
            **{
                "the labels": labels,
                "the change": only is not None,
                "the shard": shard[1] > 1,
                "their status": chosen.left_out,
            }
        )
        chosen.why_none = f"None of the {len(files)} flows was chosen by {' and '.join(limits)}, so nothing is proved."
    return chosen


@dataclass
class Suite:
    chosen: Selection
    played: list[Played]
    flaky: list[str] = field(default_factory=list)
    run: Json = field(default_factory=dict)
    folder: str | None = None
    note: str | None = None
    stage: Isolation | None = None
    has_lines: bool = False
    """Whether its flows ran where their lines are seen."""

    @property
    def failed(self) -> list[Played]:
        return [each for each in self.played if each.status in ("drift", "error", "changed")]

    @property
    def status(self) -> str:
        return (
            "fail"
            if self.failed
            else "pass"
            if self.played and all(each.passed for each in self.played)
            else "unverifiable"
        )

    def reasons(self) -> list[str]:
        bad = [each for each in self.played if not each.passed]
        return (
            [f"{each.flow.name}: {each.unverifiable or each.what_changed}" for each in bad]
            if self.played
            else [self.chosen.why_none]
        )

    def contradictions(self) -> list[Json]:
        found = []
        for played in self.played:
            row = played.bad_row
            found += (
                [
                    {**each, "flow": played.flow.name, "step": row.index}
                    for each in row.to_json().get("contradictions", [])
                ]
                if row
                else []
            )
            found += [{**each, "flow": played.flow.name} for each in played.cross_step]
        return found[:_MAX_LISTED]

    def to_json(self) -> Json:
        def failure(played: Played) -> Json:
            decision = {
                key: value for key, value in (played.decision() or {}).items() if key not in ("summary", "suggestedFix")
            }
            error = played.could_not_run
            return {"flow": played.flow.name, **decision, **compact(couldNotRun=bool(error), code=error and error.code)}

        passed, steps = (
            sum(each.passed for each in self.played),
            [step for each in self.played for step in each.flow.steps],
        )
        unsure = [{"flow": each.flow.name, "reason": each.unverifiable} for each in self.played if each.unverifiable]
        warnings = [
            {"flow": played.flow.name, "kind": each["kind"], "counter": each["counter"]}
            for played in self.played
            for each in played.warnings()
        ]
        left_out = f"; {len(self.chosen.left_out)} draft or quarantined left out" * bool(self.chosen.left_out)
        return {
            "status": self.status,
            "total": len(self.played),
            "passed": passed,
            "failed": len(self.failed),
            "summary": f"{passed} of {len(self.played)} flows passed{left_out}"
            if self.played
            else self.chosen.why_none,
            "failures": list(map(failure, self.failed[:_MAX_LISTED])),
            **compact(
                unverifiable=unsure[:_MAX_LISTED],
                contradictions=self.contradictions(),
                changed=grouped((each.flow.name, each.to_json().get("changed", [])) for each in self.failed)[
                    : 2 * _MAX_LISTED
                ],
                note=self.note,
                stage=self.stage,
                coverage=steps
                and {"steps": len(steps), "declared": sum(declares_something(check_of(step)) for step in steps)},
                warnings=warnings[:_MAX_LISTED],
                flaky=self.flaky[:5],
                run=self.status != "pass" and self.folder,
            ),
        }


async def _play_all(runner: Runner, flows: list[Flow], parallel: int, progress: Callable[[Json], None]) -> list[Played]:
    room, finished = asyncio.Semaphore(1 if runner.tab else parallel), list[Played]()
    runner.needed |= {name for flow in flows for name in flow.prerequisites}

    async def play(flow: Flow) -> Played:
        async with room:
            finished.append(played := await runner.play_once(flow))
        outcome = "ok" if played.passed else "unknown" if played.unverifiable else played.status
        progress(
            {
                "done": len(finished),
                "total": len(flows),
                "message": f"{flow.name}: {outcome}",
                "flow": flow.name,
                "status": outcome,
                "ms": played.duration_ms,
            }
        )
        return played

    try:
        await runner.pool.prepare()
    except ToolError as error:
        return [Played(flow, could_not_run=error) for flow in flows]
    return list(await asyncio.gather(*map(play, flows)))


async def run_suite(
    project: Project,
    redactor: Redactor,
    runner: Runner | None,
    chosen: Selection,
    parallel: int,
    progress: Callable[[Json], None],
) -> Suite:
    began, code = now_ms(), asyncio.create_task(runs.code_state(project))
    album = PictureStore(redactor)
    if runner and runner.env.get("RETICLE_TRACE") != "off":
        runner.album = album
    played = await _play_all(runner, chosen.flows, parallel, progress) if runner and chosen.flows else []
    suite = Suite(chosen, sorted([*played, *chosen.unreadable], key=lambda each: each.flow.name))
    if runner:
        suite.stage, suite.has_lines = runner.pool.isolation, runner.pool.is_disposable
    footprints = FootprintStore(project)
    if (
        chosen.is_saved
        and not (runner and runner.pool.is_disposable)
        and any(footprints.path(each.flow.name).exists() for each in played)
    ):
        suite.note = "No footprint was compared, because they hold only on a stage's data. Give no URL to compare them."
    commit, fingerprint = await code
    head = {
        "durationMs": round(now_ms() - began),
        "url": runner and runner.url,
        **compact(commit=commit, stage=suite.stage, note=suite.note, leftOut=chosen.left_out),
    }
    suite.run = redactor.scrub(runs.describe(head, suite.played, {"status": suite.status, "reasons": suite.reasons()}))
    if suite.played:
        trace = runs.trace_of(project, redactor, suite.played, album)
        suite.folder = runs.keep(project, suite.run, suite.played, trace)
        suite.flaky = runs.note_outcomes(project, fingerprint, played) if chosen.is_saved else []
    return suite
