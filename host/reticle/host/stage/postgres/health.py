"""Notices within seconds that a server is down or frozen, however long the work that waits for it may take."""

import asyncio
import getpass
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from reticle.host.errors import ToolError
from reticle.host.protocol.server import Database
from reticle.host.rows.addresses import server_address
from reticle.host.stage.postgres.relay import wire
from reticle.host.stage.resource import Address

ANSWER_SECONDS = 4
_BETWEEN_SECONDS = 1
_CANNOT_CONNECT_NOW = "57P03"
_Result = TypeVar("_Result")


def server_down(address: Address, cause: str) -> ToolError:
    return ToolError(
        "stage_failed",
        f"PostgreSQL at {address} is down: {cause}.",
        "Start it, check `app.database`, and try again.",
    )


def cause_of(error: BaseException) -> str:
    if isinstance(error, TimeoutError):
        return "it has not answered for several seconds"
    return "nothing listens there" if isinstance(error, ConnectionRefusedError | FileNotFoundError) else str(error)


def _ping(login: Database) -> str | None:
    """As pg_isready does it. A session that was kept open would keep its database from being copied or dropped."""
    try:
        with wire.connect(*server_address(login), ANSWER_SECONDS) as server:
            parameters = {"user": login.user or getpass.getuser(), "database": login.name}
            server.sendall(wire.startup(parameters | {"application_name": "reticle-stage"}))
            kind, body = wire.read_message(server)
            if kind == b"E" and (fields := wire.fields_of(body)).get("C") == _CANNOT_CONNECT_NOW:
                return fields["M"]
            if kind == b"R" and not any(body):
                with suppress(OSError):
                    while wire.read_message(server)[0] != b"Z":
                        pass
                    server.sendall(wire.message(b"X", b""))
    except OSError as error:
        return cause_of(error)
    return None


def speaks_tls(address: Address) -> bool:
    with suppress(OSError), wire.connect(address.host, address.port, ANSWER_SECONDS) as server:
        server.sendall(wire.message(b"", wire.SSL_REQUEST))
        return server.recv(1) == b"S"
    return False


class Health:
    def __init__(self, login: Callable[[], Database], on_down: Callable[[], None]) -> None:
        self.failure: ToolError | None = None
        """It stays after the server is back, since the app has lost its connections. `look` can clear it."""
        self._login, self._on_down = login, on_down
        self._is_down = asyncio.Event()
        self._watching = asyncio.create_task(self._watch())

    async def look(self, *, forgives: bool = False) -> None:
        if cause := await asyncio.to_thread(_ping, login := self._login()):
            self.failure = server_down(Address(*server_address(login)), cause)
            self._is_down.set()
            self._on_down()
        else:
            self._is_down.clear()
            self.failure = None if forgives else self.failure

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_BETWEEN_SECONDS)
            await self.look()

    async def while_up(self, work: Coroutine[Any, Any, _Result]) -> _Result:
        """Raises the failure, and gives up the work, as soon as the server is down."""
        working, dying = asyncio.create_task(work), asyncio.create_task(self._is_down.wait())
        try:
            await asyncio.wait([working, dying], return_when=asyncio.FIRST_COMPLETED)
            if self.failure and not working.done():
                raise self.failure
            return await working
        finally:
            dying.cancel()
            working.cancel()

    def close(self) -> None:
        self._watching.cancel()
