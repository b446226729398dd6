"""Reads the newest row of each table, for a crawl to name in an address."""

import asyncio
import sqlite3
from collections.abc import Collection
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path

from reticle.host.errors import Json
from reticle.host.protocol.server import Database
from reticle.host.rows.sqlite import open_for_reading, quoted


def _of_sqlite(file: Path, only: Collection[str] | None) -> dict[str, Json]:
    rows = {}
    with suppress(sqlite3.Error), closing(open_for_reading(file)) as connection:
        connection.row_factory = sqlite3.Row
        names = [each["name"] for each in connection.execute("select name from sqlite_master where type = 'table'")]
        for name in (each for each in names if only is None or each in only):
            with suppress(sqlite3.Error):
                row = connection.execute(f"select * from {quoted(name)} order by _rowid_ desc limit 1").fetchone()
                rows[name] = dict(row or {})
    return rows


async def newest_rows(databases: list[Database], only: Collection[str] | None = None) -> dict[str, Json]:
    """That of an empty table has no columns. A database that cannot be read gives none."""
    rows: dict[str, Json] = {}
    for database in databases:
        if database.dialect == "sqlite":
            rows |= await asyncio.to_thread(_of_sqlite, Path(database.name), only)
        else:
            postgres = await asyncio.to_thread(import_module, "reticle.host.rows.postgres")
            rows |= await postgres.newest_rows(database, only)
    return rows
