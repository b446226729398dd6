"""Asks a tab for a picture."""

import asyncio
from contextlib import suppress

from reticle.host.errors import ToolError
from reticle.host.protocol.commands import TakePicture
from reticle.host.protocol.pictures import Picture
from reticle.host.session.tab import Tab
from reticle.host.viewer.picture_store import PictureStore

_WAIT_SECONDS = 3


async def picture_of(tab: Tab, album: PictureStore) -> Picture | None:
    with suppress(ToolError, TimeoutError):
        if document := tab.can_be_asked and tab.timeline.document:
            async with asyncio.timeout(_WAIT_SECONDS):
                return album.receive(await tab.command(document, TakePicture(album.known_assets)))
    return None
