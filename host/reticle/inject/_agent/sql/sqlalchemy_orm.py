"""SQLAlchemy's statements, on a connection that was opened before the agent, or with a driver that has no hook."""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any
from weakref import WeakKeyDictionary

from reticle.inject._agent import process
from reticle.inject._agent.record import current
from reticle.inject._agent.sql.ledger import Ledger, dialect_of, driver_follows, quietly

_ledgers: WeakKeyDictionary[Any, Ledger] = WeakKeyDictionary()


def _driver(connection: Any) -> Any:
    driver = connection.connection.driver_connection
    return vars(driver).get("_connection", driver) if type(driver).__module__.startswith("aiosqlite") else driver


def _ledger(connection: Any) -> Ledger | None:
    if connection not in _ledgers and current() and not driver_follows(_driver(connection)):
        _ledgers[connection] = Ledger(dialect_of(connection.dialect.name))
        process.uses_database(connection.engine.url, None)
    return _ledgers.get(connection)


def _in_transaction(connection: Any) -> bool | None:
    driver = _driver(connection)
    if connection.dialect.name == "sqlite":
        return bool(driver.in_transaction)
    return None if connection._is_autocommit_isolation() or getattr(driver, "autocommit", False) is True else True


def _ran(connection: Any, cursor: Any, sql: str, *_details: Any) -> None:
    if ledger := _ledger(connection):
        # SQLite counts the rows of `RETURNING` only as they are fetched.
        rows = cursor.rowcount or (None if cursor.description else 0)
        ledger.ran(sql, perf_counter(), rows, _in_transaction(connection))


def _on_error(context: Any) -> None:
    connection = context.connection
    if connection is None or connection.invalidated or not (ledger := _ledger(connection)):
        return
    if context.statement is None:
        ledger.commit_failed()
    elif context.execution_context is not None:
        ledger.failed(context.statement, perf_counter(), _in_transaction(connection))


def _ending(end: Callable[[Ledger], None], connection: Any) -> None:
    if ledger := _ledgers.get(connection):
        end(ledger)


def install(sqlalchemy: Any) -> None:
    listen, engine = sqlalchemy.event.listen, sqlalchemy.engine.Engine
    listen(engine, "after_cursor_execute", quietly(_ran))
    listen(engine, "handle_error", quietly(_on_error))
    # This one comes before the commit, so a failure takes it back.
    listen(engine, "commit", quietly(partial(_ending, Ledger.commit)))
    listen(engine, "rollback", quietly(partial(_ending, Ledger.rollback)))
