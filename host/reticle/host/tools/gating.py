"""Runs the gate, for `reticle_verify` and for the command line."""

from dataclasses import replace
from functools import partial

from pydantic import Field

from reticle.host.errors import Json
from reticle.host.flows.results import Played
from reticle.host.flows.runs import keep_gate
from reticle.host.flows.suite import MAX_PARALLEL, Suite, select
from reticle.host.gate.gate import Gate, GateRequest
from reticle.host.gate.scope import doubt_of_folder
from reticle.host.protocol.model import Strict
from reticle.host.tools.auditing import audit_for_gate
from reticle.host.tools.call import Call
from reticle.host.tools.diffing import journeys_in_words
from reticle.host.tools.runner import comparing, mutation_trial, run_flows, runner_on_stage, stage_runner


class GateArgs(Strict):
    since: str | None = None
    files: list[str] = []
    coverage: str | None = Field(None, description="coverage.py's data file")
    parallel: int = Field(1, ge=1, le=MAX_PARALLEL)
    confirm_dangerous: bool = False
    mutate: bool = False


class AgentsGateArgs(GateArgs):
    folder: str | None = Field(None, description="where you work, if the repository has several worktrees")


async def gate_for_agent(call: Call, args: AgentsGateArgs) -> Json:
    project = call.workspace.project
    if doubt := await doubt_of_folder(project, args.since, args.folder):
        return {"status": "fail", "verified": "unknown", "because": doubt, "folder": str(project.root), "flowsRun": []}
    return await run_gate(call, args)


async def run_gate(call: Call, args: GateArgs, *, approves: bool = False, accepts_coverage: bool = False) -> Json:
    """Only a person approves, so no tool has those arguments."""

    workspace, suites = call.workspace, list[Suite]()

    async def replay(names: list[str]) -> Suite:
        chosen = select(call.workspace.flows, only=names)
        runner = await runner_on_stage(call, args.confirm_dangerous)
        suites.append(await run_flows(call, runner, chosen, args.parallel))
        return suites[-1]

    async def replay_with(files: dict[str, bytes], names: list[str]) -> list[Played]:
        flows = select(workspace.flows, only=names).flows
        async with workspace.stages.running(call.client.stages, files) as pool:
            runner = comparing(stage_runner(call, ""))
            runner.pool, runner.confirm_dangerous, runner.keeps_lines = pool, args.confirm_dangerous, False
            runner.needed |= {name for flow in flows for name in flow.prerequisites}
            return [await runner.play_once(flow) for flow in flows]

    request = GateRequest(args.since, args.files, args.coverage, approves, accepts_coverage, args.mutate)
    runner = replace(stage_runner(call, ""), confirm_dangerous=args.confirm_dangerous, mocks=())
    async with mutation_trial(call, runner) as trial:
        find_journeys = partial(journeys_in_words, runner)
        result = await Gate(
            workspace.project,
            workspace.settings,
            request,
            replay,
            replay_with,
            trial,
            find_journeys,
            partial(audit_for_gate, call),
        ).judge()
    keep_gate(workspace.project, workspace.redactor, result, suites[-1].folder if suites else None)
    return result
