"""The host's end of each server agent's link."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from reticle.host.mail_services import mail_sent_by
from reticle.host.protocol.model import first_mistake
from reticle.host.protocol.server import (
    LINES,
    ROUTES,
    TABLES,
    CachesDone,
    Catalog,
    Covered,
    Handled,
    KeepCaches,
    MadeUser,
    NewUser,
    Process,
    Route,
    Routes,
)
from reticle.host.protocol.session import ProcessGone, Unparsed
from reticle.host.session.link import legible_field
from reticle.host.timeline.timelines import Message
from reticle.inject._agent.mail_text import links_in

_ANSWER_SECONDS = 3
_USER_SECONDS = 60
_FRESH_SECONDS = 1
_LINES_SECONDS = 20
_Sent = Handled | Process | Catalog | Routes | Covered | MadeUser | CachesDone
_MESSAGE: TypeAdapter[_Sent] = TypeAdapter(Annotated[_Sent, Field(discriminator="kind")], config={"defer_build": True})


def changed_files(root: Path, loaded: dict[str, float]) -> list[str]:
    """A time in the future tells of a wrong clock, and not of an edit."""
    now, changed = time.time(), []
    for file, read_ms in loaded.items():
        with suppress(OSError, ValueError):
            changed += [file] * (read_ms / 1000 < (root / file).stat().st_mtime <= now + 1)
    return changed


def _read_mail(handled: Handled) -> None:
    """What needs no agent's help: the links in a body, and the mail that a call to a service has sent."""
    for mail in handled.mail:
        mail.links = mail.links or links_in(mail.bodies or [])
    if by_calls := list(filter(None, map(mail_sent_by, handled.calls if not handled.mail else ()))):
        handled.mail = by_calls


@dataclass(eq=False)
class AgentLink:
    send: Callable[[bytes], None]
    process: Process | None = None
    stale: list[str] = field(default_factory=list)
    routes: list[Route] = field(default_factory=list)
    made_user: MadeUser | None = None
    checked_at: float | None = None
    answered: asyncio.Event = field(default_factory=asyncio.Event)
    gave_lines: asyncio.Event = field(default_factory=asyncio.Event)


class Agents:
    def __init__(self, root: Path, feed: Callable[[Message], object]) -> None:
        self._root = root
        self._feed = feed
        self._links: set[AgentLink] = set()
        self.on_stage: dict[str, Callable[[Handled | Process | Covered], None]] = {}
        """By a stage's id, who takes the lines that its processes ran."""

    def connect(self, send: Callable[[bytes], None]) -> AgentLink:
        self._links.add(link := AgentLink(send))
        return link

    def disconnect(self, link: AgentLink) -> None:
        self._links.discard(link)
        link.answered.set()
        link.gave_lines.set()
        if process := link.process:
            self._feed(ProcessGone(id=process.id, changed=changed_files(self._root, process.loaded)))

    def look_at_files_anew(self) -> None:
        """Before each action. Within one, a page's hundred requests share one look."""
        for link in self._links:
            link.checked_at = None

    def _stale(self, link: AgentLink) -> list[str]:
        if link.process and (link.checked_at is None or time.monotonic() > link.checked_at + _FRESH_SECONDS):
            link.stale, link.checked_at = changed_files(self._root, link.process.loaded), time.monotonic()
        return link.stale

    def receive(self, link: AgentLink, text: str | bytes) -> None:
        try:
            message = _MESSAGE.validate_json(text)
        except ValidationError as error:
            logging.warning("A server's report did not parse: %s", first_mistake(error))
            self._feed(Unparsed(why=first_mistake(error), server_id=legible_field(text, "id", str)))
            return
        if isinstance(message, Routes):
            link.routes = message.routes
            link.answered.set()
            return
        if isinstance(message, MadeUser | CachesDone):
            link.made_user = message if isinstance(message, MadeUser) else link.made_user
            link.answered.set()
            return
        if isinstance(message, Handled):
            _read_mail(message)
            if stale := self._stale(link):
                message.stale = stale
        elif isinstance(message, Process):
            link.process, link.checked_at = message, None
        elif isinstance(message, Catalog):
            link.answered.set()
        if link.process and not isinstance(message, Catalog) and link.process.stage in self.on_stage:
            self.on_stage[link.process.stage](message)
        if not isinstance(message, Covered):
            self._feed(message)
        elif message.is_answer:
            link.gave_lines.set()

    def _links_on(self, stage: str) -> list[tuple[AgentLink, Process]]:
        return [(each, each.process) for each in self._links if each.process and each.process.stage == stage]

    async def ask_for_lines(self, stage: str) -> bool:
        """Of the processes that do not report them with each unit. Says whether all have answered."""
        links = [link for link, process in self._links_on(stage) if process.counts_lines]
        for link in links:
            link.gave_lines.clear()
            link.send(f"{LINES}\n".encode())
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(link.gave_lines.wait() for link in links)), _LINES_SECONDS)
        return all(link.gave_lines.is_set() for link in links)

    async def ask_for_tables(self) -> None:
        await self._ask(list(self._links), TABLES)

    async def routes_on(self, stage: str) -> list[Route]:
        links = [link for link, process in self._links_on(stage) if process.serves]
        await self._ask(links, ROUTES)
        return list({route.path: route for link in links for route in link.routes}.values())

    async def keep_caches(self, stage: str, asked: KeepCaches) -> None:
        await self._ask([link for link, _ in self._links_on(stage)], asked.model_dump_json(by_alias=True))

    async def make_user(self, stage: str, user: NewUser) -> MadeUser | None:
        """None if no process of the stage is Django's."""
        for link, _ in self._links_on(stage):
            link.made_user = None
            await self._ask([link], user.model_dump_json(by_alias=True), _USER_SECONDS)
            if link.made_user and link.made_user.is_django:
                return link.made_user
        return None

    @staticmethod
    async def _ask(links: list[AgentLink], question: str, seconds: float = _ANSWER_SECONDS) -> None:
        for link in links:
            link.answered.clear()
            link.send(f"{question}\n".encode())
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(link.answered.wait() for link in links)), seconds)
