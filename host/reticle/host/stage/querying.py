"""Runs statements on a stage's own copy of a database, in SQLite and PostgreSQL alike."""

import asyncio
import re
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib import import_module
from typing import Any, Protocol

from reticle.host.errors import Json
from reticle.host.protocol.server import Database

_SECONDS = 10


class Querier(Protocol):
    async def __call__(self, sql: str, *values: Any) -> list[Json]:
        """Its parameters are written `$1`."""


class QueryFailed(Exception):
    pass


@asynccontextmanager
async def _sqlite(file: str) -> AsyncIterator[Querier]:
    def run(sql: str, values: tuple[Any, ...]) -> list[Json]:
        return list(map(dict, connection.execute(re.sub(r"\$(\d+)", r"?\1", sql) if values else sql, values)))

    async def query(sql: str, *values: Any) -> list[Json]:
        return await asyncio.shield(asyncio.to_thread(run, sql, values))

    try:
        with closing(sqlite3.connect(file, _SECONDS, isolation_level=None, check_same_thread=False)) as connection:
            connection.row_factory = sqlite3.Row
            connection.execute("pragma foreign_keys = on")
            yield query
    except sqlite3.Error as error:
        raise QueryFailed(str(error)) from error


@asynccontextmanager
async def _postgres(database: Database) -> AsyncIterator[Querier]:
    async def query(sql: str, *values: Any) -> list[Json]:
        return list(map(dict, await connection.fetch(sql, *values)))

    postgres = await asyncio.to_thread(import_module, "reticle.host.rows.postgres")
    try:
        connection = await postgres.connect(database, _SECONDS, default_transaction_read_only="off")
        try:
            yield query
        finally:
            await connection.close(timeout=_SECONDS)
    except postgres.FAILURES as error:
        raise QueryFailed(str(error)) from error


@asynccontextmanager
async def opened(database: Database) -> AsyncIterator[Querier]:
    """One connection. It raises QueryFailed."""
    async with _sqlite(database.name) if database.dialect == "sqlite" else _postgres(database) as query:
        yield query
