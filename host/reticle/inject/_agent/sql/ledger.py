"""Follows one database connection's transaction, to tell which writes were kept."""

from collections.abc import Callable, Hashable, Sized
from itertools import islice
from time import perf_counter
from typing import Any
from weakref import WeakKeyDictionary

from reticle.inject._agent import process
from reticle.inject._agent.patching import Guard
from reticle.inject._agent.places import HOUSEKEEPING, caller
from reticle.inject._agent.protocol import Database, Dialect, Statement
from reticle.inject._agent.record import current, wall_ms
from reticle.inject._agent.sql_text import shape_of

quietly = Guard("sql")
POSTGRES_TABLES = "select relname from pg_class where relkind in ('r', 'p', 'v', 'm', 'f')"
# None of these reads or changes a row.
_UNTOLD = frozenset(
    "begin start commit end rollback abort savepoint release set reset pragma show use discard deallocate close "
    "listen unlisten notify fetch move lock unlock vacuum analyze describe".split()
)
# With DEBUG, Django has SQLite quote the values of each statement for its log.
_DJANGO_LOGGING = "SELECT QUOTE(?)"
_MAX_VALUES, _MAX_VALUE_CHARS = 100, 200
_PLAIN_TYPES = frozenset("int str float UUID Decimal Int2 Int4 Int8".split())
_HOOKED_BY_CLASS = ("psycopg", "asyncpg", "pymysql", "MySQLdb")


def count_of(values: object) -> int | None:
    return len(values) if isinstance(values, Sized) else None


def _short(values: Any) -> list[str]:
    given = values.values() if isinstance(values, dict) else values if isinstance(values, list | tuple) else ()
    plain = (each for each in islice(given, _MAX_VALUES) if type(each).__name__ in _PLAIN_TYPES)
    return [
        text for each in plain if len(text := str(int(each) if isinstance(each, int) else each)) <= _MAX_VALUE_CHARS
    ]


class Ledger:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self._pending: list[Statement] = []
        self._just_committed: list[Statement] = []
        self._savepoints: dict[str, int] = {}
        self._is_aborted = self._was_begun = False

    @property
    def is_wanted(self) -> bool:
        """Whether the next statement is of any interest."""
        return bool(self._pending) or current() is not None

    def _steer(self, word: str, text: str) -> None:
        if word in ("begin", "start"):
            self._was_begun = True
        elif word in ("commit", "end"):
            self.commit()
        elif word == "savepoint":
            self._savepoints[text.lower().split()[-1]] = len(self._pending)
        elif word == "rollback" and " to " in text.lower():
            del self._pending[self._savepoints.get(text.lower().split()[-1], 0) :]
            self._is_aborted = False
        elif word in ("rollback", "abort"):
            self.rollback()

    def _note(self, word: str, text: str, began: float) -> Statement | None:
        record = current()
        if record is None or (word in _UNTOLD and ";" not in text) or text.startswith(_DJANGO_LOGGING):
            return None
        source = caller(record.project.root)
        if source is HOUSEKEEPING:
            return None
        ms = round((perf_counter() - began) * 1000, 2)
        entry = Statement(sql=text, dialect=self.dialect, at=round(wall_ms() - ms, 1), ms=ms, source=source)
        record.add("sql", "read" if word == "select" else "write", entry)
        return entry

    def ran(
        self,
        sql: str,
        began: float,
        rows: int | None,
        in_transaction: bool | None,
        times: int | None = 1,
        values: Any = None,
    ) -> Statement | None:
        """`in_transaction` is None from a driver in autocommit mode, which cannot tell."""
        word, text = shape_of(sql, self.dialect)
        self._just_committed = []
        if entry := self._note(word, text, began):
            entry["rows"], entry["times"] = rows if rows is not None and rows >= 0 else None, times
            self._pending.append(entry)
            if values and times == 1 and word != "select":
                entry["values"] = _short(values)
        if word in _UNTOLD:
            self._steer(word, text)
        if not (self._was_begun if in_transaction is None else in_transaction):
            self.commit()
        return entry

    def failed(self, sql: str, began: float, in_transaction: bool | None) -> None:
        word, text = shape_of(sql, self.dialect)
        if word != "select" and (entry := self._note(word, text, began)):
            entry["failed"], entry["rows"] = True, 0
        if not (self._was_begun if in_transaction is None else in_transaction):
            self.rollback()
        else:  # After an error, PostgreSQL answers COMMIT by rolling back.
            self._is_aborted |= self.dialect == "postgres"

    def commit(self) -> None:
        kept = [] if self._is_aborted else self._pending
        self.rollback()
        self._just_committed = kept
        for entry in kept:
            entry["committed"] = True

    def commit_failed(self) -> None:
        for entry in self._just_committed:
            entry["committed"] = False

    def rollback(self) -> None:
        self._pending, self._just_committed, self._savepoints = [], [], {}
        self._is_aborted = self._was_begun = False


class Ledgers:
    """One for each of a driver's connections."""

    def __init__(
        self, dialect: Dialect, database_of: Callable[[Any], tuple[Hashable, process.Lister, Database]]
    ) -> None:
        self._dialect = dialect
        self._database_of = database_of
        self._ledgers: WeakKeyDictionary[Any, Ledger] = WeakKeyDictionary()

    def of(self, connection: Any) -> Ledger:
        if ledger := self._ledgers.get(connection):
            return ledger
        try:
            process.uses_database(*self._database_of(connection))
        except Exception:
            process.uses_database(self._dialect, None)
        return self._ledgers.setdefault(connection, Ledger(self._dialect))


def dialect_of(vendor: str) -> Dialect:
    names: dict[str, Dialect] = {"sqlite": "sqlite", "postgresql": "postgres", "mysql": "mysql", "mariadb": "mysql"}
    return names.get(vendor, "other")


def driver_follows(connection: object) -> bool:
    """Whether a driver's own hook sees what an ORM sends over this connection."""
    drivers = {each.__module__.partition(".")[0] for each in type(connection).__mro__}
    return hasattr(connection, "_reticle") or not drivers.isdisjoint(_HOOKED_BY_CLASS)


def postgres_database(info: Any) -> Database:
    """From the `info` of a connection, which both psycopgs spell alike."""
    return Database(
        dialect="postgres",
        name=info.dbname,
        host=info.host,
        port=info.port,
        user=info.user,
        password=info.password or "",
    )
