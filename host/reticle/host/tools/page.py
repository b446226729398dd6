"""The further tools that work in any tab."""

from typing import get_args

from pydantic import Field

from reticle.host.errors import Json, compact
from reticle.host.protocol.commands import Find, ListAnimations, ReadCapabilities, ReadStorage, ScrollList, SetClock
from reticle.host.protocol.locators import By, Locator
from reticle.host.protocol.vocabulary import Area
from reticle.host.redaction import MASK
from reticle.host.session.tab import Tab
from reticle.host.tools.call import Call
from reticle.host.tools.registry import PageArgs, Tool

CLOCK = Tool("reticle_clock", "Freeze the page's timers and date, move them on, or let them run again.")
STORAGE = Tool("reticle_storage", "Read local storage, session storage and cookies.")
CAPABILITIES = Tool("reticle_capabilities", "List the test ids, signals, stores and journeys that the app declares.")
SCROLL_TO = Tool("reticle_scroll_to", "Scroll a virtual list until a row is mounted.")
ANIMATIONS = Tool("reticle_animations", "List the running animations.")
TOOLS = [CLOCK, STORAGE, CAPABILITIES, SCROLL_TO, ANIMATIONS]


class ClockArgs(PageArgs):
    freeze: bool | None = None
    advance_ms: int | None = Field(None, ge=0)
    reset: bool | None = None


class StorageArgs(PageArgs):
    area: Area | None = None
    key: str | None = None


class ScrollArgs(PageArgs):
    by: By
    value: str = Field(min_length=1)
    name: str | None = None
    container: str | None = Field(None, description="CSS or ref")
    max_scrolls: int = Field(20, ge=0, le=1000)
    target_index: int | None = Field(None, ge=0, description="with totalCount, jumps there first")
    total_count: int | None = Field(None, ge=1)


@CLOCK.action()
async def _clock(call: Call, args: ClockArgs) -> Json:
    tab = await call.tab(args.session_id)
    if call.client.recording:
        call.client.recording.problems.append("it used reticle_clock, which a flow does not replay")
    return await tab.ask(SetClock(args.freeze, args.advance_ms, args.reset))


async def _area(tab: Tab, area: Area) -> Json:
    if area == "cookies" and tab.driver:
        return {name: MASK if http_only else value for name, value, http_only in await tab.driver.cookies()}
    return dict(await tab.ask(ReadStorage(area)))


@STORAGE.action()
async def _storage(call: Call, args: StorageArgs) -> Json:
    tab = await call.tab(args.session_id)
    areas = {area: await _area(tab, area) for area in ([args.area] if args.area else get_args(Area))}
    if args.key is None:
        quote = tab.context.redactor.quote
        return {
            area: {key: quote(value, limit=2000) if len(value) > 2000 else value for key, value in held.items()}
            for area, held in areas.items()
        }
    area = next((area for area, held in areas.items() if args.key in held), None)
    return {"key": args.key, "found": bool(area), **({"area": area, "value": areas[area][args.key]} if area else {})}


@CAPABILITIES.action()
async def _capabilities(call: Call, args: PageArgs) -> Json:
    return dict(await (await call.tab(args.session_id)).ask(ReadCapabilities()))


@SCROLL_TO.action()
async def _scroll_to(call: Call, args: ScrollArgs) -> Json:
    tab, live = await call.tab(args.session_id), call.resolved(args)
    locator = Locator.model_validate(
        {"by": live.by, "value": live.value, "name": live.name, "scope": live.container}
    ).to_json()
    share = (args.target_index + 0.5) / args.total_count if args.target_index is not None and args.total_count else None
    scrolls, at_end = 0, False
    while (
        not (found := (await tab.ask(Find(locator, limit=1)))["elements"]) and scrolls < args.max_scrolls and not at_end
    ):
        at_end = not await tab.ask(ScrollList(live.container, share)) and share is None
        scrolls, share = scrolls + 1, None
    element = found and await tab.context.sources.in_descriptors(found[0])
    return {"found": bool(found), **compact(element=element), "scrolls": scrolls, "exhausted": at_end and not found}


@ANIMATIONS.action()
async def _animations(call: Call, args: PageArgs) -> Json:
    return {"animations": await (await call.tab(args.session_id)).ask(ListAnimations())}
