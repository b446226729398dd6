"""Finds the server behind an address, which may be a pooler's."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import asyncpg

from reticle.host.errors import ToolError
from reticle.host.protocol.server import Database
from reticle.host.rows.postgres import FAILURES, connect
from reticle.host.stage.postgres.connections import OWN_APPLICATION, closing, named

MAINTENANCE = ("postgres", "template1")
_ABOUT = """select pg_backend_pid() as pid, extract(epoch from pg_postmaster_start_time())::text as started,
    current_database() as name, current_setting('port')::int as port"""
_TRY_ANOTHER = (
    asyncpg.InvalidCatalogNameError,
    asyncpg.InsufficientPrivilegeError,
    asyncpg.InvalidAuthorizationSpecificationError,
    asyncpg.ProtocolViolationError,  # PgBouncer's code for everything
)


@dataclass(frozen=True)
class Route:
    login: Database
    """Straight to the server. Its name is of a database that the user may open."""
    identity: str
    """The same, by whichever address the server is reached."""
    pooler: Database | None = None


async def _about(database: Database) -> tuple[Any, bool]:
    """Also whether a pooler answered, which makes up the number of the process."""
    async with closing(await connect(database, application_name=OWN_APPLICATION)) as connection:
        # In one transaction, a pooler keeps to one of its connections, as a prepared statement needs.
        await connection.execute("begin read only")
        about = await (await connection.prepare(_ABOUT, name="")).fetchrow()
        await connection.execute("rollback")
        return about, about["pid"] != connection.get_server_pid()


async def _past_the_pooler(pooler: Database, about: Any) -> Route:
    """A pooler knows only the databases that it lists, and would keep connections open to a copy."""
    direct = pooler.model_copy(update={"port": about["port"], "name": about["name"]})
    for login in (direct, direct.model_copy(update={"host": "localhost"}))[: 2 if direct.host[:1] == "/" else 1]:
        with suppress(*FAILURES):
            found, is_pooled = await _about(login)
            if not is_pooled and found["started"] == about["started"]:
                return Route(login, about["started"], pooler)
    raise ToolError(
        "stage_failed",
        f"Port {pooler.port} is a connection pooler, such as PgBouncer, through which no database can be copied. "
        f"The PostgreSQL server behind it did not take the same login on its own port, {about['port']}.",
        "Give the server's own address in `app.database`, and pass it to the app in `app.env` as {database}.",
    )


async def find_route(database: Database) -> Route:
    """Raises what `connect` does. The database itself need not exist."""
    errors = list[Exception]()
    for name in dict.fromkeys([database.name, *MAINTENANCE]):
        try:
            about, is_pooled = await _about(login := named(database, name))
        except asyncpg.InvalidPasswordError:
            raise
        except _TRY_ANOTHER as error:
            errors.append(error)
        else:
            return await _past_the_pooler(login, about) if is_pooled else Route(login, about["started"])
    raise errors[0]


async def name_behind(route: Route, name: str) -> str:
    """A pooler may know a database by another name than the server does."""
    if route.pooler:
        with suppress(asyncpg.PostgresError):
            return str((await _about(named(route.pooler, name)))[0]["name"])
    return name


def is_about_password(error: BaseException) -> bool:
    return isinstance(error, asyncpg.InvalidPasswordError) or (
        isinstance(error, asyncpg.ProtocolViolationError) and "authentication failed" in str(error)
    )
