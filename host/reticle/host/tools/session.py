"""reticle_session and reticle_lease: the connected tabs."""

from reticle.host.errors import Json, ToolError
from reticle.host.flows.variables import fresh_unique
from reticle.host.leases import IDLE_SECONDS
from reticle.host.protocol.model import Strict
from reticle.host.session.navigate import navigate
from reticle.host.tools.call import Call, listing
from reticle.host.tools.registry import PageArgs, Tool

SESSION = Tool("reticle_session", "`list` (default) the connected tabs, or `end` one.", default="list", advertised=True)
LEASE = Tool(
    "reticle_lease", "Take an isolated headless tab, or give it back. It shares no cookies, storage or evidence."
)


class AcquireArgs(Strict):
    url: str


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


@LEASE.action("acquire")
async def _acquire(call: Call, args: AcquireArgs) -> Json:
    client = call.client
    # After a recording, a clean tab begins a new chain of flows.
    if not client.recording and any(each.unique == client.unique for each in client.recorded.values()):
        client.unique = fresh_unique()
    url = call.workspace.require_allowed(await call.on_stage(call.resolved(args).url))
    leases, queued = call.workspace.leases, call.workspace.browsers.is_full
    tab = await leases.acquire(call.env)
    try:
        arrival = await navigate(tab, url)
    except BaseException:
        await leases.release(tab.id)
        raise
    client.leases.add(call.use(tab).id)
    return {
        "sessionId": tab.id,
        "ready": arrival.confirmed,
        "expiresInMs": IDLE_SECONDS * 1000,
        "leased": len(leases),
        "queued": int(queued),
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
