"""Chooses where a call's flows run."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from pydantic import Field

from reticle._origins import origin_of
from reticle.host.environment import EnvironmentPool
from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.mutate import MutationTrial
from reticle.host.flows.own_server_pool import OwnServerPool
from reticle.host.flows.results import Played
from reticle.host.flows.runner import Runner
from reticle.host.flows.suite import Selection, Suite, run_suite
from reticle.host.mocks import Rules
from reticle.host.session.tab import Tab
from reticle.host.stage.stages import StagePool
from reticle.host.tools.call import Call
from reticle.host.tools.registry import PageArgs

if TYPE_CHECKING:
    from reticle.host.browser.page import DrivenPage


class RunArgs(PageArgs):
    url: str | None = Field(None, description="the app; default: a stage, or the tab's origin")
    confirm_dangerous: bool = False


def _mocks_of(tab: Tab | None) -> Rules:
    return cast("DrivenPage", tab.driver).mocks.rules if tab and tab.driver else ()


async def _audit_again(runner: Runner, played: Played) -> None:
    from reticle.host.audit.saving import audit_again

    await audit_again(runner, played)


def _runner(call: Call, pool: EnvironmentPool, url: str, tab: Tab | None) -> Runner:
    own = call.workspace
    shared = own.project, own.flows, own.browsers, own.settings, own.redactor, own.origins()
    return Runner(*shared, call.env, pool, url, mocks=_mocks_of(tab), audit_again=_audit_again)


def stage_runner(call: Call, url: str) -> Runner:
    pool = StagePool(call.workspace.stages, call.client.stages)
    return _runner(call, pool, url, call.workspace.tabs.get(call.client.tab_id))


async def runner_on_stage(call: Call, confirm_dangerous: bool, path: str = "/") -> Runner:
    """One is started now, so that a stage which does not start is one error, and not one for each flow."""
    runner = stage_runner(call, "")
    runner.path, runner.confirm_dangerous = path, confirm_dangerous
    async with runner.pool.borrow() as environment:
        runner.url = runner.address_in(environment)
    return runner


def _own_server_pool(call: Call, url: str) -> OwnServerPool:
    workspace, environments = call.workspace, call.workspace.tabs.environments
    isolation = environments.at(url).isolation
    # The address may be a stage's, and the `reset` command would reset the user's own data.
    reset = None if isolation else workspace.settings.reset
    return OwnServerPool(environments.own_server.at(url), reset, call.env, workspace.redactor, isolation)


async def runner_for(call: Call, args: RunArgs, *, leased: bool = False) -> Runner:
    """On a stage if no server is named. Else in cleaned tabs, unless the client is working in a person's own."""
    stages, path = call.workspace.stages, args.url or "/"
    if stages.app and path.startswith("/") and not (args.session_id or call.client.url):
        return await runner_on_stage(call, args.confirm_dangerous, path)
    tab = None if args.url and not args.session_id else await call.find_tab(args.session_id)
    # A stage's tab may show the address of the user's own server, which its proxy leads to the stage.
    if tab and not args.url and tab.environment is not call.workspace.tabs.environments.at(tab.url):
        return await runner_on_stage(call, args.confirm_dangerous)
    url = args.url or (tab and origin_of(tab.url) and f"{origin_of(tab.url)}/") or call.client.url
    if not url:
        advice = "Give `url`, or run `reticle init` to set up a stage."
        raise ToolError("no_session", "No tab is connected, so the app's address is unknown.", advice)
    runner = _runner(call, _own_server_pool(call, call.workspace.require_allowed(url)), url, tab)
    runner.confirm_dangerous = args.confirm_dangerous
    runner.tab = None if leased or (tab and tab.driver) else tab
    return runner


def stage_field(runner: Runner) -> Json:
    return compact(stage=runner.pool.isolation)


def comparing(runner: Runner) -> Runner:
    """A flow's footprint is compared wherever the flow itself is on trial."""
    runner.footprints = "compare"
    return runner


async def run_flows(call: Call, runner: Runner | None, chosen: Selection, parallel: int) -> Suite:
    runner = comparing(runner) if runner and chosen.is_saved else runner
    return await run_suite(call.workspace.project, call.workspace.redactor, runner, chosen, parallel, call.progress)


@asynccontextmanager
async def mutation_trial(call: Call, runner: Runner) -> AsyncIterator[MutationTrial]:
    """On a stage of its own, which is started for the first mutant."""
    async with call.workspace.stages.running(call.client.stages, {}) as pool:

        def runner_with(texts: dict[str, bytes]) -> Runner:
            pool.client.replaced = texts
            return replace(runner, pool=pool, keeps_lines=False, footprints="compare", album=None, mocks=())

        yield MutationTrial(runner_with, call.progress)


def no_app() -> ToolError:
    problem = "No URL was given, and the settings have no `[app]` with `start`."
    return ToolError("usage", problem, "Run `reticle init`, or give the URL of the running app.")
