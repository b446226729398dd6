"""PyMySQL and mysqlclient, which send every statement through a connection's `query`."""

from contextlib import closing
from functools import partial
from time import perf_counter
from typing import Any

from reticle.inject._agent import process
from reticle.inject._agent.patching import Original, after, argument, before, wrap
from reticle.inject._agent.sql.ledger import Ledger, quietly

_DEADLOCK = 1213
"""The server has rolled the transaction back."""
_MAX_ROWS = 1 << 63
_TABLES = "select table_name from information_schema.tables"


def _tables(kind: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[str]:
    with closing(kind(*args, **{key: value for key, value in kwargs.items() if key != "cursorclass"})) as connection:
        cursor = connection.cursor()
        cursor.execute(_TABLES)
        return [name.decode() if isinstance(name, bytes) else name for (name,) in cursor.fetchall()]


def _open(make: Original, connection: Any, /, *args: Any, **kwargs: Any) -> None:
    connection._reticle = Ledger("mysql")
    make(connection, *args, **kwargs)
    address = (args, *(kwargs.get(key) for key in ("host", "port", "unix_socket", "user")))
    process.uses_database(str(address), partial(_tables, type(connection), args, kwargs))


def _ledger(connection: Any) -> Ledger:
    """It may have been opened before the agent was there."""
    if "_reticle" not in vars(connection):
        connection._reticle = Ledger("mysql")
        process.uses_database("mysql", None)
    return connection._reticle  # type: ignore[no-any-return]


@quietly
def _note(connection: Any, query: Any, began: float, error: Exception | None) -> None:
    sql = query if isinstance(query, str) else bytes(query).decode(errors="replace")
    in_transaction = None if connection.get_autocommit() else True
    if error:
        _ledger(connection).failed(sql, began, in_transaction and error.args[:1] != (_DEADLOCK,))
    else:
        rows = connection.affected_rows()
        _ledger(connection).ran(sql, began, rows if rows is not None and rows < _MAX_ROWS else None, in_transaction)


def _query(query: Original, /, *args: Any, **kwargs: Any) -> Any:
    if not _ledger(args[0]).is_wanted:
        return query(*args, **kwargs)
    sql, began = argument(args, kwargs, 1, "sql", "query"), perf_counter()
    try:
        result = query(*args, **kwargs)
    except Exception as error:
        _note(args[0], sql, began, error)
        raise
    _note(args[0], sql, began, None)
    return result


@quietly
def _set_autocommit(connection: Any, on: bool) -> None:
    if on and _ledger(connection).is_wanted and not connection.get_autocommit():
        _ledger(connection).commit()


def install(module: Any) -> None:
    connection = module.Connection if module.__name__ != "pymysql" else module.connections.Connection
    wrap(connection, "__init__", _open)
    wrap(connection, "query", _query)
    after(connection, "begin", quietly(lambda _result, it: _ledger(it).ran("BEGIN", 0, None, True)))
    after(connection, "commit", quietly(lambda _result, it: _ledger(it).commit()))
    before(connection, "rollback", quietly(lambda it: _ledger(it).rollback()))
    before(connection, "autocommit", _set_autocommit)
