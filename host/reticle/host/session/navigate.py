"""Sends a tab to another page, and waits until that page answers."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urldefrag

from reticle.host.clock import now_ms
from reticle.host.errors import ToolError
from reticle.host.protocol.commands import Navigate
from reticle.host.protocol.events import Download
from reticle.host.protocol.session import LoadEnded, NavigationBegan
from reticle.host.session.readings import mark_evidence, read_stage
from reticle.host.session.tab import Tab, fresh_action_id
from reticle.host.timeline.assemble import was_rerouted
from reticle.host.timeline.causes import Window
from reticle.host.timeline.timeline import LOAD_CEILING_MS

_DOWNLOAD_BEGINS_MS = 1000
"""After the browser has given up the load."""


@dataclass(frozen=True)
class Arrival:
    confirmed: bool
    waited_ms: int
    window: Window
    is_download: bool = False
    """The browser saves what is at that address, and stays where it was."""


async def _raise_if_refused(tab: Tab, window: Window) -> None:
    """A page that did not load for want of what the stage stopped is not the app's fault."""
    await read_stage(tab, window)
    story = tab.story(window)
    for stopped in story.refused:
        problem = story.redactor.text(f"The page did not load, after the stage stopped {stopped.what}.")
        raise ToolError("stage_refused", problem, stopped.advice)


def why_unconfirmed(tab: Tab, url: str | None, arrival: Arrival) -> str:
    hop = tab.timeline.page_hop
    is_asking = hop and hop.id in tab.timeline.open_requests
    what = "got no answer from the server" if is_asking else "did not connect"
    return tab.timeline.load_failure or f"{url or 'The page'} {what} within {arrival.waited_ms / 1000:.1f} s"


def load_advice(tab: Tab, limit: str | None) -> str:
    """`limit` names the option that cut the wait short, if one did."""
    if limit and not tab.timeline.load_failure:
        return f"Raise {limit}, or leave it out to wait while the app is working."
    if tab.environment.is_disposable:
        return "Check that the app serves a page there. `reticle up` runs the stage, and says where its output is."
    return "Check that the app serves a page there, or run `reticle doctor <url>`."


async def navigate(
    tab: Tab,
    url: str | None = None,
    *,
    back: bool = False,
    hard: bool = False,
    timeout_ms: float | None = None,
) -> Arrival:
    """With no `url` and no `back`, it reloads. With no `timeout_ms`, it waits while the load makes progress."""
    limit_ms = LOAD_CEILING_MS if timeout_ms is None else timeout_ms
    await tab.serve_newest_code(url or tab.url)
    began, before = now_ms(), tab.timeline.latest if tab.driver else await tab.ready()
    await mark_evidence(tab, url or tab.url)
    has_page = bool(tab.timeline.document)
    within_page = bool(url and "#" in url and has_page and urldefrag(url).url == urldefrag(tab.url).url)
    driver = None if within_page or (back and has_page) else tab.driver
    is_there, action_id = within_page and url == tab.url, fresh_action_id()
    tab.tell(NavigationBegan(id=action_id, by="nobody" if is_there else "browser" if driver else "page"))
    sent_at = now_ms()
    window = tab.last_window = tab.window_of(action_id)
    tab.last_source, tab.sent_to = None, url or tab.sent_to
    if is_there:
        return Arrival(True, 0, window)
    if tab.driver:
        tab.driver.answer_leaving(stay=False)

    async def wait_for(holds: Callable[[], object]) -> bool:
        if timeout_ms is None:
            return await tab.until_loaded(holds, sent_at)
        return await tab.until(holds, timeout_ms - (now_ms() - began))

    if driver:
        going = asyncio.create_task(driver.go(url=url, back=back, hard=hard, timeout_ms=limit_ms))
        going.add_done_callback(lambda _task: tab.wake())
        try:
            # A page that is stuck as it leaves never lets the next one commit.
            if timeout_ms is not None or await wait_for(going.done):
                await going
        except ToolError:
            tab.tell(LoadEnded())
            await _raise_if_refused(tab, window)
            raise
        finally:
            going.cancel()
    else:
        await tab.ask(Navigate(action_id, url, reload=not url and not back))

    def has_arrived() -> bool:
        timeline = tab.timeline
        moved = timeline.latest is not before or was_rerouted(timeline, window.since)
        return moved and not timeline.navigating and not timeline.gone

    def is_download() -> bool:
        return not has_arrived() and any(isinstance(each, Download) for each in tab.timeline.log.since(window.since))

    def is_over() -> bool:
        return has_arrived() or is_download() or tab.gone or bool(driver and url and tab.can_be_asked)

    await wait_for(is_over)
    if driver and url and not has_arrived() and tab.can_be_asked:
        await tab.until(lambda: is_download() or has_arrived(), _DOWNLOAD_BEGINS_MS)
    if is_download():
        return Arrival(True, round(now_ms() - began), window, is_download=True)
    if not has_arrived():
        await _raise_if_refused(tab, window)
    return Arrival(has_arrived(), round(now_ms() - began), window)
