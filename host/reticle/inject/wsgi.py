"""Middleware for Flask and any other WSGI app: `app.wsgi_app = ReticleMiddleware(app.wsgi_app)`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from http import HTTPStatus
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from reticle.inject._exchange import FOLLOWED, Exchange, hidden_headers, serving_site
from reticle.inject._http import PATH_SAFE, Headers, Request, environ_headers, environ_key
from reticle.inject._rewriting import Rewriter
from reticle.inject._site import Site

if TYPE_CHECKING:
    from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

__all__ = ["ReticleMiddleware"]


def _request(environ: WSGIEnvironment) -> Request:
    prefix, path = (
        quote(environ.get(key, ""), PATH_SAFE, "latin-1", "replace") for key in ("SCRIPT_NAME", "PATH_INFO")
    )
    return Request(
        method=environ["REQUEST_METHOD"],
        scheme=environ.get("wsgi.url_scheme", "http"),
        path=prefix + path,
        query=environ.get("QUERY_STRING", ""),
        prefix=prefix.rstrip("/"),
        client=environ.get("REMOTE_ADDR"),
        headers=environ_headers(environ),
    )


class _Response:
    def __init__(self, exchange: Exchange, start_response: StartResponse) -> None:
        self.body: Iterable[bytes] = ()
        self._exchange = exchange
        self._start_response = start_response
        self._rewriter: Rewriter | None = None
        self._unsent: tuple[str, Any] | None = None
        self._write: Callable[[bytes], object] | None = None

    def start(self, status: str, headers: Headers, exc_info: Any = None, /) -> Callable[[bytes], object]:
        self._rewriter, self._unsent = self._exchange.respond(int(status[:3]), list(headers)), (status, exc_info)
        self._pass(b"", False)
        return self._write_early

    def _pass(self, chunk: bytes, is_last: bool) -> bytes:
        if self._rewriter is None:
            return chunk
        ready = self._rewriter.feed(chunk, is_last)
        if self._rewriter.is_decided and self._unsent:
            (status, exc_info), self._unsent = self._unsent, None
            self._write = self._start_response(status, self._rewriter.headers, exc_info)
        return ready

    def _write_early(self, chunk: bytes) -> None:
        if (ready := self._pass(chunk, False)) and self._write:
            self._write(ready)

    def __iter__(self) -> Iterator[bytes]:
        with self._exchange:
            chunks = iter(self.body)
        while True:
            with self._exchange:
                chunk = next(chunks, None)
            ready = self._pass(chunk or b"", chunk is None)
            if ready or (chunk is not None and not self._unsent):
                yield ready
            if chunk is None:
                return self._exchange.responded()

    def close(self) -> None:
        try:
            with self._exchange:
                getattr(self.body, "close", lambda: None)()
        finally:
            self._exchange.end()

    def __del__(self) -> None:
        """Werkzeug never calls `close` if the browser resets the connection, as it may after a redirect."""
        self._exchange.end()


def _serve(
    site: Site, app: WSGIApplication, environ: WSGIEnvironment, start_response: StartResponse
) -> Iterable[bytes]:
    # A socket that takes over the connection would be one request that never ends.
    request = None if FOLLOWED in environ or "HTTP_SEC_WEBSOCKET_KEY" in environ else _request(environ)
    if request is None or not site.follows(request):
        return app(environ, start_response)
    if answer := site.answer(request):
        start_response(f"{answer.status} {HTTPStatus(answer.status).phrase}", answer.headers)
        return [answer.body]
    environ[FOLLOWED] = True
    for name in hidden_headers(request):
        environ.pop(environ_key(name), None)
    exchange = Exchange(site, request)
    response = _Response(exchange, start_response)
    try:
        with exchange:
            response.body = app(environ, response.start)
    except BaseException:
        exchange.end()
        raise
    return response


class ReticleMiddleware:
    def __init__(self, app: WSGIApplication) -> None:
        self.app = app
        self._site = serving_site()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return _serve(self._site, self.app, environ, start_response)
