"""A stage's copy of a SQLite file. It is put back with the backup API, under the app's open connections."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

from reticle.host.errors import ToolError
from reticle.host.protocol.server import Database
from reticle.host.rows.sqlite import copy, open_for_reading

_LOCKED_SECONDS = 10
_RESTORE_SECONDS = 3


def _schema(connection: sqlite3.Connection) -> list[object]:
    return connection.execute("select name, sql from sqlite_master order by name").fetchall()


class SqliteCopy:
    def __init__(self, original: Database, file: Path) -> None:
        self.original = original
        self.own = Database(dialect="sqlite", name=str(file))
        file.parent.mkdir(parents=True, exist_ok=True)
        self._connection = sqlite3.connect(file, check_same_thread=False, timeout=0.05)
        self._base: sqlite3.Connection | None = None
        self._holds: tuple[object, int] | None = None

    def _fill(self) -> None:
        try:
            with closing(open_for_reading(Path(self.original.name))) as source:
                copy(source, self._connection, _LOCKED_SECONDS)
        except sqlite3.Error as error:
            raise ToolError(
                "stage_failed",
                f"{self.original.name} could not be copied: {error}.",
                "Check that it is a SQLite database that nothing holds locked.",
            ) from error

    async def make(self, *, is_empty: bool) -> None:
        if not is_empty and Path(self.original.name).exists():
            await asyncio.to_thread(self._fill)

    def _version(self) -> int:
        return int(self._connection.execute("pragma data_version").fetchone()[0])

    def _save(self) -> sqlite3.Connection:
        self._connection.execute(f"pragma busy_timeout = {_RESTORE_SECONDS * 1000}")
        version = self._version()
        if self._holds and self._holds[1] == version and isinstance(self._holds[0], sqlite3.Connection):
            return self._holds[0]
        state = sqlite3.connect("", check_same_thread=False)
        state.execute("pragma cache_size = -32000")
        copy(self._connection, state, _LOCKED_SECONDS)
        self._holds = state, version
        return state

    async def save(self) -> object:
        try:
            return await asyncio.to_thread(self._save)
        except sqlite3.Error:
            return None

    async def settle(self) -> None:
        self._base = await self.save()  # type: ignore[assignment]

    def _restore(self, state: sqlite3.Connection) -> bool:
        if self._holds == (state, self._version()):
            return True
        # An app that makes its tables when it first needs them would not make them again.
        if _schema(state) != _schema(self._connection):
            return False
        self._connection.execute("pragma synchronous = off")
        if self._connection.execute("pragma journal_mode").fetchone()[0] != "wal":
            self._connection.execute("pragma journal_mode = off")
        copy(state, self._connection, _RESTORE_SECONDS)
        self._holds = state, self._version()
        return True

    async def restore(self, state: object) -> bool:
        wanted = state or self._base
        try:
            return isinstance(wanted, sqlite3.Connection) and await asyncio.to_thread(self._restore, wanted)
        except sqlite3.Error:
            return False

    async def drop(self) -> None:
        self._connection.close()
        for each in Path(self.own.name).parent.iterdir():
            each.unlink(missing_ok=True)
