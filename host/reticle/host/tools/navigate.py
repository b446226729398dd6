"""reticle_navigate: load a page, opening the driven browser if no tab is there."""

from urllib.parse import urldefrag

from pydantic import Field

from reticle._origins import origin_of
from reticle.host.errors import Json, ToolError, compact
from reticle.host.session.destination import Destination, address_of
from reticle.host.session.navigate import load_advice, navigate, why_unconfirmed
from reticle.host.session.tab import Tab
from reticle.host.tools.call import Call
from reticle.host.tools.registry import PageArgs, Tool

NAVIGATE = Tool(
    "reticle_navigate",
    "Load a URL (or a path, on a stage), reload, go back, or follow a link in a mail that the app sent. "
    "With no tab connected, it opens a browser.",
    advertised=True,
    takes_actor=True,
)


class NavigateArgs(PageArgs, Destination):
    timeout_ms: int | None = Field(None, alias="timeout_ms", ge=0, le=120_000)


def _can_go(call: Call, tab: Tab, url: str) -> bool:
    """A driven tab never changes its environment, and no other tab is sent to a stage: it would have no proxy."""
    target = call.environment_at(url)
    if tab.opened_in:
        return tab.opened_in is target or (tab.opened_in.is_disposable and origin_of(tab.url) == origin_of(url))
    return not target.is_disposable or tab.environment is target


async def _in_place_of(call: Call, old: Tab, url: str) -> Tab:
    if old.leased and old.id in call.client.leases:
        await call.workspace.leases.release(old.id)
    elif old.driver and old.clients == {call.client.name}:
        await old.driver.close()
    return call.use(await call.open_tab(call.environment_at(url), is_isolated=old.leased))


async def _tab_for(call: Call, args: NavigateArgs) -> Tab:
    url, origin = args.url or "", origin_of(args.url or "")
    if call.client.confinement or not origin:
        return await call.tab(args.session_id)
    call.workspace.require_allowed(url)
    if args.session_id:
        named = await call.tab(args.session_id)
        return named if _can_go(call, named, url) else await _in_place_of(call, named, url)
    for each in call.workspace.tabs.all():
        if each.driver and (each.id == call.client.tab_id or not each.timeline.document):
            await each.driver.catch_up()  # It closes the tab if the browser has gone.
    own = call.workspace.tabs.get(call.client.tab_id)
    if own and (own.via != "middleware" or origin_of(own.url) == origin):
        return call.use(own) if _can_go(call, own, url) else await _in_place_of(call, own, url)
    # A person's tab would be lost on an origin that may have no middleware.
    usable = [
        tab
        for tab in await call.shared_tabs()
        if (tab.opened_in is call.environment_at(url) if tab.driver else origin_of(tab.url) == origin)
    ]
    if not usable:
        return call.use(await call.open_tab(call.environment_at(url)))
    tab = usable[0] if len(usable) == 1 else await call.tab(None)
    return call.use(tab if tab in usable else await call.open_tab(call.environment_at(url)))


async def _keeps_path_in_tab(call: Call, args: NavigateArgs) -> bool:
    """Else a path means the stage. A tab that the client has not chosen may be a person's, on their own data."""
    client = call.client
    has_chosen = args.session_id or client.confinement or call.workspace.tabs.get(client.tab_id)
    if not (has_chosen and (tab := await call.find_tab(args.session_id)) and origin_of(tab.url)):
        return False
    is_held = args.session_id or client.confinement or client.recording or tab.leased or not tab.driver
    return bool(is_held or tab.environment.is_disposable)


@NAVIGATE.action()
async def _navigate(call: Call, args: NavigateArgs) -> Json:
    live = call.resolved(args)
    if live.url and not origin_of(live.url) and not await _keeps_path_in_tab(call, args):
        live = live.model_copy(update={"url": await call.on_stage(live.url)})
    if live.url and not origin_of(live.url) and not await call.find_tab(args.session_id):
        raise ToolError(
            "invalid_url",
            f"No tab is open to resolve {live.url!r} against.",
            "Give a whole URL, such as http://localhost:8000/, or run `reticle init` to set up a stage.",
        )
    tab = await _tab_for(call, live)
    async with tab.lock:
        url = await address_of(live, tab, tab.url, call.workspace.origins())
        if url and (bounds := call.client.confinement) and origin_of(url) != bounds.origin:
            raise ToolError("origin_not_allowed", f"{origin_of(url)} is outside the app.", f"Stay on {bounds.origin}.")
        arrival = await navigate(tab, url, back=live.back, hard=live.hard, timeout_ms=live.timeout_ms)
        if call.client.recording:
            await call.client.recording.navigated(tab, args, url, arrival.window)
    advice = load_advice(tab, None if live.timeout_ms is None else "timeout_ms")
    why = tab.timeline.load_failure or f"{why_unconfirmed(tab, url, arrival)}. {advice}"
    is_elsewhere = url and urldefrag(tab.url).url.rstrip("/") != urldefrag(url).url.rstrip("/")
    moved = arrival.confirmed and is_elsewhere and not arrival.is_download
    notes = [*tab.notes.values(), *(["that address is a download, so the page stayed"] if arrival.is_download else [])]
    return {
        "ok": True,
        "url": url or tab.url,
        "confirmed": arrival.confirmed,
        "sessionId": tab.id,
        "waitedMs": arrival.waited_ms,
        **tab.stage_field,
        **compact(landedOn=moved and tab.url, note="; ".join(notes), reason=not arrival.confirmed and why),
    }
