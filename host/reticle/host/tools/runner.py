"""Chooses where a call's flows run."""

from typing import TYPE_CHECKING, cast

from pydantic import Field

from reticle._origins import origin_of
from reticle._project import Project
from reticle.host.browser.browsers import Browsers
from reticle.host.browser.mocks import Rules
from reticle.host.errors import ToolError
from reticle.host.flows.runner import Runner
from reticle.host.flows.staged_runner import StagedRunner
from reticle.host.flows.store import FlowStore
from reticle.host.flows.suite import Selection, Suite, run_suite
from reticle.host.redaction import Redactor
from reticle.host.session.tab import Tab
from reticle.host.settings import Settings
from reticle.host.tools.call import Call
from reticle.host.tools.registry import PageArgs

if TYPE_CHECKING:
    from reticle.host.browser.page import DrivenPage


class RunArgs(PageArgs):
    url: str | None = Field(None, description="the app; default: a stage, or the tab's origin")
    confirm_dangerous: bool = False


def _settings(call: Call) -> tuple[Project, FlowStore, Browsers, Settings, Redactor, list[str], dict[str, str]]:
    own = call.workspace
    return own.project, own.flows, own.browsers, own.settings, own.redactor, own.origins(), call.env


def _mocks_of(tab: Tab | None) -> Rules:
    return cast("DrivenPage", tab.driver).mocks.rules if tab and tab.driver else ()


def staged_runner(call: Call, url: str, *, path: str = "/", confirm_dangerous: bool = False) -> StagedRunner:
    mocks, stages = _mocks_of(call.workspace.tabs.get(call.client.tab_id)), call.workspace.stages
    return StagedRunner(
        *_settings(call), url, confirm_dangerous, mocks=mocks, stages=stages, tenancy=call.client.tenancy, path=path
    )


async def runner_on_stage(call: Call, confirm_dangerous: bool, path: str = "/") -> StagedRunner:
    """One is started now, so that a stage which does not start is one error, and not one for each flow."""
    async with call.workspace.stages.borrowed(call.client.tenancy) as stage:
        return staged_runner(call, stage.url + path[1:], path=path, confirm_dangerous=confirm_dangerous)


async def runner_for(call: Call, args: RunArgs, *, leased: bool = False) -> Runner:
    """On a stage if no server is named. Else in cleaned tabs, unless the client is working in a person's own."""
    stages, path = call.workspace.stages, args.url or "/"
    if stages.app and path.startswith("/") and not (args.session_id or call.client.url):
        return await runner_on_stage(call, args.confirm_dangerous, path)
    tab = None if args.url and not args.session_id else await call.find_tab(args.session_id)
    url = args.url or (tab and origin_of(tab.url) and f"{origin_of(tab.url)}/") or call.client.url
    if not url:
        advice = "Give `url`, or run `reticle init` to set up a stage."
        raise ToolError("no_session", "No tab is connected, so the app's address is unknown.", advice)
    runner = Runner(*_settings(call), call.workspace.require_allowed(url), args.confirm_dangerous, mocks=_mocks_of(tab))
    runner.tab = None if leased or (tab and tab.driver) else tab
    return runner


def comparing(runner: Runner) -> Runner:
    """A flow's footprint is compared wherever the flow itself is on trial."""
    if isinstance(runner, StagedRunner):
        runner.footprints = "compare"
    return runner


async def run_flows(call: Call, runner: Runner | None, chosen: Selection, parallel: int) -> Suite:
    runner = comparing(runner) if runner and chosen.is_saved else runner
    suite = await run_suite(call.workspace.project, call.workspace.redactor, runner, chosen, parallel, call.progress)
    call.workspace.feed.run_ended()
    return suite


def no_app() -> ToolError:
    problem = "No URL was given, and the settings have no `[app]` with `start`."
    return ToolError("usage", problem, "Run `reticle init`, or give the URL of the running app.")
