"""A stage's copy of a PostgreSQL database. It is put back row by row, so that the app keeps its connections."""

import asyncio
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from reticle.host.errors import ToolError
from reticle.host.protocol.server import Database
from reticle.host.rows.postgres import FAILURES, OWN_TABLES, begin_snapshot, connect, release_locks, tuples_that_differ
from reticle.host.stage import postgres_server

_TABLES = f"""
    select format('%I.%I', n.nspname, c.relname) as quoted, c.relkind = 'r' as has_rows, c.relfilenode,
        array(select quote_ident(attname) from pg_attribute
              where attrelid = c.oid and attnum > 0 and not attisdropped and attgenerated = ''
              order by attnum) as columns,
        c.relhasrules or exists(select from pg_trigger where tgrelid = c.oid and not tgisinternal)
            or exists(select from pg_constraint where confrelid = c.oid and (confdeltype <> 'a' or not condeferrable))
            as reacts
    {OWN_TABLES} and c.relkind in ('r', 'm', 'v', 'p') order by 1"""
_SEQUENCES = "select format('%I.%I', schemaname, sequencename), last_value, start_value from pg_sequences"
_SETTINGS = {"lock_timeout": "3s", "idle_in_transaction_session_timeout": "0", "jit": "off", "row_security": "off"}
Texts = dict[Any, str]
"""Rows as text, by their place."""


@dataclass
class _State:
    """How the data differs from the base, by table."""

    gone: dict[str, Texts] = field(default_factory=dict)
    come: dict[str, Texts] = field(default_factory=dict)
    sequences: set[tuple[str, int | None, int]] = field(default_factory=set)


async def _texts(connection: Any, table: str, places: list[Any]) -> Texts:
    return (
        dict(
            await connection.fetch(f"select ctid, (t.*)::text from only {table} t where ctid = any($1::tid[])", places)
        )
        if places
        else {}
    )


class PostgresCopy:
    def __init__(self, original: Database, name: str) -> None:
        self.original = original
        self.own = original.model_copy(update={"name": name})
        self._base: Any = None
        """Holds a snapshot of the data that each flow starts from."""
        self._now: Any = None
        self._horizon = 0
        self._tables: list[Any] = []
        self._start = _State()
        self._is_replica = False

    async def make(self, *, is_empty: bool) -> None:
        await postgres_server.create(self.original, self.own, is_empty=is_empty)

    async def _disconnect(self) -> None:
        for each in filter(None, (self._base, self._now)):
            each.terminate()
        self._base = self._now = None

    async def settle(self) -> None:
        await self._disconnect()
        with suppress(*FAILURES):  # It is then made anew for each flow.
            self._now = await connect(self.own, **_SETTINGS)
            base = await connect(self.own, **_SETTINGS)
            self._horizon, self._tables = await begin_snapshot(base), await self._now.fetch(_TABLES)
            self._base, self._start = base, _State(sequences=set(map(tuple, await self._now.fetch(_SEQUENCES))))
            await self._now.execute("set session_replication_role = replica")
            self._is_replica = True

    async def _state(self) -> _State | None:
        """None after a change that rows do not tell of, such as TRUNCATE."""
        if not self._base or await self._now.fetch(_TABLES) != self._tables:
            return None
        state = _State(sequences=set(map(tuple, await self._now.fetch(_SEQUENCES))))
        names = [each["quoted"] for each in self._tables if each["has_rows"]]

        async def touched(connection: Any, condition: str) -> set[int]:
            query = " union all ".join(
                f"(select {at} from only {name} where {condition} limit 1)" for at, name in enumerate(names)
            )
            return {at for (at,) in await connection.fetch(query)} if names else set()

        young = f"age(xmin) <= age('{self._horizon}'::xid)"
        found = await asyncio.gather(touched(self._base, "not xmax = '0'::xid"), touched(self._now, young))
        for name in (names[at] for at in found[0] | found[1]):
            gone, come = await tuples_that_differ(self._base, self._now, name, self._horizon)
            state.gone[name], state.come[name] = (
                await _texts(self._base, name, gone),
                await _texts(self._now, name, come),
            )
        await release_locks(self._base)
        return state

    async def save(self) -> object:
        try:
            return await self._state()
        except FAILURES:
            return None

    def _repairs(self, name: str, now: _State, wanted: _State) -> tuple[list[Any], list[str]]:
        """The places to delete, and the rows to insert."""
        gone, to_be_gone = now.gone.get(name, {}), wanted.gone.get(name, {})
        missing = Counter(wanted.come.get(name, {}).values())
        missing.update(text for place, text in gone.items() if place not in to_be_gone)
        surplus = [place for place in to_be_gone if place not in gone]
        for place, text in now.come.get(name, {}).items():
            surplus += [place] * (missing[text] <= 0)
            missing[text] -= 1
        return surplus, list(missing.elements())

    async def _restore(self, wanted: _State) -> bool:
        if (now := await self._state()) is None:
            return False
        repairs = [(table, *self._repairs(table["quoted"], now, wanted)) for table in self._tables]
        repairs = [each for each in repairs if each[1] or each[2]]
        # Only a superuser can keep triggers and cascades from answering these writes.
        if not self._is_replica and any(table["reacts"] for table, _, _ in repairs):
            return False
        async with self._now.transaction():
            await self._now.execute("set constraints all deferred")
            for table, surplus, _ in repairs:
                await self._now.execute(f"delete from only {table['quoted']} where ctid = any($1::tid[])", surplus)
            for table, _, missing in (each for each in repairs if each[2]):
                name, columns = table["quoted"], ", ".join(table["columns"])
                rows = f"select {columns} from unnest($1::text[]::{name}[])"
                await self._now.execute(f"insert into {name} ({columns}) overriding system value {rows}", missing)
            for name, last, start in wanted.sequences - now.sequences:
                await self._now.execute(
                    "select setval($1::text::regclass, $2, $3)", name, start if last is None else last, last is not None
                )
        return True

    async def restore(self, state: object) -> bool:
        try:
            return await self._restore(state if isinstance(state, _State) else self._start)
        except FAILURES:
            return False

    async def drop(self) -> None:
        await self._disconnect()
        with suppress(ToolError):  # The next start drops it.
            await postgres_server.drop(self.own)
