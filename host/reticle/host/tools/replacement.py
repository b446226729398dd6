"""Gives a client that navigates a new tab, if its lease is lost or its page is stuck."""

from urllib.parse import urljoin

from pydantic import ValidationError

from reticle._origins import origin_of
from reticle.host.errors import Json
from reticle.host.session.destination import Destination
from reticle.host.timeline.requests import route_of
from reticle.host.tool_names import resolve
from reticle.host.tools.call import Call
from reticle.host.tools.navigate import NAVIGATE, NavigateArgs


def _address(destination: Destination, base: str) -> str:
    """Empty if a new tab cannot go there."""
    try:
        address = "" if destination.back or destination.mail else urljoin(base, (destination.url or "").strip())
    except ValueError:
        return ""
    return address if origin_of(address) else ""


async def _replace(call: Call, args: NavigateArgs) -> str | None:
    """Returns the address to open in the new tab, if one was needed."""
    client, old = call.client, call.client.last_tab
    if client.confinement or args.session_id not in (None, client.tab_id):
        return None
    was_stuck = bool(old and await old.end_if_stuck())
    if old and old.driver and client.is_isolated:
        await old.driver.catch_up()  # It closes the tab if the browser has gone.
    live = call.resolved(args)
    address = _address(live, old.url if old else "")
    if args.session_id or not (address and call.has_lost_tab and (client.is_isolated or was_stuck)):
        return None
    stages = call.workspace.tabs.environments.stages
    if old and old.environment.is_disposable and old.environment not in stages and not origin_of(live.url or ""):
        address, old = await call.on_stage(route_of(address)), None  # The tab closed because its stage ended.
    call.workspace.require_allowed(address)
    lost = f"Tab {client.tab_id} {'was stuck in a script' if was_stuck else 'has closed'}."
    is_same_app = old and origin_of(address) == origin_of(old.url)
    environment = old.environment if old and is_same_app else call.environment_at(address)
    await call.workspace.leases.release(client.tab_id or "")
    tab = call.use(await call.open_tab(environment, is_isolated=client.is_isolated))
    client.news.append(f"{lost} {tab.id} takes its place{', with no cookies or storage' * tab.leased}.")
    return args.url if origin_of(args.url or "") else address


async def with_tab_replaced(call: Call, name: str, args: Json) -> Json:
    """The arguments to run the tool with. A new tab has nothing to reload, so it is given the old one's address."""
    if name == "reticle_run" and isinstance(args.get("args", {}), dict):
        inner = resolve(str(args.get("tool")), args.get("args", {}))
        return {**args, "args": await with_tab_replaced(call, *inner)} if inner[0] == NAVIGATE.name else args
    if name != NAVIGATE.name:
        return args
    try:
        parsed = NavigateArgs.model_validate({key: value for key, value in args.items() if value is not None})
    except ValidationError:
        return args  # The tool says what is wrong with them.
    address = await _replace(call, parsed)
    return {**args, "url": address, "reload": False} if address else args
