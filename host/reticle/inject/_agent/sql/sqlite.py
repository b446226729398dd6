"""sqlite3 and aiosqlite. The driver's classes cannot be changed, so each connection is made from a subclass."""

import os
import re
import sqlite3
import sys
from contextlib import closing
from functools import cache, partial
from pathlib import Path
from time import perf_counter
from typing import Any, cast
from urllib.parse import urlsplit

from reticle.inject._agent import control, process
from reticle.inject._agent.background import run_for
from reticle.inject._agent.patching import Original, argument, wrap
from reticle.inject._agent.places import HOUSEKEEPING, caller, calling_line, sqlite_file
from reticle.inject._agent.protocol import Database, Statement
from reticle.inject._agent.record import current
from reticle.inject._agent.sql.ledger import Ledger, quietly
from reticle.inject._agent.sql.sqlite_clock import hold_clock
from reticle.inject._agent.stage import clock

_FACTORY = 5
"""The place of that argument of `connect`."""
_ATTACH = re.compile(r"""(\s*attach\s+(?:database\s+)?)('(?:[^']|'')*'|"[^"]*"|\?)""", re.IGNORECASE)
_open = sqlite3.connect
_copies: dict[str, str] = {}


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


def _on_stage(name: Any) -> Any:
    """The name to open. A file outside the stage's folder is copied into it."""
    if (file := sqlite_file(name)) is None:
        return name
    if file not in _copies:
        is_queue = caller(process.project().root) is HOUSEKEEPING
        _copies[file] = control.ask({"kind": "opening", "path": file, "isQueue": is_queue}).get("path") or file
    if _copies[file] == file:
        return name
    text = os.fsdecode(name)
    return f"{Path(_copies[file]).as_uri()}?{urlsplit(text).query}" if text.startswith("file:") else _copies[file]


def _attaching_copy(args: tuple[Any, ...]) -> tuple[Any, ...]:
    if not (args and isinstance(args[0], str) and (found := _ATTACH.match(args[0]))):
        return args
    is_bound = found[2] == "?"
    name = os.fsdecode(_on_stage(args[1][0] if is_bound else found[2][1:-1].replace("''", "'"))).replace("'", "''")
    return f"{found[1]}'{name}'{args[0][found.end() :]}", *([args[1][1:]] if is_bound else args[1:])


def _authorize(action: int, name: str | None, *_details: Any) -> int:
    """With no fence, this stops an `attach` or a `vacuum into` that was not led to the stage."""
    if action == sqlite3.SQLITE_ATTACH and (file := "a file that SQL names" if name is None else sqlite_file(name)):
        control.require_writable(file, file)
    return sqlite3.SQLITE_OK


def _run(method: Original, cursor: Any, args: tuple[Any, ...], kwargs: dict[str, Any], is_script: bool = False) -> Any:
    ledger = cursor.connection._reticle
    cursor._reticle_uncounted = None
    args = _attaching_copy(args) if control.setup else args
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
    if file := sqlite_file(name):
        process.uses_database(Path(file), partial(_tables, Path(file)), Database(dialect="sqlite", name=file))
    else:
        process.uses_database(Path(name), None, Database(dialect="sqlite", name=""))


def _connect(connect: Original, /, *args: Any, **kwargs: Any) -> Any:
    if control.setup:
        name = _on_stage(argument(args, kwargs, 0, "database"))
        args, kwargs = (name, *args[1:]), {key: value for key, value in kwargs.items() if key != "database"}
    connection = _connect_followed(connect, *args, **kwargs)
    if control.leads_connections():
        connection.set_authorizer(_authorize)
    if clock.is_held():
        quietly(hold_clock)(connection)
    return connection


def _connect_followed(connect: Original, /, *args: Any, **kwargs: Any) -> Any:
    factory: Any = argument(args, kwargs, _FACTORY, "factory") or sqlite3.Connection
    if len(args) > _FACTORY or not (isinstance(factory, type) and issubclass(factory, sqlite3.Connection)):
        process.blind_to("the app makes its own sqlite3 connections, which are not watched", "sql")
        return connect(*args, **kwargs)
    connection = connect(*args, **{**kwargs, "factory": _followed_connection(cast("Any", factory))})
    if quietly(caller)(process.project().root) is not HOUSEKEEPING:
        quietly(_note_database)(str(argument(args, kwargs, 0, "database")))
    return connection


def _note_direct_connection(event: str, args: tuple[Any, ...]) -> None:
    """`sqlite3.Connection(path)` passes `connect` by."""
    if event == "sqlite3.connect" and sys._getframe(1).f_globals is not globals() and sqlite_file(args[0]):
        process.blind_to("the app makes its own sqlite3 connections, which are not watched", "sql")


def install(module: Any) -> None:
    wrap(module, "connect", _connect)
    module.dbapi2.connect = module.connect
    if control.setup:
        sys.addaudithook(_note_direct_connection)


def _in_its_thread(execute: Original, connection: Any, work: Original, /, *args: Any, **kwargs: Any) -> Any:
    if record := current():
        work = partial(run_for, record, quietly(calling_line)(record.project.root), work)
    return execute(connection, work, *args, **kwargs)


def install_async(core: Any) -> None:
    wrap(core.Connection, "_execute", _in_its_thread)
