"""A stage's SQLite files. Each is put back with the backup API, under the app's open connections."""

import asyncio
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from reticle.host.protocol.server import Database
from reticle.host.rows.sqlite import copy
from reticle.host.stage.files.sqlite_files import LOCKED_SECONDS, copy_database, remove_database
from reticle.host.stage.files.tree import remove
from reticle.host.stage.layout import Layout

_RESTORE_SECONDS = 3


def _schema(connection: sqlite3.Connection) -> list[object]:
    return connection.execute("select name, sql from sqlite_master order by name").fetchall()


def _inode(file: Path) -> int | None:
    with suppress(OSError):
        return file.stat().st_ino
    return None


class _File:
    def __init__(self, file: Path, *, is_queue: bool) -> None:
        self.file, self.is_queue = file, is_queue
        self.base: sqlite3.Connection | None = None
        self._open: tuple[sqlite3.Connection, int | None] | None = None
        self._holds: tuple[sqlite3.Connection, int] | None = None

    def _connection(self) -> sqlite3.Connection | None:
        """None while there is no file. A seed may delete it and make another."""
        if self._open and self._open[1] != _inode(self.file):
            self.close()
        if not self._open and self.file.is_file() and self.file.resolve() == self.file:
            self._open = (
                sqlite3.connect(self.file, check_same_thread=False, timeout=_RESTORE_SECONDS),
                _inode(self.file),
            )
        return self._open[0] if self._open else None

    @staticmethod
    def _version(connection: sqlite3.Connection) -> int:
        return int(connection.execute("pragma data_version").fetchone()[0])

    def save(self) -> sqlite3.Connection:
        connection = self._connection()
        version = self._version(connection) if connection else 0
        if self._holds and self._holds[1] == version:
            return self._holds[0]
        state = sqlite3.connect("", check_same_thread=False)
        state.execute("pragma cache_size = -32000")
        if connection:
            copy(connection, state, LOCKED_SECONDS)
            self._holds = state, version
        return state

    def restore(self, state: sqlite3.Connection) -> bool:
        if not (connection := self._connection()):
            return not _schema(state)
        if self._holds == (state, self._version(connection)):
            return True
        # An app that makes its tables when it first needs them would not make them again.
        if _schema(state) != _schema(connection):
            return False
        connection.execute("pragma synchronous = off")
        if connection.execute("pragma journal_mode").fetchone()[0] != "wal":
            connection.execute("pragma journal_mode = off")
        copy(state, connection, _RESTORE_SECONDS)
        self._holds = state, self._version(connection)
        return True

    def close(self) -> None:
        if self._open:
            self._open[0].close()
        self._open = self._holds = None


class SqliteDatabases:
    def __init__(self, layout: Layout, on_file: Callable[[Path], None]) -> None:
        self._layout, self._on_file = layout, on_file
        self._files: dict[Path, _File] = {}
        self._is_settled = False
        self._adding = asyncio.Lock()

    @property
    def databases(self) -> list[Database]:
        return [Database(dialect="sqlite", name=str(each.file)) for each in self._files.values() if not each.is_queue]

    def _prepare(self, path: Path, own: Path, *, is_empty: bool) -> None:
        if is_empty:
            remove_database(str(own))
        if own.is_relative_to(self._layout.databases) and own != path:
            own.parent.mkdir(parents=True, exist_ok=True)
            if not is_empty and path.exists():
                copy_database(str(path), str(own))

    async def add(
        self, path: Path, *, is_empty: bool, is_queue: bool = False, fill: Callable[[Path], None] | None = None
    ) -> bool:
        """Says whether it is new. `fill` writes it, in place of a copy of the developer's."""
        async with self._adding:
            if (own := self._layout.database_file(path)) in self._files:
                return False
            self._on_file(own)
            await asyncio.to_thread(fill or partial(self._prepare, path, is_empty=is_empty), own)
            self._files[own] = file = _File(own, is_queue=is_queue)
            if self._is_settled:
                with suppress(sqlite3.Error):
                    file.base = await asyncio.to_thread(file.save)
            return True

    async def save(self) -> dict[Path, sqlite3.Connection] | None:
        try:
            return {path: await asyncio.to_thread(each.save) for path, each in list(self._files.items())}
        except sqlite3.Error:
            return None

    async def settle(self) -> None:
        async with self._adding:
            for path, state in (await self.save() or {}).items():
                self._files[path].base = state
            self._is_settled = True

    async def restore(self, state: object) -> bool:
        try:
            for path, file in list(self._files.items()):
                wanted = (state.get(path) if isinstance(state, dict) else None) or file.base
                if not (wanted and await asyncio.to_thread(file.restore, wanted)):
                    return False
        except sqlite3.Error:
            return False
        return True

    async def drop(self) -> None:
        async with self._adding:
            while self._files:
                self._files.popitem()[1].close()
            self._is_settled = False
            for each in self._layout.databases.glob("*"):
                remove(str(each))
