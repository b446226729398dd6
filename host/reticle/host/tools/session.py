"""reticle_session and reticle_lease: the connected tabs."""

from contextlib import nullcontext
from typing import TYPE_CHECKING, cast

from pydantic import Field

from reticle._origins import origin_of
from reticle.host.browser.seeding import Seed
from reticle.host.errors import Json, ToolError
from reticle.host.flows.variables import fresh_unique
from reticle.host.leases import IDLE_SECONDS
from reticle.host.protocol.model import Strict
from reticle.host.session.navigate import navigate
from reticle.host.tools.call import Call, listing
from reticle.host.tools.registry import PageArgs, Tool

if TYPE_CHECKING:
    from reticle.host.browser.page import DrivenPage

SESSION = Tool("reticle_session", "`list` (default) the connected tabs, or `end` one.", default="list", advertised=True)
LEASE = Tool(
    "reticle_lease", "Take an isolated headless tab, or give it back. It shares no cookies, storage or evidence."
)


class AcquireArgs(Strict):
    url: str
    seed_storage: Seed | None = Field(None, description="{local?, session?, cookies?}, each {name: value}")


@SESSION.action("list")
async def _list(call: Call, _args: Strict) -> Json:
    await call.shared_tabs()
    if tabs := call.workspace.tabs.all():
        return {"sessions": list(map(listing, tabs))}
    why = next(reversed(call.workspace.refusals), "No page has connected to this project's host.")
    reason = "reticle_navigate {url} opens the app in a driven browser, with no set-up."
    step = "reopen_app" if call.workspace.tabs.any_seen else "open_app"
    return {"sessions": [], "why": why, "next_action": {"action": step, "reason": reason}}


@SESSION.action("end")
async def _end(call: Call, args: PageArgs) -> Json:
    tab = await call.tab(args.session_id)
    if not await call.workspace.leases.release(tab.id):
        call.workspace.tabs.close(tab)
        if tab.driver:
            await tab.driver.close()
    call.client.leave_tab()
    call.used = None
    return {"ended": True, "sessionId": tab.id}


async def _make_way_for(seed: Seed, call: Call, url: str) -> None:
    """A seeded lease replaces those that its caller has on that origin."""
    workspace = call.workspace
    for name, value in seed.values():
        if workspace.redactor.is_sensitive(name):
            workspace.redactor.learn(value)
    for tab in filter(None, map(workspace.tabs.get, list(call.client.leases))):
        if origin_of(tab.url) == origin_of(url):
            await workspace.leases.release(tab.id)


@LEASE.action("acquire")
async def _acquire(call: Call, args: AcquireArgs) -> Json:
    client = call.client
    # After a recording, a clean tab begins a new chain of flows.
    if not client.recording and any(each.unique == client.unique for each in client.recorded.values()):
        client.unique = fresh_unique()
    live = call.resolved(args)
    url, seed = call.workspace.require_allowed(await call.on_stage(live.url)), live.seed_storage
    if seed:
        await _make_way_for(seed, call, url)
    leases, queued = call.workspace.leases, call.workspace.browsers.is_full
    tab = await call.open_tab(call.environment_at(url), is_isolated=True)
    try:
        async with cast("DrivenPage", tab.driver).seeded(seed, url) if seed else nullcontext():
            arrival = await navigate(tab, url)
    except BaseException:
        await leases.release(tab.id)
        raise
    call.use(tab)
    return {
        "sessionId": tab.id,
        "ready": arrival.confirmed,
        "expiresInMs": IDLE_SECONDS * 1000,
        "leased": len(leases),
        "queued": int(queued),
        **tab.stage_field,
    }


@LEASE.action("release")
async def _release(call: Call, args: PageArgs) -> Json:
    tab_id = args.session_id or call.client.tab_id or ""
    # A lease that ended with its host or its time is given up all the same.
    was_lost = tab_id == call.client.tab_id and call.client.is_isolated and call.has_lost_tab
    if not await call.workspace.leases.release(tab_id) and not was_lost:
        raise ToolError(
            "session_not_found", f"{tab_id or 'This client'} holds no lease.", "reticle_session lists the leased tabs."
        )
    if call.client.tab_id == tab_id:
        call.client.leave_tab()
    return {"released": True}
