"""Makes a write wait or fail from within the stage's database, so that it works for any driver and any language."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TypeVar

from reticle.host.audit.schema import OWN_TABLE, TableSchema
from reticle.host.environment import Environment
from reticle.host.stage.querying import Querier, opened
from reticle.host.timeline.sql import Query

T = TypeVar("T")
_POLL_SECONDS = 0.01
_LOCK_MS = 500
_WRITE_SECONDS = 10
_WAITING = """select pid from pg_stat_activity
    where datname = current_database() and cardinality(pg_blocking_pids(pid)) > 0 and application_name <> 'reticle'"""
_OVERFLOWS = "abs(-9223372036854775807 - 1)"
"""Unlike `raise`, it is not taken for a broken constraint, which an app may expect."""


async def _wait_for_lock(stage: Environment, query: Querier) -> None:
    """An app may keep the lock of a write that failed, for as long as the exception refers to its cursor."""
    [usual] = await query("pragma busy_timeout")
    await query(f"pragma busy_timeout = {_LOCK_MS}")
    try:
        await query("begin exclusive")
        await query("rollback")
    except sqlite3.OperationalError:
        await stage.restart()
    await query(f"pragma busy_timeout = {usual['timeout']}")


@asynccontextmanager
async def _sqlite_trigger(stage: Environment, table: TableSchema, write: Query, body: str) -> AsyncIterator[None]:
    async with opened(table.database) as query:
        await query(
            f"create table {OWN_TABLE} (id integer primary key, "
            f"lost references {OWN_TABLE} deferrable initially deferred)"
        )
        try:
            await query(f"create trigger {OWN_TABLE}_fail before {write.op} on {table.quoted} begin {body}; end")
            yield
        finally:
            await _wait_for_lock(stage, query)
            await query(f"drop trigger if exists {OWN_TABLE}_fail")
            await query(f"delete from {OWN_TABLE}")
            await query(f"drop table {OWN_TABLE}")


async def _lock(query: Querier, table: TableSchema) -> None:
    """Against writes alone."""
    await query("begin")
    await query(f"lock table {table.quoted} in share mode")


async def _waiting(query: Querier, count: int, sending: "asyncio.Future[T]", seconds: float) -> list[int]:
    """The app's connections that wait for a lock, once there are this many."""
    deadline, found = asyncio.get_running_loop().time() + seconds, list[int]()
    while len(found) < count and not sending.done() and asyncio.get_running_loop().time() < deadline:
        await asyncio.wait([sending], timeout=_POLL_SECONDS)
        found = [each["pid"] for each in await query(_WAITING)]
    return found


async def _cancel_in_postgres(table: TableSchema, passing: int, send: Callable[[], Awaitable[T]], seconds: float) -> T:
    """A trigger would change the schema, which a reset cannot undo. So two locks let the writes by in turn."""
    async with AsyncExitStack() as stack:
        watcher, holder, following = [await stack.enter_async_context(opened(table.database)) for _ in range(3)]
        await _lock(holder, table)
        stack.callback((sending := asyncio.ensure_future(send())).cancel)
        for _ in range(passing):
            if not await _waiting(watcher, 1, sending, seconds):
                break
            stack.callback((locking := asyncio.ensure_future(_lock(following, table))).cancel)
            while not locking.done() and not await watcher(
                "select from pg_locks where not granted and mode = 'ShareLock' and relation = $1::text::regclass",
                table.quoted,
            ):
                await asyncio.wait([locking], timeout=_POLL_SECONDS)
            await holder("rollback")
            await locking
            holder, following = following, holder
        for process in await _waiting(watcher, 1, sending, seconds):
            await watcher("select pg_cancel_backend($1)", process)
            while process in await _waiting(watcher, 1, sending, _POLL_SECONDS):
                pass
        await holder("rollback")
        return await sending


async def with_failing_write(
    stage: Environment, table: TableSchema, write: Query, earlier: list[Query], send: Callable[[], Awaitable[T]]
) -> T:
    """`earlier` are the writes to the same table that must pass first."""
    if table.database.dialect == "postgres":
        return await _cancel_in_postgres(table, len(earlier), send, _WRITE_SECONDS)
    passing = sum(each.rows or 1 for each in earlier if each.op == write.op)
    fails = f"select {_OVERFLOWS} where (select count(*) from {OWN_TABLE}) >= {passing}"
    async with _sqlite_trigger(stage, table, write, f"{fails}; insert into {OWN_TABLE} (lost) values (null)"):
        return await send()


async def with_failing_commit(
    stage: Environment, table: TableSchema, write: Query, send: Callable[[], Awaitable[T]]
) -> T:
    """In SQLite, by a foreign key that is checked only then. It takes no hold if the app has those switched off."""
    if table.database.dialect == "postgres":
        try:
            await stage.fail_postgres_commits(is_on=True)
            return await send()
        finally:
            await asyncio.shield(stage.fail_postgres_commits(is_on=False))
    async with _sqlite_trigger(stage, table, write, f"insert into {OWN_TABLE} (lost) values (-1)"):
        return await send()


async def with_writes_held(table: TableSchema, send: Callable[[], Awaitable[T]], seconds: float) -> T:
    """Until two requests have done their reading. SQLite does not say who waits, so there it takes all the seconds."""
    async with AsyncExitStack() as stack:
        holder, watcher = [await stack.enter_async_context(opened(table.database)) for _ in range(2)]
        is_postgres = table.database.dialect == "postgres"
        await (_lock(holder, table) if is_postgres else holder("begin immediate"))
        stack.callback((sending := asyncio.ensure_future(send())).cancel)
        await (_waiting(watcher, 2, sending, 3 * seconds) if is_postgres else asyncio.wait([sending], timeout=seconds))
        await holder("rollback")
        return await sending
