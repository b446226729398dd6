"""sqlite3 and aiosqlite. The driver's classes cannot be changed, so each connection is made from a subclass."""

import sqlite3
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from time import perf_counter
from typing import Any, cast
from urllib.parse import unquote, urlsplit

from reticle.inject._agent import process
from reticle.inject._agent.background import run_for
from reticle.inject._agent.patching import Original, argument, wrap
from reticle.inject._agent.places import HOUSEKEEPING, caller, calling_line
from reticle.inject._agent.protocol import Database, Statement
from reticle.inject._agent.record import current
from reticle.inject._agent.sql.ledger import Ledger, quietly

_FACTORY = 5
"""The place of that argument of `connect`."""
_open = sqlite3.connect


def _in_transaction(connection: Any) -> bool:
    try:
        return bool(connection.in_transaction)
    except sqlite3.Error:
        return False


@quietly
def _ran(cursor: Any, sql: str, began: float, is_script: bool, values: Any) -> None:
    connection, record = cursor.connection, current()
    entry = connection._reticle.ran(
        sql, began, None if is_script else cursor.rowcount, _in_transaction(connection), values=values
    )
    if record and entry and cursor.description and cursor.rowcount >= 0:
        # SQLite counts the rows of `RETURNING` only as they are fetched, and not at all if some are left.
        entry["rows"] = None
        cursor._reticle_uncounted = entry


def _run(method: Original, cursor: Any, args: tuple[Any, ...], kwargs: dict[str, Any], is_script: bool = False) -> Any:
    ledger = cursor.connection._reticle
    cursor._reticle_uncounted = None
    if not ledger.is_wanted:
        return method(*args, **kwargs)
    sql, began = argument(args, kwargs, 0, "query", "sql"), perf_counter()
    try:
        result = method(*args, **kwargs)
    except Exception:
        quietly(ledger.failed)(str(sql), began, _in_transaction(cursor.connection))
        raise
    _ran(cursor, sql, began, is_script, argument(args, kwargs, 1, "params", "parameters"))
    return result


def _count(cursor: Any, fetched: int) -> None:
    if (entry := cursor._reticle_uncounted) is not None:
        entry["rows"] = max(cursor.rowcount, (entry["rows"] or 0) + fetched)


@cache
def _followed_cursor(base: Any) -> Any:
    class Cursor(base):  # type: ignore[misc]
        _reticle_uncounted: Statement | None = None

        def execute(self, /, *args: Any, **kwargs: Any) -> Any:
            return _run(super().execute, self, args, kwargs)

        def executemany(self, /, *args: Any, **kwargs: Any) -> Any:
            return _run(super().executemany, self, args, kwargs)

        def executescript(self, /, *args: Any, **kwargs: Any) -> Any:
            return _run(super().executescript, self, args, kwargs, is_script=True)

        def fetchone(self) -> Any:
            row = super().fetchone()
            _count(self, row is not None)
            return row

        def fetchall(self) -> Any:
            rows = super().fetchall()
            _count(self, len(rows))
            return rows

    Cursor.__name__, Cursor.__qualname__, Cursor.__module__ = base.__name__, base.__qualname__, base.__module__
    return Cursor


class Connection(sqlite3.Connection):
    def __new__(cls, /, *_args: Any, **_kwargs: Any) -> "Connection":
        connection = super().__new__(cls)
        connection._reticle = Ledger("sqlite")
        return connection

    _reticle: Ledger

    def cursor(self, factory: Any = sqlite3.Cursor) -> Any:
        if isinstance(factory, type):
            return super().cursor(_followed_cursor(factory))
        if record := current():
            record.blind_to("a function makes the app's sqlite3 cursors, so they are not watched", "sql")
        return super().cursor(factory)

    def execute(self, /, *args: Any) -> Any:
        return Connection.cursor(self).execute(*args)

    def executemany(self, /, *args: Any) -> Any:
        return Connection.cursor(self).executemany(*args)

    def executescript(self, /, *args: Any) -> Any:
        return Connection.cursor(self).executescript(*args)

    def commit(self) -> None:
        super().commit()
        self._reticle.commit()

    def rollback(self) -> None:
        self._reticle.rollback()
        super().rollback()

    def __exit__(self, kind: Any, error: Any, trace: Any) -> Any:
        is_kept = False
        try:
            result = super().__exit__(kind, error, trace)
            is_kept = kind is None
            return result
        finally:
            self._reticle.commit() if is_kept else self._reticle.rollback()


@cache
def _followed_connection(base: Any) -> Any:
    if issubclass(base, Connection):
        return base
    return Connection if base is sqlite3.Connection else type(base.__name__, (base, Connection), {})


def _tables(file: Path) -> list[str]:
    with closing(_open(f"{file.as_uri()}?mode=ro", uri=True, timeout=1)) as connection:
        return [
            name for (name,) in connection.execute("select name from sqlite_master where type in ('table', 'view')")
        ]


@cache
def _note_database(name: str) -> None:
    is_file = bool(name) and ":memory:" not in name and "mode=memory" not in name
    file = Path(unquote(urlsplit(name).path) if name.startswith("file:") else name).resolve()
    if is_file:
        process.uses_database(file, partial(_tables, file), Database(dialect="sqlite", name=str(file)))
    else:
        process.uses_database(file, None, Database(dialect="sqlite", name=""))


def _connect(connect: Original, /, *args: Any, **kwargs: Any) -> Any:
    factory: Any = argument(args, kwargs, _FACTORY, "factory") or sqlite3.Connection
    if len(args) > _FACTORY or not (isinstance(factory, type) and issubclass(factory, sqlite3.Connection)):
        process.blind_to("the app makes its own sqlite3 connections, which are not watched", "sql")
        return connect(*args, **kwargs)
    connection = connect(*args, **{**kwargs, "factory": _followed_connection(cast("Any", factory))})
    if quietly(caller)(process.project().root) is not HOUSEKEEPING:
        quietly(_note_database)(str(argument(args, kwargs, 0, "database")))
    return connection


def install(module: Any) -> None:
    wrap(module, "connect", _connect)
    module.dbapi2.connect = module.connect


def _in_its_thread(execute: Original, connection: Any, work: Original, /, *args: Any, **kwargs: Any) -> Any:
    if record := current():
        work = partial(run_for, record, quietly(calling_line)(record.project.root), work)
    return execute(connection, work, *args, **kwargs)


def install_async(core: Any) -> None:
    wrap(core.Connection, "_execute", _in_its_thread)
