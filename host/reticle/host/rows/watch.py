"""One tab's readers: where each database stood when the newest action began, and what has changed since."""

import asyncio
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Protocol

from reticle.host.protocol.rows import RowsRead, TableChanges
from reticle.host.protocol.server import Database
from reticle.host.rows.addresses import identity_of, words_for
from reticle.host.rows.pairing import UnreadableError
from reticle.host.rows.plan import Plan, Table, plan_for
from reticle.host.rows.sqlite import SqliteReader
from reticle.host.timeline.sql import Query

IDLE_SECONDS = 60


class Reader(Protocol):
    """Each method may raise UnreadableError."""

    tables: dict[str, Table]
    functions: list[str]

    async def mark(self, is_explained: bool) -> None:
        """`is_explained`: the last `changes` held all that has changed since the last mark."""

    async def version(self) -> object:
        """The same, as long as nothing is committed."""

    async def changes(self, plan: Plan) -> list[TableChanges]: ...

    async def close(self) -> None: ...


async def _reader_for(database: Database) -> Reader:
    if database.dialect == "sqlite":
        return SqliteReader(Path(database.name))
    module = await asyncio.to_thread(import_module, "reticle.host.rows.postgres")
    return module.PostgresReader(database)  # type: ignore[no-any-return]


@dataclass
class _Watched:
    database: Database
    reader: Reader
    unread: str | None = None
    asked: object = None
    changes: list[TableChanges] = field(default_factory=list)

    async def fail(self, error: object) -> None:
        self.unread = f"the database {words_for(self.database)} could not be read: {error}"
        await self.reader.close()

    async def mark(self, is_explained: bool) -> None:
        self.unread, self.asked, self.changes = None, None, []
        try:
            await self.reader.mark(is_explained)
        except UnreadableError as error:
            await self.fail(error)

    async def read(self, writes: list[Query] | None, asked_about: set[str | None]) -> None:
        if self.unread:
            return
        try:
            version = await self.reader.version()
            if (asked := (version, plan_for(self.reader.tables, writes, asked_about))) != self.asked:
                self.changes, self.asked = await self.reader.changes(asked[1]), asked
        except UnreadableError as error:
            await self.fail(error)


class RowWatch:
    def __init__(self) -> None:
        self._watched: dict[object, _Watched] = {}
        self.asked_about: set[str | None] = set()
        """The tables that checks have named since the last mark. None stands for all."""
        self._lock = asyncio.Lock()
        self._idle: asyncio.Task[None] | None = None

    @property
    def is_watching(self) -> bool:
        return bool(self._watched)

    @property
    def functions(self) -> list[str]:
        return [name for each in self._watched.values() for name in each.reader.functions]

    @property
    def names(self) -> list[str]:
        return [name for each in self._watched.values() for name in each.reader.tables]

    async def _close_after(self, seconds: float) -> None:
        """A snapshot that is held keeps the database from being dropped or vacuumed."""
        await asyncio.sleep(seconds)
        async with self._lock:
            for each in self._watched.values():
                await asyncio.shield(each.fail(f"it is watched for only {IDLE_SECONDS} s after an action"))

    def close(self, after_seconds: float = 0) -> None:
        if self._idle:
            self._idle.cancel()
        self._idle = asyncio.create_task(self._close_after(after_seconds)) if self._watched else None

    async def _mark(self, databases: list[Database], is_explained: bool, only_new: bool) -> None:
        async with self._lock:
            wanted = {identity_of(each): each for each in databases}
            for key, each in list(self._watched.items()):
                if wanted.get(key) != each.database:  # type: ignore[call-overload]
                    await self._watched.pop(key).reader.close()
            new = {
                key: _Watched(each, await _reader_for(each)) for key, each in wanted.items() if key not in self._watched
            }
            self._watched.update(new.items())
            await asyncio.gather(*(each.mark(is_explained) for each in (new if only_new else self._watched).values()))

    async def mark(self, databases: list[Database], *, is_explained: bool = False, only_new: bool = False) -> None:
        if not only_new:
            self.asked_about.clear()
        if databases or self._watched:
            self.close(IDLE_SECONDS)
            # A reader's thread must not be left at work by a call that is cancelled.
            await asyncio.shield(self._mark(databases, is_explained, only_new))

    async def _read(self, writes: list[Query] | None) -> None:
        async with self._lock:
            for each in self._watched.values():
                await each.read(writes, self.asked_about)

    async def read(self, action: str, writes: list[Query] | None) -> RowsRead:
        """`writes` is None if not all of them are known."""
        self.close(IDLE_SECONDS)
        if writes != [] or self.asked_about:
            await asyncio.shield(self._read(writes))
        watched = self._watched.values()
        return RowsRead(
            action=action,
            tables=[table for each in watched for table in each.changes],
            names=self.names,
            functions=self.functions,
            is_whole=writes is None,
            unread=next(filter(None, (each.unread for each in watched)), None),
        )
