"""One call of a tool, and what the host remembers about the client that made it."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.recording import Recording
from reticle.host.flows.runner import Runner
from reticle.host.flows.variables import Variables, fresh_unique
from reticle.host.protocol.model import Strict
from reticle.host.session.tab import Tab
from reticle.host.workspace import Workspace

M = TypeVar("M", bound=Strict)
_WAITING_SECONDS = 4
_BOOT_SECONDS = 15


@dataclass(frozen=True)
class Confinement:
    """The bounds of a model in the host."""

    tab: Tab
    origin: str
    may_confirm: bool


@dataclass
class Client:
    tab_id: str | None = None
    unique: str = field(default_factory=fresh_unique)
    recording: Recording | None = None
    recorded: dict[str, Recording] = field(default_factory=dict)
    leases: set[str] = field(default_factory=set)
    confinement: Confinement | None = None
    runner: Runner | None = None
    """Kept between the flows of one pytest process, so that a login runs once."""


def listing(tab: Tab) -> Json:
    return {
        "sessionId": tab.id,
        "url": tab.url,
        **compact(title=tab.timeline.title),
        "via": tab.via,
        **tab.health(),
        "hidden": tab.timeline.hidden,
        "realInputAvailable": bool(tab.driver),
        "leased": tab.leased,
        **compact(versionSkew=tab.timeline.skew),
    }


@dataclass
class Call:
    workspace: Workspace
    client: Client
    env: dict[str, str]
    progress: Callable[[Json], None] = lambda _report: None
    used: Tab | None = None

    def resolved(self, args: M) -> M:
        """The arguments with their `{{...}}` references filled in."""
        return Variables(self.env, self.client.unique, self.workspace.redactor).fill_model(args)

    async def shared_tabs(self) -> list[Tab]:
        """Those that no one has leased. A page that has just asked for a host gets the time to connect."""
        tabs, mark = self.workspace.tabs, self.workspace.project.waiting_file
        if not tabs.all() and mark.exists() and time.time() - mark.stat().st_mtime < _WAITING_SECONDS:
            await tabs.arrival(_BOOT_SECONDS)
        return [tab for tab in tabs.all() if not tab.leased]

    async def find_tab(self, session_id: str | None) -> Tab | None:
        if self.client.confinement:
            return self.client.confinement.tab
        if tab := self.workspace.tabs.get(session_id or self.client.tab_id):
            return tab
        shared = await self.shared_tabs()
        if len(shared) > 1:
            # One that was just closed looks, for a moment, like one that is between two pages.
            await asyncio.gather(*(tab.back_or_gone() for tab in shared if not tab.driver))
            shared = await self.shared_tabs()
        sessions = list(map(listing, shared))
        if session_id:
            advice = "Use one of the sessions listed, or open the app with reticle_navigate {url}."
            raise ToolError("session_not_found", f"No tab is called {session_id!r}.", advice, sessions=sessions)
        choices = shared if len(shared) < 2 else [tab for tab in shared if tab.timeline.focused and not tab.driver]
        if shared and len(choices) != 1:
            advice = "Name one with `sessionId`."
            raise ToolError("session_ambiguous", f"{len(shared)} tabs are connected.", advice, sessions=sessions)
        return next(iter(choices), None)

    def use(self, tab: Tab) -> Tab:
        self.client.tab_id, self.used = tab.id, tab
        self.workspace.leases.renew(tab)
        return tab

    async def tab(self, session_id: str | None) -> Tab:
        previous = self.client.tab_id
        if previous and not (session_id or self.client.confinement) and not self.workspace.tabs.get(previous):
            # Another tab may be someone else's, so the change is never made silently.
            self.client.tab_id = None
            advice = "Open the app again with reticle_navigate {url}, or pick a tab from reticle_session."
            raise ToolError("tab_gone", f"Tab {previous} has closed.", advice)
        if tab := await self.find_tab(session_id):
            return self.use(tab)
        raise ToolError("no_session", "No tab is connected.", "Open the app with reticle_navigate {url}.")
