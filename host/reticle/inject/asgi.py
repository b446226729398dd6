"""Middleware for FastAPI, Starlette and any other ASGI app: `app.add_middleware(ReticleMiddleware)`."""

from collections.abc import Awaitable, Callable, Iterable, MutableMapping
from typing import Any
from urllib.parse import quote

from reticle.inject._evidence.background import follow_tasks
from reticle.inject._exchange import FOLLOWED, Exchange, hidden_headers
from reticle.inject._http import PATH_SAFE, Headers, Request
from reticle.inject._rewriting import Rewriter
from reticle.inject._site import Site

__all__ = ["ReticleMiddleware"]

_Message = MutableMapping[str, Any]
_Receive = Callable[[], Awaitable[_Message]]
_Send = Callable[[_Message], Awaitable[None]]


def _decoded(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, value in headers]


def _encoded(headers: Headers) -> list[tuple[bytes, bytes]]:
    return [(name.lower().encode("latin-1"), value.encode("latin-1")) for name, value in headers]


def _request(scope: _Message) -> Request:
    return Request(
        method=scope["method"],
        scheme=scope.get("scheme", "http"),
        path=quote(scope["path"], PATH_SAFE, errors="replace"),
        query=scope.get("query_string", b"").decode("latin-1"),
        prefix=quote(scope.get("root_path", "")).rstrip("/"),
        client=(scope.get("client") or [None])[0],
        headers={name.lower(): value for name, value in _decoded(scope["headers"])},
    )


class _Response:
    def __init__(self, exchange: Exchange, send: _Send) -> None:
        self._exchange = exchange
        self._send = send
        self._rewriter: Rewriter | None = None
        self._unsent: _Message | None = None

    async def _send_start(self, rewriter: Rewriter) -> None:
        if self._unsent and rewriter.is_decided:
            start, self._unsent = self._unsent, None
            await self._send({**start, "headers": _encoded(rewriter.headers)})

    async def send(self, message: _Message) -> None:
        if message["type"] == "http.response.start":
            self._rewriter = self._exchange.respond(message["status"], _decoded(message.get("headers", [])))
            self._unsent = message
            await self._send_start(self._rewriter)
        elif message["type"] == "http.response.body" and self._rewriter:
            is_last = not message.get("more_body", False)
            ready = self._rewriter.feed(bytes(message.get("body", b"")), is_last)
            await self._send_start(self._rewriter)
            if not self._unsent:
                await self._send({**message, "body": ready})
            if is_last:
                self._exchange.responded()
        else:
            await self._send(message)


class ReticleMiddleware:
    def __init__(self, app: Callable[[_Message, _Receive, _Send], Awaitable[None]]) -> None:
        self.app = app
        self._site = Site()

    async def __call__(self, scope: _Message, receive: _Receive, send: _Send) -> None:
        request = _request(scope) if scope["type"] == "http" and FOLLOWED not in scope else None
        if request is None or not self._site.serves(request):
            return await self.app(scope, receive, send)
        if answer := self._site.answer(request):
            await send({"type": "http.response.start", "status": answer.status, "headers": _encoded(answer.headers)})
            return await send({"type": "http.response.body", "body": answer.body})
        hidden = hidden_headers(request)
        scope["headers"] = [
            (name, value) for name, value in scope["headers"] if name.decode("latin-1").lower() not in hidden
        ]
        scope[FOLLOWED] = True
        # A file that the server sends by itself could not be rewritten.
        scope["extensions"] = {
            name: each for name, each in (scope.get("extensions") or {}).items() if not name.endswith("send")
        }
        exchange = Exchange(self._site, request)
        if exchange.record:
            follow_tasks()
        try:
            with exchange.running():
                return await self.app(scope, receive, _Response(exchange, send).send)
        finally:
            if exchange.record and "endpoint" in scope:
                exchange.record.view = scope["endpoint"]
            exchange.end()
