"""Lends the tools to a model, confined to one tab and one origin."""

import asyncio
import importlib
import os
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from urllib.parse import urljoin, urlsplit

from reticle._origins import origin_of
from reticle.host.browser.browsers import Actor
from reticle.host.crawl.controls import controls_of
from reticle.host.environment import Environment
from reticle.host.errors import Json, ToolError, compact
from reticle.host.explore import prompt
from reticle.host.explore.journeys import Journeys
from reticle.host.explore.results import for_tools
from reticle.host.flows.recording import Recording
from reticle.host.flows.runner import Runner
from reticle.host.flows.suite import select
from reticle.host.flows.variables import PREFIXES, SECRET
from reticle.host.lines.not_yet_run import not_yet_run, run_by_flows
from reticle.host.protocol.model import Strict
from reticle.host.session.navigate import navigate
from reticle.host.session.tab import Tab
from reticle.host.tool_names import WITH_THE_KEY
from reticle.host.tools import act, assertion, look, observe, page, recording
from reticle.host.tools.call import Call, Client, Confinement
from reticle.host.tools.describing import TOOLS_TOOL, ToolsArgs, described
from reticle.host.tools.dispatch import dispatch
from reticle.host.tools.navigate import NAVIGATE
from reticle.host.tools.registry import Tool
from reticle.host.tools.runner import RunArgs, runner_for, stage_field

DEFAULT_MODEL = "claude-sonnet-5-6"
DEFAULT_TURNS = 40
_SHARED = [
    look.LOOK,
    NAVIGATE,
    act.ACT,
    act.ACT_AND_WAIT,
    observe.OBSERVE,
    assertion.ASSERT,
    page.SCROLL_TO,
    recording.ANNOTATE,
]
_SHOWN = 5
_MAX_LISTED = 40
_API = "https://api.anthropic.com"


@dataclass
class _Drive:
    call: Call
    tab: Tab
    journeys: Journeys
    url: str
    unrun: Callable[[], list[str]] | None
    """Given on a stage."""
    findings: list[Json] = field(default_factory=list)
    linked: dict[str, None] = field(default_factory=dict)
    reached: set[str] = field(default_factory=set)

    def tools(self) -> dict[str, Tool]:
        record = Tool(recording.RECORD.name, "Mark where a journey starts. Recording itself is always on.")
        save = Tool(recording.FLOW_SAVE.name, "Save what was driven since the last start or save, as a flow.")

        @record.action("start")
        async def _start(_call: Call, _args: recording.RecordArgs) -> Json:
            self.journeys.mark_start(self.tab.url)
            return {"recording": True}

        @record.action("stop")
        async def _stop(_call: Call, _args: recording.RecordArgs) -> Json:
            return {"next": "Save it with reticle_flow_save {flowName}."}

        @save.action()
        async def _save(_call: Call, args: recording.SaveArgs) -> Json:
            return self.journeys.save(args.save_as or args.flow_name, self.tab.url)

        describe = Tool(TOOLS_TOOL.name, "Give the arguments of your tools, and the predicate grammar.")
        unrun = Tool("reticle_unrun", "List the lines of the app's server that no flow and no step of yours has run.")
        own = {tool.name: tool for tool in [*_SHARED, record, save, describe, *[unrun] * bool(self.unrun)]}

        @describe.action()
        async def _describe(_call: Call, args: ToolsArgs) -> Json:
            return described(own, args.names or list(own))

        @unrun.action()
        async def _unrun(_call: Call, _args: Strict) -> Json:
            return {"neverRan": self.unrun() if self.unrun else []}

        return own

    async def note_page(self) -> None:
        self.reached.add(urlsplit(self.tab.url).path)
        with suppress(ToolError, ValueError):
            links = [
                urljoin(self.tab.url, each.get("attrs", {}).get("href", "")) for each in await controls_of(self.tab)
            ]
            self.linked |= dict.fromkeys(urlsplit(url).path for url in links if origin_of(url) == origin_of(self.url))

    async def execute(self, name: str, args: Json) -> tuple[Json, bool]:
        before = self.tab.url
        result, failed = await dispatch(self.tools(), self.call, name, args)
        if result.get("verified") == "no":
            self.findings.append(
                {key: result[key] for key in ("because", "source", "serverSource", "contradictions") if key in result}
            )
        if not self.tab.timeline.closed and (self.tab.gone or origin_of(self.tab.url) != origin_of(self.url)):
            with suppress(ToolError):
                await navigate(self.tab, before)
            return {
                "error": "That left the app, so the tab was sent back.",
                **compact(verified=result.get("verified")),
            }, True
        if self.tab.url != before:
            await self.note_page()
        return for_tools(result, self.tools()), failed


def _turns(given: int | None, dial: str) -> int:
    if not given and dial and not (dial.isdecimal() and int(dial) > 0):
        raise ToolError("settings_invalid", f"RETICLE_HARNESS_MAX_STEPS is {dial!r}.", "Set it to a number above 0.")
    return given or int(dial or DEFAULT_TURNS)


async def _converse(drive: _Drive, env: dict[str, str], task: str, turns: int) -> Json:
    await asyncio.to_thread(importlib.import_module, "anthropic")
    from anthropic import AsyncAnthropic

    from reticle.host.explore.conversation import REQUEST_SECONDS, RETRIES, Conversation

    tools = [
        {"name": each.name, "description": each.description, "input_schema": each.schema}
        for each in drive.tools().values()
    ]
    headers = (line.partition(":") for line in env.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines() if ":" in line)
    async with AsyncAnthropic(
        api_key=env["ANTHROPIC_API_KEY"],
        base_url=env.get("RETICLE_HARNESS_BASE_URL") or env.get("ANTHROPIC_BASE_URL") or _API,
        default_headers={name.strip(): value.strip() for name, _, value in headers},
        max_retries=RETRIES,
        timeout=REQUEST_SECONDS,
    ) as client:
        talk = Conversation(
            client, env.get("RETICLE_HARNESS_MODEL", DEFAULT_MODEL), prompt.SYSTEM, tools, drive.execute
        )
        reason = await talk.run(task, turns, drive.call.progress)
    return {
        "stopReason": reason,
        "steps": talk.turns,
        "summary": talk.summary[:500],
        "usage": dict(talk.usage),
        **compact(error=talk.error),
    }


async def _take_tab(
    call: Call, args: RunArgs, environment: Environment, url: str, actor: Actor, stack: AsyncExitStack
) -> Tab:
    if args.session_id:
        tab = await call.tab(args.session_id)
    else:
        tab = (await stack.enter_async_context(call.workspace.browsers.opened(environment, call.env, actor))).tab
    if (args.url or not args.session_id) and not (await navigate(tab, url)).confirmed:
        raise ToolError("navigation_failed", f"{url} did not connect.", "Check that the app serves a page there.")
    return tab


def _settings(call: Call) -> dict[str, str]:
    """A key goes only to the server that was named beside it, by the caller or for the host."""
    hosts, callers = (
        {name: value.strip() for name, value in each.items() if value.strip()} for each in (os.environ, call.env)
    )
    owner = callers if "ANTHROPIC_API_KEY" in callers else hosts
    dials = {name: value for name, value in (hosts | callers).items() if name not in WITH_THE_KEY}
    return dials | {name: owner[name] for name in WITH_THE_KEY if name in owner}


def _unrun_lister(runner: Runner, environment: Environment) -> Callable[[], list[str]] | None:
    if not environment.is_disposable:
        return None
    by_flows = run_by_flows(runner.project, [flow.name for flow in select(runner.store).flows])
    return lambda: list(map(str, not_yet_run(environment.code, environment.lines.ran, by_flows)[:_MAX_LISTED]))


async def explore(
    call: Call, args: RunArgs, persona: str | None, max_steps: int | None, login: str | None = None
) -> Json:
    env, needs = _settings(call), [login] if login else []
    if "ANTHROPIC_API_KEY" not in env:
        advice = "Set it in the environment of the command or the MCP server. Nothing else in Reticle needs it."
        raise ToolError("no_api_key", "Exploring needs a model, and ANTHROPIC_API_KEY is not set.", advice)
    workspace, turns = call.workspace, _turns(max_steps, env.get("RETICLE_HARNESS_MAX_STEPS", ""))
    runner = await runner_for(call, args, leased=True)
    if needs and args.session_id:
        raise ToolError("usage", "A `login` flow cannot be played into an open tab.", "Leave out `sessionId`.")
    variables = [name for name in call.env if name.startswith(PREFIXES)]
    for secret in [env["ANTHROPIC_API_KEY"], *(call.env[name] for name in variables if name.startswith(SECRET))]:
        workspace.redactor.learn(secret)
    async with AsyncExitStack() as stack:
        environment = await stack.enter_async_context(runner.pool.borrow())
        runner.url, actor = runner.address_in(environment), Actor(await runner.set_up(environment, needs))
        tab = await _take_tab(call, args, environment, runner.url, actor, stack)
        unrun = _unrun_lister(runner, environment)
        client = Client(tab.id, confinement=Confinement(tab, origin_of(runner.url), args.confirm_dangerous))
        client.unique = runner.unique
        client.recording = Recording("explored", client.unique, workspace.context, tab, call.env)
        drive = _Drive(
            Call(workspace, client, call.env, call.progress),
            tab,
            Journeys(client.recording, workspace.flows, needs),
            runner.url,
            unrun,
        )
        await drive.note_page()
        task = prompt.task(
            workspace.redactor.text(tab.url), persona, variables, args.confirm_dangerous or tab.is_sealed, turns
        )
        known = [f"{flow.name}: {flow.intent or ''}" for flow in select(workspace.flows).flows][:_MAX_LISTED]
        task += workspace.redactor.text(prompt.what_is_known(known, unrun() if unrun else []))
        result: Json = {}
        try:
            result = await _converse(drive, env, task, turns)
        finally:
            drive.journeys.save_the_rest(persona, tab.url, is_cut_short=result.get("stopReason") != "finished")
    journeys = drive.journeys
    await journeys.prove(runner)
    unreached = [path for path in drive.linked if path not in drive.reached][: 2 * _SHOWN]
    stopped = f"No flow was saved, so this drive proved nothing. It ended on {urlsplit(tab.url).path}."
    found = compact(
        drafts=journeys.drafts, variables=journeys.variables, findings=drive.findings[:_SHOWN], notReached=unreached
    )
    return {
        **result,
        "savedFlows": journeys.saved,
        **found,
        **stage_field(runner),
        **compact(note=not journeys.saved and stopped),
    }
