"""SQLAlchemy's statements, sync and async, through its engine events."""

from typing import Any
from weakref import WeakKeyDictionary

from sqlalchemy import Engine, event

from reticle.inject._evidence.ledger import Ledger
from reticle.inject._evidence.patching import Guard

quietly = Guard("sql")
_ledgers: WeakKeyDictionary[Any, Ledger] = WeakKeyDictionary()


def _ledger(connection: Any) -> Ledger:
    return _ledgers.get(connection) or _ledgers.setdefault(connection, Ledger(connection.dialect.name))


def _in_transaction(connection: Any) -> bool:
    driver = connection.connection.driver_connection
    if connection.dialect.name == "sqlite":
        return bool(driver.in_transaction)
    return not (connection._is_autocommit_isolation() or getattr(driver, "autocommit", False) is True)


def _before(connection: Any, *_details: Any) -> None:
    _ledger(connection).starting()


def _after(connection: Any, cursor: Any, sql: str, *_details: Any) -> None:
    _ledger(connection).ran(sql, cursor, in_transaction=_in_transaction(connection))


def _on_error(context: Any) -> None:
    if context.connection is None:
        return
    if context.statement is None:
        _ledger(context.connection).commit_failed()
    elif context.execution_context is not None:
        _ledger(context.connection).failed(context.statement, in_transaction=_in_transaction(context.connection))


def install() -> None:
    event.listen(Engine, "before_cursor_execute", quietly(_before))
    event.listen(Engine, "after_cursor_execute", quietly(_after))
    event.listen(Engine, "handle_error", quietly(_on_error))
    # This one comes before the commit, so a failure takes it back.
    event.listen(Engine, "commit", quietly(lambda connection: _ledger(connection).commit()))
    event.listen(Engine, "rollback", quietly(lambda connection: _ledger(connection).rollback()))
