"""asyncpg."""

import asyncio
import sys
from collections.abc import Awaitable
from contextvars import ContextVar
from functools import partial
from time import perf_counter
from typing import Any

from reticle.inject._agent.patching import Original, after, argument, wrap
from reticle.inject._agent.process import Lister
from reticle.inject._agent.protocol import Database
from reticle.inject._agent.record import CURRENT
from reticle.inject._agent.sql.ledger import POSTGRES_TABLES, Ledgers, count_of, quietly
from reticle.inject._agent.sql_text import shape_of

_WRITES = ("insert", "update", "delete", "merge", "with")
_is_inside = ContextVar("reticle_in_asyncpg", default=False)


async def _tables(options: dict[str, Any]) -> list[str]:
    connection = await sys.modules["asyncpg"].connect(**options, timeout=2)
    try:
        return [row[0] for row in await connection.fetch(POSTGRES_TABLES)]
    finally:
        await connection.close()


def _database_of(connection: Any) -> tuple[tuple[Any, ...], Lister, Database]:
    address, given = connection._addr, connection._params
    host, port = address.split("/.s.PGSQL.") if isinstance(address, str) else address
    options = {"host": host, "port": int(port), "database": given.database, "user": given.user}
    password = given.password if isinstance(given.password, str) else ""
    database = Database(
        dialect="postgres", name=given.database, host=host, port=int(port), user=given.user, password=password
    )
    return tuple(options.values()), lambda: asyncio.run(_tables({**options, "password": given.password})), database


_ledgers = Ledgers("postgres", _database_of)


def _rows_in(status: Any) -> int | None:
    """From a tag such as `INSERT 0 3`."""
    last = (status.decode() if isinstance(status, bytes) else status or "").rpartition(" ")[2]
    return int(last) if last.isdecimal() else None


@quietly
def _is_wanted(connection: Any) -> bool:
    return not _is_inside.get() and _ledgers.of(connection).is_wanted


@quietly
def _note(connection: Any, sql: str, began: float, count: Any, times: int | None, values: Any = None) -> None:
    """With no `count`, it failed."""
    in_transaction = not connection.is_closed() and connection.is_in_transaction()
    if count:
        _ledgers.of(connection).ran(sql, began, count(), in_transaction, times, values)
    else:
        _ledgers.of(connection).failed(sql, began, in_transaction)


async def _noted(
    connection: Any, sql: str, work: Awaitable[Any], count: Original, times: int | None = 1, values: Any = None
) -> Any:
    if not _is_wanted(connection):
        return await work
    began = perf_counter()
    _is_inside.set(True)  # Its methods call one another, and look up types.
    try:
        result = await work
    except BaseException:
        _note(connection, sql, began, None, times)
        raise
    finally:
        _is_inside.set(False)
    _note(connection, sql, began, partial(count, result), times, values)
    return result


def _with_status(method: Original, /, *args: Any, **kwargs: Any) -> Any:
    return _noted(args[0], argument(args, kwargs, 1, "query"), method(*args, **kwargs), _rows_in, values=args[2:])


def _limit_for(sql: str, limit: int) -> int:
    """A write runs to its end whatever the limit, but only without one does the server say how many rows it changed."""
    return 0 if limit and isinstance(sql, str) and shape_of(sql, "postgres")[0] in _WRITES else limit


async def _fetch(
    fetch: Original, connection: Any, sql: str, values: Any, limit: int, /, *args: Any, **kwargs: Any
) -> Any:
    if not _is_wanted(connection) or kwargs.get("return_status"):
        return await fetch(connection, sql, values, limit, *args, **kwargs)
    work = fetch(connection, sql, values, _limit_for(sql, limit), *args, **{**kwargs, "return_status": True})
    rows = (await _noted(connection, sql, work, lambda result: _rows_in(result[1]), values=values))[0]
    return rows[:limit] if limit else rows


def _count_returned(rows: Any) -> int | None:
    return len(rows) if rows else None


def _many(method: Original, /, *args: Any, **kwargs: Any) -> Any:
    return _noted(args[0], args[1], method(*args, **kwargs), _count_returned, count_of(args[2]))


def _copy_records(method: Original, /, *args: Any, **kwargs: Any) -> Any:
    table = argument(args, kwargs, 1, "table_name")
    return _noted(args[0], f'COPY "{table}" FROM STDIN', method(*args, **kwargs), _rows_in)


async def _prepared(fetch: Original, statement: Any, values: Any, limit: int, /, *args: Any) -> Any:
    connection, sql = statement._connection, statement._query
    work = fetch(statement, values, _limit_for(sql, limit) if _is_wanted(connection) else limit, *args)
    rows = await _noted(connection, sql, work, lambda _rows: _rows_in(statement._last_status), values=values)
    return rows[:limit] if limit else rows


def _prepared_many(method: Original, /, *args: Any, **kwargs: Any) -> Any:
    times = count_of(argument(args, kwargs, 1, "args"))
    return _noted(args[0]._connection, args[0]._query, method(*args, **kwargs), _count_returned, times)


def _open_cursor(method: Original, cursor: Any, /, *args: Any) -> Any:
    return _noted(cursor._connection, cursor._query, method(cursor, *args), lambda _result: None)


async def _for_itself(method: Original, /, *args: Any, **kwargs: Any) -> Any:
    """What a pool does with a connection that it takes back."""
    before = CURRENT.get()
    CURRENT.set(None)
    try:
        return await method(*args, **kwargs)
    finally:
        CURRENT.set(before)


def install(asyncpg: Any) -> None:
    connection, prepared = asyncpg.Connection, asyncpg.prepared_stmt.PreparedStatement
    for name in ("execute", "_copy_in", "_copy_out"):
        wrap(connection, name, _with_status)
    after(connection, "__init__", quietly(lambda _result, it, *_args, **_kwargs: _ledgers.of(it)))
    wrap(connection, "_execute", _fetch)
    wrap(connection, "_executemany", _many)
    wrap(connection, "copy_records_to_table", _copy_records)
    wrap(connection, "reset", _for_itself)
    wrap(prepared, "_PreparedStatement__bind_execute", _prepared)
    for name in {"executemany", "fetchmany"} & vars(prepared).keys():
        wrap(prepared, name, _prepared_many)
    for name in ("_bind", "_bind_exec"):
        wrap(asyncpg.cursor.BaseCursor, name, _open_cursor)
