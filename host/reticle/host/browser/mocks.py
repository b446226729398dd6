"""Canned answers to a driven tab's requests."""

import asyncio
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from pydantic import Field

from reticle._origins import is_loopback
from reticle._scripts import ROUTE
from reticle.host.protocol.model import Strict

if TYPE_CHECKING:
    from playwright.async_api import Page, Route


class Mock(Strict):
    url_contains: str = Field(min_length=1)
    method: str | None = None
    status: int = Field(200, ge=200, le=599)
    body: Any = None
    content_type: str = "application/json"
    delay_ms: int = Field(0, ge=0, le=60000)
    abort: bool = False

    @property
    def text(self) -> str:
        return self.body if isinstance(self.body, str) else "" if self.body is None else json.dumps(self.body)


Rules = Sequence[tuple[re.Pattern[str], Mock]]


def mock_for(rules: Rules, method: str, url: str) -> Mock | None:
    return next(
        (mock for pattern, mock in rules if pattern.search(url) and (mock.method or method).upper() == method), None
    )


class Mocks:
    def __init__(self, page: "Page") -> None:
        self._page = page
        self.rules: Rules = ()
        self.hits = 0
        self._on_held: Callable[[str], None] | None = None
        self._is_routing = False

    async def _route(self) -> None:
        """Routing turns the HTTP cache off, so it is on only while it is needed."""
        was_routing, self._is_routing = self._is_routing, bool(self.rules or self._on_held)
        if self._is_routing and not was_routing:
            await self._page.route(lambda url: ROUTE not in url, self._answer)
        elif was_routing and not self._is_routing:
            await self._page.unroute_all(behavior="ignoreErrors")

    async def replace(self, rules: Rules) -> None:
        self.rules, self.hits = rules, 0
        await self._route()

    async def hold(self, on_held: Callable[[str], None] | None) -> None:
        self._on_held = on_held
        await self._route()

    async def _answer(self, route: "Route") -> None:
        from playwright.async_api import Error

        request = route.request
        mock = mock_for(self.rules, request.method, request.url)
        with suppress(Error):  # The page has stopped waiting.
            if mock is None:
                is_leaving = request.method not in ("GET", "HEAD") and not is_loopback(urlsplit(request.url).hostname)
                if self._on_held and is_leaving:
                    self._on_held(f"{request.method} {request.url.partition('?')[0]}")
                await (route.abort() if self._on_held and is_leaving else route.fallback())
                return
            self.hits += 1
            await asyncio.sleep(mock.delay_ms / 1000)
            await (
                route.abort()
                if mock.abort
                else route.fulfill(status=mock.status, body=mock.text, content_type=mock.content_type)
            )
