"""Tells a driven tab's timeline what the browser says of its page loads and scripts."""

import itertools
from contextlib import suppress
from typing import Any

from reticle._origins import origin_of
from reticle.host.bounded import remember
from reticle.host.browser.devtools import DevToolsError, in_background
from reticle.host.browser.network import Exchange, Stage
from reticle.host.browser.target import Target
from reticle.host.clock import now_ms
from reticle.host.protocol.browser import Hop, ScriptLoad
from reticle.host.protocol.vocabulary import MAX_BODY
from reticle.host.session.tab import Tab


def _text(body: bytes | None) -> str | None:
    """Enough of it for the timeline to see that it is too long."""
    return body[: 4 * MAX_BODY + 4].decode(errors="replace") if body else None


class Hops:
    def __init__(self, target: Target, tab: Tab, key: str) -> None:
        self._main_frame = target.id
        self._tab = tab
        self._key = key
        self._numbers = itertools.count()
        self._sent: dict[Exchange, Hop] = {}
        self._scripts: dict[Exchange, int] = {}
        self._loading: set[Exchange] = set()
        self._loaded_at = 0.0
        self.authorizations: dict[str, str] = {}
        """By origin, the last such header that a script sent there."""
        target.network.observers.append(self._observe)

    def loading_at(self) -> float:
        return now_ms() if self._loading else self._loaded_at

    def _observe(self, stage: Stage, exchange: Exchange) -> None:
        {"sent": self._on_sent, "answered": self._on_answered, "ended": self._on_ended}[stage](exchange)

    def _on_sent(self, exchange: Exchange) -> None:
        if exchange.kind == "document" and exchange.frame == self._main_frame:
            self._loading.clear()
        elif exchange.kind in ("script", "stylesheet") and self._tab.timeline.navigating:
            self._loading.add(exchange)
        if exchange.kind == "script" and not self._tab.timeline.navigating:
            self._scripts[exchange] = next(self._numbers)
            self._tab.tell(ScriptLoad(id=self._scripts[exchange], done=False))
        if exchange.kind in ("xhr", "fetch") and (given := exchange.headers.get("authorization")):
            self.authorizations[origin_of(exchange.url)] = given
        if not exchange.is_navigation or not exchange.url.startswith("http"):
            return
        earlier = exchange.redirected_from and self._sent.get(exchange.redirected_from)
        hop = Hop(
            kind="hop",
            tab=self._key,
            id=earlier.id if earlier else f"{self._tab.id}-{next(self._numbers)}",
            stage="sent",
            method=exchange.method,
            url=exchange.url,
            in_frame=exchange.frame != self._main_frame,
        )
        remember(self._sent, exchange, hop, 100)
        self._tell(hop, body=_text(exchange.sent_body))

    def _tell(self, hop: Hop, **news: Any) -> None:
        self._tab.tell(hop.model_copy(update=news))

    def _answered(self, hop: Hop, exchange: Exchange, body: bytes | None = None) -> None:
        head = {"status": exchange.status, "status_text": exchange.status_text, "headers": exchange.answer_headers}
        self._tell(hop, stage="answered", body=_text(body), **head)

    def _on_answered(self, exchange: Exchange) -> None:
        """At once, so that a redirect is told before the next hop. An error page is told with its body."""
        if hop := self._sent.get(exchange):
            self._loaded_at = now_ms()
        if exchange.is_refused:
            self._end_script(exchange)
        elif hop:
            self._answered(hop, exchange)

    async def _tell_error_page(self, hop: Hop, exchange: Exchange) -> None:
        body = None
        with suppress(DevToolsError):
            body = await exchange.answer_body()
        self._answered(hop, exchange, body)

    def _end_script(self, exchange: Exchange) -> None:
        if exchange in self._loading:
            self._loading.remove(exchange)
            self._loaded_at = now_ms()
        if exchange in self._scripts:
            number, status = self._scripts.pop(exchange), exchange.status if exchange.is_refused else None
            self._tab.tell(ScriptLoad(id=number, done=True, url=exchange.url, status=status, error=exchange.failure))

    def _on_ended(self, exchange: Exchange) -> None:
        self._end_script(exchange)
        if not (hop := self._sent.get(exchange)):
            return
        if exchange.failure is not None:
            if exchange.is_refused:
                self._answered(hop, exchange)
            self._tell(hop, stage="failed", error=exchange.failure)
        elif exchange.is_refused:
            in_background(self._tell_error_page(hop, exchange))
