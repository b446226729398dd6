"""Sends a tab to another page, and waits until that page answers."""

from dataclasses import dataclass
from urllib.parse import urldefrag

from reticle.host.errors import ToolError
from reticle.host.protocol.events import RouteChange
from reticle.host.session.causes import Departure, Window
from reticle.host.session.log import now_ms
from reticle.host.session.tab import Tab

DEFAULT_NAVIGATION_MS = 15000


@dataclass(frozen=True)
class Arrival:
    confirmed: bool
    waited_ms: int
    window: Window


async def navigate(
    tab: Tab,
    url: str | None = None,
    *,
    back: bool = False,
    hard: bool = False,
    timeout_ms: float = DEFAULT_NAVIGATION_MS,
) -> Arrival:
    """With no `url` and no `back`, it reloads."""
    began, before = now_ms(), tab.latest if tab.driver else await tab.ready()
    action = tab.begin(is_navigation=True)
    tab.last_window, tab.last_source, tab.load_failure = Window.of(action), None, None
    within_page = bool(url and "#" in url and tab.document and urldefrag(url).url == urldefrag(tab.url).url)
    if within_page and url == tab.url:
        return Arrival(True, 0, tab.last_window)
    if tab.driver and not within_page and not (back and tab.document):
        tab.causes.adopt(f"after {before.id if before else tab.id}", action.id, "direct")
        tab.depart(Departure("", action.id, "direct"))
        tab.left_at = now_ms()
        try:
            await tab.driver.go(url=url, back=back, hard=hard, timeout_ms=timeout_ms)
        except ToolError:
            tab.stay()
            raise
    else:
        tab.causes.adopt(f"after {before.id if before else tab.id}", action.id, "direct")
        await tab.ask_page("navigate", url=url, reload=not url and not back, actionId=action.id)

    def has_arrived() -> bool:
        moved = tab.latest is not before or any(isinstance(event, RouteChange) for event in tab.log.since(action.since))
        return moved and not tab.navigating and not tab.gone

    def is_over() -> bool:
        stayed = bool(tab.driver and url and not within_page and tab.document and not tab.navigating)
        return has_arrived() or tab.gone or stayed

    await tab.until(is_over, timeout_ms - (now_ms() - began))
    return Arrival(has_arrived(), round(now_ms() - began), tab.last_window)
