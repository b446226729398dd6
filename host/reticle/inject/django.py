"""Middleware for Django: put "reticle.inject.django.ReticleMiddleware" first in MIDDLEWARE."""

import weakref
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any
from urllib.parse import quote

from asgiref.sync import iscoroutinefunction, markcoroutinefunction
from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse

from reticle.inject._agent.background import follow_tasks
from reticle.inject._agent.variables import is_disabled
from reticle.inject._exchange import FOLLOWED, Exchange, hidden_headers, serving_site
from reticle.inject._http import PATH_SAFE, Headers, Request, environ_headers, environ_key, header
from reticle.inject._rewriting import Rewriter

__all__ = ["ReticleMiddleware"]


def _request(request: HttpRequest) -> Request:
    return Request(
        method=request.method or "GET",
        scheme=request.scheme or "http",
        path=quote(request.path, PATH_SAFE, errors="replace"),
        query=request.META.get("QUERY_STRING", ""),
        prefix=quote(request.META.get("SCRIPT_NAME", "")).rstrip("/"),
        client=request.META.get("REMOTE_ADDR"),
        headers=environ_headers(request.META),
    )


def _set_headers(response: Any, headers: Headers) -> None:
    for name in [name for name in response.headers if not header(headers, name.lower()) and response.headers[name]]:
        del response.headers[name]
    for name, _ in headers:
        response.headers[name] = header(headers, name.lower())


def _stream(chunks: Iterator[bytes], exchange: Exchange, rewriter: Rewriter) -> Iterator[bytes]:
    try:
        chunk: bytes | None = b""
        while chunk is not None:
            with exchange:
                chunk = next(chunks, None)
            if ready := rewriter.feed(chunk or b"", chunk is None):
                yield ready
    finally:
        exchange.end()


async def _stream_async(chunks: AsyncIterator[bytes], exchange: Exchange, rewriter: Rewriter) -> AsyncIterator[bytes]:
    try:
        chunk: bytes | None = b""
        while chunk is not None:
            with exchange:
                chunk = await anext(chunks, None)
            if ready := rewriter.feed(chunk or b"", chunk is None):
                yield ready
    finally:
        exchange.end()


def _finish(response: Any, exchange: Exchange) -> Any:
    rewriter = exchange.respond(response.status_code, list(response.headers.items()))
    if response.streaming and not (rewriter.is_decided and getattr(response, "file_to_stream", None)):
        rewriter.promise_headers()
        stream: Any = _stream_async if response.is_async else _stream
        response.streaming_content = stream(response.streaming_content, exchange, rewriter)
        weakref.finalize(response, exchange.end)  # A stream that is never started has no end of its own.
    else:
        if not rewriter.is_decided:
            response.content = rewriter.feed(response.content, is_last=True)
        exchange.end()
    _set_headers(response, rewriter.headers)
    return response


class ReticleMiddleware:
    sync_capable = async_capable = True

    def __init__(self, get_response: Callable[[HttpRequest], Any]) -> None:
        if not settings.DEBUG or is_disabled():
            raise MiddlewareNotUsed
        self._get_response = get_response
        self._site = serving_site()
        self._is_async = iscoroutinefunction(get_response)
        if self._is_async:
            markcoroutinefunction(self)

    def _begin(self, request: HttpRequest) -> HttpResponse | Exchange | None:
        """Our own answer, or the exchange to follow, or None to stand aside."""
        ours, marks = _request(request), getattr(request, "scope", request.META)
        if not settings.DEBUG or FOLLOWED in marks or not self._site.follows(ours):
            return None
        if answer := self._site.answer(ours):
            return HttpResponse(answer.body, status=answer.status, headers=dict(answer.headers))
        marks[FOLLOWED] = True
        for name in hidden_headers(ours):
            request.META.pop(environ_key(name), None)
        return Exchange(self._site, ours)

    def __call__(self, request: HttpRequest) -> Any:
        if self._is_async:
            return self._call_async(request)
        begun = self._begin(request)
        if not isinstance(begun, Exchange):
            return self._get_response(request) if begun is None else begun
        try:
            with begun:
                response = self._get_response(request)
        except BaseException:
            begun.end()
            raise
        return _finish(response, begun)

    async def _call_async(self, request: HttpRequest) -> Any:
        begun = self._begin(request)
        if not isinstance(begun, Exchange):
            return await self._get_response(request) if begun is None else begun
        if begun.record:
            follow_tasks()
        try:
            with begun:
                response = await self._get_response(request)
        except BaseException:
            begun.end()
            raise
        return _finish(response, begun)
