"""On a stage, a recording begins as its replay will: on the same data, with the same cookies."""

from typing import TYPE_CHECKING, cast
from urllib.parse import urlsplit

from reticle._origins import origin_of
from reticle.host.session.navigate import navigate
from reticle.host.session.tab import Tab
from reticle.host.tools.call import Call
from reticle.host.tools.runner import stage_runner

if TYPE_CHECKING:
    from reticle.host.browser.page import DrivenPage


def _was_sent_there(call: Call, tab: Tab, needs: list[str]) -> bool:
    """Whether its page was opened on purpose, and is not one on which a login begins."""
    starts = (urlsplit(call.workspace.flows.load(name).start_path or "/").path for name in needs)
    return tab.sent_to == tab.url and urlsplit(tab.url).path not in starts


async def reset_for_recording(call: Call, tab: Tab | None, needs: list[str]) -> tuple[Tab, str] | None:
    """The tab to record in and what was done, unless its data cannot be put back."""
    stages = call.workspace.stages
    is_open = bool(tab and not tab.gone and origin_of(tab.url))
    wants_stage = stages.app and not is_open and (needs or call.client.stages.live)
    environment = await stages.live(call.client.stages) if wants_stage else tab.environment if tab else None
    if not (environment and environment.is_disposable):
        return None
    runner = stage_runner(call, environment.url)
    runner.unique = call.client.unique
    state = await runner.set_up(environment, needs)
    environment.calls.rules = runner.mocks
    tab = tab if tab and is_open else await call.open_tab(environment)
    end = runner.ends.get(needs[-1]) if needs and not (is_open and _was_sent_there(call, tab, needs)) else None
    address = origin_of(environment.url) + end if end else tab.url if is_open else environment.url
    async with tab.lock:
        if tab.driver:
            await cast("DrivenPage", tab.driver).start_over(origin_of(environment.url), state)
        await navigate(tab, None if "#" in address and address == tab.url else address)
    start = f"as {', '.join(needs)} left it" if needs else "at its start; to begin logged in, give `needs`"
    day = f" The date there is {environment.clock.day}." if environment.clock else ""
    page = f"The page is the one on which {needs[-1]} ended." if end else "The page was loaded again."
    return tab, f"The stage's data is {start}.{day} {page}"
