"""Takes from a copy the means to reach past it, so that this does not rest on reading each statement."""

from typing import Any

import asyncpg

from reticle.host.protocol.server import Database
from reticle.host.stage.postgres.connections import connected
from reticle.host.stage.postgres.relay.names import prefix_of
from reticle.host.stage.postgres.relay.refusals import FUNCTIONS, SIGNALS, raising
from reticle.host.stage.postgres.relay.statements import Rewriter
from reticle.host.stage.postgres.relay.tokens import quoted_text, tokens_of

RELATIONS = "select relname from pg_class where oid >= 16384 and relkind in ('r', 'p', 'v', 'm', 'f')"
_WAYS_OUT = """select format('drop server %I cascade', srvname) from pg_foreign_server
    union all select 'drop extension dblink cascade' from pg_extension where extname = 'dblink'"""
_STORED = """select p.oid, prosrc, lanname from pg_proc p join pg_language l on l.oid = prolang
    where p.oid >= 16384 and lanname not in ('c', 'internal') and pronamespace <> 'pg_catalog'::regnamespace
        and not exists(select from pg_depend where objid = p.oid and deptype = 'e')"""
_BUILT_IN = """select proname, oid::regprocedure::text as signature, pg_get_function_arguments(oid) as arguments,
        pg_get_function_result(oid) as result, pronargs
    from pg_proc where oid < 16384 and proname ~ $1
        and (select rolsuper from pg_roles where rolname = current_user)"""
_HIDDEN = "reticle_hidden_"


class UnsealableError(Exception):
    """What reaches past the copy belongs to another user."""


async def _remove_ways_out(connection: Any) -> list[str]:
    if not (statements := await connection.fetch(_WAYS_OUT)):
        return []
    before = await connection.fetch(RELATIONS)
    await connection.execute("; ".join(each for (each,) in statements))
    return [name for (name,) in set(before) - set(await connection.fetch(RELATIONS))]


async def _disarm_functions(connection: Any, rewriter: Rewriter) -> None:
    """A trigger or a call runs them with no text that the relay could read."""
    for oid, code, language in await connection.fetch(_STORED):
        new_code, new_language = rewriter.stored_body(code, language)
        if new_code != code:
            definition = await connection.fetchval("select pg_get_functiondef($1)", oid)
            tokens = list(tokens_of(definition))
            named = next(tokens[at + 1] for at, each in enumerate(tokens) if each.bare == "language")
            await connection.execute(
                definition[: named.start] + new_language + definition[named.end : tokens[-1].start]
                + quoted_text(new_code)
            )  # fmt: skip


def _replacement(function: Any, prefix: str) -> str:
    name, body = function["proname"], raising(f"{function['proname']}()")
    if name in SIGNALS:
        arguments = ", ".join(f"${number + 1}" for number in range(function["pronargs"]))
        body = f"""begin return (select pg_catalog.{_HIDDEN}{name}({arguments}) from pg_catalog.pg_stat_activity a
            where a.pid = $1 and starts_with(a.datname::text, '{prefix}')); end"""
    return f"""alter function {function["signature"]} rename to {_HIDDEN}{name};
        create function pg_catalog.{name}({function["arguments"]}) returns {function["result"]}
        language plpgsql as {quoted_text(body)};"""


async def _replace_built_in(connection: Any, prefix: str) -> None:
    """Each database has its own list of functions. Only a superuser can change it, or needs most of these."""
    functions = await connection.fetch(_BUILT_IN, f"^({FUNCTIONS.pattern}|{'|'.join(SIGNALS)})$")
    if functions:
        await connection.execute("".join(_replacement(each, prefix) for each in functions))


async def seal(own: Database) -> list[str]:
    """Returns the relations that went with the foreign servers and with dblink."""
    prefix = prefix_of(own.name)
    async with connected(own) as connection:
        if await connection.fetchval("select rolsuper from pg_roles where rolname = current_user"):
            await connection.execute("set session_replication_role = replica")  # The app's event triggers stay quiet.
        await connection.execute("set check_function_bodies = off; set synchronous_commit = off")
        try:
            left_out = await _remove_ways_out(connection)
            await _disarm_functions(connection, Rewriter(prefix))
        except asyncpg.InsufficientPrivilegeError as error:
            raise UnsealableError(str(error)) from error
        await _replace_built_in(connection, prefix)
    return left_out
