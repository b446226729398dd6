"""What the command line and the pytest plugin ask of the host. These are no public tools."""

import asyncio

from pydantic import Field

from reticle._origins import origin_of
from reticle.host.engine.predicates import Predicate
from reticle.host.errors import Json, ToolError
from reticle.host.flows.affected import affected_by
from reticle.host.flows.model import Flow, Step
from reticle.host.flows.runner import Runner
from reticle.host.flows.suite import Selection, select
from reticle.host.flows.variables import fresh_unique
from reticle.host.tools.actors import end_actors
from reticle.host.tools.auditing import AuditArgs, run_audit
from reticle.host.tools.call import Call
from reticle.host.tools.crawling import SuiteCrawlArgs, new_crawl
from reticle.host.tools.diffing import DiffArgs, run_diff
from reticle.host.tools.gating import GateArgs, run_gate
from reticle.host.tools.human_recording import record_in_window
from reticle.host.tools.registry import Tool
from reticle.host.tools.runner import RunArgs, comparing, no_app, run_flows, runner_for
from reticle.host.tools.seeding import seed

SUITE = Tool("_suite", "Replay the suite, and return the whole run.")
FLOW_TEST = Tool("_flow_test", "Replay one flow as a test.")
RESET = Tool("_reset", "Run the project's reset command.")
ALLOW = Tool("_allow", "Allow the origin that a person gave on the command line.")
BEGIN_TEST = Tool("_begin_test", "Give a test its own unique value.")
WARM_UP = Tool("_warm_up", "Get ready to open a browser.")
TRANSCRIPT = Tool("_transcript", "Keep what the timelines are fed, for the tests to replay.")
UP = Tool("_up", "Keep a stage for as long as the client stays.")
DOWN = Tool("_down", "End the client's stages, and wait until their data is dropped.")
GATE = Tool("_gate", "The gate, with what a person approves.")
DIFF = Tool("_diff", "The diff, of the checkout that the command was run in.")
AUDIT = Tool("_audit", "The audit, with all that it did not try.")
CRAWL = Tool("_crawl", "Crawl the whole app, and return each crash as a flow too.")
RECORD = Tool("_record", "Open a window, and record the person until they save.")
SEED = Tool("_seed", "Take the suite's data anew, or share it.")
TRY_START = Tool("_try_start", "Start the app on a stage, see how it answers, and end it.")
PRIVATE = {
    tool.name: tool
    for tool in (
        CRAWL, RECORD, SEED, GATE, DIFF, UP, DOWN, TRANSCRIPT, SUITE, FLOW_TEST, RESET, ALLOW, BEGIN_TEST, WARM_UP,
        TRY_START, AUDIT,
    )
}  # fmt: skip


class SetUp(RunArgs):
    storage_state: Json | None = None
    timeout_ms: int | None = None


class SuiteArgs(SetUp):
    labels: list[str] = []
    parallel: int = 1
    shard: tuple[int, int] = (1, 1)
    since: str | None = None
    expect: Predicate | None = None
    crashes: list[Json] = []
    """Flows that are not saved."""


class FlowTestArgs(SetUp):
    name: str = Field(min_length=1)


class ApprovingArgs(GateArgs):
    approve: bool = False
    accept_coverage: bool = False


class WindowRecordArgs(RunArgs):
    name: str | None = None
    needs: list[str] = []
    actors: list[str] = []


class CommandCrawlArgs(SuiteCrawlArgs, SetUp):
    pass


class SeedArgs(RunArgs):
    share: bool = False


@SEED.action()
async def _seed(call: Call, args: SeedArgs) -> Json:
    return await seed(call, share=args.share)


@CRAWL.action()
async def _crawl(call: Call, args: CommandCrawlArgs) -> Json:
    _require_app(call, args)
    await _allow(call, args)
    crawl = await new_crawl(call, args, args.storage_state)
    crawl.runner.connect_ms = args.timeout_ms
    result = await crawl.run()
    call.client.just_proved = list(crawl.proved.values())
    return result | {"_stages": crawl.workers.used}


@RECORD.action()
async def _record(call: Call, args: WindowRecordArgs) -> Json:
    await _allow(call, args)
    call.client.stages.is_private = True
    return await record_in_window(call, args.name, args.url or "/", args.needs, args.actors, args.confirm_dangerous)


@GATE.action()
async def _gate(call: Call, args: ApprovingArgs) -> Json:
    return await run_gate(call, args, approves=args.approve, accepts_coverage=args.accept_coverage)


@DIFF.action()
async def _diff(call: Call, args: DiffArgs) -> Json:
    return await run_diff(call, args)


@AUDIT.action()
async def _audit(call: Call, args: AuditArgs) -> Json:
    return await run_audit(call, args)


@WARM_UP.action()
async def _warm_up(call: Call, _args: RunArgs) -> Json:
    await asyncio.shield(call.workspace.browsers.warm_up(call.env))
    return {}


@TRANSCRIPT.action("start")
async def _start_transcript(call: Call, _args: RunArgs) -> Json:
    call.workspace.tabs.start_transcript()
    return {}


@TRANSCRIPT.action("stop")
async def _stop_transcript(call: Call, _args: RunArgs) -> Json:
    kept, call.workspace.tabs.transcript = call.workspace.tabs.transcript, None
    return {"rows": kept.rows if kept else []}


@ALLOW.action()
async def _allow(call: Call, args: RunArgs) -> Json:
    if origin := origin_of(args.url or ""):
        call.workspace.verified_origins.add(origin)
    return {}


@BEGIN_TEST.action()
async def _begin_test(call: Call, args: RunArgs) -> Json:
    call.client.unique, call.client.recording = fresh_unique(), None
    call.client.url, call.client.stages.is_private = args.url, True
    await end_actors(call)
    if stage := call.client.stages.live:
        await stage.reset()
    return await _allow(call, args) | {"hasStage": bool(call.workspace.stages.app)}


@UP.action()
async def _up(call: Call, _args: RunArgs) -> Json:
    stages, call.client.stages.is_private = call.workspace.stages, True
    stage = await stages.live(call.client.stages)
    stages.kept = stages.kept or call.client.stages
    await stage.refresh()
    day = {"day": str(stage.clock.day)} if stage.clock else {}
    return {"url": stage.url, "folder": str(stage.folder), "stage": stage.isolation, **day}


@TRY_START.action()
async def _try_start(call: Call, _args: RunArgs) -> Json:
    try:
        async with call.workspace.stages.borrowed(call.client.stages) as stage:
            return await stage.try_out()
    finally:
        await call.workspace.stages.end(call.client.stages)


@DOWN.action()
async def _down(call: Call, _args: RunArgs) -> Json:
    await call.workspace.stages.end(call.client.stages)
    return {}


async def _runner(call: Call, args: SetUp) -> Runner:
    await _allow(call, args)
    runner = await runner_for(call, args)
    if args.storage_state and runner.tab:
        raise ToolError(
            "invalid_arguments", "A saved login cannot be loaded into a person's own tab.", "Leave out --session-id."
        )
    runner.storage_state, runner.connect_ms = args.storage_state, args.timeout_ms
    return runner


def _require_app(call: Call, args: RunArgs) -> None:
    if not (args.url or args.session_id or call.workspace.stages.app):
        raise no_app()


@SUITE.action()
async def _suite(call: Call, args: SuiteArgs) -> Json:
    _require_app(call, args)
    if args.expect:
        check = Step.model_validate({"tool": "reticle_assert", "expect": args.expect})
        chosen = Selection([Flow(version=1, name="expect", created_at=0, steps=[check])], is_saved=False)
    else:
        only = (await affected_by(call.workspace.project, [], args.since)).affected if args.since else None
        chosen = select(call.workspace.flows, labels=args.labels, only=only, shard=args.shard)
    chosen.flows += map(Flow.model_validate, args.crashes)
    is_needless = not chosen.flows and not origin_of(args.url or "")
    runner = None if is_needless else await _runner(call, args)
    while runner and call.client.just_proved:
        runner.count_as_played(call.client.just_proved.pop())
    suite = await run_flows(call, runner, chosen, args.parallel)
    return {**suite.run, "suite": suite.to_json(), "folder": suite.folder}


@FLOW_TEST.action()
async def _flow_test(call: Call, args: FlowTestArgs) -> Json:
    call.client.url = None
    call.client.runner = call.client.runner or comparing(await _runner(call, args))
    played = await call.client.runner.play_once(call.workspace.flows.load(args.name))
    return {"passed": played.passed, "run": played.to_run_json()}


@RESET.action()
async def _reset(call: Call, args: SetUp) -> Json:
    if args.url and not args.url.startswith("/"):
        await (await _runner(call, args)).pool.prepare()
    elif not call.workspace.stages.app:
        raise ToolError(
            "no_stage", "The settings have no `[app]` with `start`.", "Run `reticle init`, or give --reticle-url."
        )
    return {}
