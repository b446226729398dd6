"""urllib3, and so requests and boto3. It connects before `http.client` hears of a request, and decodes the answer."""

from typing import Any

from reticle.inject._agent.calls.http_client import IS_NOTED_ABOVE
from reticle.inject._agent.calls.outgoing import Outgoing, address, begin, noting_failure, quietly
from reticle.inject._agent.patching import Original, after, argument, wrap

_CALL = "_reticle_decoded"


@quietly
def _answered(call: Outgoing, response: Any) -> None:
    setattr(response, _CALL, call)
    call.answered(
        response.status,
        response.headers,
        lambda: getattr(response, "_body", None) or ((call.received or None) if response.isclosed() else None),
    )


def _request(send: Original, /, *args: Any, **kwargs: Any) -> Any:
    pool, method, target = args[0], argument(args, kwargs, 2, "method"), argument(args, kwargs, 3, "url")
    call = begin(lambda: (method, address(pool.scheme, pool.host, pool.port, target)))
    if call:
        call.sent(kwargs.get("body"))
    token = IS_NOTED_ABOVE.set(True)
    try:
        with noting_failure(call):
            response = send(*args, **kwargs)
    finally:
        IS_NOTED_ABOVE.reset(token)
    if call:
        _answered(call, response)
    return response


def _was_decoded(piece: bytes, response: Any, *_args: Any, **_kwargs: Any) -> None:
    if call := getattr(response, _CALL, None):
        call.read(piece)


def install(urllib3: Any) -> None:
    wrap(urllib3.HTTPConnectionPool, "_make_request", _request)
    after(urllib3.HTTPResponse, "_decode", _was_decoded)
