"""Canned answers to a driven tab's requests."""

import asyncio
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pydantic import Field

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


Rules = Sequence[tuple[re.Pattern[str], Mock]]


class Mocks:
    def __init__(self, page: "Page") -> None:
        self._page = page
        self.rules: Rules = ()
        self.hits = 0

    async def replace(self, rules: Rules) -> None:
        """Routing turns the HTTP cache off, so it is on only while there are mocks."""
        had_rules, self.rules, self.hits = bool(self.rules), rules, 0
        if rules and not had_rules:
            await self._page.route(lambda url: ROUTE not in url, self._answer)
        elif had_rules and not rules:
            await self._page.unroute_all(behavior="ignoreErrors")

    async def _answer(self, route: "Route") -> None:
        from playwright.async_api import Error

        request = route.request
        fitting = (
            mock
            for url, mock in self.rules
            if url.search(request.url) and (mock.method or request.method).upper() == request.method
        )
        mock = next(fitting, None)
        with suppress(Error):  # The page has stopped waiting.
            if mock is None:
                await route.fallback()
                return
            self.hits += 1
            await asyncio.sleep(mock.delay_ms / 1000)
            body = mock.body if isinstance(mock.body, str) else "" if mock.body is None else json.dumps(mock.body)
            await (
                route.abort()
                if mock.abort
                else route.fulfill(status=mock.status, body=body, content_type=mock.content_type)
            )
