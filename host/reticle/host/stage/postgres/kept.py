"""Turns a stage's copy of a PostgreSQL database into a dump, and a dump into a copy."""

import asyncio
import io
import re
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import asyncpg

from reticle.host.errors import ToolError
from reticle.host.protocol.server import Database
from reticle.host.rows.postgres import FAILURES, OWN_TABLES
from reticle.host.stage.kept.dumps import Cell, Part, Rows, Statement, lines_of
from reticle.host.stage.kept.store import damaged
from reticle.host.stage.postgres.connections import connected
from reticle.host.stage.postgres.programs import ProgramError, folder_for, run
from reticle.host.stage.postgres.relay.tokens import quoted_name, quoted_text

_NO_EXTENSIONS = "not exists(select from pg_depend where classid = c.tableoid and objid = c.oid and deptype = 'e')"
_TABLES = f"""select n.nspname, c.relname, format('%I.%I', n.nspname, c.relname), row_security_active(c.oid),
        array(select array[attname::text, (atttypid in (16, 20, 21, 23))::text] from pg_attribute
              where attrelid = c.oid and attnum > 0 and not attisdropped and attgenerated = '' order by attnum)
    {OWN_TABLES} and c.relkind = 'r' and {_NO_EXTENSIONS} order by 3"""
_SEQUENCES = f"select format('%I.%I', n.nspname, c.relname) {OWN_TABLES} and c.relkind = 'S' and {_NO_EXTENSIONS}"
_SPELLING = "set local datestyle = iso; set local intervalstyle = postgres; set local extra_float_digits = 3"
_ENTRY = re.compile(r"^--\n-- (?:Data for )?Name: .*; Type: ([A-Z ]+); Schema: .*\n--\n", re.MULTILINE)
_OWNER = re.compile(r"^ALTER .* OWNER TO .*;\s*\Z", re.MULTILINE)
_END = "--\n-- PostgreSQL database dump complete"
_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})
_ROWS_AT_ONCE = 2000


def statements_in(script: str) -> Iterator[Statement]:
    """Of pg_dump's, without the settings at its head."""
    _, *entries = _ENTRY.split(script.replace("\r\n", "\n").rpartition(_END)[0])
    for kind, text in zip(entries[::2], entries[1::2], strict=True):
        text = re.sub(r"^SET default_table\w+ = .*;$", "", text, flags=re.MULTILINE)
        if sql := _OWNER.sub("", text).strip():
            yield Statement(sql, is_optional=kind.endswith("ACL"))
        yield from (Statement(each.strip(), is_optional=True) for each in _OWNER.findall(text))


async def _data(connection: Any) -> AsyncIterator[Part]:
    """The transaction is never committed."""
    await connection.execute(f"begin isolation level repeatable read; {_SPELLING}")
    for schema, table, quoted, is_forced, columns in await connection.fetch(_TABLES):
        if is_forced:
            await connection.execute(f"alter table {quoted} no force row level security")
        listed = ", ".join(quoted_name(name) + ("" if is_plain == "true" else "::text") for name, is_plain in columns)
        cursor = await connection.cursor(f"select {listed} from only {quoted}")
        while rows := await cursor.fetch(_ROWS_AT_ONCE):
            yield Rows(table, [name for name, _ in columns], list(map(list, rows)), schema)
    for (name,) in await connection.fetch(f"{_SEQUENCES} order by 1"):
        last, is_called = await connection.fetchrow(f"select last_value, is_called from {name}")
        yield Statement(f"select setval({quoted_text(name)}, {last}, {str(is_called).lower()})")
    await connection.execute("rollback")


async def write_dump(own: Database, name: str, file: Path) -> None:
    options = ("-w", "--encoding=UTF8", "--no-comments", "--no-publications", "--no-subscriptions", "--no-tablespaces")
    try:
        async with connected(own) as connection:
            version = connection.get_server_version().major
            try:
                program = await asyncio.to_thread(folder_for, version, name) / "pg_dump"
            except ToolError as error:
                problem = f"{name} can be kept only with pg_dump {version} or later, and there is none here."
                advice = f"Install PostgreSQL {version}'s client programs and run `reticle seed`, or set `app.seed`."
                raise ToolError("stage_failed", problem, advice) from error
            before, after = [
                await run(program, *options, f"--section={each}-data", login=own) for each in ("pre", "post")
            ]
            with file.open("wb") as output:
                output.writelines(line for each in statements_in(before) for line in lines_of(each))
                async for part in _data(connection):
                    output.writelines(lines_of(part))
                output.writelines(line for each in statements_in(after) for line in lines_of(each))
    except (ProgramError, *FAILURES) as error:
        advice = "Log in as its owner in `app.database` and run `reticle seed`, or set `app.seed`."
        raise ToolError("stage_failed", f"{name} could not be kept: {error}.", advice) from error


def _spelt(cell: Cell) -> str:
    return "\\N" if cell is None else (f"\\x{cell.hex()}" if isinstance(cell, bytes) else str(cell)).translate(_ESCAPES)


async def _load(connection: Any, parts: Iterator[Part]) -> None:
    optional = list[str]()
    while part := await asyncio.to_thread(next, parts, None):
        if isinstance(part, Rows):
            text = "".join("\t".join(map(_spelt, row)) + "\n" for row in part.rows)
            source, schema = io.BytesIO(text.encode(errors="replace")), part.schema or "public"
            await connection.copy_to_table(part.table, schema_name=schema, columns=part.columns, source=source)
        elif part.is_optional:
            optional.append(part.sql)
        else:
            await connection.execute(part.sql)
    for sql in optional:
        with suppress(asyncpg.PostgresError):
            async with connection.transaction():
                await connection.execute(sql)


async def load_dump(file: Path, parts: Iterable[Part], own: Database) -> None:
    """In one transaction, within which no statement can drop or make a database."""
    async with connected(own) as connection:
        await connection.execute("set check_function_bodies = off; set synchronous_commit = off")
        try:
            async with connection.transaction():
                await _load(connection, iter(parts))
        except asyncpg.PostgresError as error:
            raise damaged(file, f"PostgreSQL did not take it: {error}") from error
