"""A call that names its actor with `as` runs in that user's own tab."""

from dataclasses import replace

from reticle._origins import origin_of
from reticle.host.browser.browsers import Actor
from reticle.host.environment import Environment
from reticle.host.errors import Json, ToolError
from reticle.host.flows.model import NOBODY
from reticle.host.flows.runner import Runner
from reticle.host.flows.store import check_name
from reticle.host.session.navigate import navigate
from reticle.host.session.tab import Tab
from reticle.host.tools.call import Call
from reticle.host.tools.registry import Tool
from reticle.host.tools.runner import RunArgs, runner_for, stage_runner


async def open_as(call: Call, runner: Runner, environment: Environment, name: str) -> Tab:
    """Logs that user in on the data as it is, and opens the page on which that ended."""
    runner, rules = replace(runner, keeps_lines=False, unique=call.client.unique), environment.calls.rules
    state = None if name == NOBODY else await runner.log_in(environment, check_name(name))
    environment.calls.rules = rules
    page = await call.workspace.browsers.open(environment, call.env, Actor(state))
    call.workspace.leases.hold(page)
    call.client.leases.add(page.tab.id)
    page.tab.actor = name
    await navigate(page.tab, origin_of(runner.url) + runner.ends.get(name, "/"))
    return page.tab


async def _log_in(call: Call, name: str) -> Tab:
    """Beside the client's own tab."""
    workspace, own = call.workspace, await call.find_tab(None)
    if workspace.stages.app and not call.client.url and (not own or own.environment.is_disposable):
        environment = own.environment if own else await workspace.stages.live(call.client.stages)
        runner = stage_runner(call, environment.url)
    else:
        runner = await runner_for(call, RunArgs(), leased=True)
        environment = workspace.tabs.environments.own_server.at(runner.url)
    return await open_as(call, runner, environment, name)


async def end_actors(call: Call) -> None:
    """Their logins do not outlast a reset of the data."""
    for tab in filter(None, map(call.workspace.tabs.get, list(call.client.leases))):
        if tab.actor:
            await call.workspace.leases.release(tab.id)


async def run_as_actor(tool: Tool, call: Call, args: Json) -> Json:
    """The client's own tab stays its current one."""
    args = dict(args)
    if not tool.takes_actor or (name := args.pop("as", None)) is None:
        return await tool.run(call, args)
    if not isinstance(name, str) or args.get("sessionId") or call.client.confinement:
        problem = f"{tool.name}: `as` is the name of a flow that logs in, or `nobody`, and goes without `sessionId`."
        raise ToolError("invalid_arguments", problem, "Nothing was run.")
    client, tabs = call.client, call.workspace.tabs
    held = (each for each in map(tabs.get, client.leases) if each and each.actor == name)
    tab, own = next(held, None) or await _log_in(call, name), tabs.get(client.tab_id)
    try:
        return await tool.run(call, args | {"sessionId": tab.id})
    finally:
        call.use(own) if own else client.leave_tab()
        call.used = tab
