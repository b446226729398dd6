"""reticle_look: the page, its elements and its state."""

from typing import Literal, Self

from pydantic import Field, model_validator

from reticle.host.errors import Json, ToolError, compact
from reticle.host.protocol.commands import Find, Inspect, ReadComponent, ReadState, Snapshot
from reticle.host.protocol.locators import By, Locator
from reticle.host.protocol.readings import StoreReading
from reticle.host.tools.call import Call
from reticle.host.tools.registry import PageArgs, Tool

LOOK = Tool(
    "reticle_look",
    "Read the page. `page` (default): a tree of roles, names and refs. `find`: elements by locator. "
    "`element`: one ref's box, styles and source line. `state`: the app's stores, or a ref's component.",
    default="page",
    advertised=True,
    takes_actor=True,
    only_reads=True,
)
_NOT_OF_LOCATOR = {"session_id", "attrs", "limit", "count_only"}


class SnapshotArgs(PageArgs):
    mode: Literal["full", "interactive", "status"] = "full"
    scope: str | None = Field(None, description="CSS or ref")
    diff: bool = False


class FindArgs(PageArgs):
    by: By | None = None
    value: str | None = None
    role: str | None = None
    name: str | None = None
    text: str | None = None
    label: str | None = None
    placeholder: str | None = None
    testid: str | None = None
    alt: str | None = None
    component: str | None = None
    scope: str | None = None
    is_scope: bool | None = Field(None, alias="self")
    attrs: list[str] = Field([], max_length=12, description="attributes to return")
    limit: int = Field(50, ge=1, le=1000)
    count_only: bool = Field(False, alias="count_only")

    def locator(self) -> Locator:
        return Locator.model_validate(self.model_dump(by_alias=True, exclude=_NOT_OF_LOCATOR, exclude_none=True))

    @model_validator(mode="after")
    def _is_locator(self) -> Self:
        self.locator()
        return self


class ElementArgs(PageArgs):
    ref: str


class StateArgs(PageArgs):
    store: str | None = None
    path: str | None = None
    depth: int | None = Field(None, ge=0)
    ref: str | None = None


@LOOK.action("page")
async def _page(call: Call, args: SnapshotArgs) -> Json:
    tab = await call.tab(args.session_id)
    return await tab.ask(Snapshot(args.mode, args.scope, args.diff))


@LOOK.action("find")
async def _find(call: Call, args: FindArgs) -> Json:
    tab = await call.tab(args.session_id)
    locator = call.resolved(args).locator().to_json()
    found = await tab.ask(Find(locator, 0 if args.count_only else args.limit, args.attrs))
    return dict(await tab.context.sources.in_descriptors(found))


@LOOK.action("element")
async def _element(call: Call, args: ElementArgs) -> Json:
    tab = await call.tab(args.session_id)
    return dict(await tab.context.sources.in_descriptors(await tab.ask(Inspect(args.ref))))


def _at_path(path: str, results: list[StoreReading]) -> Json:
    holders = [each for each in results if each.found]
    if len(holders) > 1:
        names = ", ".join(each.store for each in holders)
        raise ToolError("store_ambiguous", f"Several stores hold {path}: {names}.", "Name one with `store`.")
    if holders:
        return {"store": holders[0].store, "path": path, "found": True, "value": holders[0].value}
    keys, total = [key for each in results for key in each.keys][:50], sum(each.total_keys for each in results)
    named = compact(store=len(results) == 1 and results[0].store, totalKeys=total > len(keys) and total)
    return {**named, "path": path, "found": False, "availableKeys": keys}


@LOOK.action("state")
async def _state(call: Call, args: StateArgs) -> Json:
    tab = await call.tab(args.session_id)
    if args.ref:
        return {"component": await tab.ask(ReadComponent(args.ref))}
    read = await tab.ask(ReadState(args.store, args.path, args.depth))
    results, names = read.results, read.store_names
    if args.store and not results:
        advice = "Use one of `storeNames`, or register it with reticle.registerStore(name, store)."
        raise ToolError("store_not_found", f"No store is named {args.store!r}.", advice, storeNames=names)
    shown = _at_path(args.path, results) if args.path else {"stores": {each.store: each.value for each in results}}
    cut = any(each.cut for each in results)
    return {
        **shown,
        "storeNames": names,
        **compact(truncation=cut and "Deep or long values were cut. Read one with `path`."),
    }
