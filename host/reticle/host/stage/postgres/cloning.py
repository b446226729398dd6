"""Makes a database that is the same as its original."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import asyncpg

from reticle.host.protocol.server import Database
from reticle.host.stage.postgres.connections import OWN_APPLICATION, connected
from reticle.host.stage.postgres.dumping import dump_into
from reticle.host.stage.postgres.relay.tokens import quoted_name, quoted_text
from reticle.host.stage.postgres.sealing import UnsealableError, seal

Filler = Callable[[Database], Awaitable[None]]
"""Writes kept data into an empty copy."""
_ORIGINAL = """select to_jsonb(d) ->> 'datlocprovider' as provider, to_jsonb(d) ->> 'daticurules' as rules,
        coalesce(to_jsonb(d) ->> 'datlocale', to_jsonb(d) ->> 'daticulocale') as locale, datcollate, datctype,
        pg_encoding_to_char(encoding) as encoding, datdba::regrole::text as owner,
        pg_has_role(datdba, 'member') as may_give
    from pg_database d where datname = $1"""
_USERS = "select application_name from pg_stat_activity where datname = $1 and usesysid is not null"
_LEAVING_LOOKS = 25
_SETTINGS = """select nullif(setrole, 0)::regrole::text, unnest(setconfig) from pg_db_role_setting
    where setdatabase = (select oid from pg_database where datname = $1)"""
_GRANTS = """select privilege_type, coalesce(nullif(grantee, 0)::regrole::text, 'public')
    from pg_database, aclexplode(datacl) where datname = $1"""
_HOLDS_NOTHING = """select not exists(select from pg_class where oid >= 16384 and relpersistence <> 't'
    union all select from pg_proc where oid >= 16384 union all select from pg_type where oid >= 16384
    union all select from pg_namespace where oid >= 16384 and nspname !~ '^pg_')"""
# These are stored with each item quoted, so one string would make one item of them.
_LISTS = ("search_path", "temp_tablespaces", "session_preload_libraries", "local_preload_libraries")


def _owner(about: Any) -> str:
    return f"owner {about['owner']}" if about and about["may_give"] else ""


async def _create_empty(server: Any, name: str, about: Any) -> None:
    options = {}
    if about:
        options = {"encoding": about["encoding"], "lc_collate": about["datcollate"], "lc_ctype": about["datctype"]}
        provider = {"c": "libc", "i": "icu", "b": "builtin"}.get(about["provider"], "")
        options |= {"locale_provider": provider, f"{provider}_locale": about["locale"], "icu_rules": about["rules"]}
    given = " ".join(f"{option} {quoted_text(value)}" for option, value in options.items() if value)
    await server.execute(f"create database {name} template template0 {given} {_owner(about)}")


async def _is_in_use(server: Any, name: str) -> bool:
    """A session of our own is about to end, unless a pooler keeps it."""
    for _ in range(_LEAVING_LOOKS):
        if (users := {each for (each,) in await server.fetch(_USERS, name)}) != {OWN_APPLICATION}:
            return bool(users)
        await asyncio.sleep(0.02)
    return True


async def _clone(server: Any, original: Database, own: Database, about: Any) -> bool:
    """While others use it, PostgreSQL would wait five seconds for them to leave, and let nobody in meanwhile."""
    if await _is_in_use(server, original.name):
        return False
    with suppress(asyncpg.ObjectInUseError, asyncpg.InsufficientPrivilegeError):
        await server.execute(f"create database {own.name} template {quoted_name(original.name)} {_owner(about)}")
        return True
    return False


def _as_value(setting: str, value: str) -> str:
    if setting not in _LISTS:
        return quoted_text(value)
    return "''" if value in ("", '""') else value


async def _copy_settings(server: Any, original: str, name: str) -> None:
    """No way of copying takes along what the server keeps about a database."""
    statements = [f"alter database {name} set synchronous_commit = off"]
    for role, assignment in await server.fetch(_SETTINGS, original):
        setting, _, value = assignment.partition("=")
        target = f"role {role} in database {name}" if role else f"database {name}"
        statements.append(f"alter {target} set {quoted_name(setting)} = {_as_value(setting, value)}")
    if grants := await server.fetch(_GRANTS, original):
        statements.append(f"revoke all on database {name} from public")
        statements += [f"grant {privilege} on database {name} to {role}" for privilege, role in grants]
    for statement in statements:
        # Only a superuser may set some, or those of another role.
        with suppress(asyncpg.PostgresError):
            await server.execute(statement)


async def _holds_nothing(original: Database) -> bool:
    async with connected(original) as connection:
        return bool(await connection.fetchval(_HOLDS_NOTHING))


async def drop_database(server: Any, name: str) -> None:
    await server.execute(f"alter database {name} is_template false")
    await server.execute(f"drop database if exists {name} with (force)")


async def make_copy(
    server: Any, original: Database, own: Database, *, is_empty: bool, fill: Filler | None = None
) -> list[str]:
    """`server` is a connection to another database. Returns the relations that the copy cannot have."""
    about, left_out = await server.fetchrow(_ORIGINAL, original.name), None
    if not is_empty and await _clone(server, original, own, about):
        try:
            left_out = await seal(own)
        except UnsealableError:  # This user cannot remove them, but a dump can leave them out.
            await drop_database(server, own.name)
    if left_out is None:
        await _create_empty(server, own.name, about)
        left_out = [] if is_empty or await _holds_nothing(original) else await dump_into(original, own)
        if fill:
            await fill(own)
        left_out += await seal(own)
    await _copy_settings(server, original.name, own.name)
    return left_out
