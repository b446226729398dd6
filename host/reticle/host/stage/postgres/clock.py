"""Gives a copy the stage's date. The offset is a comment, which no reset and no reading of rows takes for data."""

from contextlib import suppress

import asyncpg

from reticle.host.protocol.server import Database
from reticle.host.stage.postgres.connections import connected
from reticle.host.stage.postgres.relay.clock import FUNCTIONS, KEYWORDS, MENTION, SCHEMA, on_stage_clock

_SHIFT = f"pg_catalog.obj_description('{SCHEMA}'::regnamespace, 'pg_namespace')::float8 * interval '1 millisecond'"
_NO_EXTENSIONS = "not exists(select from pg_depend where objid = {}.oid and deptype = 'e')"
# All that the database has stored and that may read the clock, as statements that define it again.
_STORED = f"""select statement from (
    select format('alter table only %s alter column %I set default %s', adrelid::regclass, attname,
            pg_get_expr(adbin, adrelid))
        from pg_attrdef join pg_attribute on attrelid = adrelid and attnum = adnum where attgenerated = ''
    union all select format('create or replace view %s %s as %s', c.oid::regclass,
            'with (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(c.oid))
        from pg_class c where c.oid >= 16384 and relkind = 'v' and {_NO_EXTENSIONS.format("c")}
    union all select pg_get_functiondef(p.oid) from pg_proc p join pg_namespace n on n.oid = pronamespace
        where p.oid >= 16384 and prokind in ('f', 'p') and nspname not in ('pg_catalog', '{SCHEMA}')
            and {_NO_EXTENSIONS.format("p")}
    ) stored(statement) where statement ~* $1"""


def _definitions() -> str:
    made = [
        f"{name}() returns timestamptz {'volatile' if name == 'clock_timestamp' else 'stable'}"
        f" as $$select pg_catalog.{name}() + {_SHIFT}$$"
        for name in FUNCTIONS
    ]
    made += [
        f'"{name}"() returns {kind} stable as $$select {SCHEMA}.now()::{kind}$$' for name, kind in KEYWORDS.items()
    ]
    functions = "".join(f"create or replace function {SCHEMA}.{each} language sql;" for each in made)
    return f"create schema if not exists {SCHEMA}; grant usage on schema {SCHEMA} to public; {functions}"


def setting(offset_ms: int) -> str:
    return f"set local synchronous_commit = off; comment on schema {SCHEMA} is '{offset_ms}'"


async def hold_clock(own: Database, offset_ms: int) -> bool:
    """False if this user may not."""
    async with connected(own) as connection:
        await connection.execute("set check_function_bodies = off; set synchronous_commit = off")
        try:
            await connection.execute(_definitions() + setting(offset_ms))
        except asyncpg.InsufficientPrivilegeError:
            return False
        for (statement,) in await connection.fetch(_STORED, MENTION):
            if (moved := on_stage_clock(statement)) != statement:
                with suppress(asyncpg.PostgresError):  # It is another user's.
                    await connection.execute(moved)
    return True
