"""A stage's copy of a PostgreSQL database. It is put back row by row, so that the app keeps its connections."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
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
MOST_ROWS_MOVED = 2000
_ORDERING_ROUNDS = 20
Texts = dict[Any, str]
"""Rows as text, by their place."""
Repair = tuple[list[Any], list[str]]
"""The places to delete, and the rows to insert."""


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


def _laid_out(base: Texts, state: _State, table: str) -> Texts:
    kept = {place: text for place, text in base.items() if place not in state.gone.get(table, {})}
    return kept | state.come.get(table, {})


def _in_order(rows: Texts, wanted: list[str]) -> Repair:
    """A row can be added only at the end, so all from the first that is out of place are written again."""
    surplus, matched = [], 0
    for place in sorted(rows):
        if wanted[matched : matched + 1] == [rows[place]]:
            matched += 1
        else:
            surplus.append(place)
    return surplus, wanted[matched:]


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

    def _in_any_order(self, name: str, now: _State, wanted: _State) -> Repair:
        gone, to_be_gone = now.gone.get(name, {}), wanted.gone.get(name, {})
        missing = Counter(wanted.come.get(name, {}).values())
        missing.update(text for place, text in gone.items() if place not in to_be_gone)
        surplus = [place for place in to_be_gone if place not in gone]
        for place, text in now.come.get(name, {}).items():
            surplus += [place] * (missing[text] <= 0)
            missing[text] -= 1
        return surplus, list(missing.elements())

    async def _tail(self, name: str, now: _State, wanted: _State) -> Texts | None:
        """The base's rows from the first place that either state has touched. None if they are too many."""
        touched = [place for each in (now.gone, now.come, wanted.gone, wanted.come) for place in each.get(name, {})]
        if not touched:
            return {}
        query = f"select ctid from only {name} where ctid >= $1::tid limit {MOST_ROWS_MOVED + 1}"
        places = await self._base.fetchval(f"select array({query})", min(touched))
        return await _texts(self._base, name, places) if len(places) <= MOST_ROWS_MOVED else None

    async def _write(self, table: Any, surplus: list[Any], missing: list[str]) -> Texts:
        name, columns = table["quoted"], ", ".join(table["columns"])
        await self._now.execute(f"delete from only {name} where ctid = any($1::tid[])", surplus)
        rows = f"select {columns} from unnest($1::text[]::{name}[])"
        insert = f"insert into {name} ({columns}) overriding system value {rows} returning ctid"
        places = await self._now.fetch(insert, missing) if missing else []
        return {place: text for (place,), text in zip(places, missing, strict=True)}

    async def _rewrite(self, table: Any, rows: Texts, wanted: list[str]) -> None:
        """A row that lands in a gap further up is written again, which fills that gap for good."""
        for _ in range(_ORDERING_ROUNDS):
            surplus, missing = _in_order(rows, wanted)
            if not surplus and not missing:
                return
            for place in surplus:
                del rows[place]
            rows |= await self._write(table, surplus, missing)

    async def _restore(self, wanted: _State) -> bool:
        if (now := await self._state()) is None:
            return False
        # The order of rows shows wherever a query leaves ties, so it is put back too.
        writes: list[tuple[Any, Callable[[], Awaitable[object]]]] = []
        for table in self._tables:
            name = table["quoted"]
            if (tail := await self._tail(name, now, wanted)) is None:
                if any(repair := self._in_any_order(name, now, wanted)):
                    writes.append((table, partial(self._write, table, *repair)))
                continue
            rows, order = _laid_out(tail, now, name), [row for _, row in sorted(_laid_out(tail, wanted, name).items())]
            if any(_in_order(rows, order)):
                writes.append((table, partial(self._rewrite, table, rows, order)))
        await release_locks(self._base)
        # Only a superuser can keep triggers and cascades from answering these writes.
        if not self._is_replica and any(table["reacts"] for table, _ in writes):
            return False
        async with self._now.transaction():
            await self._now.execute("set constraints all deferred")
            for _, write in writes:
                await write()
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
