"""Keeps a driven tab's date with that of its stage."""

import os
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Error, Page

from reticle._scripts import script
from reticle.host.environment import Environment, HeldClock
from reticle.host.time_zones import local_zone


class PageClock:
    def __init__(self, page: Page, environment: Environment) -> None:
        self._page, self._environment = page, environment
        self._followed: HeldClock | None = None
        self._added: Any = None
        """Takes the script away again."""
        self._zone = ""

    @property
    def script(self) -> str:
        held = self._environment.clock
        return f"(()=>{{{script('suite-clock.js')};clock.move({held.offset_ms})}})();" if held else ""

    async def follow(self, session: CDPSession) -> None:
        """For the pages that it loads from now on. Each reset of the stage moves the clock."""
        if (held := self._environment.clock) == self._followed:
            return
        self._followed, earlier = held, self._added
        with suppress(Error):
            self._added = await self._page.add_init_script(self.script) if held else None
            if earlier:
                await earlier.close()
            zone = held.zone if held and held.zone != local_zone(os.environ) else ""
            if zone != self._zone:
                self._zone = zone
                await session.send("Emulation.setTimezoneOverride", {"timezoneId": zone})
