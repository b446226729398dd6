"""`http.client`, and so `urllib`."""

from contextvars import ContextVar
from typing import Any

from reticle.inject._agent.calls.outgoing import Outgoing, address, begin, noting_failure, quietly
from reticle.inject._agent.patching import Original, after, argument, wrap

IS_NOTED_ABOVE = ContextVar("reticle_call_is_noted", default=False)
_CALL = "_reticle_call"


def _describe(connection: Any, method: str, target: str) -> tuple[str, str]:
    host, port = connection._tunnel_host or connection.host, connection._tunnel_port or connection.port
    return method, address("https" if connection.default_port == 443 else "http", host, port, target)


@quietly
def _began(_result: None, *args: Any, **kwargs: Any) -> None:
    given = args[0], argument(args, kwargs, 1, "method"), argument(args, kwargs, 2, "url")
    setattr(args[0], _CALL, None if IS_NOTED_ABOVE.get() else begin(lambda: _describe(*given)))


def _end_headers(send: Original, /, *args: Any, **kwargs: Any) -> Any:
    call: Outgoing | None = getattr(args[0], _CALL, None)
    # Without one, the app may yet send a body by hand.
    if call and (body := argument(args, kwargs, 1, "message_body")) is not None:
        call.sent(body)
    with noting_failure(call):
        return send(*args, **kwargs)


def _get_response(get: Original, connection: Any, /, *args: Any, **kwargs: Any) -> Any:
    call: Outgoing | None = getattr(connection, _CALL, None)
    with noting_failure(call):
        response = get(connection, *args, **kwargs)
    if call:
        setattr(response, _CALL, call)
        is_plain = not response.headers.get("content-encoding")
        call.answered(
            response.status,
            response.headers,
            lambda: (call.received or None) if is_plain and response.isclosed() else None,
        )
    return response


def _was_read(piece: bytes, response: Any, *_args: Any, **_kwargs: Any) -> None:
    if call := getattr(response, _CALL, None):
        call.read(piece)


def install(client: Any) -> None:
    after(client.HTTPConnection, "putrequest", _began)
    wrap(client.HTTPConnection, "endheaders", _end_headers)
    wrap(client.HTTPConnection, "getresponse", _get_response)
    after(client.HTTPResponse, "read", _was_read)
