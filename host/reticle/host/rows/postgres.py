"""PostgreSQL. One connection holds a snapshot from before the action, and another sees the present."""

import json
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import asyncpg

from reticle.host.errors import Json
from reticle.host.protocol.rows import TableChanges
from reticle.host.protocol.server import Database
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

FAILURES = (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError, OSError)
OWN_TABLES = """from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where n.nspname <> 'information_schema' and n.nspname !~ '^pg_' and c.relpersistence <> 't'"""
_SCHEMA = f"""
    select n.nspname || '.' || c.relname as name, c.oid, format('%I.%I', n.nspname, c.relname) as quoted,
        c.relkind::text as kind, c.relispartition as is_part, pg_partition_root(c.oid)::oid as root,
        c.relhasrules or exists(select from pg_trigger where tgrelid = c.oid and not tgisinternal) as has_triggers,
        array(select conrelid from pg_constraint where confrelid = c.oid
              and (confdeltype in ('c', 'n', 'd') or confupdtype in ('c', 'n', 'd'))) as cascades,
        array(select inhrelid from pg_inherits where inhparent = c.oid) as heirs,
        array(select array[a.attname::text, format_type(a.atttypid, null)]
              from pg_index i, unnest(i.indkey) with ordinality k(number, place), pg_attribute a
              where i.indrelid = c.oid and i.indisprimary and a.attrelid = c.oid and a.attnum = k.number
              order by k.place) as key
    {OWN_TABLES} and c.relkind in ('r', 'p', 'v')"""
_FUNCTIONS = """
    select distinct lower(proname) from pg_proc p join pg_language l on l.oid = p.prolang
    where provolatile = 'v' and l.lanname not in ('c', 'internal')
        and pronamespace not in ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)"""
# A table that was emptied or rewritten has a new file, of which an old snapshot sees nothing.
_FILES = """
    select c.oid, format('%I.%I', n.nspname, c.relname), pg_relation_size(c.oid),
        c.relfilenode = pg_relation_filenode(c.oid)
    from pg_class c join pg_namespace n on n.oid = c.relnamespace where c.oid = any($1::oid[]) and c.relkind = 'r'"""
_SETTINGS = {
    "default_transaction_read_only": "on", "lock_timeout": "500ms", "statement_timeout": "5s", "timezone": "UTC",
    "row_security": "off", "jit": "off", "idle_in_transaction_session_timeout": "0",
}  # fmt: skip
# The server ends a statement before this, so one that has said nothing by then is frozen.
_ANSWER_SECONDS = 6
_SCHEMA_SECONDS = 5
_KEY_SHAPES = {"smallint": int, "integer": int, "bigint": int}


async def connect(database: Database, answer_seconds: float | None = None, /, **settings: str) -> Any:
    given = {"host": database.host, "port": database.port, "user": database.user, "password": database.password}
    return await asyncpg.connect(
        **{key: value for key, value in given.items() if value},
        database=database.name,
        timeout=5,
        command_timeout=answer_seconds,
        server_settings={"application_name": "reticle", **settings},
    )


async def begin_snapshot(connection: Any) -> int:
    """Returns the oldest transaction that it does not see."""
    await connection.execute("begin isolation level repeatable read read only; select 1; savepoint unlocked")
    return int(await connection.fetchval("select txid_snapshot_xmin(txid_current_snapshot()) % 4294967296"))


async def release_locks(connection: Any) -> None:
    """The snapshot stays. A lock on a table that was read would block the app's migrations."""
    await connection.execute("rollback to savepoint unlocked")


async def tuples_that_differ(old: Any, new: Any, table: str, horizon: int) -> tuple[list[Any], list[Any]]:
    """The places of the rows that only the old connection sees, and of those that only the new one does."""
    touched = await old.fetchval(f"select array_agg(ctid) from only {table} where not xmax = '0'::xid")
    young = await new.fetchval(
        f"select array_agg(ctid) from only {table} where age(xmin) <= age($1::text::xid)", str(horizon)
    )

    async def unseen_by(connection: Any, places: list[Any] | None) -> list[Any]:
        seen = (
            await connection.fetchval(f"select array_agg(ctid) from only {table} where ctid = any($1::tid[])", places)
            if places
            else None
        )
        return sorted(set(places or ()) - set(seen or ()))

    return await unseen_by(new, touched), await unseen_by(old, young)


@contextmanager
def _as_unreadable() -> Iterator[None]:
    try:
        yield
    except TimeoutError as error:
        raise UnreadableError("its server has not answered for several seconds") from error
    except asyncpg.ProtocolViolationError as error:
        raise UnreadableError(f"{error}; if PgBouncer is in front of it, use the server's own port") from error
    except FAILURES as error:
        raise UnreadableError(str(error) or type(error).__name__) from error


@dataclass
class _Place:
    quoted: str
    key_type: str
    oids: list[int]
    """Its own, and those of its partitions."""


def _keys_of_type(keys: tuple[str, ...], kind: str) -> list[str]:
    if kind in _KEY_SHAPES:
        return [each for each in keys if each.isascii() and each.isdecimal() and len(each) < 19]
    if kind == "uuid":
        return [
            each
            for each in keys
            if len(bare := each.replace("-", "")) == 32 and not bare.strip("0123456789abcdefABCDEF")
        ]
    return [each for each in keys if "\0" not in each]


async def newest_rows(database: Database, only: Collection[str] | None) -> dict[str, Json]:
    """By each table's name without its schema."""
    rows: dict[str, Json] = {}
    with suppress(*FAILURES):
        connection = await connect(database, _ANSWER_SECONDS, **_SETTINGS)
        try:
            names = f"select c.relname, format('%I.%I', n.nspname, c.relname) {OWN_TABLES} and c.relkind in ('r', 'p')"
            for name, quoted in await connection.fetch(names):
                if only is None or name in only:
                    found = f"select to_json(t.*)::text from {quoted} t order by ctid desc limit 1"
                    with suppress(asyncpg.PostgresError):
                        rows[name] = json.loads(await connection.fetchval(found) or "{}")
        finally:
            connection.terminate()
    return rows


class PostgresReader:
    def __init__(self, database: Database) -> None:
        self.tables: dict[str, Table] = {}
        self.functions: list[str] = []
        self._database = database
        self._places: dict[str, _Place] = {}
        self._old: Any = None
        self._new: Any = None
        self._horizon = 0
        self._learnt_at = -float("inf")

    async def _learn_schema(self) -> None:
        rows = await self._new.fetch(_SCHEMA)
        whole = {row["oid"]: row["name"] for row in rows if not row["is_part"]}
        names = whole | {row["oid"]: whole[row["root"]] for row in rows if row["is_part"] and row["root"] in whole}
        self.tables, self._places = {}, {}
        for row in sorted((each for each in rows if each["oid"] in names), key=lambda each: each["is_part"]):
            name, key = names[row["oid"]], row["key"]
            table = self.tables.setdefault(name, Table(name, [each[0] for each in key], is_view=row["kind"] == "v"))
            table.cascades_to |= {names[each] for each in row["cascades"] if each in names}
            table.cascades_to |= {whole[each] for each in row["heirs"] if each in whole}
            # What a function writes cannot be told from outside.
            table.triggers_reach |= set(whole.values()) if row["has_triggers"] else set()
            source = f"{'only ' * (row['kind'] == 'r')}{row['quoted']}"
            self._places.setdefault(name, _Place(source, key[0][1] if len(key) == 1 else "", [])).oids.append(
                row["oid"]
            )
        self.functions = [name for (name,) in await self._new.fetch(_FUNCTIONS)]
        self._learnt_at = time.monotonic()

    async def mark(self, is_explained: bool) -> None:
        with _as_unreadable():
            if self._old and (self._old.is_closed() or self._new.is_closed()):
                await self.close()
            if self._old:
                await self._old.execute("rollback")
            else:
                self._new = await connect(self._database, _ANSWER_SECONDS, **_SETTINGS)
                self._old = await connect(self._database, _ANSWER_SECONDS, **_SETTINGS)
            if time.monotonic() - self._learnt_at > _SCHEMA_SECONDS:
                await self._learn_schema()
            self._horizon = await begin_snapshot(self._old)

    async def version(self) -> object:
        with _as_unreadable():
            return await self._new.fetchval("select txid_current_snapshot()::text")

    @staticmethod
    async def _rows(connection: Any, source: str, where: str, *values: Any) -> list[Json]:
        found = await connection.fetch(
            f"select to_json(t.*)::text from {source} t where {where} limit {MAX_COMPARED + 1}", *values
        )
        if len(found) > MAX_COMPARED:
            raise UnreadableError(TOO_MANY)
        return [json.loads(text) for (text,) in found]

    async def _by_hint(self, name: str, hint: Hint) -> list[Pair]:
        place, key = self._places[name], self.tables[name].key
        is_counted = place.key_type in _KEY_SHAPES
        if not is_counted and place.key_type not in ("uuid", "text", "character varying"):
            return []
        column, keys = '"' + key[0].replace('"', '""') + '"', _keys_of_type(hint.keys, place.key_type)
        at_keys = f"{column} = any($1::text[]::{'bigint' if is_counted else place.key_type}[])"
        gone = await self._rows(self._old, place.quoted, at_keys, keys) if keys else []
        if not is_counted:
            return pairs_of(gone, await self._rows(self._new, place.quoted, at_keys, keys), key)
        highest = await self._old.fetchval(f"select coalesce(max({column}), 0) from {place.quoted}")
        # With an upper bound too, the planner takes the index whatever it knows of the table.
        beyond = f"{at_keys} or {column} between $2::bigint and $3::bigint"
        return pairs_of(
            gone, await self._rows(self._new, place.quoted, beyond, keys, highest + 1, highest + 1_000_000), key
        )

    async def _whole(self, name: str) -> list[Pair]:
        gone, come = list[Json](), list[Json]()
        files = await self._old.fetch(_FILES, self._places[name].oids)
        if sum(size or 0 for _, _, size, _ in files) > MAX_BYTES:
            raise UnreadableError(TOO_LARGE)
        for _, quoted, size, is_same_file in files:
            if not is_same_file:
                raise UnreadableError("it was emptied, dropped or rewritten as a whole")
            places = await tuples_that_differ(self._old, self._new, quoted, self._horizon) if size else ([], [])
            for rows, connection, own in zip((gone, come), (self._old, self._new), places, strict=True):
                rows += (
                    await self._rows(connection, f"only {quoted}", "ctid = any($1::tid[])", own[: MAX_COMPARED + 1])
                    if own
                    else []
                )
        return pairs_of(gone, come, self.tables[name].key)

    async def changes(self, plan: Plan) -> list[TableChanges]:
        found = []
        with _as_unreadable():
            for name, hint in plan.items():
                try:
                    pairs = await self._by_hint(name, hint) if hint else []
                    if not hint or sum(old != new for old, new in pairs) < hint.rows:
                        pairs = await self._whole(name)
                    found += [table_changes(name, self.tables, pairs)] if pairs else []
                except (UnreadableError, asyncpg.PostgresError) as error:
                    found.append(TableChanges(table=name, unread=str(error)))
                    await release_locks(self._old)
            if plan:
                await release_locks(self._old)
        return found

    async def close(self) -> None:
        for each in filter(None, (self._old, self._new)):
            with suppress(*FAILURES):
                each.terminate()
        self._old = self._new = None
        self._learnt_at = -float("inf")
