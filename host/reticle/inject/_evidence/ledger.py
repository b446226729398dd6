"""Follows one database connection's transaction, to tell which writes were kept."""

import time
from typing import Any, get_args

from reticle.inject._evidence.places import calling_line
from reticle.inject._evidence.protocol import Operation, Statement
from reticle.inject._evidence.record import current
from reticle.inject._evidence.sql_text import shape_of

_WRITES = ("insert", "update", "delete")


class Ledger:
    def __init__(self, vendor: str) -> None:
        self._vendor = vendor
        self._pending: list[Statement] = []
        self._just_committed: list[Statement] = []
        self._savepoints: dict[str, int] = {}
        self._uncounted: tuple[Statement, Any] | None = None
        self._is_aborted = self._was_begun = False
        self._began = 0.0

    def _count_rows(self) -> None:
        """SQLite counts the rows of `RETURNING` only as they are fetched."""
        if uncounted := self._uncounted:
            self._uncounted = None
            uncounted[0]["rows"] = uncounted[1].rowcount if uncounted[1].rowcount >= 0 else None

    def starting(self) -> None:
        self._count_rows()
        self._just_committed, self._began = [], time.perf_counter()

    def _steer(self, op: str, sql: str) -> None:
        words = sql.lower().rstrip("; ").split()
        if op in ("begin", "start"):
            self._was_begun = True
        elif op in ("commit", "end"):
            self.commit()
        elif op == "savepoint":
            self._savepoints[words[-1]] = len(self._pending)
        elif op == "rollback" and "to" in words:
            del self._pending[self._savepoints.get(words[-1], 0) :]
            self._is_aborted = False
        elif op == "rollback":
            self.rollback()

    def _note(self, sql: str, cursor: Any) -> None:
        """With no cursor, the statement failed."""
        word, table, text = shape_of(sql)
        op: Operation | None = next((each for each in get_args(Operation) if each == word), None)
        record = current()
        if record is None or op is None:
            return
        entry: Statement = {
            "op": op,
            "table": table,
            "sql": text,
            "ms": round((time.perf_counter() - self._began) * 1000, 2),
        }
        entry["source"] = calling_line(record.project.root)
        if op == "select" and cursor is None:
            return
        if op in _WRITES:
            rows = 0 if cursor is None else cursor.rowcount
            buffered = getattr(cursor, "_rows", None) if cursor is not None and cursor.description else None
            entry["rows"] = len(buffered) if buffered is not None else rows if rows >= 0 else None
            entry["committed"] = False
            if cursor is not None:
                self._pending.append(entry)
            if cursor is not None and cursor.description and buffered is None and self._vendor == "sqlite":
                self._uncounted = (entry, cursor)
                record.before_closing.append(self._count_rows)
        record.add(record.sql, "write" if op in _WRITES else "read", entry)

    def ran(self, sql: str, cursor: Any, *, in_transaction: bool) -> None:
        self._note(sql, cursor)
        self._steer(shape_of(sql).op, sql)
        if not (in_transaction or self._was_begun):
            for entry in self._pending:
                entry["committed"] = True
            self._pending = []

    def failed(self, sql: str, *, in_transaction: bool) -> None:
        self._note(sql, None)
        # After an error, PostgreSQL answers COMMIT by rolling back.
        self._is_aborted |= self._vendor == "postgresql" and (in_transaction or self._was_begun)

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
        self._count_rows()
        self._pending, self._just_committed, self._savepoints = [], [], {}
        self._is_aborted = self._was_begun = False
