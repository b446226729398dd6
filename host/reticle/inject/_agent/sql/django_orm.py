"""Django's statements, on a connection that was opened before the agent, or with a driver that has no hook."""

from pathlib import Path
from time import perf_counter
from typing import Any

from reticle.inject._agent import process
from reticle.inject._agent.patching import Original, after, before, wrap
from reticle.inject._agent.protocol import Database
from reticle.inject._agent.record import current
from reticle.inject._agent.sql.ledger import Ledger, dialect_of, driver_follows, quietly

_LEDGER = "_reticle_ledger"


def _address(database: Any) -> Database | None:
    given = {key: str(database.settings_dict[key] or "") for key in ("NAME", "HOST", "PORT", "USER", "PASSWORD")}
    if database.vendor == "postgresql":
        place = Database(dialect="postgres", name=given["NAME"], host=given["HOST"], port=int(given["PORT"] or 5432))
        return {**place, "user": given["USER"], "password": given["PASSWORD"]}
    if database.vendor != "sqlite":
        return None
    return Database(dialect="sqlite", name="" if database.is_in_memory_db() else str(Path(given["NAME"]).resolve()))


@quietly
def _ledger(database: Any) -> Ledger | None:
    if driver_follows(database.connection):
        return None
    if _LEDGER not in vars(database):
        setattr(database, _LEDGER, Ledger(dialect_of(database.vendor)))
        process.uses_database(database.alias, None, _address(database))
    return getattr(database, _LEDGER)  # type: ignore[no-any-return]


def _execute(execute: Original, cursor: Any, sql: Any, /, *args: Any, **kwargs: Any) -> Any:
    ledger = _ledger(cursor.db) if current() else None
    if ledger is None:
        return execute(cursor, sql, *args, **kwargs)
    began, in_transaction = perf_counter(), None if cursor.db.autocommit else True
    try:
        result = execute(cursor, sql, *args, **kwargs)
    except Exception:
        quietly(ledger.failed)(str(sql), began, in_transaction)
        raise
    # SQLite counts the rows of `RETURNING` only as they are fetched.
    quietly(
        lambda: ledger.ran(str(sql), began, cursor.rowcount or (None if cursor.description else 0), in_transaction)
    )()
    return result


def _committed(_result: None, database: Any) -> None:
    if ledger := vars(database).get(_LEDGER):
        ledger.commit()


def _discarding(database: Any) -> None:
    if ledger := vars(database).get(_LEDGER):
        ledger.rollback()


def install(base: Any) -> None:
    wrap(base.utils.CursorWrapper, "_execute_with_wrappers", _execute)
    after(base.BaseDatabaseWrapper, "commit", _committed)
    before(base.BaseDatabaseWrapper, "rollback", _discarding)
    before(base.BaseDatabaseWrapper, "close", _discarding)
