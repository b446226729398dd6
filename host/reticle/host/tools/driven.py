"""The tools that need a browser that the host drives."""

import asyncio
import base64
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

from pydantic import Field, model_validator

from reticle.host.errors import Json, compact
from reticle.host.files import write_atomically
from reticle.host.flows.model import NAME
from reticle.host.mocks import Mock
from reticle.host.protocol.commands import BoxOf
from reticle.host.protocol.model import Strict
from reticle.host.tool_names import IMAGE
from reticle.host.tools.call import Call
from reticle.host.tools.registry import PageArgs, Tool

if TYPE_CHECKING:
    from reticle.host.browser.page import DrivenPage

NETWORK_MOCK = Tool(
    "reticle_network_mock",
    "Answer a driven tab's requests, and on a stage the server's too, with canned replies, or clear them.",
)
VIEWPORT = Tool("reticle_viewport", "Resize a driven tab.")
SCREENSHOT = Tool("reticle_screenshot", "Take a picture of a driven tab, and keep it as a baseline.")
VISUAL_DIFF = Tool("reticle_visual_diff", "Compare a driven tab with a baseline from reticle_screenshot.")
TOOLS = [NETWORK_MOCK, VIEWPORT, SCREENSHOT, VISUAL_DIFF]


class Box(Strict):
    x: float
    y: float
    width: float = Field(gt=0)
    height: float = Field(gt=0)


class MockArgs(PageArgs):
    mocks: list[Mock] | None = Field(
        None, description="[{urlContains, method?, status?, body?, contentType?, delayMs?, abort?}]"
    )
    clear: bool = False

    @model_validator(mode="after")
    def _sets_or_clears(self) -> Self:
        if self.clear == (self.mocks is not None):
            raise ValueError("give either `mocks` or `clear: true`")
        return self


class ViewportArgs(PageArgs):
    width: int = Field(ge=1, le=8000)
    height: int = Field(ge=1, le=8000)


class PictureArgs(PageArgs):
    full_page: bool = False
    ref: str | None = None
    clip: Box | None = Field(None, description="{x, y, width, height}")


class ScreenshotArgs(PictureArgs):
    name: str = Field(pattern=NAME)


class DiffArgs(PictureArgs):
    baseline: str = Field(pattern=NAME)
    masks: list[Box] = []
    max_ratio: float = Field(0, ge=0, le=1)
    threshold: float = Field(0.1, ge=0, le=1)


def not_driven(reason: str = "no-cdp-provider") -> Json:
    return {
        "ok": False,
        "reason": reason,
        "recommendation": "This needs a driven tab: reticle_lease {action: acquire, url}.",
    }


async def _driven(call: Call, args: PageArgs) -> "DrivenPage | None":
    return cast("DrivenPage | None", (await call.tab(args.session_id)).driver)


@NETWORK_MOCK.action()
async def _mock(call: Call, args: MockArgs) -> Json:
    if not (page := await _driven(call, args)):
        return not_driven()
    await page.mock([(re.compile(re.escape(mock.url_contains)), mock) for mock in args.mocks or []])
    page.tab.environment.calls.rules = page.mocks.rules
    return {"applied": True, "count": len(args.mocks or [])}


@VIEWPORT.action()
async def _viewport(call: Call, args: ViewportArgs) -> Json:
    if not (page := await _driven(call, args)):
        return not_driven()
    await page.resize(args.width, args.height)
    return {"applied": True, "width": args.width, "height": args.height}


async def _picture(page: "DrivenPage", args: PictureArgs) -> bytes:
    await page.tab.ready()
    clip = await page.tab.ask(BoxOf(args.ref)) if args.ref else args.clip.to_json() if args.clip else None
    return await page.screenshot(full_page=args.full_page and not args.ref, clip=clip)


def _baseline_path(call: Call, name: str) -> Path:
    """Each system draws text in its own way."""
    return call.workspace.project.folder / "visual" / f"{name}.{sys.platform}.png"


def _baseline_for_here(call: Call, name: str) -> Path | None:
    """One whose name has no platform serves any that has none of its own."""
    own = _baseline_path(call, name)
    return next(filter(Path.exists, (own, own.with_name(f"{name}.png"))), None)


@SCREENSHOT.action()
async def _screenshot(call: Call, args: ScreenshotArgs) -> Json:
    if not (page := await _driven(call, args)):
        return not_driven("no-visual-provider")
    picture, path = await _picture(page, args), _baseline_path(call, args.name)
    replaced = bool(_baseline_for_here(call, args.name))
    write_atomically(path, picture)
    saved = {"ok": True, "saved": True, "path": str(path), "bytes": len(picture), **compact(replaced=replaced)}
    return {**saved, IMAGE: base64.b64encode(picture).decode()}


@VISUAL_DIFF.action()
async def _visual_diff(call: Call, args: DiffArgs) -> Json:
    from reticle.host.browser.images import compare

    if not (page := await _driven(call, args)):
        return not_driven("no-visual-provider")
    if not (path := _baseline_for_here(call, args.baseline)):
        return {
            "ok": False,
            "matched": False,
            "reason": "baseline-missing",
            "recommendation": f"Take it with reticle_screenshot. Each platform ({sys.platform}) has its own.",
        }
    masks = [mask.to_json() for mask in args.masks]
    difference = await asyncio.to_thread(compare, path, await _picture(page, args), masks, args.threshold)
    if difference is None:
        return {
            "ok": False,
            "matched": False,
            "reason": "dimension-mismatch",
            "recommendation": "Use the baseline's viewport and area.",
        }
    marked = call.workspace.project.folder / "diffs" / path.name
    if difference.changed:
        write_atomically(marked, difference.picture)
    ratio = difference.changed / difference.total
    return {
        "ok": True,
        "matched": ratio <= args.max_ratio,
        "changedPixels": difference.changed,
        "totalPixels": difference.total,
        "ratio": ratio,
        **compact(region=difference.region, diffPath=difference.changed and str(marked)),
    }
