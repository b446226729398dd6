"""Screenshots that show no secret."""

import asyncio
from typing import Any

from playwright.async_api import Page

from reticle.host.protocol.commands import Legible, ReadLegible
from reticle.host.protocol.dom import Box
from reticle.host.session.tab import Tab


async def _legible(tab: Tab) -> list[Legible]:
    """Nothing is known of a page without the probe, such as the browser's error page."""
    document = tab.timeline.document
    return [await tab.command(document, ReadLegible())] if document else []


def _secret_boxes(tab: Tab, legible: Legible) -> list[Box]:
    redactor = tab.context.redactor
    for secret in legible.secrets:
        redactor.learn(secret)
    return [*legible.secret_fields, *(each for each in legible.others if redactor.text(each.text) != each.text)]


async def masked_picture(page: Page, tab: Tab, full_page: bool, clip: Any) -> bytes:
    """The masks are painted afterwards, so the app sees no change. They cover where a secret was before and after."""
    readings = await _legible(tab)
    picture = await page.screenshot(full_page=full_page, clip=clip, timeout=10_000)
    for legible in readings + await _legible(tab):
        if boxes := _secret_boxes(tab, legible):
            from reticle.host.browser.images import blacked_out

            x, y = (legible.scroll.x, legible.scroll.y) if full_page else (0, 0)
            if clip:
                x, y = x - max(clip["x"], 0), y - max(clip["y"], 0)
            picture = await asyncio.to_thread(blacked_out, picture, boxes, x, y)
    return picture
