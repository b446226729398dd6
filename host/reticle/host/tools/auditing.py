"""Runs an audit, for `reticle_verify`, the command line and the gate."""

from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.affected import impact_of
from reticle.host.flows.model import Flow
from reticle.host.flows.runner import Runner
from reticle.host.flows.runs import keep_audit
from reticle.host.flows.suite import Suite, select
from reticle.host.lines.code import Change, change_since
from reticle.host.protocol.model import Strict
from reticle.host.tools.call import Call
from reticle.host.tools.runner import stage_field, stage_runner

if TYPE_CHECKING:
    from reticle.host.audit.audit import Audit, AuditOptions
    from reticle.host.audit.findings import Identity

DEFAULT_SECONDS = 180
_IN_THE_GATE = 10, 40
"""The fewest seconds, and the most."""


class AuditArgs(Strict):
    names: list[str] = []
    only: list[Literal["access", "failure", "race", "growth"]] = []
    since: str | None = None
    budget: int = Field(DEFAULT_SECONDS, ge=5, le=7200, description="seconds")
    save: bool = False


async def _found_at_the_base(call: Call, audit: "Audit", change: Change) -> list["Identity"]:
    """A base that does not start excuses nothing."""
    from reticle.host.audit.audit import Audit, AuditOptions
    from reticle.host.diff.base_commit import base_pool

    accepted = call.workspace.settings.audit.accept
    if not (found := [each for each in audit.trials.found.values() if each.name not in accepted]):
        return []
    flows = [each for each in audit.flows if any(each.name == finding.subject.flow for finding in found)]
    kinds, names = {each.kind for each in found}, [each.name for each in found]
    options = AuditOptions(DEFAULT_SECONDS, kinds, names, finds_every_flaw=True)
    async with base_pool(call.workspace.stages, call.client.stages, change) as pool:
        base = Audit(replace(audit.runner, pool=pool), flows, options)
        try:
            await base.run()
        except ToolError:
            return []
    return list(base.trials.found)


async def audit_flows(
    call: Call, flows: list[Flow], options: "AuditOptions", change: Change | None
) -> tuple[Json, Json]:
    """The result, and each finding's waterfall by its name. Given a change, only what it has brought counts."""
    from reticle.host.audit.audit import Audit
    from reticle.host.audit.result import result_of, waterfall_of
    from reticle.host.audit.scope import ChangedCode

    workspace, runner = call.workspace, _runner(call)
    if change:
        options = replace(options, is_changed=ChangedCode(change).was_run, finds_every_flaw=True)
    audit = Audit(runner, flows, options, call.progress)
    await audit.run()
    older = await _found_at_the_base(call, audit, change) if change else []
    result = workspace.redactor.scrub(result_of(audit, workspace.settings.audit.accept, older)) | stage_field(runner)
    return result, {name: waterfall_of(each) for name, each in audit.trials.findings(older).items()}


def _runner(call: Call) -> Runner:
    return replace(stage_runner(call, ""), keeps_lines=False)


async def audit_for_gate(call: Call, change: Change, suite: Suite) -> Json:
    """For about as long as the flows took. Nothing where the stage has no fence."""
    from reticle.host.audit.audit import AuditOptions

    flows = [each.flow for each in suite.played if not each.flow.audit]
    if not flows or suite.stage != "sealed":
        return {}
    seconds = min(max(sum(each.duration_ms for each in suite.played) / 1000, _IN_THE_GATE[0]), _IN_THE_GATE[1])
    result, _ = await audit_flows(call, flows, AuditOptions(seconds), change)
    return {key: each for key, each in result.items() if key in ("because", "findings", "unknown", "notTried")}


async def run_audit(call: Call, args: AuditArgs) -> Json:
    from reticle.host.audit.audit import AuditOptions
    from reticle.host.audit.findings import KINDS
    from reticle.host.audit.saving import save_finding

    workspace = call.workspace
    if not workspace.stages.app:
        problem = "An audit runs only on a stage, and the settings have no `[app]` with `start`."
        raise ToolError("no_stage", problem, "Run `reticle init`.")
    flows = [workspace.flows.load(each) for each in args.names] or [
        each for each in select(workspace.flows).flows if not each.audit
    ]
    if not flows:
        raise ToolError(
            "flow_not_found",
            "An audit tries the steps of saved flows, and there are none.",
            "Make some with `reticle verify --crawl`.",
        )
    change = await change_since(workspace.project, args.since) if args.since else None
    if change:
        affected = (await impact_of(change, trusts_sources=False)).affected
        flows = [each for each in flows if each.name in affected]
    result, waterfalls = await audit_flows(call, flows, AuditOptions(args.budget, args.only or KINDS), change)
    if change and result["status"] == "unknown" and "notTried" not in result:
        result |= {"status": "pass", "because": f"no step of a flow runs code that has changed since {args.since}"}
    if args.save:
        findings = ((each["name"], workspace.flows.load(each["flow"])) for each in result["findings"])
        result["savedFlows"] = [save_finding(workspace.flows, *each) for each in findings]
    return result | compact(run=keep_audit(workspace.project, workspace.redactor, result, waterfalls))
