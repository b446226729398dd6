"""psycopg 3, sync and async."""

import sys
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial
from time import perf_counter
from typing import Any

from reticle.inject._agent import control
from reticle.inject._agent.patching import Original, argument, wrap
from reticle.inject._agent.process import Lister
from reticle.inject._agent.protocol import Database
from reticle.inject._agent.record import current
from reticle.inject._agent.sql.ledger import POSTGRES_TABLES, Ledgers, count_of, postgres_database, quietly
from reticle.inject._agent.stage.network import redirected_for_libpq

_IDLE = 0


def _tables(options: dict[str, Any]) -> list[str]:
    with sys.modules["psycopg"].connect(**options, connect_timeout=2) as connection:
        return [name for (name,) in connection.execute(POSTGRES_TABLES)]


def _database_of(connection: Any) -> tuple[tuple[Any, ...], Lister, Database]:
    info = connection.info
    options = {"host": info.host, "port": info.port, "dbname": info.dbname, "user": info.user}
    return tuple(options.values()), partial(_tables, {**options, "password": info.password}), postgres_database(info)


_ledgers = Ledgers("postgres", _database_of)


@quietly
def _note(
    connection: Any, query: Any, began: float, rows: int | None, times: int | None, has_failed: bool, values: Any = None
) -> None:
    ledger = _ledgers.of(connection)
    if not ledger.is_wanted:
        return
    if not isinstance(query, str | bytes):
        query = (
            sys.modules["psycopg.sql"].as_string(query, connection)
            if hasattr(query, "strings")
            else query.as_string(connection)
        )
    sql = query.decode(errors="replace") if isinstance(query, bytes) else query
    in_transaction = connection.pgconn.transaction_status != _IDLE
    if connection._pipeline and (record := current()):
        record.blind_to("psycopg's pipeline mode tells what a statement did only later", "sql")
    elif has_failed:
        ledger.failed(sql, began, in_transaction)
    else:
        ledger.ran(sql, began, rows, in_transaction, times, values)


@contextmanager
def _noting(cursor: Any, query: Any, times: int | None, values: Any) -> Iterator[None]:
    began = perf_counter()
    try:
        yield
    except GeneratorExit:
        raise
    except BaseException:
        _note(cursor.connection, query, began, 0, times, True)
        raise
    _note(cursor.connection, query, began, cursor.rowcount, times, False, values)


def _about(args: tuple[Any, ...], kwargs: dict[str, Any], is_many: bool) -> Any:
    times = count_of(argument(args, kwargs, 2, "params_seq")) if is_many else 1
    return _noting(args[0], argument(args, kwargs, 1, "query", "statement"), times, argument(args, kwargs, 2, "params"))


def _execute(is_many: bool, execute: Original, /, *args: Any, **kwargs: Any) -> Any:
    with _about(args, kwargs, is_many):
        return execute(*args, **kwargs)


async def _execute_async(is_many: bool, execute: Original, /, *args: Any, **kwargs: Any) -> Any:
    with _about(args, kwargs, is_many):
        return await execute(*args, **kwargs)


def _stream(start: Original, /, *args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
    with _about(args, kwargs, False):
        return (yield from start(*args, **kwargs))


class _Copying:
    def __init__(self, copy: Original, /, *args: Any, **kwargs: Any) -> None:
        self._copy = copy(*args, **kwargs)
        self._note = partial(_note, args[0].connection, argument(args, kwargs, 1, "statement"), perf_counter())
        self._cursor = args[0]

    def __enter__(self) -> Any:
        return self._copy.__enter__()

    def __exit__(self, *raised: Any) -> Any:
        with self._ending(raised[0]):
            return self._copy.__exit__(*raised)

    async def __aenter__(self) -> Any:
        return await self._copy.__aenter__()

    async def __aexit__(self, *raised: Any) -> Any:
        with self._ending(raised[0]):
            return await self._copy.__aexit__(*raised)

    @contextmanager
    def _ending(self, raised: Any) -> Iterator[None]:
        has_failed = True
        try:
            yield
            has_failed = raised is not None
        finally:
            self._note(self._cursor.rowcount, 1, has_failed)


def _command(run: Original, connection: Any, command: Any, /, *args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
    """How the driver begins and ends a transaction."""
    if connection._pipeline:
        return (yield from run(connection, command, *args, **kwargs))
    began = perf_counter()
    try:
        result = yield from run(connection, command, *args, **kwargs)
    except Exception:
        _note(connection, command, began, 0, 1, True)
        raise
    _note(connection, command, began, None, 1, False)
    return result


def _lead_to_stage(psycopg: Any) -> None:
    plain, awaited = (each._get_connection_params.__func__ for each in (psycopg.Connection, psycopg.AsyncConnection))

    def read(*args: Any, **kwargs: Any) -> Any:
        return redirected_for_libpq(plain(*args, **kwargs))

    async def read_async(*args: Any, **kwargs: Any) -> Any:
        return redirected_for_libpq(await awaited(*args, **kwargs))

    psycopg.Connection._get_connection_params = classmethod(read)
    psycopg.AsyncConnection._get_connection_params = classmethod(read_async)


def install(psycopg: Any) -> None:
    if control.leads_connections():
        _lead_to_stage(psycopg)
    for cursor, execute in ((psycopg.Cursor, _execute), (psycopg.AsyncCursor, _execute_async)):
        wrap(cursor, "execute", partial(execute, False))
        wrap(cursor, "executemany", partial(execute, True))
        wrap(cursor, "copy", _Copying)
    wrap(psycopg.ServerCursor, "execute", partial(_execute, False))
    wrap(psycopg.AsyncServerCursor, "execute", partial(_execute_async, False))
    wrap(next(each for each in psycopg.Cursor.__mro__ if "_stream_send_gen" in vars(each)), "_stream_send_gen", _stream)
    wrap(psycopg.BaseConnection, "_exec_command", _command)
