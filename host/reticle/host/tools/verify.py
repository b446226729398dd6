"""reticle_verify: everything that works on whole flows or the whole app."""

from pydantic import Field

from reticle.host.crawl.controls import coverage
from reticle.host.errors import Json
from reticle.host.flows.affected import affected_by
from reticle.host.flows.broken_endpoints import break_endpoints
from reticle.host.flows.heal import heal
from reticle.host.flows.mutate import MOST_MUTANTS, mutate
from reticle.host.flows.runs import keep_outcome
from reticle.host.flows.suite import MAX_PARALLEL, Suite, select
from reticle.host.gate.judge import change_result, judge_change
from reticle.host.protocol.model import Strict
from reticle.host.tools.accepting import accept_flows
from reticle.host.tools.auditing import AuditArgs, run_audit
from reticle.host.tools.call import Call
from reticle.host.tools.crawling import SuiteCrawlArgs, new_crawl
from reticle.host.tools.diffing import AgentsDiffArgs, diff_for_agent
from reticle.host.tools.gating import AgentsGateArgs, gate_for_agent
from reticle.host.tools.recording import NamedFlow
from reticle.host.tools.registry import PageArgs, Tool
from reticle.host.tools.runner import RunArgs, mutation_trial, run_flows, runner_for, stage_field

VERIFY = Tool(
    "reticle_verify",
    "Check the whole app. `flows`: replay the saved flows. `change`: replay those that an edit touches. `affected`: "
    "only list them. `heal`: repair a flow's anchor. `mutate`: which faults in its lines does a flow miss? "
    "`crawl`: click every control; with `budget`, fill forms too, find crashes and save flows. "
    "`diff`: after an edit; what it changes against the last commit, with no flow needed. "
    "`audit`: try the flows' steps as another user, failing half-way and twice at once. "
    "`gate`: before you say done; fails on changed lines that no passing flow ran. "
    "`accept`: keep what flows now do as their footprints. "
    "`coverage`: controls not yet used. `explore`: a model in the host drives a persona's journey and saves flows.",
    advertised=True,
)


class FlowsArgs(RunArgs):
    names: list[str] = []
    labels: list[str] = []
    parallel: int = Field(1, ge=1, le=MAX_PARALLEL)


class AcceptArgs(Strict):
    names: list[str] = []
    flow_name: str | None = None
    labels: list[str] = []
    parallel: int = Field(1, ge=1, le=MAX_PARALLEL)
    confirm_dangerous: bool = False


class AffectedArgs(Strict):
    files: list[str] = []
    since: str | None = Field(None, description="a git ref")


class ChangeArgs(RunArgs, AffectedArgs):
    parallel: int = Field(1, ge=1, le=MAX_PARALLEL)


class MutateArgs(RunArgs, NamedFlow):
    max_mutants: int = Field(MOST_MUTANTS, ge=1, le=500)


class HealArgs(RunArgs, NamedFlow):
    apply: bool = False


class CrawlArgs(SuiteCrawlArgs):
    max_steps: int = Field(25, ge=1, le=1000)
    settle_ms: int = Field(300, ge=0, le=10000)
    scope: str | None = None


class ExploreArgs(RunArgs):
    persona: str | None = Field(None, max_length=2000, description="who, and the outcome that they want")
    max_steps: int | None = Field(None, ge=1, le=1000)
    login: str | None = None


@VERIFY.action("flows")
async def _flows(call: Call, args: FlowsArgs) -> Json:
    chosen = select(call.workspace.flows, names=args.names, labels=args.labels)
    runner = await runner_for(call, args, leased=args.parallel > 1) if chosen.flows else None
    return (await run_flows(call, runner, chosen, args.parallel)).to_json()


@VERIFY.action("accept")
async def _accept(call: Call, args: AcceptArgs) -> Json:
    names = [*args.names, *filter(None, [args.flow_name])]
    return await accept_flows(call, names, args.labels, args.parallel, args.confirm_dangerous)


@VERIFY.action("change")
async def _change(call: Call, args: ChangeArgs) -> Json:
    async def replay(names: list[str]) -> Suite:
        runner = await runner_for(call, args, leased=args.parallel > 1)
        return await run_flows(call, runner, select(call.workspace.flows, names=names), args.parallel)

    impact = await affected_by(call.workspace.project, args.files, args.since)
    return change_result(await judge_change(impact, replay, call.workspace.settings.gate.ignore))


@VERIFY.action("gate")
async def _gate(call: Call, args: AgentsGateArgs) -> Json:
    return await gate_for_agent(call, args)


@VERIFY.action("diff")
async def _diff(call: Call, args: AgentsDiffArgs) -> Json:
    return await diff_for_agent(call, args)


@VERIFY.action("audit")
async def _audit(call: Call, args: AuditArgs) -> Json:
    return await run_audit(call, args)


@VERIFY.action("affected")
async def _affected(call: Call, args: AffectedArgs) -> Json:
    return (await affected_by(call.workspace.project, args.files, args.since)).to_json()


@VERIFY.action("coverage")
async def _coverage(call: Call, args: PageArgs) -> Json:
    return await coverage(await call.tab(args.session_id))


@VERIFY.action("crawl")
async def _crawl(call: Call, args: CrawlArgs) -> Json:
    is_whole_app = args.model_fields_set & {"budget", "login", "seed", "submit_forms", "exclude", "url"}
    if is_whole_app or (call.workspace.stages.app and not await call.find_tab(args.session_id)):
        result = await (await new_crawl(call, args)).run()
        told = {key: value for key, value in result.items() if not key.startswith("_")}
        verdict = {"status": told["status"], "reasons": [each["because"] for each in told["findings"]]}
        keep_outcome(call.workspace.project, call.workspace.redactor.scrub({"verdict": verdict, "crawl": told}))
        return {key: value for key, value in told.items() if key != "reached"}
    from reticle.host.crawl.in_tab import ClickOptions, crawl_in_tab

    tab = await call.tab(args.session_id)
    async with tab.lock:
        options, workspace = (
            ClickOptions(args.max_steps, args.settle_ms, args.scope, args.confirm_dangerous),
            call.workspace,
        )
        return await crawl_in_tab(tab, options, workspace.project, workspace.origins(), call.progress) | tab.stage_field


@VERIFY.action("explore")
async def _explore(call: Call, args: ExploreArgs) -> Json:
    from reticle.host.tools.explore import explore

    return await explore(call, args, args.persona, args.max_steps, args.login)


@VERIFY.action("mutate")
async def _mutate(call: Call, args: MutateArgs) -> Json:
    flow = call.workspace.flows.load(args.flow_name)
    runner = await runner_for(call, args, leased=True)
    if not runner.pool.is_disposable:
        return await break_endpoints(runner, flow, call.progress) | stage_field(runner)
    async with mutation_trial(call, runner) as trial:
        return await mutate(trial, runner, flow, args.max_mutants) | stage_field(runner)


@VERIFY.action("heal")
async def _heal(call: Call, args: HealArgs) -> Json:
    flow = call.workspace.flows.load(args.flow_name)
    runner = await runner_for(call, args)
    return await heal(runner, flow, apply=args.apply) | stage_field(runner)
