"""Runs a diff, for `reticle_verify` and for the command line."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from pydantic import Field

from reticle.host.clock import now_ms
from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.runner import Runner
from reticle.host.flows.runs import keep_diff
from reticle.host.flows.store import check_name
from reticle.host.gate.memory import fingerprint
from reticle.host.gate.scope import doubt_of_folder, head_of
from reticle.host.lines.code import Change, change_since
from reticle.host.protocol.model import Strict
from reticle.host.tools.call import Call
from reticle.host.tools.runner import stage_field, stage_runner

if TYPE_CHECKING:
    from reticle.host.diff.goals import Goals

DEFAULT_SECONDS = 120
_SECONDS_FOR_THE_GATE = 15


class DiffArgs(Strict):
    since: str | None = None
    login: str | None = Field(None, description="a flow")
    budget: int = Field(DEFAULT_SECONDS, ge=5, le=7200, description="seconds")
    save: bool = False
    confirm_dangerous: bool = False


class AgentsDiffArgs(DiffArgs):
    folder: str | None = None


async def diff_for_agent(call: Call, args: AgentsDiffArgs) -> Json:
    project = call.workspace.project
    if doubt := await doubt_of_folder(project, args.since, args.folder, "diff"):
        return {
            "status": "unknown",
            "verified": "unknown",
            "because": doubt,
            "folder": str(project.root),
            "differences": [],
        }
    return await run_diff(call, args)


async def journeys_in_words(
    runner: Runner, change: Change, places: list[tuple[str, int]]
) -> dict[tuple[str, int], list[str]]:
    """For the gate, which offers them where no flow ran a line."""
    from reticle.host.diff.for_the_gate import journeys_to
    from reticle.host.diff.goals import Goals
    from reticle.host.diff.journeys import journey_in_words

    goals = await asyncio.to_thread(Goals, change, runner.settings)
    found = await journeys_to(runner, goals, places, _SECONDS_FOR_THE_GATE)
    return {place: journey_in_words(each) for place, each in found.items()}


async def _compare(call: Call, args: DiffArgs, goals: "Goals") -> tuple[Json, Json]:
    """The result, and what only the viewer needs."""
    from reticle.host.diff.base_commit import base_pool
    from reticle.host.diff.diff import Diff, SideFailed
    from reticle.host.diff.result import failed_start, material_of, result_of
    from reticle.host.diff.saving import save_journeys

    workspace, began = call.workspace, fingerprint(goals.change)
    work = replace(stage_runner(call, ""), mocks=(), confirm_dangerous=args.confirm_dangerous)
    login = args.login and workspace.flows.load(check_name(args.login)).name
    async with base_pool(workspace.stages, call.client.stages, goals.change) as pool, AsyncExitStack() as sides:
        diff = Diff({"base": replace(work, pool=pool), "work": work}, goals, args.budget, login, call.progress)
        try:
            await diff.start(sides)
        except SideFailed as failure:
            return failed_start(failure, goals), {}
        await diff.search()
        await diff.illustrate()
    is_edited = fingerprint(await change_since(workspace.project, args.since)) != began
    doubts = ["the files changed while the diff ran; run it again"] * is_edited
    result = await asyncio.to_thread(result_of, diff, doubts)
    return result | (await save_journeys(diff) if args.save else {}) | stage_field(work), material_of(diff)


async def run_diff(call: Call, args: DiffArgs) -> Json:
    from reticle.host.diff.goals import Goals
    from reticle.host.diff.result import nothing_to_compare

    workspace, began = call.workspace, now_ms()
    if not workspace.stages.app:
        problem = "A diff starts the app twice, and the settings have no `[app]` with `start`."
        raise ToolError("no_stage", problem, "Run `reticle init`.")
    change = await change_since(workspace.project, args.since)
    goals = await asyncio.to_thread(Goals, change, workspace.settings)
    result, material = (nothing_to_compare(), {}) if goals.is_empty else await _compare(call, args, goals)
    result |= head_of(change, args.since) | {"seconds": round((now_ms() - began) / 1000, 1)}
    return result | compact(run=keep_diff(workspace.project, workspace.redactor, result, material))
