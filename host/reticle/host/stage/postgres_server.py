"""Makes and drops a stage's PostgreSQL databases."""

import asyncio
import os
import re
import shutil
import subprocess
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import asyncpg

from reticle.host.errors import ToolError
from reticle.host.protocol.server import Database
from reticle.host.rows.postgres import FAILURES, connect
from reticle.host.stage.postgres.copy import PostgresCopy

_OWN_SETTINGS = """select unnest(setconfig) from pg_db_role_setting
    where setrole = 0 and setdatabase = (select oid from pg_database where datname = $1)"""


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@asynccontextmanager
async def _beside(database: Database) -> AsyncIterator[Any]:
    """A connection to the same server, but not to that database."""
    other = "template1" if database.name == "postgres" else "postgres"
    try:
        connection = await connect(database.model_copy(update={"name": other}))
        try:
            yield connection
        finally:
            await connection.close()
    except asyncpg.InsufficientPrivilegeError as error:
        advice = f"Let that user make databases: ALTER ROLE {database.user or 'NAME'} CREATEDB."
        raise ToolError("stage_failed", f"No copy of {database.name} could be made: {error}.", advice) from error
    except FAILURES as error:
        advice = "Check that PostgreSQL runs, and `app.database`. A password may come from PGPASSWORD."
        raise ToolError("stage_failed", f"No copy of {database.name} could be made: {error}.", advice) from error


def _program(name: str) -> str | None:
    installed = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda path: path.parts[-3].zfill(4))
    return shutil.which(name) or next(map(str, reversed(installed)), None)


def _dump_into(original: Database, own: Database) -> None:
    dump, load = _program("pg_dump"), _program("psql")
    if not (dump and load):
        problem = f"{original.name} is in use, so it can be copied only with pg_dump and psql, which were not found."
        raise ToolError("stage_failed", problem, "Install them, stop what uses it, or set `app.seed`.")
    login = {"PGHOST": original.host, "PGPORT": original.port, "PGUSER": original.user, "PGPASSWORD": original.password}
    env = os.environ | {key: str(value) for key, value in login.items() if value}
    with subprocess.Popen(
        [dump, "-w", "--no-owner"],
        env=env | {"PGDATABASE": original.name},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as dumping:
        loading = subprocess.run(
            [load, "-Xwq", "-v", "ON_ERROR_STOP=1"],
            env=env | {"PGDATABASE": own.name},
            stdin=dumping.stdout,
            capture_output=True,
        )
        said = loading.stderr + dumping.communicate()[1]
    if dumping.returncode or loading.returncode:
        problem = f"{original.name} could not be copied: {said.decode(errors='replace').strip()[-300:]}"
        raise ToolError("stage_failed", problem, "Stop what uses it, or set `app.seed`.")


async def _clone(connection: Any, original: Database, own: Database) -> bool:
    """PostgreSQL would wait five seconds for the others to leave, and let nobody in meanwhile."""
    if await connection.fetchval(
        "select count(*) from pg_stat_activity where datname = $1 and backend_type = 'client backend'", original.name
    ):
        return False
    with suppress(asyncpg.ObjectInUseError, asyncpg.InsufficientPrivilegeError):
        await connection.execute(f"create database {own.name} template {_quoted(original.name)}")
        return True
    return False


async def create(original: Database, own: Database, *, is_empty: bool) -> None:
    async with _beside(original) as connection:
        if is_empty or not await _clone(connection, original, own):
            await connection.execute(f"create database {own.name} template template0")
            if not is_empty:
                await asyncio.to_thread(_dump_into, original, own)
        for (setting,) in await connection.fetch(_OWN_SETTINGS, original.name):
            name, _, value = setting.partition("=")
            with suppress(asyncpg.PostgresError):
                await connection.execute("select set_config($1, $2, false)", name, value)
                await connection.execute(f"alter database {own.name} set {_quoted(name)} from current")
        await connection.execute("reset all")
        await connection.execute(f"alter database {own.name} set synchronous_commit = off")


async def drop(own: Database) -> None:
    async with _beside(own) as connection:
        await connection.execute(f"drop database if exists {own.name} with (force)")


class NamedCopy(PostgresCopy):
    def __init__(self, original: Database, name: str) -> None:
        super().__init__(original.model_copy(update={"name": name}))
        self.original = original

    async def make(self, *, is_empty: bool) -> None:
        await create(self.original, self.own, is_empty=is_empty)

    async def drop(self) -> None:
        self.disconnect()
        with suppress(ToolError):  # The next start drops it.
            await drop(self.own)


async def drop_leftovers(server: Database, prefix: str, in_use: Collection[str]) -> None:
    """Those of a host that was killed. Only we use such a name, and only for this project."""
    async with _beside(server) as connection:
        for (name,) in await connection.fetch("select datname from pg_database"):
            if re.fullmatch(rf"{prefix}[0-9a-f]{{12}}", name) and name not in in_use:
                with suppress(asyncpg.PostgresError):
                    await connection.execute(f"drop database if exists {name} with (force)")


async def client_ports(database: Database) -> set[int]:
    """Of those who are connected to it. Over a Unix socket, that is -1."""
    async with _beside(database) as connection:
        rows = await connection.fetch(
            "select client_port from pg_stat_activity where datname = $1 and application_name !~ '^reticle'",
            database.name,
        )
    return {port for (port,) in rows if port}


async def sessions_on(database: Database) -> int:
    """How many there have been. Before version 14, how many there are."""
    async with _beside(database) as connection:
        row = await connection.fetchrow("select * from pg_stat_database where datname = $1", database.name)
    return int(max(row.get("sessions") or 0, row["numbackends"])) if row else 0
