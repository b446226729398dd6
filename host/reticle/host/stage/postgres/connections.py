"""The stage's own connections to a server."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from reticle.host.protocol.server import Database
from reticle.host.rows.postgres import FAILURES, connect

OWN_APPLICATION = "reticle-stage"
# Whatever the developer has set for this user or database is meant for the app.
_SETTINGS = {
    "application_name": OWN_APPLICATION, "default_transaction_read_only": "off", "statement_timeout": "0",
    "idle_in_transaction_session_timeout": "0", "search_path": "pg_catalog", "jit": "off",
}  # fmt: skip


def named(login: Database, name: str) -> Database:
    return login.model_copy(update={"name": name})


async def open_connection(database: Database, **settings: str) -> Any:
    return await connect(database, **_SETTINGS | settings)


@asynccontextmanager
async def closing(connection: Any) -> AsyncIterator[Any]:
    """After a failure it is cut, since a frozen server would never answer a goodbye."""
    try:
        yield connection
        with suppress(*FAILURES):
            await connection.close(timeout=1)
    finally:
        connection.terminate()


@asynccontextmanager
async def connected(database: Database) -> AsyncIterator[Any]:
    async with closing(await open_connection(database)) as connection:
        yield connection
