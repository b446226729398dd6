"""Keeps the whole of each answer that a page gets from its own server. The taps keep only the start of a long one."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from reticle._origins import origin_of

if TYPE_CHECKING:
    from playwright.async_api import Response

_ASKED_FOR = ("document", "fetch", "xhr")
_BODY_SECONDS = 3


@dataclass(frozen=True)
class Answer:
    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None
    """None for a page, which is read as it is shown, and for a body that the browser no longer has."""


async def _read(response: "Response") -> Answer:
    from playwright.async_api import Error

    kind, body = response.headers.get("content-type", ""), None
    is_page = "html" in kind and response.request.resource_type == "document"
    if not (is_page or "event-stream" in kind or "location" in response.headers):
        with suppress(Error, TimeoutError):
            body = await asyncio.wait_for(response.body(), _BODY_SECONDS)
    return Answer(response.request.method, response.url, response.headers, body)


class Answers:
    def __init__(self, url: str) -> None:
        self._origin = origin_of(url)
        self._reading: list[asyncio.Task[Answer]] = []

    def on_response(self, response: "Response") -> None:
        """Its body is read at once, since the next page load takes it away."""
        if response.request.resource_type in _ASKED_FOR and origin_of(response.url) == self._origin:
            self._reading.append(asyncio.create_task(_read(response)))

    def clear(self) -> None:
        while self._reading:
            self._reading.pop().cancel()

    async def all(self) -> list[Answer]:
        return list(await asyncio.gather(*self._reading))
