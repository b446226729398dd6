"""aiohttp's requests. Only a page that is whole in memory gets the probe."""

import sys
from functools import partial
from typing import Any

from reticle.inject._agent.background import follow_tasks
from reticle.inject._agent.patching import Guard, Original, before, wrap
from reticle.inject._exchange import Exchange
from reticle.inject._http import Answer, Request
from reticle.inject._servers.frameworks import site

quietly = Guard("requests")
_exchanges: dict[int, Exchange] = {}
"""By the request's writer, which its copies share."""


@quietly
def _request(given: Any) -> Request | None:
    headers, url = {name.lower(): value for name, value in given.headers.items()}, given.rel_url
    request = Request(given.method, given.scheme, url.raw_path, url.raw_query_string, "", given.remote, headers)
    is_own_proxy = "reticle.inject._proxy" in sys.modules
    return request if site().follows(request) and "sec-websocket-key" not in headers and not is_own_proxy else None


async def _answer(answer: Answer, _request: Any) -> Any:
    return sys.modules["aiohttp.web"].Response(status=answer.status, headers=answer.headers, body=answer.body)


async def _call_app(exchange: Exchange, app: Original, request: Any) -> Any:
    try:
        return await app(request)
    except Exception as error:
        if exchange.record and not isinstance(error, sys.modules["aiohttp.web"].HTTPException):
            exchange.record.raised(error)
        raise
    finally:
        if exchange.record:
            exchange.record.view = getattr(getattr(request, "_match_info", None), "handler", None)


async def _handle(handle: Original, protocol: Any, given: Any, began: Any, app: Original) -> Any:
    request = _request(given)
    if request is None:
        return await handle(protocol, given, began, app)
    if answer := site().answer(request):
        return await handle(protocol, given, began, partial(_answer, answer))
    exchange = _exchanges[id(given.writer)] = Exchange(site(), request)
    if exchange.record:
        follow_tasks()
    try:
        with exchange:
            return await handle(protocol, given, began, partial(_call_app, exchange, app))
    finally:
        del _exchanges[id(given.writer)]
        exchange.end()


@quietly
def _starting(response: Any) -> None:
    exchange = _exchanges.get(id(response._payload_writer))
    if exchange is None:
        return
    rewriter = exchange.respond(response.status, list(response.headers.items()))
    body = getattr(response, "body", None)
    if not rewriter.is_decided and isinstance(body, bytes):
        response.body = rewriter.feed(body, is_last=True)
    response.headers.clear()
    response.headers.extend(rewriter.headers)


def install(web: Any) -> None:
    wrap(web.RequestHandler, "_handle_request", _handle)
    before(web.StreamResponse, "_prepare_headers", _starting)
