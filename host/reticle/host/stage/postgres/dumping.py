"""Copies a database that is in use, with pg_dump."""

import asyncio
import re
import tempfile
from pathlib import Path
from typing import Any

from reticle.host.errors import ToolError
from reticle.host.protocol.server import Database
from reticle.host.stage.postgres.connections import connected
from reticle.host.stage.postgres.programs import ProgramError, folder_for, run

_FORCED = """select format('%I.%I', nspname, relname) as quoted, nspname, relname,
        format('"%s"."%s"', replace(nspname, '"', '""'), replace(relname, '"', '""')) as pattern
    from pg_class c join pg_namespace n on n.oid = relnamespace
    where relkind = 'r' and relforcerowsecurity and pg_has_role(relowner, 'usage') and row_security_active(c.oid)"""
_OUT_OF_REACH = """select e.oid, extname from pg_extension e
    join pg_available_extension_versions v on v.name = extname and v.version = extversion
    where v.superuser and not v.trusted and not (select rolsuper from pg_roles where rolname = current_user)"""
# The foreign servers, dblink, the extensions that are out of reach, and all that would be dropped with them.
_LEFT_OUT = """with recursive gone(classid, objid) as (
        select tableoid, oid from pg_foreign_server
        union select tableoid, oid from pg_extension where extname = 'dblink' or oid = any($1::oid[])
        union select whole.classid, whole.objid from gone join pg_depend d
            on d.refclassid = gone.classid and d.refobjid = gone.objid,
        lateral (select d.classid, d.objid union select 'pg_class'::regclass::oid, ev_class from pg_rewrite
            where d.classid = 'pg_rewrite'::regclass and oid = d.objid and rulename = '_RETURN') whole)
    select classid, objid, relname, relkind::text, extension.oid is not null as is_member from gone
    left join pg_class c on classid = c.tableoid and objid = c.oid
    left join lateral (select refobjid as oid from pg_depend
        where classid = gone.classid and objid = gone.objid and deptype = 'e') extension on true"""
_ENTRY = re.compile(r"(\d+); (\d+) (\d+) (.*)")
_DEPENDS = re.compile(r";\s+depends on: ([\d ]+)")
# pg_dump 17 writes this for any server.
_UNKNOWN_TO_OLDER = b"\nSET transaction_timeout"


def kept_entries(listing: str, left_out: set[tuple[int, int]], user: str | None) -> str:
    """Of `pg_restore --list --verbose`. `user` is None for a superuser, who can restore what is another's."""
    entries, needs, dropped = dict[str, str](), dict[str, set[str]](), set[str]()
    for line in listing.splitlines():
        if entry := _ENTRY.fullmatch(line):
            number, what = entry[1], entry[4]
            entries[number] = line
            is_anothers = user is not None and (
                what.startswith("COMMENT - EXTENSION") or (what.startswith("DEFAULT ACL") and what.split()[-1] != user)
            )
            if is_anothers or (int(entry[2]), int(entry[3])) in left_out:
                dropped.add(number)
        elif (depends := _DEPENDS.match(line)) and entries:
            needs[next(reversed(entries))] = set(depends[1].split())
    while more := {number for number, needed in needs.items() if needed & dropped} - dropped:
        dropped |= more
    return "".join(f"{line}\n" for number, line in entries.items() if number not in dropped)


def _comment_out_unknown_setting(script: Path) -> None:
    with script.open("r+b") as file:
        if (at := file.read(4096).find(_UNKNOWN_TO_OLDER)) >= 0:
            file.seek(at + 1)
            file.write(b"--")


async def _save_forced_rows(source: Any, tables: list[Any], folder: Path) -> None:
    """Forced row security hides rows even from their owner, who may lift it. This transaction is never committed."""
    await source.execute("set local lock_timeout = '3s'; set local row_security = off")
    for number, table in enumerate(tables):
        await source.execute(f"savepoint forced; alter table {table['quoted']} no force row level security")
        await source.copy_from_table(table["relname"], schema_name=table["nspname"], output=folder / f"{number}.rows")
        await source.execute("rollback to savepoint forced")


async def _copy(source: Any, original: Database, own: Database, folder: Path, unreachable: list[Any]) -> list[str]:
    programs = await asyncio.to_thread(folder_for, source.get_server_version().major, original.name)
    user = await source.fetchval("select rolname from pg_roles where rolname = current_user and not rolsuper")
    forced, gone = await source.fetch(_FORCED), await source.fetch(_LEFT_OUT, [each["oid"] for each in unreachable])
    if lost := [each["relname"] for each in gone if each["relkind"] in ("r", "p") and not each["is_member"]]:
        raise ProgramError(f"the table {lost[0]} needs an extension")
    dump, snapshot = folder / "dump", await source.fetchval("select pg_export_snapshot()")
    options = ["-w", "-Fc", "-Z0", "--no-sync", "--no-subscriptions", "--lock-wait-timeout=10000"]
    options += [f"--snapshot={snapshot}", *(f"--exclude-table-data={each['pattern']}" for each in forced)]
    await run(programs / "pg_dump", *options, "-f", dump, login=original)
    await _save_forced_rows(source, forced, folder)
    await source.execute("rollback")

    listing = await run(programs / "pg_restore", "--list", "--verbose", dump, login=own)
    kept = kept_entries(listing, {(each["classid"], each["objid"]) for each in gone}, user)
    (folder / "list").write_text(kept, errors="surrogateescape")

    async def load(*sections: str) -> None:
        chosen = [*(f"--section={each}" for each in sections), *(["--no-owner"] if user else [])]
        script = folder / "script"
        await run(programs / "pg_restore", *chosen, "-L", folder / "list", "-f", script, dump, login=own)
        _comment_out_unknown_setting(script)
        await run(programs / "psql", "-Xwq1", "-v", "ON_ERROR_STOP=1", "-f", script, login=own)

    if forced:
        await load("pre-data", "data")
        async with connected(own) as target:
            for number, table in enumerate(forced):
                rows = folder / f"{number}.rows"
                await target.copy_to_table(table["relname"], schema_name=table["nspname"], source=rows)
    await load(*["post-data"] if forced else [])
    return [each["relname"] for each in gone if each["relkind"] in ("r", "v", "m", "f")]


async def dump_into(original: Database, own: Database) -> list[str]:
    """Returns the relations that were left out."""
    async with connected(original) as source:
        await source.execute("begin isolation level repeatable read")
        unreachable = await source.fetch(_OUT_OF_REACH)
        try:
            with tempfile.TemporaryDirectory(prefix="reticle-dump-") as folder:
                return await _copy(source, original, own, Path(folder), unreachable)
        except ProgramError as error:
            problem = f"{original.name} is in use or is another user's, and pg_dump could not copy it: {error}."
            if unreachable:
                problem += f" Only a superuser can create {', '.join(each['extname'] for each in unreachable)}."
            advice = (
                "Stop what uses it, so that its owner can copy it whole, or log in as a superuser in `app.database`."
            )
            raise ToolError("stage_failed", problem, advice) from error
