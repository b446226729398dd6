"""A stage's copy of a PostgreSQL database. It is put back row by row, so that the app keeps its connections."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from reticle.host.protocol.server import Database
from reticle.host.rows.postgres import FAILURES, OWN_TABLES, begin_snapshot, release_locks, tuples_that_differ
from reticle.host.stage.postgres import clock
from reticle.host.stage.postgres.connections import open_connection

_TABLES = f"""
    select format('%I.%I', n.nspname, c.relname) as quoted, c.relkind::text as kind,
        array(select quote_ident(attname) from pg_attribute
              where attrelid = c.oid and attnum > 0 and not attisdropped and attgenerated = ''
              order by attnum) as columns,
        c.relhasrules or exists(select from pg_trigger where tgrelid = c.oid and not tgisinternal)
            or exists(select from pg_constraint where confrelid = c.oid and (confdeltype <> 'a' or not condeferrable))
            as reacts,
        exists(select from pg_trigger where tgrelid = c.oid and tgenabled in ('A', 'R')
            union all select from pg_rewrite where ev_class = c.oid and ev_enabled in ('A', 'R')) as always_reacts
    {OWN_TABLES} and c.relkind in ('r', 'm') and c.relispopulated order by 1"""
_SEQUENCES = f"select format('%I.%I', n.nspname, c.relname) {OWN_TABLES} and c.relkind = 'S'"
_LASTING = f"(select c.oid {OWN_TABLES})"
_DEFINITIONS = {
    "pg_class": f"oid in {_LASTING}", "pg_attribute": f"attrelid >= 16384 and attrelid in {_LASTING}",
    "pg_constraint": f"conrelid = 0 or conrelid in {_LASTING}", "pg_sequence": f"seqrelid in {_LASTING}",
    "pg_type": "typtype in ('e', 'd', 'r')", "pg_namespace": "nspname !~ '^pg_'", "pg_proc": "oid >= 16384",
    **dict.fromkeys(
        ["pg_trigger", "pg_rewrite", "pg_policy", "pg_enum", "pg_extension", "pg_default_acl", "pg_event_trigger",
         "pg_largeobject_metadata"],
        "true",
    ),
}  # fmt: skip
# A row of a catalog that is added, changed or removed alters the count or the sum of the transactions that wrote them.
_WRITTEN = "select count(*) || ' ' || sum(xmin::text::bigint) from {} where {}"
_SHAPE = " union all ".join(_WRITTEN.format(*each) for each in _DEFINITIONS.items())
_LARGE_OBJECTS = "select string_agg(md5(lo_get(oid)), '' order by oid) from pg_largeobject_metadata"
_SETTINGS = {
    "lock_timeout": "3s", "row_security": "off", "extra_float_digits": "3", "datestyle": "iso",
    "search_path": '"$user", public',  # A check or an index may call a function that counts on it.
}  # fmt: skip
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
    sequences: set[tuple[str, int, bool]] = field(default_factory=set)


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
    def __init__(self, own: Database) -> None:
        self.own = own
        self.holds_clock = False
        self._base: Any = None
        """Holds a snapshot of the data that each flow starts from."""
        self._now: Any = None
        self._horizon = 0
        self._tables: list[Any] = []
        self._sequences: list[str] = []
        self._shape: list[Any] = []
        self._start = _State()
        self._is_replica = False

    def disconnect(self) -> None:
        for each in filter(None, (self._base, self._now)):
            each.terminate()
        self._base = self._now = None

    async def _read_shape(self) -> list[Any]:
        """All that cannot be put back row by row: the definitions, and the large objects."""
        large_objects = _WRITTEN.format("pg_largeobject", "true") if self._is_replica else _LARGE_OBJECTS
        return list(await self._now.fetch(f"{_SHAPE} union all {large_objects}"))

    async def _read_sequences(self) -> set[tuple[str, int, bool]]:
        """pg_sequences does not show where one stands that was restarted and has not been used since."""
        query = " union all ".join(
            f"select {at}, last_value, is_called from {name}" for at, name in enumerate(self._sequences)
        )
        rows = await self._now.fetch(query) if query else []
        return {(self._sequences[at], last, is_called) for at, last, is_called in rows}

    async def settle(self) -> None:
        self.disconnect()
        try:
            self._now = await open_connection(self.own, **_SETTINGS)
            self._base = await open_connection(self.own, **_SETTINGS)
            if await self._now.fetchval("select rolsuper from pg_roles where rolname = current_user"):
                await self._now.execute("set session_replication_role = replica")
                self._is_replica = True
            self._horizon, self._tables = await begin_snapshot(self._base), await self._now.fetch(_TABLES)
            self._sequences = [name for (name,) in await self._now.fetch(_SEQUENCES)]
            self._shape, self._start = await self._read_shape(), _State(sequences=await self._read_sequences())
        except FAILURES:  # It is then made anew for each flow.
            self.disconnect()

    async def _state(self) -> _State | None:
        """None after a change that rows do not tell of, such as TRUNCATE."""
        if not self._base or await self._read_shape() != self._shape:
            return None
        state = _State(sequences=await self._read_sequences())
        names = [each["quoted"] for each in self._tables]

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
        if any(table["always_reacts"] or table["kind"] == "m" for table, _ in writes):
            return False
        async with self._now.transaction():
            await self._now.execute("set constraints all deferred")
            for _, write in writes:
                await write()
            await self._now.executemany("select setval($1::text::regclass, $2, $3)", wanted.sequences - now.sequences)
        return True

    async def restore(self, state: object, clock_offset: int | None) -> bool:
        try:
            if self._now and self.holds_clock and clock_offset is not None:
                await self._now.execute(clock.setting(clock_offset))
            return await self._restore(state if isinstance(state, _State) else self._start)
        except FAILURES:
            return False
