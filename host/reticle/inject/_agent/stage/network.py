"""`socket` and `ssl` on a stage. All HTTP, mail and Redis clients go through these, so none needs a hook for it."""

import os
from _socket import AF_INET, AI_NUMERICHOST, AI_PASSIVE, SOCK_STREAM
from contextlib import suppress
from errno import ECONNREFUSED
from typing import Any

from reticle.inject._agent import control
from reticle.inject._agent.control import UNRESOLVED
from reticle.inject._agent.patching import Original, argument, wrap
from reticle.inject._agent.protocol import Connecting


def _resolve(resolve: Original, /, *args: Any, **kwargs: Any) -> Any:
    try:
        return resolve(*args, **kwargs)
    except OSError:
        host, flags = argument(args, kwargs, 0, "host"), argument(args, kwargs, 5, "flags") or 0
        if not host or not argument(args, kwargs, 1, "port") or flags & (AI_NUMERICHOST | AI_PASSIVE):
            raise
    return resolve(UNRESOLVED, *args[1:], **{key: value for key, value in kwargs.items() if key != "host"})


def _connect(connect: Original, line: Any, address: Any) -> Any:
    if line.type != SOCK_STREAM:
        return connect(line, address)
    host, port = address[:2] if isinstance(address, tuple) else (os.path.abspath(os.fsdecode(address)), 0)
    try:
        instead = control.ask(Connecting(kind="connecting", host=host, port=port)).get("port")
    except control.RefusedError as error:
        raise ConnectionRefusedError(ECONNREFUSED, str(error)) from None
    if not instead:
        return connect(line, address)
    if line.family == AF_INET:
        return connect(line, ("127.0.0.1", instead))
    import socket

    # A socket of another family cannot reach that port, so one that has takes its place.
    with socket.create_connection(("127.0.0.1", instead)) as connected:
        connected.setblocking(line.gettimeout() is None)
        os.dup2(connected.fileno(), line.fileno(), inheritable=False)
    return None


def _connect_ex(_connect_ex: Original, line: Any, address: Any) -> int:
    try:
        line.connect(address)
    except OSError as error:
        return error.errno or ECONNREFUSED
    return 0


def install_socket(socket: Any) -> None:
    wrap(socket, "getaddrinfo", _resolve)
    if control.leads_connections():
        wrap(socket.socket, "connect", _connect)
        wrap(socket.socket, "connect_ex", _connect_ex)


def _trust_stage(make: Original, context: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A library that brings its own list of authorities reads no variable."""
    assert control.setup
    if not vars(context).get("_reticle_trusts"):
        context._reticle_trusts = True
        with suppress(OSError):
            context.load_verify_locations(control.setup["authority"])
    return make(context, *args, **kwargs)


def install_ssl(ssl: Any) -> None:
    wrap(ssl.SSLContext, "wrap_socket", _trust_stage)
    wrap(ssl.SSLContext, "wrap_bio", _trust_stage)


def _postgres_address(host: str, port: str) -> dict[str, str]:
    host, port = host.partition(",")[0], port.partition(",")[0] or "5432"
    is_socket = host[:1] in ("", "/")
    question = Connecting(kind="connecting", host=f"{host}/.s.PGSQL.{port}" if is_socket else host, speaks="postgres")
    question["port"] = 0 if is_socket else int(port)
    instead = control.ask(question).get("port")
    return {"host": "127.0.0.1", "hostaddr": "127.0.0.1", "port": str(instead)} if instead else {}


def redirected_for_libpq(options: dict[str, Any]) -> dict[str, Any]:
    """libpq connects from C, where the hooks above do not reach."""

    def given(key: str) -> str:
        return str(options.get(key) or os.environ.get(f"PG{key.upper()}", ""))

    if given("service"):
        control.ask({"kind": "running", "sort": "library", "name": "a PostgreSQL service file"})
    return {**options, **_postgres_address(given("hostaddr") or given("host"), given("port"))}
