"""A tab as the tools use it: its timeline, the probe to ask, and the browser if the host drives it."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

from reticle.host.clock import now_ms
from reticle.host.environment import Environment
from reticle.host.errors import Json, ToolError, compact
from reticle.host.protocol.commands import Command
from reticle.host.protocol.person import PersonInput
from reticle.host.protocol.readings import PageStatus
from reticle.host.protocol.session import ActionBegan, LoadEnded, NavigationBegan
from reticle.host.redaction import Redactor
from reticle.host.rows.watch import RowWatch
from reticle.host.session.agents import Agents
from reticle.host.session.authors import AUTHOR, Authors
from reticle.host.session.driver import Driver
from reticle.host.session.environments import Environments
from reticle.host.session.link import DocumentGone, ProbeLink
from reticle.host.settings import Settings
from reticle.host.sources import SourcePaths
from reticle.host.timeline.assemble import Look, StoryContext, activity_in, story_of
from reticle.host.timeline.causes import Window
from reticle.host.timeline.documents import advance
from reticle.host.timeline.story import Story
from reticle.host.timeline.timeline import GONE_AFTER_MS, LOAD_CEILING_MS, STALL_MS, Document, Timeline
from reticle.host.timeline.timelines import Message

R = TypeVar("R")


def fresh_action_id() -> str:
    return f"a{secrets.token_hex(4)}"


async def _leave_alone() -> bool:
    """A person's own tab is not ours to close."""
    return False


def _was_stuck(tab_id: str) -> ToolError:
    return ToolError(
        "page_unresponsive",
        f"A script of the page never returned, so it was stopped and tab {tab_id} was closed.",
        "Look for an endless loop in the app. reticle_navigate, with no sessionId, opens a new tab.",
    )


@dataclass
class ProjectContext:
    """What all tabs share."""

    settings: Settings
    redactor: Redactor
    sources: SourcePaths


@dataclass
class StageMark:
    environment: Environment
    value: object
    last_read: object = None


class TabRegistry(Protocol):
    links: dict[str, ProbeLink]
    agents: Agents
    environments: Environments

    def feed(self, sender: str, message: Message) -> object: ...

    def all(self) -> list["Tab"]: ...


class Tab:
    def __init__(self, timeline: Timeline, context: ProjectContext, tabs: TabRegistry) -> None:
        self.id = timeline.id
        self.via = timeline.via
        self.context = context
        self.agents = tabs.agents
        self.driver: Driver | None = None
        self.sent_to: str | None = None
        """The address of its last navigation, until something is done there."""
        self.opened_in: Environment | None = None
        """The environment whose browser context holds it, if the host drives it."""
        self.leased = False
        self.actor: str | None = None
        """The flow that logged its user in, if a call named them with `as`."""
        self.notes: dict[str, str] = {}
        self.authors = Authors()
        self.rows = RowWatch()
        self.stage_mark: StageMark | None = None
        self.marked_action: str | None = None
        """The one from whose start the rows and the stage are read."""
        self.clients: set[str] = set()
        """Those whose current tab it is."""
        self.end_if_stuck: Callable[[], Awaitable[bool]] = _leave_alone
        """Closes the tab if its script does not return, and says whether it did."""
        self.on_person: Callable[[PersonInput], None] | None = None
        """Set while a person is being recorded in it."""
        self.exercised: set[str] = set()
        """The refs of this page that were acted on."""
        self.version = 0
        self.lock = asyncio.Lock()
        self._timeline = timeline
        self._tabs = tabs
        self._asked: Document | None = None
        self._changed = asyncio.Event()

    @property
    def timeline(self) -> Timeline:
        """As of now. Change it only through `tell`."""
        advance(self._timeline, now_ms())
        return self._timeline

    @property
    def url(self) -> str:
        return self._timeline.url

    def environment_at(self, url: str) -> Environment:
        """A stage's driven tab is the stage's at any address, since its proxy leads there. Others go by the port."""
        if self.opened_in and self.opened_in.is_disposable:
            return self.opened_in
        return self._tabs.environments.at(url)

    @property
    def environment(self) -> Environment:
        return self.environment_at(self.url)

    @property
    def is_sealed(self) -> bool:
        """Neither its page nor its server can write to the user's data, so no control needs consent."""
        return bool(self.opened_in and self.opened_in.is_sealed)

    @property
    def stage_field(self) -> Json:
        return compact(stage=self.environment.isolation)

    async def serve_newest_code(self, url: str) -> None:
        self.notes.pop("restart", None)
        if news := await self.environment_at(url).refresh():
            self.notes["restart"] = news

    @property
    def gone(self) -> bool:
        return self.timeline.gone

    @property
    def can_be_asked(self) -> bool:
        return bool(self.timeline.document) and not self.timeline.navigating

    @property
    def last_window(self) -> Window:
        """That of the calling client's last action."""
        return self.authors.last_window

    @last_window.setter
    def last_window(self, window: Window) -> None:
        self.authors.keep(window)

    @property
    def last_source(self) -> str | None:
        return self.authors.sources.get(AUTHOR.get())

    @last_source.setter
    def last_source(self, source: str | None) -> None:
        self.authors.sources[AUTHOR.get()] = source

    def tell(self, message: Message) -> None:
        if isinstance(message, ActionBegan | NavigationBegan):
            self.authors.sign(message.id)
            self.agents.look_at_files_anew()
            self.marked_action = message.id
        self._tabs.feed(self.id, message)

    def neighbours(self) -> list["Tab"]:
        return [each for each in self._tabs.all() if each is not self]

    def cursor(self) -> int:
        return self.timeline.tick()

    def window_since(self, cursor: int) -> Window:
        return self.authors.narrow(self._timeline.causes.window_since(cursor))

    def window_of(self, action_id: str) -> Window:
        """Of a closed tab, which has stopped listening, it is empty."""
        action = self._timeline.causes.actions.get(action_id)
        return Window.of(action) if action else Window(self.cursor(), [])

    def activity(self, window: Window, look: Look | None = None) -> Story:
        telling = StoryContext(self.context.settings.ignore, self.context.redactor, list(self.notes.values()))
        return replace(activity_in(self.timeline, window, look, telling), is_staged=self.environment.is_disposable)

    def story(self, window: Window, page: PageStatus | None = None) -> Story:
        """With the rows and the stage as they were last read."""
        return story_of(self.timeline, window, self.activity(window, Look(page) if page else None))

    def wake(self) -> None:
        """Its timeline has changed."""
        if self._asked is not self._timeline.document:
            if self._asked and (link := self._tabs.links.get(self._asked.link)):
                link.abandon(self._asked.id)
            self._asked = self._timeline.document
            self.exercised.clear()
        self.version += 1
        self._changed.set()
        self._changed = asyncio.Event()

    async def changed(self, version: int, ms: float) -> None:
        """Wait for a message after this version, or for time alone to change the timeline."""
        if version == self.version:
            ms = min([ms, *(each.deadline - now_ms() for each in self._timeline.expected)])
            with suppress(TimeoutError):
                async with asyncio.timeout(max(ms, 0) / 1000):
                    await self._changed.wait()

    async def until(self, holds: Callable[[], object], ms: float) -> bool:
        deadline = now_ms() + ms
        while not holds():
            if now_ms() >= deadline:
                return False
            await self.changed(self.version, min(deadline - now_ms(), 250))
        return True

    async def until_loaded(self, holds: Callable[[], object], since: float | None = None) -> bool:
        """Waits for as long as the page's load makes progress."""
        began = now_ms() if since is None else since

        def has_stalled() -> bool:
            busy_at = self.driver.loading_at() if self.driver else 0
            hop = self._timeline.page_hop
            is_asking = bool(hop and hop.id in self._timeline.open_requests)
            return not is_asking and now_ms() - max(began, busy_at) > STALL_MS

        await self.until(lambda: holds() or has_stalled(), began + LOAD_CEILING_MS - now_ms())
        return bool(holds())

    async def back_or_gone(self) -> None:
        await self.until(lambda: self.timeline.document or self.gone, GONE_AFTER_MS)

    async def ready(self, ms: float = 15000) -> Document:
        """The document to talk to, once any page load is over."""
        await self.until(lambda: not self.timeline.navigating, ms)
        timeline = self.timeline
        if document := timeline.document:
            if timeline.departure and timeline.now - timeline.departure.at >= ms:
                self.tell(LoadEnded())
            return document
        if await self.end_if_stuck():
            raise _was_stuck(self.id)
        why = timeline.load_failure or ("it was closed" if timeline.closed else "its page does not answer")
        raise ToolError(
            "tab_gone", f"Tab {self.id} cannot be used: {why}.", "Open the app again with reticle_navigate {url}."
        )

    async def command(self, document: Document, command: Command[R]) -> R:
        if skew := self._timeline.skew:
            raise ToolError("probe_failed", f"Nothing was done: {skew}.", "Restart the dev server and reload the page.")
        if document.link not in self._tabs.links:
            raise DocumentGone
        try:
            return await self._tabs.links[document.link].command(document.id, command)
        except ToolError as error:
            if error.code == "page_unresponsive" and await self.end_if_stuck():
                raise _was_stuck(self.id) from None
            raise

    async def ask(self, command: Command[R]) -> R:
        """A question without side effects, which is put again to the next page if this one goes."""
        for _ in range(3):
            document = await self.ready()
            with suppress(DocumentGone):
                return await self.command(document, command)
        raise DocumentGone

    def health(self) -> Json:
        now = self.timeline
        return {"lastSeenMs": round(now.now - now.seen_at), "throttled": now.hidden, "focused": now.focused}
