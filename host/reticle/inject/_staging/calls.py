"""An outbound call that is mocked, or that may not leave, goes to the stage's own server in its place."""

import socket
from contextvars import ContextVar
from typing import Any
from urllib.parse import urlsplit

from reticle.inject._agent.calls.outgoing import address
from reticle.inject._agent.patching import Original, argument, wrap
from reticle.inject._agent.protocol import Calling
from reticle.inject._staging.door import ask

_is_ruled = ContextVar("reticle_call_is_ruled", default=False)


def _instead(method: str, url: object) -> str:
    return ask(Calling(kind="calling", method=str(method).upper(), url=str(url)[:8000]))


def _put_request(put: Original, connection: Any, /, *args: Any, **kwargs: Any) -> Any:
    method, target = argument(args, kwargs, 0, "method"), argument(args, kwargs, 1, "url")
    if vars(connection).pop("_reticle_is_mocked", False):
        connection.close()
    host, port = connection._tunnel_host or connection.host, connection._tunnel_port or connection.port
    url = address("https" if connection.default_port == 443 else "http", host, port, target)
    if _is_ruled.get() or not (mock := urlsplit(_instead(method, url))).port:
        return put(connection, *args, **kwargs)
    connection.close()
    timeout = connection.timeout if isinstance(connection.timeout, int | float) else None
    connection.sock, connection._reticle_is_mocked = socket.create_connection((mock.hostname, mock.port), timeout), True
    return put(
        connection, method, mock.path, *args[2:], **{key: kwargs[key] for key in kwargs.keys() - {"method", "url"}}
    )


def install_http_client(client: Any) -> None:
    wrap(client.HTTPConnection, "putrequest", _put_request)


def install_urllib3(urllib3: Any) -> None:
    def make_request(send: Original, pool: Any, connection: Any, method: str, url: str, /, **options: Any) -> Any:
        if (mock := urlsplit(_instead(method, address(pool.scheme, pool.host, pool.port, url)))).port:
            pool = urllib3.HTTPConnectionPool(mock.hostname, mock.port)
            connection, url = pool._new_conn(), mock.path
        token = _is_ruled.set(True)
        try:
            return send(pool, connection, method, url, **options)
        finally:
            _is_ruled.reset(token)

    def make_ready(prepare: Original, pool: Any, connection: Any) -> None:
        """The tunnel through a proxy would be dug before the request is known. `_validate_conn` digs it later."""

    wrap(urllib3.HTTPConnectionPool, "_make_request", make_request)
    wrap(urllib3.HTTPSConnectionPool, "_prepare_proxy", make_ready)


def install_httpx(httpx: Any) -> None:
    def redirected(request: Any) -> Any:
        if not (url := _instead(request.method, request.url)):
            return None
        kept = {"headers": request.headers, "stream": request.stream, "extensions": request.extensions}
        return httpx.Request(request.method, url, **kept)

    plain, awaited = httpx.HTTPTransport.handle_request, httpx.AsyncHTTPTransport.handle_async_request
    once = {"verify": False, "limits": httpx.Limits(max_keepalive_connections=0)}

    def send(transport: Any, request: Any) -> Any:
        mocked = redirected(request)
        return plain(httpx.HTTPTransport(**once), mocked) if mocked else plain(transport, request)

    async def send_async(transport: Any, request: Any) -> Any:
        mocked = redirected(request)
        return await (awaited(httpx.AsyncHTTPTransport(**once), mocked) if mocked else awaited(transport, request))

    httpx.HTTPTransport.handle_request, httpx.AsyncHTTPTransport.handle_async_request = send, send_async


async def _request(send: Original, session: Any, method: str, str_or_url: Any, **options: Any) -> Any:
    whole = session._build_url(str_or_url)
    mock = _instead(method, whole.extend_query(options["params"]) if options.get("params") else whole)
    return await send(session, method, mock or str_or_url, **({**options, "proxy": None} if mock else options))


def install_aiohttp(client: Any) -> None:
    wrap(client.ClientSession, "_request", _request)
