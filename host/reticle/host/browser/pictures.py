"""Screenshots that show no secret."""

import asyncio
import base64
import math
from contextlib import suppress

from reticle.host.browser.devtools import DevToolsError
from reticle.host.browser.target import Target
from reticle.host.errors import Json
from reticle.host.protocol.commands import Legible, ReadLegible
from reticle.host.protocol.dom import Box
from reticle.host.session.tab import Tab

_PICTURE_SECONDS = 10
# A caret blinks, so two pictures of one page would differ. An adopted sheet hides it with no change to the DOM.
_HIDE_CARET = """async () => {
  (globalThis.noCaret ??= new CSSStyleSheet()).replaceSync("* { caret-color: transparent !important }");
  let root = document;
  while (root.activeElement?.shadowRoot) root = root.activeElement.shadowRoot;
  if (!root.adoptedStyleSheets.includes(noCaret)) root.adoptedStyleSheets.push(noCaret);
  await document.fonts.ready;
  const boxes = [document.documentElement, document.body].filter(Boolean);
  const largest = (side) => Math.max(1, ...boxes.flatMap((box) => [box[`scroll${side}`], box[`offset${side}`] ?? 0]));
  return { x: scrollX, y: scrollY, width: largest("Width"), height: largest("Height") };
}"""
_SHOW_CARET = "() => void globalThis.noCaret?.replaceSync('')"


def _within(clip: Json | None, width: int, height: int) -> Json:
    box = clip or {"x": 0, "y": 0, "width": width, "height": height}
    left, top = max(box["x"], 0), max(box["y"], 0)
    right, bottom = min(box["x"] + box["width"], width), min(box["y"] + box["height"], height)
    if right <= left or bottom <= top:
        raise DevToolsError("the area to picture is outside the page")
    return {"x": left, "y": top, "width": math.floor(right - left + 1e-3), "height": math.floor(bottom - top + 1e-3)}


async def _picture(target: Target, full_page: bool, clip: Json | None) -> bytes:
    try:
        async with asyncio.timeout(_PICTURE_SECONDS):
            page = await target.evaluate(_HIDE_CARET, apart=True)
            area = _within(clip, page["width"], page["height"]) if full_page else _within(clip, *target.size)
            if not full_page:
                area |= {"x": area["x"] + page["x"], "y": area["y"] + page["y"]}
            is_larger = full_page and (page["width"] > target.size[0] or page["height"] > target.size[1])
            params = {"clip": area | {"scale": 1}, "captureBeyondViewport": is_larger}
            return base64.b64decode((await target.session.send("Page.captureScreenshot", params))["data"])
    except TimeoutError:
        raise DevToolsError(f"it gave no picture in {_PICTURE_SECONDS} s") from None
    finally:
        with suppress(DevToolsError, TimeoutError):
            await asyncio.wait_for(target.evaluate(_SHOW_CARET, apart=True), 1)


async def _legible(tab: Tab) -> list[Legible]:
    """Nothing is known of a page without the probe, such as the browser's error page."""
    document = tab.timeline.document
    return [await tab.command(document, ReadLegible())] if document else []


def _secret_boxes(tab: Tab, legible: Legible) -> list[Box]:
    redactor = tab.context.redactor
    for secret in legible.secrets:
        redactor.learn(secret)
    return [*legible.secret_fields, *(each for each in legible.others if redactor.text(each.text) != each.text)]


async def masked_picture(target: Target, tab: Tab, full_page: bool, clip: Json | None) -> bytes:
    """The masks are painted afterwards, so the app sees no change. They cover where a secret was before and after."""
    readings = await _legible(tab)
    picture = await _picture(target, full_page, clip)
    for legible in readings + await _legible(tab):
        if boxes := _secret_boxes(tab, legible):
            from reticle.host.browser.images import blacked_out

            x, y = (legible.scroll.x, legible.scroll.y) if full_page else (0, 0)
            if clip:
                x, y = x - max(clip["x"], 0), y - max(clip["y"], 0)
            picture = await asyncio.to_thread(blacked_out, picture, boxes, x, y)
    return picture
