"""Keeps the whole of each answer that a page gets from its own server. The taps keep only the start of a long one."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from reticle._origins import origin_of
from reticle.host.browser.devtools import DevToolsError
from reticle.host.browser.network import Exchange, Stage

_ASKED_FOR = ("document", "fetch", "xhr")
_BODY_SECONDS = 3


@dataclass(frozen=True)
class Answer:
    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None
    """None for a page, which is read as it is shown, and for a body that the browser no longer has."""


async def _read(exchange: Exchange, ended: asyncio.Event) -> Answer:
    headers, body = exchange.answer_headers, None
    kind = headers.get("content-type", "")
    is_page = "html" in kind and exchange.kind == "document"
    if not (is_page or "event-stream" in kind or "location" in headers):
        with suppress(DevToolsError, TimeoutError):
            async with asyncio.timeout(_BODY_SECONDS):
                await ended.wait()
                body = await exchange.answer_body()
    return Answer(exchange.method, exchange.url, headers, body)


class Answers:
    def __init__(self, url: str) -> None:
        self._origin = origin_of(url)
        self._reading: list[asyncio.Task[Answer]] = []
        self._arriving: dict[Exchange, asyncio.Event] = {}

    def observe(self, stage: Stage, exchange: Exchange) -> None:
        """A body is read at once, since the next page load takes it away."""
        if stage == "answered" and exchange.kind in _ASKED_FOR and origin_of(exchange.url) == self._origin:
            ended = self._arriving[exchange] = asyncio.Event()
            self._reading.append(asyncio.create_task(_read(exchange, ended)))
        elif stage == "ended" and exchange in self._arriving:
            self._arriving.pop(exchange).set()

    def clear(self) -> None:
        while self._reading:
            self._reading.pop().cancel()

    async def all(self) -> list[Answer]:
        return list(await asyncio.gather(*self._reading))
