"""The environment of a server that the user runs. Reticle only visits it, and can put nothing back."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from pathlib import Path

from reticle.host.environment import Environment, OutboundCalls, Snapshot
from reticle.host.lines.collector import LineCollector
from reticle.host.protocol.server import Database
from reticle.host.rows.addresses import identity_of, is_local
from reticle.host.settings import Settings
from reticle.host.timeline.server_log import ServerLog


class OwnServer(Environment):
    is_disposable = is_sealed = has_agent = records_lines = False
    proxy_port = None

    def __init__(self, code: Path, settings: Callable[[], Settings], server: ServerLog) -> None:
        self.id, self.url, self.code = "", "", code
        self.calls, self.lines, self.stamps, self.scripts = OutboundCalls(), LineCollector(), {}, {}
        self._settings, self._server = settings, server

    def at(self, url: str) -> "OwnServer":
        addressed = copy(self)
        addressed.url, addressed.calls = url, OutboundCalls()
        return addressed

    @property
    def databases(self) -> list[Database]:
        """One on another machine is read only if the settings name it."""
        app, named = self._settings().app, list[Database]()
        with suppress(ValueError):  # A variable that it needs may be set only for a stage.
            named = app.databases(self.code, {}) if app else []
        opened = [database for each in self._server.living() if not each.stage for database in each.databases]
        known = set(map(identity_of, named))
        # What the app has opened says more than the settings, as under a test's own database.
        usable = (each for each in opened or named if each.name and (is_local(each) or identity_of(each) in known))
        return list({identity_of(each): each for each in usable}.values())

    async def refresh(self) -> None:
        return None

    async def save(self) -> Snapshot:
        return Snapshot()

    async def reset(self, snapshot: Snapshot | None = None) -> bool:
        """The data stays as it is."""
        return True

    def check(self) -> None:
        return None
