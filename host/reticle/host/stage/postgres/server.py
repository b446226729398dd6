"""A stage's databases on one of the developer's servers."""

import asyncio
import json
import re
import secrets
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

import asyncpg

from reticle.host.errors import ToolError
from reticle.host.protocol.server import Database
from reticle.host.rows.postgres import FAILURES
from reticle.host.stage.postgres.clock import hold_clock
from reticle.host.stage.postgres.cloning import Filler, drop_database, make_copy
from reticle.host.stage.postgres.connections import OWN_APPLICATION, closing, named, open_connection
from reticle.host.stage.postgres.copy import PostgresCopy
from reticle.host.stage.postgres.health import Health
from reticle.host.stage.postgres.relay.names import CATALOGS, real_name
from reticle.host.stage.postgres.relay.tokens import quoted_text
from reticle.host.stage.postgres.routes import MAINTENANCE
from reticle.host.stage.postgres.sealing import UnsealableError, seal

_COLUMNS = """select attrelid::regclass::text, array_agg(attname::text order by attnum) from pg_attribute
    where attrelid = any($1::text[]::regclass[]) and attnum > 0 group by 1"""
_OWN = "select datname, oid, datallowconn from pg_database where starts_with(datname::text, $1)"
_END_OWN_SESSIONS = f"""select pg_terminate_backend(pid) from pg_stat_activity
    where datname = any($1::name[]) and application_name in ('reticle', '{OWN_APPLICATION}') and usename = user"""
_DROP_SECONDS = 20
_Result = TypeVar("_Result")
_in_use: set[str] = set()
"""The prefixes of this host's stages."""


class Server:
    def __init__(
        self, login: Database, project_prefix: str, on_down: Callable[[], None], clock_offset: Callable[[], int | None]
    ) -> None:
        self.logins = [login]
        self.prefix = f"{project_prefix}{secrets.token_hex(6)}_"
        self.names: dict[str, str] = {}
        """By real name, all that the app has used. From then on it is the stage's database, or none at all."""
        self.copies: dict[str, PostgresCopy] = {}
        """By real name, those that exist."""
        self.left_out: dict[str, list[str]] = {}
        self.columns: dict[str, list[str]] = {}
        self.health = Health(lambda: named(login, self._bystanders()[0]), on_down)
        self._project_prefix, self._clock_offset = project_prefix, clock_offset
        self._oids: dict[str, int] = {}
        self._copying = ""
        self._closed_to_us: set[str] = set()
        self._is_settled = False
        self.may_have_changed = False
        """The app has sent a statement about a database since the last `settle`."""
        self._lock = asyncio.Lock()
        _in_use.add(self.prefix)

    def _bystanders(self) -> list[str]:
        """The databases from which to manage the others. One that has a session cannot be cloned."""
        usable = [each for each in dict.fromkeys([*MAINTENANCE, self.logins[0].name]) if each not in self._closed_to_us]
        return sorted(
            usable, key=lambda each: (each == self._copying, each == MAINTENANCE[0] and self.knows(each))
        ) or [MAINTENANCE[0]]

    @asynccontextmanager
    async def _managing(self, login: Database) -> AsyncIterator[Any]:
        *first, last = self._bystanders()
        for name in first:
            try:
                connection = await open_connection(named(login, name))
                break
            except (asyncpg.InvalidCatalogNameError, asyncpg.InsufficientPrivilegeError):
                self._closed_to_us.add(name)
        else:
            connection = await open_connection(named(login, last))
        async with closing(connection):
            yield connection

    async def _guarded(self, work: Callable[[], Coroutine[Any, Any, _Result]], doing: str) -> _Result:
        try:
            async with self._lock:
                return await self.health.while_up(work())
        except (*FAILURES, UnsealableError) as error:
            await self.health.look()
            advice = "Check `app.database`, and that pg_hba.conf lets its user open any database."
            if isinstance(error, asyncpg.InsufficientPrivilegeError) and "create database" in str(error):
                advice = f"Let that user make databases: ALTER ROLE {self.logins[-1].user or 'NAME'} CREATEDB."
            raise self.health.failure or ToolError("stage_failed", f"{doing}: {error}.", advice) from error

    async def _drop_leftovers(self, server: Any) -> None:
        """Those of a host that was killed. Only we use such a name, and only for this project."""
        for name, *_ in await server.fetch(_OWN, self._project_prefix):
            found = re.fullmatch(rf"({self._project_prefix}[0-9a-f]{{12}})(_[0-9a-f]{{12}})?", name)
            if found and f"{found[1]}_" not in _in_use:
                with suppress(asyncpg.PostgresError):
                    await drop_database(server, name)

    async def _publish_names(self, server: Any) -> None:
        shown = json.dumps(dict.fromkeys(self.names.values()) | self.names)
        for name in self.copies:
            with suppress(asyncpg.InsufficientPrivilegeError, asyncpg.InvalidCatalogNameError):
                await server.execute(f"comment on database {name} is {quoted_text(shown)}")

    async def _adopt(self, server: Any, own: Database) -> None:
        self._oids[own.name] = await server.fetchval("select oid from pg_database where datname = $1", own.name)
        self.copies[own.name] = copy = PostgresCopy(own)
        if (offset := self._clock_offset()) is not None:
            copy.holds_clock = await hold_clock(own, offset)
        if self._is_settled:
            await copy.settle()

    async def _catch_up(self) -> bool:
        """With what the app has created, dropped or renamed. Says whether there is a new database."""
        if not self.may_have_changed:
            return False
        async with self._managing(self.logins[0]) as server:
            found = {name: oid for name, oid, is_open in await server.fetch(_OWN, self.prefix) if is_open}
            for name in [each for each in self.copies if self._oids[each] != found.get(each)]:
                self.copies.pop(name).disconnect()
                self.left_out.pop(name, None)
            new = [named(self.logins[0], name) for name in found if name not in self.copies]
            for own in new:
                await seal(own)
                await self._adopt(server, own)
            if new:
                await self._publish_names(server)
        return bool(new)

    async def _copy_as(self, login: Database, name: str, is_empty: bool, must_exist: bool, fill: Filler | None) -> None:
        own = named(login, real_name(self.prefix, name))
        async with self._managing(login) as server:
            if not self.columns:
                await self._drop_leftovers(server)
                self.columns = dict(await server.fetch(_COLUMNS, CATALOGS))
            if must_exist or await server.fetchval("select datallowconn from pg_database where datname = $1", name):
                try:
                    self.left_out[own.name] = await make_copy(
                        server, named(login, name), own, is_empty=is_empty, fill=fill
                    )
                except (asyncpg.PostgresError, UnsealableError, ToolError):
                    with suppress(*FAILURES):
                        await drop_database(server, own.name)
                    raise
                await self._adopt(server, own)
            self.names[own.name] = name
            await self._publish_names(server)

    async def _copy(self, name: str, is_empty: bool, must_exist: bool, fill: Filler | None) -> None:
        *first, last = self.logins
        self._copying = name
        for login in first:
            with suppress(asyncpg.InsufficientPrivilegeError):
                return await self._copy_as(login, name, is_empty, must_exist, fill)
        return await self._copy_as(last, name, is_empty, must_exist, fill)

    async def has_original(self, name: str) -> bool:
        async def look() -> bool:
            async with self._managing(self.logins[0]) as server:
                return bool(await server.fetchval("select true from pg_database where datname = $1", name))

        return await self._guarded(look, f"{name} could not be looked up")

    def knows(self, name: str) -> bool:
        return real_name(self.prefix, name) in self.names

    async def use(self, name: str, *, is_empty: bool, must_exist: bool = False, fill: Filler | None = None) -> bool:
        """Copies the database at its first use, if it exists. Says whether the stage has a new one."""
        if self.knows(name) and not self.may_have_changed and not self._lock.locked():
            return False

        async def work() -> bool:
            has_new = await self._catch_up()
            if self.knows(name):
                return has_new
            await self._copy(name, is_empty, must_exist, fill)
            return has_new or real_name(self.prefix, name) in self.copies

        return await self._guarded(work, f"No copy of {name} could be made")

    async def hand_over(self, names: list[str]) -> None:
        """Before a statement of the app's about these databases, which our own sessions there would block."""
        real = [real_name(self.prefix, each) for each in names]

        async def work() -> None:
            self.may_have_changed = True
            for name in filter(self.copies.__contains__, real):
                self.copies[name].disconnect()
            async with self._managing(self.logins[0]) as server:
                await server.execute(_END_OWN_SESSIONS, real)

        await self._guarded(work, "The stage could not let go of its copy")

    async def settle(self) -> None:
        async def work() -> None:
            await self._catch_up()
            await asyncio.gather(*(each.settle() for each in self.copies.values()))
            self._is_settled, self.may_have_changed = True, False

        await self._guarded(work, "The stage's copy could not be read")

    async def save(self) -> dict[str, object] | None:
        async def work() -> dict[str, object] | None:
            state = {name: await each.save() for name, each in self.copies.items()}
            return None if self.may_have_changed or None in state.values() else state

        return await self._guarded(work, "The stage's copy could not be read")

    async def restore(self, state: dict[str, object]) -> bool:
        async def work() -> bool:
            restoring = (each.restore(state.get(name), self._clock_offset()) for name, each in self.copies.items())
            return not self.may_have_changed and all(await asyncio.gather(*restoring))

        if not self.health.failure and await self._guarded(work, "The stage's copy could not be put back"):
            return True
        await self.health.look(forgives=True)
        if self.health.failure:
            raise self.health.failure
        return False

    async def drop(self) -> None:
        async def work() -> None:
            for login in self.logins:
                async with self._managing(login) as server:
                    for name, *_ in (found := await server.fetch(_OWN, self.prefix)):
                        with suppress(asyncpg.PostgresError):
                            await drop_database(server, name)
                    if not found or not await server.fetch(_OWN, self.prefix):
                        return

        for copy in self.copies.values():
            copy.disconnect()
        self.copies = {}
        try:
            with suppress(ToolError, TimeoutError):  # The next start drops them.
                await asyncio.wait_for(self._guarded(work, "The stage's copy could not be dropped"), _DROP_SECONDS)
        finally:
            self.health.close()
            _in_use.discard(self.prefix)
