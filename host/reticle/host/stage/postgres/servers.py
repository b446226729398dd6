"""All the PostgreSQL of one stage. The app keeps its own names and logins, and reaches only copies."""

import asyncio
import hashlib
import json
import platform
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import asyncpg

from reticle.host.errors import Json, ToolError
from reticle.host.protocol.observed import Stopped
from reticle.host.protocol.server import Database
from reticle.host.rows.addresses import identity_of, is_local, server_address
from reticle.host.rows.postgres import FAILURES
from reticle.host.stage.postgres.cloning import Filler
from reticle.host.stage.postgres.connections import named
from reticle.host.stage.postgres.health import cause_of, server_down, speaks_tls
from reticle.host.stage.postgres.relay.names import COMMON_PREFIX, real_name, shortened
from reticle.host.stage.postgres.relay.questions import Opened
from reticle.host.stage.postgres.relay.wire import RejectedError
from reticle.host.stage.postgres.relay_process import RelayProcess
from reticle.host.stage.postgres.routes import MAINTENANCE, Route, find_route, is_about_password, name_behind
from reticle.host.stage.postgres.server import Server
from reticle.host.stage.resource import Address

_MOST_KNOWN = 16
_REMOTE_ADVICE = "Point the app at a local one with `app.env`, or name it in `app.database` to have it copied there."


def name_prefix(root: Path) -> str:
    """Checkouts and machines that share a server must not drop each other's copies."""
    return f"{COMMON_PREFIX}{hashlib.sha256(f'{platform.node()}:{root}'.encode()).hexdigest()[:10]}_"


def _login_at(address: Address, name: str, user: str, password: str) -> Database:
    host, port = address.host, address.port
    if not port:
        host, _, number = host.rpartition("/.s.PGSQL.")
        port = int(number) if number.isdecimal() else 0
    return Database(dialect="postgres", name=name, host=host, port=port, user=user, password=password)


@dataclass
class _Way:
    """One user's way to a server."""

    route: Route
    server: Server
    names: dict[str, str] = field(default_factory=dict)
    """The server's name for each database that was asked for."""


class PostgresServers:
    def __init__(
        self,
        named: list[Database],
        *,
        starts_empty: Callable[[Database], bool],
        project_root: Path,
        certificate: Callable[[], Path],
        on_stopped: Callable[[Stopped], None],
        on_copy: Callable[[], Awaitable[None]],
        filler: Callable[[Database], Filler | None] = lambda _database: None,
    ) -> None:
        """`certificate` gives a PEM file with a key and its certificate, for a client that asks for TLS."""
        self._named = [each for each in named if each.dialect == "postgres"]
        self._starts_empty, self._certificate = starts_empty, certificate
        self._on_stopped, self._on_copy, self._filler = on_stopped, on_copy, filler
        self.clock_offset: Callable[[], int | None] = lambda: None
        """In milliseconds, where the stage holds its clock."""
        self._prefix = name_prefix(project_root)
        self._servers: dict[str, Server] = {}
        self._ways: dict[tuple[Address, str], _Way] = {}
        self._named_on: dict[tuple[Server, str], Database] = {}
        self._known: dict[Address, Json] = {}
        """The answers that the relay need not ask for again."""
        self._failure: ToolError | None = None
        self._is_settled = False
        self._relay: RelayProcess | None = None

    @property
    def databases(self) -> list[Database]:
        return [copy.own for server in self._servers.values() for copy in server.copies.values()]

    @property
    def copies(self) -> dict[str, Database]:
        """By the names that the app knows."""
        servers = self._servers.values()
        return {
            each.names[real]: copy.own for each in servers for real, copy in each.copies.items() if real in each.names
        }

    async def fail_commits(self, *, is_on: bool) -> None:
        if self._relay:
            await self._relay.fail_commits(is_on=is_on)

    def check(self) -> None:
        for failure in filter(None, [*(each.health.failure for each in self._servers.values()), self._failure]):
            raise failure
        if self._relay and self._relay.has_ended:
            raise ToolError("stage_failed", "The stage's relay to PostgreSQL has ended.", "Try again.")

    async def _way_to(self, address: Address, login: Database) -> _Way:
        """Raises PostgresError if the server refuses the login."""
        if way := self._ways.get(key := (address, login.user)):
            return way
        try:
            route = await find_route(login)
        except (asyncpg.CannotConnectNowError, asyncpg.ConnectionDoesNotExistError, OSError) as error:
            raise server_down(address, cause_of(error)) from error
        if not (server := self._servers.get(route.identity)):
            server = self._servers[route.identity] = Server(
                route.login, self._prefix, self._end_connections, self.clock_offset
            )
            if self._is_settled:
                await server.settle()
        elif all(each.user != route.login.user for each in server.logins):
            server.logins.append(route.login)
        return self._ways.setdefault(key, _Way(route, server))

    def _end_connections(self) -> None:
        """The app would wait for a frozen server without end."""
        if self._relay:
            self._relay.end_connections()

    async def _on_server(self, way: _Way, name: str) -> str:
        if name not in way.names:
            way.names[name] = await name_behind(way.route, shortened(name))
        return way.names[name]

    def _refuse_remote(self, what: str) -> RejectedError:
        self._on_stopped(Stopped(sort="connection", what=what, advice=_REMOTE_ADVICE))
        return RejectedError(f"Reticle's stage refused {what}.", _REMOTE_ADVICE)

    async def _use(self, way: _Way, name: str) -> None:
        server, asked = way.server, named(way.route.pooler or way.route.login, name)
        in_settings = self._named_on.get((server, name)) or next(
            (each for each in self._named if identity_of(each) == identity_of(asked)), None
        )
        is_empty = self._starts_empty(in_settings or asked)
        if not (in_settings or is_local(asked) or server.knows(name)):
            if name not in MAINTENANCE and await server.has_original(name):
                raise self._refuse_remote(f"the database {name} on {asked.host}, which is not this machine")
            is_empty = True
        fill = self._filler(in_settings or asked)
        must_exist = bool(fill) or (bool(in_settings) and is_empty)
        if await server.use(name, is_empty=is_empty or bool(fill), must_exist=must_exist, fill=fill):
            await self._on_copy()

    async def prepare(self) -> None:
        if self._named:
            self._relay = self._relay or RelayProcess()
        for database in self._named:
            try:
                way = await self._way_to(Address(*server_address(database)), database)
            except FAILURES as error:
                # The app may know a login that the settings do not. The copy is then made when it connects.
                lacks_user = not database.user and isinstance(error, asyncpg.InvalidAuthorizationSpecificationError)
                if lacks_user or (not database.password and is_about_password(error)):
                    continue
                problem = f"No copy of {database.name} could be made: {error}."
                raise ToolError("stage_failed", problem, "Check `app.database`.") from error
            name = await self._on_server(way, database.name)
            self._named_on[way.server, name] = database
            await self._use(way, name)

    async def _open(self, address: Address, user: str, name: str, password: str | None) -> Opened | None:
        """None if the password is needed."""
        login = _login_at(address, name, user, password or "")
        if not is_local(login) and all(identity_of(each)[:3] != identity_of(login)[:3] for each in self._named):
            if not (resolved := await self._named_at(address)):
                raise self._refuse_remote(f"the database {name} on {login.host}, which is not this machine")
            login.host = resolved
        try:
            way = await self._way_to(address, login)
        except FAILURES as error:
            if is_about_password(error) and password is None:
                return None
            raise RejectedError(str(error), code=getattr(error, "sqlstate", "08006")) from error
        server, name = way.server, await self._on_server(way, name)
        await self._use(way, name)
        host, port = server_address(way.route.login)
        copy = real_name(server.prefix, name)
        return Opened(
            host=host,
            port=port,
            copy=copy,
            prefix=server.prefix,
            names=server.names,
            columns=server.columns,
            left_out=server.left_out.get(copy, []),
            holds_clock=copy in server.copies and server.copies[copy].holds_clock,
        )

    async def _named_at(self, address: Address) -> str | None:
        """The gateway knows only the number that the app found for a server's name."""
        for database in self._named:
            if database.port == address.port and not is_local(database):
                with suppress(OSError):
                    found = await asyncio.get_running_loop().getaddrinfo(database.host, database.port)
                    if any(each[4][0] == address.host for each in found):
                        return database.host
        return None

    async def _certificate_for(self, address: Address) -> str | None:
        """TLS is offered where the server would have offered it. One elsewhere is not asked."""
        is_offered = not address.is_local or await asyncio.to_thread(speaks_tls, address)
        return str(await asyncio.to_thread(self._certificate)) if is_offered else None

    def _remember(self, address: Address, asked: Json, answer: Any) -> Any:
        """Not while the app may be creating or dropping databases, since each new one must be sealed first."""
        known = self._known.setdefault(address, {})
        is_steady = not any(each.may_have_changed or each.health.failure for each in self._servers.values())
        if is_steady and len(known) < _MOST_KNOWN and "password" not in asked:
            known[json.dumps(asked)] = answer
        return answer

    async def _answer(self, address: Address, asked: Json) -> Any:
        way = self._ways.get((address, asked["user"]))
        try:
            match asked["question"], way:
                case "certificate", _:
                    return self._remember(address, asked, await self._certificate_for(address))
                case "open", _:
                    opened = await self._open(address, asked["user"], asked["database"], asked.get("password"))
                    return opened and self._remember(address, asked, opened)
                case "stopped", _:
                    self._on_stopped(Stopped(sort="statement", what=asked["what"], advice=asked["advice"]))
                case "claim", _Way() as way:
                    for name in asked["names"]:
                        await self._use(way, name)
                    await way.server.hand_over(asked["names"])
                    self._known.clear()
                case "lost", _Way() as way:
                    await way.server.health.look()
        except ToolError as error:
            self._failure = self._failure or error
            raise RejectedError(str(error), error.recovery) from error
        return None

    async def relay(self, client: socket.socket, server: Address) -> None:
        """Owns the socket, of which nothing has been read. `server` is where the app meant to go."""
        self._relay = self._relay or RelayProcess()
        await self._relay.serve(client, self._known.get(server, {}), partial(self._answer, server))

    async def settle(self) -> None:
        self._is_settled = True
        await asyncio.gather(*(each.settle() for each in self._servers.values()))

    async def save(self) -> object:
        state = {each.prefix: await each.save() for each in list(self._servers.values())}
        return None if None in state.values() else state

    async def restore(self, state: object) -> bool:
        """Raises ToolError if a server is down."""
        saved = state if isinstance(state, dict) else {}
        restoring = (each.restore(saved.get(each.prefix, {})) for each in self._servers.values())
        is_whole = all(await asyncio.gather(*restoring))
        return is_whole and not self._failure and not (self._relay and self._relay.has_ended)

    async def drop(self) -> None:
        relay, servers = self._relay, self._servers.values()
        self._servers, self._ways, self._named_on, self._known = {}, {}, {}, {}
        self._relay, self._failure, self._is_settled = None, None, False
        if relay:
            await relay.close()
        await asyncio.gather(*(each.drop() for each in servers))
