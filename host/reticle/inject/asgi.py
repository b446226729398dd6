"""Middleware for FastAPI, Starlette and any other ASGI app: `app.add_middleware(ReticleMiddleware)`."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, MutableMapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from reticle.inject._agent import routes
from reticle.inject._agent.background import follow_tasks
from reticle.inject._agent.record import CURRENT, Record
from reticle.inject._agent.sockets import Line
from reticle.inject._exchange import FOLLOWED, Exchange, hidden_headers, serving_site
from reticle.inject._http import PATH_SAFE, Headers, Request
from reticle.inject._rewriting import Rewriter
from reticle.inject._site import Site

__all__ = ["ReticleMiddleware"]

_Message = MutableMapping[str, Any]
_Receive = Callable[[], Awaitable[_Message]]
_Send = Callable[[_Message], Awaitable[None]]
_App = Callable[[_Message, _Receive, _Send], Awaitable[None]]


def _decoded(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, value in headers]


def _encoded(headers: Headers) -> list[tuple[bytes, bytes]]:
    return [(name.lower().encode("latin-1"), value.encode("latin-1")) for name, value in headers]


def _request(scope: _Message) -> Request:
    return Request(
        method=scope.get("method", "GET"),
        scheme=scope.get("scheme", "http").replace("ws", "http"),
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


class _Messages:
    """A message is handled until the app asks for the next."""

    def __init__(self, line: Line, receive: _Receive) -> None:
        self._line = line
        self._receive = receive
        self._record: Record | None = None

    def finish(self) -> None:
        record, self._record = self._record, None
        self._line.handled(record)

    async def receive(self) -> _Message:
        if record := self._line.unit:
            with suppress(RuntimeError):  # The server runs on trio.
                record.unfollow(asyncio.current_task())  # A task that only waits for the next is none of its work.
        self.finish()
        CURRENT.set(self._line)
        message = await self._receive()
        if message["type"] == "websocket.receive":
            self._record = self._line.received()
        return message


async def _serve_socket(line: Line, app: _App, scope: _Message, receive: _Receive, send: _Send) -> None:
    messages, before = _Messages(line, receive), CURRENT.get()
    CURRENT.set(line)
    try:
        await app(scope, messages.receive, send)
    except Exception as error:
        # Starlette raises this when the page goes away.
        if (record := line.unit) and type(error).__name__ != "WebSocketDisconnect":
            record.raised(error)
        raise
    finally:
        CURRENT.set(before)
        messages.finish()
        line.close()


async def _serve(site: Site, app: _App, scope: _Message, receive: _Receive, send: _Send) -> None:
    request = _request(scope) if scope["type"] in ("http", "websocket") and FOLLOWED not in scope else None
    if request is None or not site.follows(request):
        return await app(scope, receive, send)
    scope[FOLLOWED] = True
    if scope["type"] == "websocket":
        return await _serve_socket(Line(site.project, request.url), app, scope, receive, send)
    if answer := site.answer(request):
        await send({"type": "http.response.start", "status": answer.status, "headers": _encoded(answer.headers)})
        return await send({"type": "http.response.body", "body": answer.body})
    if hidden := hidden_headers(request):
        scope["headers"] = [each for each in scope["headers"] if each[0].decode("latin-1").lower() not in hidden]
    if extensions := scope.get("extensions"):
        # A file that the server sends by itself could not be rewritten.
        scope["extensions"] = {name: each for name, each in extensions.items() if not name.endswith("send")}
    exchange = Exchange(site, request)
    if exchange.record:
        follow_tasks()
    try:
        with exchange:
            return await app(scope, receive, _Response(exchange, send).send)
    finally:
        if exchange.record and "endpoint" in scope:
            exchange.record.view = scope["endpoint"]
            routes.apps[id(scope.get("app"))] = scope.get("app")
        exchange.end()


class ReticleMiddleware:
    def __init__(self, app: _App) -> None:
        self.app = app
        self._site = serving_site()

    async def __call__(self, scope: _Message, receive: _Receive, send: _Send) -> None:
        await _serve(self._site, self.app, scope, receive, send)
