"""The host's end of each server agent's line."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from reticle.host.protocol.model import first_mistake
from reticle.host.protocol.server import ROUTES, TABLES, Catalog, Handled, Process, Route, Routes
from reticle.host.protocol.session import ProcessGone, Unparsed
from reticle.host.session.link import legible_field
from reticle.host.timeline.timelines import Message

_ANSWER_SECONDS = 3
_FRESH_SECONDS = 1
_MESSAGE: TypeAdapter[Handled | Process | Catalog | Routes] = TypeAdapter(
    Annotated[Handled | Process | Catalog | Routes, Field(discriminator="kind")], config={"defer_build": True}
)


def changed_files(root: Path, loaded: dict[str, float]) -> list[str]:
    """A time in the future tells of a wrong clock, and not of an edit."""
    now, changed = time.time(), []
    for file, read_ms in loaded.items():
        with suppress(OSError, ValueError):
            changed += [file] * (read_ms / 1000 < (root / file).stat().st_mtime <= now + 1)
    return changed


@dataclass(eq=False)
class AgentLine:
    send: Callable[[bytes], None]
    process: Process | None = None
    stale: list[str] = field(default_factory=list)
    routes: list[Route] = field(default_factory=list)
    checked_at: float | None = None
    answered: asyncio.Event = field(default_factory=asyncio.Event)


class Agents:
    def __init__(self, root: Path, feed: Callable[[Message], object]) -> None:
        self._root = root
        self._feed = feed
        self._lines: set[AgentLine] = set()
        self.on_stage: dict[str, Callable[[Handled | Process], None]] = {}
        """By a stage's id, who takes the lines that its processes ran."""

    def connect(self, send: Callable[[bytes], None]) -> AgentLine:
        self._lines.add(line := AgentLine(send))
        return line

    def disconnect(self, line: AgentLine) -> None:
        self._lines.discard(line)
        line.answered.set()
        if process := line.process:
            self._feed(ProcessGone(id=process.id, changed=changed_files(self._root, process.loaded)))

    def look_at_files_anew(self) -> None:
        """Before each action. Within one, a page's hundred requests share one look."""
        for line in self._lines:
            line.checked_at = None

    def _stale(self, line: AgentLine) -> list[str]:
        if line.process and (line.checked_at is None or time.monotonic() > line.checked_at + _FRESH_SECONDS):
            line.stale, line.checked_at = changed_files(self._root, line.process.loaded), time.monotonic()
        return line.stale

    def receive(self, line: AgentLine | None, text: str | bytes) -> None:
        """With no `line`, it is from a middleware of the first release."""
        try:
            message = _MESSAGE.validate_json(text) if line else Handled.model_validate_json(text)
        except ValidationError as error:
            logging.warning("A server's report did not parse: %s", first_mistake(error))
            self._feed(Unparsed(why=first_mistake(error), server_id=legible_field(text, "id", str)))
            return
        if isinstance(message, Routes):
            assert line
            line.routes = message.routes
            line.answered.set()
            return
        if line and isinstance(message, Handled) and (stale := self._stale(line)):
            message.stale = stale
        elif line and isinstance(message, Process):
            line.process, line.checked_at = message, None
        elif line and isinstance(message, Catalog):
            line.answered.set()
        if line and line.process and not isinstance(message, Catalog) and line.process.stage in self.on_stage:
            self.on_stage[line.process.stage](message)
        self._feed(message)

    async def ask_for_tables(self) -> None:
        await self._ask(list(self._lines), TABLES)

    async def routes_on(self, stage: str) -> list[Route]:
        lines = [each for each in self._lines if each.process and each.process.serves and each.process.stage == stage]
        await self._ask(lines, ROUTES)
        return list({route.path: route for line in lines for route in line.routes}.values())

    @staticmethod
    async def _ask(lines: list[AgentLine], question: str) -> None:
        for line in lines:
            line.answered.clear()
            line.send(f"{question}\n".encode())
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(line.answered.wait() for line in lines)), _ANSWER_SECONDS)
