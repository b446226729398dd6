"""One call of a tool, and what the host remembers about the client that made it."""

import asyncio
import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from reticle.host.browser.browsers import Actor
from reticle.host.environment import Environment
from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.recording import Recording
from reticle.host.flows.results import Played
from reticle.host.flows.runner import Runner
from reticle.host.flows.variables import Variables, fresh_unique
from reticle.host.protocol.model import Strict
from reticle.host.recorder.recorder import Recorder
from reticle.host.session.tab import Tab
from reticle.host.stage.stages import ClientStages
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


class Human(Protocol):
    """The recording of a person."""

    recorder: Recorder

    def spelt(self) -> Recording: ...

    async def stop(self) -> None: ...

    async def save(self, name: str, labels: Sequence[str], needs: Sequence[str], *, footprint: bool) -> Json: ...

    async def abandon(self) -> Json | None: ...


@dataclass
class Client:
    tab_id: str | None = None
    """Kept when the tab closes, until the client turns to another."""
    name: str = field(default_factory=lambda: secrets.token_hex(8))
    is_isolated: bool = False
    """Whether that tab was leased."""
    last_tab: Tab | None = None
    knows_of_loss: bool = False
    lost_recordings: list[str] = field(default_factory=list)
    """Those that ended with an earlier host."""
    news: list[str] = field(default_factory=list)
    """What it has lost, for its next reply."""
    unique: str = field(default_factory=fresh_unique)
    recording: Recording | None = None
    human: Human | None = None
    recorded: dict[str, Recording] = field(default_factory=dict)
    leases: set[str] = field(default_factory=set)
    confinement: Confinement | None = None
    stages: ClientStages = field(default_factory=ClientStages)
    url: str | None = None
    """Of a test's own server."""
    just_proved: list[Played] = field(default_factory=list)
    """By a crawl, for the run of the suite that follows it."""
    runner: Runner | None = None
    """Kept between the flows of one pytest process, so that a login runs once."""

    async def end_human_recording(self) -> None:
        human, self.human = self.human, None
        if human and (draft := await human.abandon()):
            self.news.append(f"The person's unsaved recording is kept as the draft {draft['name']!r}.")

    def leave_tab(self) -> None:
        if self.last_tab:
            self.last_tab.clients.discard(self.name)
        self.tab_id = self.last_tab = None
        self.is_isolated = self.knows_of_loss = False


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
        workspace = self.workspace
        return Variables(self.env, self.client.unique, workspace.redactor, workspace.tabs.server).fill_model(args)

    async def on_stage(self, url: str) -> str:
        """A path alone is on the client's stage, if the project has one."""
        if not url.startswith("/") or url.startswith("//") or not self.workspace.stages.app:
            return url
        return (await self.workspace.stages.live(self.client.stages)).url + url[1:]

    async def open_tab(self, environment: Environment, *, is_isolated: bool = False) -> Tab:
        """An isolated one is the client's lease."""
        page = await self.workspace.browsers.open(environment, self.env, Actor() if is_isolated else None)
        if is_isolated:
            self.workspace.leases.hold(page)
            self.client.leases.add(page.tab.id)
        return page.tab

    def environment_at(self, url: str) -> Environment:
        return self.workspace.tabs.environments.at(url)

    @property
    def has_lost_tab(self) -> bool:
        return bool(self.client.tab_id) and not self.workspace.tabs.get(self.client.tab_id)

    async def shared_tabs(self) -> list[Tab]:
        """Those that the client may take without naming one. A page that has just asked for a host gets the time."""
        tabs, mark = self.workspace.tabs, self.workspace.project.waiting_file
        if not tabs.all() and mark.exists() and time.time() - mark.stat().st_mtime < _WAITING_SECONDS:
            await tabs.arrival(_BOOT_SECONDS)
        shared = [tab for tab in tabs.all() if not tab.leased]
        if not self.has_lost_tab:
            return shared
        # It means to go on in a tab of its own, and must not land in another's.
        return [] if self.client.is_isolated else [tab for tab in shared if not tab.clients]

    def _gone(self, tab_id: str) -> ToolError:
        advice = "Open the app again with reticle_navigate {url} and no sessionId, or pick a tab from reticle_session."
        return ToolError("tab_gone", f"Tab {tab_id} has closed.", advice)

    async def find_tab(self, session_id: str | None) -> Tab | None:
        if self.client.confinement:
            return self.client.confinement.tab
        if tab := self.workspace.tabs.get(session_id or self.client.tab_id):
            return tab
        if session_id and self.workspace.tabs.once_had(session_id):
            raise self._gone(session_id)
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
        client, self.used = self.client, tab
        if not client.confinement:
            client.leave_tab()
            client.tab_id, client.last_tab, client.is_isolated = tab.id, tab, tab.leased
            tab.clients.add(client.name)
        self.workspace.leases.renew(tab)
        return tab

    async def tab(self, session_id: str | None) -> Tab:
        client = self.client
        is_lost = self.has_lost_tab and not (session_id or client.confinement)
        if is_lost and (client.is_isolated or not client.knows_of_loss):
            # Another tab may be someone else's, so the change is never made silently.
            client.knows_of_loss = True
            raise self._gone(client.tab_id or "")
        if tab := await self.find_tab(session_id):
            return self.use(tab)
        if is_lost:
            raise self._gone(client.tab_id or "")
        raise ToolError("no_session", "No tab is connected.", "Open the app with reticle_navigate {url}.")
