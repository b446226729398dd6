"""Runs the gate, for `reticle_verify` and for the command line."""

from pydantic import Field

from reticle.host.errors import Json
from reticle.host.flows.suite import MAX_PARALLEL, Suite, select
from reticle.host.gate.gate import Gate, Request
from reticle.host.protocol.model import Strict
from reticle.host.tools.call import Call
from reticle.host.tools.runner import run_flows, runner_on_stage


class GateArgs(Strict):
    since: str | None = None
    files: list[str] = []
    coverage: str | None = Field(None, description="coverage.py's data file")
    parallel: int = Field(1, ge=1, le=MAX_PARALLEL)
    confirm_dangerous: bool = False


async def run_gate(call: Call, args: GateArgs, *, approves: bool = False, accepts_coverage: bool = False) -> Json:
    """Only a person approves, so no tool has those arguments."""

    async def replay(names: list[str]) -> Suite:
        chosen = select(call.workspace.flows, only=names)
        return await run_flows(call, await runner_on_stage(call, args.confirm_dangerous), chosen, args.parallel)

    request = Request(args.since, args.files, args.coverage, approves, accepts_coverage)
    return await Gate(call.workspace.project, call.workspace.settings, request, replay).judge()
