"""Sends a tab to another page, and waits until that page answers."""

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

DEFAULT_NAVIGATION_MS = 15000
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


async def navigate(
    tab: Tab,
    url: str | None = None,
    *,
    back: bool = False,
    hard: bool = False,
    timeout_ms: float = DEFAULT_NAVIGATION_MS,
) -> Arrival:
    """With no `url` and no `back`, it reloads."""
    await tab.serve_newest_code(url or tab.url)
    began, before = now_ms(), tab.timeline.latest if tab.driver else await tab.ready()
    await mark_evidence(tab, url or tab.url)
    has_page = bool(tab.timeline.document)
    within_page = bool(url and "#" in url and has_page and urldefrag(url).url == urldefrag(tab.url).url)
    driver = None if within_page or (back and has_page) else tab.driver
    is_there, action_id = within_page and url == tab.url, fresh_action_id()
    tab.tell(NavigationBegan(id=action_id, by="nobody" if is_there else "browser" if driver else "page"))
    window = tab.last_window = tab.window_of(action_id)
    tab.last_source = None
    if is_there:
        return Arrival(True, 0, window)
    if tab.driver:
        tab.driver.answer_leaving(stay=False)
    if driver:
        try:
            await driver.go(url=url, back=back, hard=hard, timeout_ms=timeout_ms)
        except ToolError:
            tab.tell(LoadEnded())
            await _raise_if_refused(tab, window)
            raise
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

    await tab.until(is_over, timeout_ms - (now_ms() - began))
    if driver and url and not has_arrived() and tab.can_be_asked:
        await tab.until(lambda: is_download() or has_arrived(), _DOWNLOAD_BEGINS_MS)
    if is_download():
        return Arrival(True, round(now_ms() - began), window, is_download=True)
    if not has_arrived():
        await _raise_if_refused(tab, window)
    return Arrival(has_arrived(), round(now_ms() - began), window)
