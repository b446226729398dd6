"""Chooses where a call's flows run."""

from typing import TYPE_CHECKING, cast

from pydantic import Field

from reticle._origins import origin_of
from reticle.host.errors import ToolError
from reticle.host.flows.runner import Runner
from reticle.host.flows.suite import Selection, Suite, run_suite
from reticle.host.tools.call import Call
from reticle.host.tools.registry import PageArgs

if TYPE_CHECKING:
    from reticle.host.browser.page import DrivenPage


class RunArgs(PageArgs):
    url: str | None = Field(None, description="the app; default: the current tab's origin")
    confirm_dangerous: bool = False


async def runner_for(call: Call, args: RunArgs, *, leased: bool = False) -> Runner:
    """In cleaned tabs of the driven browser, unless the client is working in a person's own tab."""
    tab = None if args.url and not args.session_id else await call.find_tab(args.session_id)
    url = args.url or (tab and origin_of(tab.url) and f"{origin_of(tab.url)}/")
    if not url:
        raise ToolError("no_session", "No tab is connected, so the app's address is unknown.", "Give `url`.")
    workspace = call.workspace
    runner = Runner(
        workspace.project, workspace.flows, workspace.browsers, workspace.settings, workspace.redactor,
        workspace.origins(), call.env, workspace.require_allowed(url), args.confirm_dangerous,
    )  # fmt: skip
    if tab and tab.driver:
        runner.mocks = cast("DrivenPage", tab.driver).mocks.rules
    elif not leased:
        runner.tab = tab
    return runner


async def run_flows(call: Call, runner: Runner | None, chosen: Selection, parallel: int) -> Suite:
    return await run_suite(call.workspace.project, call.workspace.redactor, runner, chosen, parallel, call.progress)
