"""SQLite has no snapshot that would not block the app's writes, so the rows are compared with a shadow copy."""

import asyncio
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from reticle.host.errors import Json
from reticle.host.protocol.rows import TableChanges
from reticle.host.rows.pairing import (
    MAX_BYTES,
    MAX_COMPARED,
    TOO_LARGE,
    TOO_MANY,
    Pair,
    UnreadableError,
    pairs_of,
    table_changes,
)
from reticle.host.rows.plan import Hint, Plan, Table

_BUSY_SECONDS = 2
# A shadow that is only patched would never learn of a write that no statement told of.
_PATCHED_SECONDS = 30
_CASCADES = ("CASCADE", "SET NULL", "SET DEFAULT")
# The tables in which FTS and R-tree keep their indexes.
_OF_A_VIRTUAL_TABLE = "content data idx docsize config segments segdir stat node rowid parent".split()
_ROWID = "_rowid_"


def open_for_reading(file: Path) -> sqlite3.Connection:
    """A read-only connection would leave a new WAL behind, and any other would fold an old one into the file."""
    mode = "ro" if Path(f"{file}-wal").exists() else "rw"
    connection = sqlite3.connect(
        f"{file.as_uri()}?mode={mode}", uri=True, timeout=_BUSY_SECONDS, check_same_thread=False
    )
    connection.execute("pragma query_only = on")
    return connection


def copy(source: sqlite3.Connection, target: sqlite3.Connection, seconds: float = _BUSY_SECONDS) -> None:
    """By itself, a backup waits for ever on a lock."""
    deadline = time.monotonic() + seconds

    def give_up(status: int, _left: int, _pages: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED) and time.monotonic() > deadline:
            raise sqlite3.OperationalError("database is locked")

    source.backup(target, progress=give_up, sleep=0.01)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _plain(value: Any) -> Any:
    """As PostgreSQL spells what JSON has no form for."""
    if isinstance(value, bytes):
        return "\\x" + value.hex()
    return str(value) if value in (float("inf"), -float("inf")) else value


def _schema(connection: sqlite3.Connection) -> dict[str, Table]:
    things = connection.execute("select type, name, tbl_name, coalesce(sql, '') from sqlite_master").fetchall()
    virtual = [name for _, name, _, sql in things if sql.lower().startswith("create virtual")]
    tables = {}
    for kind, name, _, _ in things:
        if (
            kind in ("table", "view")
            and name not in virtual
            and not name.startswith("sqlite_")
            and not any(name == f"{each}_{ending}" for each in virtual for ending in _OF_A_VIRTUAL_TABLE)
        ):
            keyed = (
                []
                if kind == "view"
                else connection.execute("select name from pragma_table_info(?) where pk order by pk", [name])
            )
            tables[name] = Table(name, [each for (each,) in keyed], is_view=kind == "view")
    by_lower = {name.lower(): table for name, table in tables.items()}
    for kind, name, owner, sql in things:
        if kind == "trigger" and owner.lower() in by_lower:
            body = re.split(r"\bbegin\b", sql.lower(), maxsplit=1)[-1]
            by_lower[owner.lower()].triggers_reach |= {each.name for word, each in by_lower.items() if word in body}
        elif kind == "table" and name in tables:
            for parent, *actions in connection.execute(
                'select "table", on_update, on_delete from pragma_foreign_key_list(?)', [name]
            ):
                if parent.lower() in by_lower and any(each in _CASCADES for each in actions):
                    by_lower[parent.lower()].cascades_to.add(name)
    return tables


class _Comparison:
    """Of one table, in the shadow (`main`) and in the app's file (`live`)."""

    def __init__(self, shadow: sqlite3.Connection, table: Table) -> None:
        self._shadow, self._key, self._name = shadow, table.key, quoted(table.name)
        old, self._columns = (
            [each for (each,) in shadow.execute("select name from pragma_table_xinfo(?, ?)", [table.name, side])]
            for side in ("main", "live")
        )
        if old and old != self._columns:
            raise UnreadableError("its columns changed")
        self._is_new = not old
        try:
            shadow.execute(f"select {_ROWID} from live.{self._name} limit 0")
            self._ids = [_ROWID]
        except sqlite3.OperationalError:
            self._ids = list(map(quoted, table.key))
        self.rowids: set[int] = set()

    def _rows(self, side: str, rest: str, values: tuple[str, ...] = ()) -> list[Json]:
        columns = ", ".join(f"t.{each}" for each in [self._ids[0], *map(quoted, self._columns)])
        found = self._shadow.execute(
            f"select {columns} from {side}.{self._name} t {rest} limit {MAX_COMPARED + 1}", values
        ).fetchall()
        if len(found) > MAX_COMPARED:
            raise UnreadableError(TOO_MANY)
        self.rowids.update(each[0] for each in found)
        return [dict(zip(self._columns, map(_plain, each[1:]), strict=True)) for each in found]

    def by_hint(self, hint: Hint) -> list[Pair]:
        if self._is_new or self._ids != [_ROWID]:
            return []
        keys = hint.keys[:500] if len(self._key) == 1 else ()
        at_keys = f"where {quoted(self._key[0])} in ({', '.join('?' * len(keys))})" if keys else "where 0"
        highest = f"coalesce((select max({_ROWID}) from main.{self._name}), 0)"
        come = self._rows("live", f"{at_keys} and +{_ROWID} <= {highest}", keys) + self._rows(
            "live", f"where {_ROWID} > {highest}"
        )
        return pairs_of(self._rows("main", at_keys, keys), come, self._key)

    def whole(self) -> list[Pair]:
        if self._is_new:
            return pairs_of([], self._rows("live", ""), self._key)
        same = [f"o.{each} = t.{each}" for each in self._ids]
        same += [f"o.{each} is t.{each} collate binary" for each in map(quoted, self._columns)]
        gone, come = (
            self._rows(side, f"left join {other}.{self._name} o on {' and '.join(same)} where o.{self._ids[0]} is null")
            for side, other in (("main", "live"), ("live", "main"))
        )
        return pairs_of(gone, come, self._key)

    def patch(self) -> None:
        """Raises sqlite3.Error for a table that cannot be patched."""
        columns, rowids = ", ".join([_ROWID, *map(quoted, self._columns)]), [(each,) for each in self.rowids]
        self._shadow.executemany(f"delete from main.{self._name} where {_ROWID} = ?", rowids)
        self._shadow.executemany(
            f"insert into main.{self._name} ({columns}) select {columns} from live.{self._name} where {_ROWID} = ?",
            rowids,
        )


class SqliteReader:
    functions: list[str] = []

    def __init__(self, file: Path) -> None:
        self.tables: dict[str, Table] = {}
        self._file = file
        self._live: sqlite3.Connection | None = None
        self._shadow: sqlite3.Connection | None = None
        self._inode = self._schema_version = self._marked = self._read = -1
        self._copied_at = 0.0
        self._compared: list[_Comparison] | None = None

    def _pragma(self, name: str) -> int:
        assert self._live
        return int(self._live.execute(f"pragma {name}").fetchone()[0])

    def _learn_schema(self) -> None:
        assert self._live
        if (version := self._pragma("schema_version")) != self._schema_version:
            self.tables, self._schema_version, self._copied_at = _schema(self._live), version, 0

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        assert self._shadow
        self._shadow.execute("begin")
        try:
            yield self._shadow
        finally:
            self._shadow.commit()

    def _copy(self) -> None:
        assert self._live
        if self._shadow:
            self._shadow.close()
        shadow = self._shadow = sqlite3.connect(
            "", uri=True, timeout=_BUSY_SECONDS, check_same_thread=False, isolation_level=None
        )
        shadow.text_factory = lambda data: data.decode(errors="replace")
        shadow.execute("pragma cache_size = -32000")
        copy(self._live, shadow)
        for (name,) in shadow.execute("select name from sqlite_master where type = 'trigger'").fetchall():
            shadow.execute(f"drop trigger {quoted(name)}")
        shadow.execute("attach ? as live", [f"{self._file.as_uri()}?mode=ro"])
        self._copied_at = time.monotonic()

    def _patch(self) -> bool:
        if not self._compared or time.monotonic() - self._copied_at > _PATCHED_SECONDS:
            return False
        with suppress(sqlite3.Error), self._transaction():
            for each in self._compared:
                each.patch()
            return self._pragma("data_version") == self._read
        return False

    def _mark(self, is_explained: bool) -> None:
        about = self._file.stat()
        if about.st_size > MAX_BYTES:
            raise UnreadableError(TOO_LARGE)
        if about.st_ino != self._inode:
            self._close()
            self._live, self._inode = open_for_reading(self._file), about.st_ino
        version = self._pragma("data_version")
        if version != self._marked:
            self._learn_schema()
            if not (is_explained and version == self._read and self._patch()):
                self._copy()
        self._marked, self._read, self._compared = version, version, None

    def _changes(self, plan: Plan) -> list[TableChanges]:
        found, compared, self._read = [], list[_Comparison](), self._pragma("data_version")
        with self._transaction() as shadow:
            # An update that leaves its row as it was does not touch the file.
            is_changed = self._read != self._marked
            for name, hint in [each for each in plan.items() if is_changed or each[1]]:
                try:
                    compared.append(comparison := _Comparison(shadow, self.tables[name]))
                    hinted = comparison.by_hint(hint) if hint else []
                    is_enough = not is_changed or (hint and sum(old != new for old, new in hinted) >= hint.rows)
                    pairs = (
                        hinted if is_enough else comparison.whole() + [each for each in hinted if each[0] == each[1]]
                    )
                    found += [table_changes(name, self.tables, pairs)] if pairs else []
                except (UnreadableError, sqlite3.OperationalError) as error:
                    found.append(TableChanges(table=name, unread=str(error)))
        self._compared = None if any(each.unread for each in found) else compared
        return found

    def _close(self) -> None:
        for each in filter(None, (self._shadow, self._live)):
            each.close()
        self._live = self._shadow = None
        self._inode = self._schema_version = self._marked = -1

    @staticmethod
    async def _in_thread(work: Any, *args: Any) -> Any:
        try:
            return await asyncio.to_thread(work, *args)
        except (sqlite3.Error, OSError) as error:
            raise UnreadableError(str(error)) from error

    async def mark(self, is_explained: bool) -> None:
        await self._in_thread(self._mark, is_explained)

    async def version(self) -> object:
        def look() -> int:
            if self._file.stat().st_ino != self._inode:
                raise UnreadableError("its file was replaced")
            self._learn_schema()
            return self._pragma("data_version")

        return await self._in_thread(look)

    async def changes(self, plan: Plan) -> list[TableChanges]:
        return list(await self._in_thread(self._changes, plan))

    async def close(self) -> None:
        await asyncio.to_thread(self._close)
