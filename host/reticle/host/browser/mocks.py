"""Canned answers to a driven tab's requests."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from reticle._scripts import ROUTE
from reticle.host.mocks import Rules, mock_for

if TYPE_CHECKING:
    from playwright.async_api import Page, Route


class Mocks:
    def __init__(self, page: "Page") -> None:
        self._page = page
        self.rules: Rules = ()
        self.hits = 0

    async def replace(self, rules: Rules) -> None:
        """Routing turns the HTTP cache off, so it is on only while it is needed."""
        was_routing, self.rules, self.hits = bool(self.rules), rules, 0
        if rules and not was_routing:
            await self._page.route(lambda url: ROUTE not in url, self._answer)
        elif was_routing and not rules:
            await self._page.unroute_all(behavior="ignoreErrors")

    async def _answer(self, route: "Route") -> None:
        from playwright.async_api import Error

        request = route.request
        mock = mock_for(self.rules, request.method, request.url)
        with suppress(Error):  # The page has stopped waiting.
            if mock is None:
                await route.fallback()
                return
            self.hits += 1
            await asyncio.sleep(mock.delay_ms / 1000)
            await (
                route.abort()
                if mock.abort
                else route.fulfill(status=mock.status, body=mock.text, content_type=mock.content_type)
            )
