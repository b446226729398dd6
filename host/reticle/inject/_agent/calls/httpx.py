"""httpx, sync and async. Each hop of a redirect is a call."""

from typing import Any

from reticle.inject._agent.calls.outgoing import Outgoing, begin, noting_failure
from reticle.inject._agent.patching import Original, wrap


def _begin(request: Any) -> Outgoing | None:
    if call := begin(lambda: (request.method, str(request.url))):
        call.sent(getattr(request, "_content", request))
    return call


def _answered(call: Outgoing | None, response: Any) -> Any:
    if call:
        call.answered(response.status_code, response.headers, lambda: getattr(response, "_content", None))
    return response


def _send(send: Original, client: Any, request: Any, /, *args: Any, **kwargs: Any) -> Any:
    with noting_failure(call := _begin(request)):
        return _answered(call, send(client, request, *args, **kwargs))


async def _send_async(send: Original, client: Any, request: Any, /, *args: Any, **kwargs: Any) -> Any:
    with noting_failure(call := _begin(request)):
        return _answered(call, await send(client, request, *args, **kwargs))


def install(httpx: Any) -> None:
    wrap(httpx.Client, "_send_single_request", _send)
    wrap(httpx.AsyncClient, "_send_single_request", _send_async)
