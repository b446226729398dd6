"""All the resources of one stage."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from reticle.host.protocol.server import Database
from reticle.host.protocol.stage import Opening
from reticle.host.rows.addresses import identity_of
from reticle.host.stage.clock import StageClock
from reticle.host.stage.files.resource import Files
from reticle.host.stage.kept.restoring import Restorer
from reticle.host.stage.layout import Layout
from reticle.host.stage.redis_servers import RedisServers
from reticle.host.stage.resource import Address, Resource
from reticle.host.stage.sqlite_databases import SqliteDatabases

if TYPE_CHECKING:
    from reticle.host.stage.postgres.servers import PostgresServers

State = dict[Resource, object]


class Data:
    def __init__(
        self,
        layout: Layout,
        named: list[Database],
        files: Files,
        redis: RedisServers,
        *,
        has_seed: bool,
        on_copy: Callable[[], Awaitable[None]],
        **for_postgres: object,
    ) -> None:
        self.files, self.redis = files, redis
        self.sqlite = SqliteDatabases(layout, files.leave_to_sqlite)
        self.clock = StageClock(layout.logs / "clock")
        self.is_seeding = self.is_settled = False
        self.kept: Restorer | None = None
        """What the next `make` begins with, in place of the developer's data."""
        self._layout, self._named, self._has_seed, self._on_copy = layout, named, has_seed, on_copy
        self._for_postgres = for_postgres
        self._postgres: PostgresServers | None = None
        self._loading = asyncio.Lock()

    @property
    def _resources(self) -> list[Resource]:
        return [self.files, self.sqlite, self.redis, self.clock, *filter(None, [self._postgres])]

    @property
    def databases(self) -> list[Database]:
        return [*self.sqlite.databases, *(self._postgres.databases if self._postgres else ())]

    @property
    def postgres_copies(self) -> dict[str, Database]:
        """By the names that the app knows."""
        return self._postgres.copies if self._postgres else {}

    def _filler(self, database: Database) -> Callable[[Database], Awaitable[None]] | None:
        from reticle.host.stage.postgres.kept import load_dump

        file = self.kept.postgres(database, self._named) if self.kept else None
        return partial(load_dump, file, self.kept.parts(file)) if self.kept and file else None

    def _starts_empty(self, database: Database) -> bool:
        """Where the settings name none, the seed's own database is the one that it opens."""
        is_named = identity_of(database) in map(identity_of, self._named)
        return self._has_seed and (is_named or (self.is_seeding and not self._named))

    async def _postgres_servers(self) -> "PostgresServers":
        """Its driver is slow to load, and many apps need none."""
        async with self._loading:
            if not self._postgres:
                module = await asyncio.to_thread(import_module, "reticle.host.stage.postgres.servers")
                make = partial(
                    module.PostgresServers, self._named, starts_empty=self._starts_empty, filler=self._filler
                )
                servers = make(project_root=self._layout.project, on_copy=self._on_copy, **self._for_postgres)
                servers.clock_offset = lambda: self.clock.held.offset_ms if self.clock.held else None
                if self.is_settled:
                    await servers.settle()
                self._postgres = servers
            assert self._postgres
            return self._postgres

    async def relay_postgres(self, client: socket.socket, address: Address) -> None:
        await (await self._postgres_servers()).relay(client.dup(), address)

    async def fail_postgres_commits(self, *, is_on: bool) -> None:
        if self._postgres:
            await self._postgres.fail_commits(is_on=is_on)

    async def open_sqlite(self, opening: Opening) -> Path:
        """The file to open in its place."""
        path = Path(opening.path)
        if path.is_relative_to(self._layout.temporary):
            return path
        is_empty = opening.is_queue or self._starts_empty(Database(dialect="sqlite", name=opening.path))
        if await self.sqlite.add(path, is_empty=is_empty, is_queue=opening.is_queue):
            await self._on_copy()
        return self._layout.database_file(path)

    async def _make_files(self) -> None:
        await self.files.make()
        self.files.data_among = self.kept.data_among if self.kept else None
        if self.kept:
            await asyncio.to_thread(self.kept.put_files, self.files.project_files())
            for path, fill in self.kept.sqlite().items():
                await self.sqlite.add(path, is_empty=False, fill=fill)
        for database in (each for each in self._named if each.dialect == "sqlite"):
            await self.sqlite.add(Path(database.name), is_empty=self._has_seed)

    async def _make_postgres(self) -> None:
        if any(each.dialect == "postgres" for each in self._named):
            await (await self._postgres_servers()).prepare()

    async def make(self) -> None:
        """Anew, from the kept data or else the developer's."""
        await self.drop()
        for outcome in await asyncio.gather(self._make_files(), self._make_postgres(), return_exceptions=True):
            if outcome:
                raise outcome

    def check(self) -> None:
        self.redis.check()
        if self._postgres:
            self._postgres.check()

    async def settle(self) -> None:
        await asyncio.gather(*(each.settle() for each in self._resources))
        self.is_settled = True

    async def save(self) -> State | None:
        state = {each: await each.save() for each in self._resources}
        return None if None in state.values() else state

    async def restore(self, state: State) -> bool:
        # The clock goes first, since PostgreSQL follows it.
        await self.clock.restore(state.get(self.clock))
        others = (each for each in self._resources if each is not self.clock)
        return all(await asyncio.gather(*(each.restore(state.get(each)) for each in others)))

    async def drop(self) -> None:
        self.is_settled = False
        await asyncio.gather(*(each.drop() for each in self._resources))
