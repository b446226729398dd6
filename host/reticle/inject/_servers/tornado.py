"""Tornado's requests and sockets."""

from typing import Any

from reticle.inject._agent.background import follow_tasks
from reticle.inject._agent.patching import Guard, Original, before, wrap
from reticle.inject._agent.record import CURRENT, current
from reticle.inject._agent.sockets import Line
from reticle.inject._exchange import Exchange, hidden_headers
from reticle.inject._http import Answer, Request
from reticle.inject._rewriting import Rewriter
from reticle.inject._servers.frameworks import site

quietly = Guard("requests")
_LINE = "_reticle_line"


@quietly
def _request(given: Any) -> Request | None:
    headers = {name.lower(): value for name, value in given.headers.items()}
    # `remote_ip` may come from a header.
    client = given.connection.context.address[0]
    request = Request(given.method, given.protocol, given.path, given.query, "", client, headers)
    return request if site().follows(request) else None


class _Transform:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._rewriter: Rewriter

    def transform_first_chunk(self, status: int, headers: Any, chunk: bytes, finishing: bool) -> tuple[int, Any, bytes]:
        self._rewriter = self._exchange.respond(status, list(headers.get_all()))
        if not finishing:
            self._rewriter.promise_headers()
        ready, changed = self.transform_chunk(chunk, finishing), type(headers)()
        for name, value in self._rewriter.headers:
            changed.add(name, value)
        return status, changed, ready

    def transform_chunk(self, chunk: bytes, finishing: bool) -> bytes:
        if finishing:
            self._exchange.responded()
        return self._rewriter.feed(chunk, finishing)


def _answer(handler: Any, answer: Answer) -> None:
    handler._transforms = []
    handler.clear()
    handler.set_status(answer.status)
    for name, value in answer.headers:
        handler.set_header(name, value)
    handler.finish(answer.body)


async def _execute(execute: Original, handler: Any, transforms: list[Any], /, *args: Any, **kwargs: Any) -> Any:
    request = _request(handler.request)
    if request is None:
        return await execute(handler, transforms, *args, **kwargs)
    if "sec-websocket-key" in request.headers:
        setattr(handler, _LINE, line := Line(site().project, request.url))
        CURRENT.set(line)
        try:
            return await execute(handler, transforms, *args, **kwargs)
        finally:
            line.close()
    if answer := site().answer(request):
        return _answer(handler, answer)
    for name in hidden_headers(request):
        handler.request.headers.pop(name, None)
    exchange = Exchange(site(), request)
    if exchange.record:
        exchange.record.view = type(handler)
        follow_tasks()
    try:
        with exchange:
            return await execute(handler, [*transforms, _Transform(exchange)], *args, **kwargs)
    finally:
        exchange.end()


@quietly
def _note_exception(_handler: Any, _kind: Any, error: BaseException, _trace: Any) -> None:
    if (record := current()) and not hasattr(error, "status_code"):
        record.raised(error)


def install(web: Any) -> None:
    wrap(web.RequestHandler, "_execute", _execute)
    before(web.RequestHandler, "log_exception", _note_exception)


def _run_callback(run: Original, protocol: Any, callback: Any, /, *args: Any, **kwargs: Any) -> Any:
    line: Line | None = getattr(protocol.handler, _LINE, None)
    if line is None or callback != protocol.handler.on_message:
        return run(protocol, callback, *args, **kwargs)
    record, result = line.received(), None
    try:
        return (result := run(protocol, callback, *args, **kwargs))
    finally:
        line.handled(record) if result is None else result.add_done_callback(lambda _done: line.handled(record))


def install_sockets(websocket: Any) -> None:
    wrap(websocket.WebSocketProtocol, "_run_callback", _run_callback)
