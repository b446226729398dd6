"""psycopg2. The driver's classes cannot be changed, so each connection and cursor is made from a subclass."""

import sys
from contextlib import closing
from functools import cache, partial
from time import perf_counter
from typing import Any

from reticle.inject._agent import control, process
from reticle.inject._agent.patching import Original, argument, wrap
from reticle.inject._agent.sql.ledger import POSTGRES_TABLES, Ledger, count_of, postgres_database, quietly
from reticle.inject._agent.stage.network import redirected_for_libpq

_IDLE = 0
_extensions: Any = sys.modules["psycopg2.extensions"]
_DRIVERS_CONNECTION: Any = _extensions.connection


@quietly
def _note(cursor: Any, query: Any, began: float, times: int | None, has_failed: bool, values: Any = None) -> None:
    connection = cursor.connection
    query = query if isinstance(query, str | bytes) else query.as_string(connection)
    sql = query.decode(errors="replace") if isinstance(query, bytes) else query
    in_transaction = not connection.closed and connection.info.transaction_status != _IDLE
    if has_failed:
        connection._reticle.failed(sql, began, in_transaction)
    else:
        connection._reticle.ran(sql, began, cursor.rowcount, in_transaction, times, values)


def _follow(cursor_class: Any, name: str, place: int, keyword: str, spelling: str = "") -> None:
    """`spelling` makes a statement of the argument, where that is only a name."""

    def around(method: Original, /, *args: Any, **kwargs: Any) -> Any:
        if not args[0].connection._reticle.is_wanted:
            return method(*args, **kwargs)
        given, began = argument(args, kwargs, place, keyword), perf_counter()
        query = spelling.format(given) if spelling else given
        times = count_of(argument(args, kwargs, 2, "vars_list")) if name == "executemany" else 1
        try:
            result = method(*args, **kwargs)
        except Exception:
            _note(args[0], query, began, times, True)
            raise
        _note(args[0], query, began, times, False, argument(args, kwargs, 2, "vars"))
        return result

    wrap(cursor_class, name, around)


@cache
def _followed_cursor(base: Any) -> Any:
    made = type(base.__name__, (base,), {"__module__": base.__module__})
    _follow(made, "execute", 1, "query")
    _follow(made, "executemany", 1, "query")
    _follow(made, "copy_expert", 1, "sql")
    _follow(made, "copy_from", 2, "table", 'COPY "{}" FROM STDIN')
    _follow(made, "callproc", 1, "procname", "CALL {}()")
    return made


def _on_stage(dsn: str) -> str:
    if not control.leads_connections():
        return dsn
    return str(_extensions.make_dsn(**redirected_for_libpq(_extensions.parse_dsn(dsn))))


class Connection(_DRIVERS_CONNECTION):  # type: ignore[misc]
    def __init__(self, /, dsn: str, *args: Any, **kwargs: Any) -> None:
        self._reticle = Ledger("postgres")
        super().__init__(_on_stage(dsn), *args, **kwargs)

    def cursor(self, name: Any = None, cursor_factory: Any = None, *args: Any, **kwargs: Any) -> Any:
        factory = cursor_factory or self.cursor_factory or _extensions.cursor
        if not isinstance(factory, type):
            process.blind_to("a function makes the app's psycopg2 cursors, so they are not watched", "sql")
        return super().cursor(
            name, _followed_cursor(factory) if isinstance(factory, type) else factory, *args, **kwargs
        )

    def commit(self) -> None:
        try:
            super().commit()
        except Exception:
            self._reticle.rollback()
            raise
        self._reticle.commit()

    def rollback(self) -> None:
        self._reticle.rollback()
        super().rollback()

    def reset(self) -> None:
        self._reticle.rollback()
        super().reset()


@cache
def _followed_connection(base: Any) -> Any:
    if issubclass(base, Connection):
        return base
    return Connection if base is _DRIVERS_CONNECTION else type(base.__name__, (base, Connection), {})


def _tables(connect: Original, dsn: str) -> list[str]:
    with closing(connect(_on_stage(dsn))) as connection:
        cursor = connection.cursor()
        cursor.execute(POSTGRES_TABLES)
        return [name for (name,) in cursor]


def _note_database(connect: Original, dsn: str, info: Any) -> None:
    process.uses_database(dsn, partial(_tables, connect, dsn), postgres_database(info))


def _connect(connect: Original, dsn: str, connection_factory: Any = None, **is_async: Any) -> Any:
    factory = connection_factory or _extensions.connection
    if any(is_async.values()) or not isinstance(factory, type):
        process.blind_to("the app makes its own psycopg2 connections, which are not watched", "sql")
        return connect(_on_stage(dsn), connection_factory=connection_factory, **is_async)
    connection = connect(dsn, connection_factory=_followed_connection(factory), **is_async)
    quietly(_note_database)(connect, dsn, connection.info)
    return connection


def install(psycopg2: Any) -> None:
    wrap(psycopg2, "_connect", _connect)
    if control.setup:  # The classes of `psycopg2.extras` derive from it, and connect without `connect`.
        _extensions.connection = Connection
