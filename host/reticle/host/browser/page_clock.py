"""Keeps a driven tab's date with that of its stage."""

import os

from reticle._scripts import script
from reticle.host.browser.target import Target
from reticle.host.environment import Environment, HeldClock
from reticle.host.time_zones import local_zone


class PageClock:
    def __init__(self, target: Target, environment: Environment) -> None:
        self._target, self._environment = target, environment
        self._followed: HeldClock | None = None
        self._zone = ""

    @property
    def script(self) -> str:
        held = self._environment.clock
        return f"(()=>{{{script('suite-clock.js')};clock.move({held.offset_ms})}})();" if held else ""

    async def follow(self) -> None:
        """For the pages that it loads from now on. Each reset of the stage moves the clock."""
        if (held := self._environment.clock) == self._followed:
            return
        self._followed = held
        await self._target.set_script("clock", self.script)
        zone = held.zone if held and held.zone != local_zone(os.environ) else ""
        if zone != self._zone:
            self._zone = zone
            self._target.session.send("Emulation.setTimezoneOverride", {"timezoneId": zone})
