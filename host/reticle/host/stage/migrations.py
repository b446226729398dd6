"""Applies pending Django, Alembic, Prisma, Drizzle and Knex migrations to a stage's copy of the developer's data."""

import asyncio
import re
import shlex
import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path, PurePosixPath
from zlib import crc32

from reticle.host.protocol.server import Database
from reticle.host.rows.sqlite import open_for_reading
from reticle.host.settings import App
from reticle.host.stage.data import Data
from reticle.host.stage.files.tree import Entry
from reticle.host.stage.launch import Launch
from reticle.host.stage.layout import Layout
from reticle.host.stage.node_migrations import schema_tool_in
from reticle.host.stage.rollbacks import is_migration_file, rollbacks

_DECIDES_MIGRATIONS = re.compile(r"(^|/)(migrations|alembic|versions)/.*\.py$|settings|\.env")
_DECIDES_IN_NODE = re.compile(r"\.(prisma|sql)$|(schema|drizzle|migrations|models|\bdb/).*\.[cm]?[jt]s$|package\.json$")
_RUNNER = re.compile(
    r"(?P<variables>(\w+=\S* +)*)(exec +)?(?P<runner>(uv|poetry|pipenv|pdm|hatch) +run +)?"
    r"(?P<folder>\S*/)?(?P<python>python[\d.]*)?"
)
_APPLIED = re.compile(r"Applying |Running upgrade")
_FAULT_OF_A_MIGRATION = re.compile(
    r"Applying |Running upgrade|Conflicting migrations|Multiple head|NodeNotFound"
    r"|Failed query|migration file .* failed|(?<!django/db)/(migrations|versions)/\w+\.py"
)
_UNVERSIONED = re.compile(r"already exists|duplicate column|InconsistentMigrationHistory")


@dataclass(frozen=True)
class Migrator:
    command: str
    table: str
    """In which it lists what it has applied."""
    postgres_table: str = ""
    """Where that has another name there."""


def _python_of(start: str) -> str:
    """As `start` would run it."""
    found = _RUNNER.match(start.rpartition("&&")[2].strip())
    assert found
    variables = "".join(f"{each} " for each in found["variables"].split() if "{" not in each)
    folder = found["folder"] if (found["folder"] or "").endswith("bin/") else ""
    return f"{variables}{found['runner'] or ''}{folder}{found['python'] or 'python'}"


def _in_folder(file: str, command: str) -> str:
    folder = str(PurePosixPath(file).parent)
    return command if folder == "." else f"cd {shlex.quote(folder)} && {command}"


def migrator_for(app: App, files: list[str]) -> Migrator | None:
    """`files` are the project's."""
    # Beside a front end, the server that has the database is among the workers.
    servers = (each for each in (app.start or "", *app.workers) if re.search(r"python|runserver|flask|corn\b", each))
    start = next((each for each in servers if each == app.start or "{port2}" in each), app.start or "")
    if app.seed or any(re.search(r"\bmigrate\b|\b(alembic|db) upgrade\b", each) for each in app.commands):
        return None
    if served := re.fullmatch(r"(.*)\brunserver(?:_plus)?\b(.*)", start, re.DOTALL):
        settings = " ".join(re.findall(r"--(?:settings|pythonpath|configuration)[= ]\S+", served[2]))
        return Migrator(f"{served[1]}migrate --noinput {settings}".strip(), "django_migrations")
    known = sorted((name for name in files if name.count("/") < 3), key=lambda name: name.count("/"))
    manage = next((name for name in known if PurePosixPath(name).name == "manage.py"), None)
    if manage and any(re.search(r"(^|/)migrations/\d\w+\.py$", name) for name in files):
        return Migrator(_in_folder(manage, f"{_python_of(start)} manage.py migrate --noinput"), "django_migrations")
    settings_file = next((name for name in known if PurePosixPath(name).name == "alembic.ini"), None)
    if not settings_file:
        return None
    if settings_file.endswith("migrations/alembic.ini") and (served := re.match(r"(.*\bflask\b.*?) run\b", start)):
        folder = PurePosixPath(settings_file).parent.as_posix()
        is_default = folder == "migrations" or re.search(r"\bcd ", served[1]) or not re.fullmatch(r"[\w./-]+", folder)
        return Migrator(f"{served[1]} db upgrade{'' if is_default else f' -d {folder}'}", "alembic_version")
    return Migrator(_in_folder(settings_file, f"{_python_of(start)} -m alembic upgrade head"), "alembic_version")


def node_migrator_for(app: App, files: list[str]) -> Migrator | None:
    """Of the topmost package that has a tool for it."""
    if app.seed or any(re.search(r"\b(migrate|push)\b", each) for each in app.commands):
        return None
    packages = (name for name in files if PurePosixPath(name).name == "package.json" and name.count("/") < 3)
    for package in sorted(packages, key=lambda name: name.count("/")):
        folder = package.removesuffix("package.json")
        if tool := schema_tool_in([name.removeprefix(folder) for name in files if name.startswith(folder)]):
            runner = "yarn" if ".pnp.cjs" in files else "npx --no-install"
            # With no input, a question of the tool's ends it.
            command = _in_folder(package, f"{runner} {tool.command} < /dev/null")
            return Migrator(command, tool.sqlite_table, tool.postgres_table)
    return None


def _applied_in_sqlite(database: Database, table: str) -> list[str]:
    with suppress(sqlite3.Error), closing(open_for_reading(Path(database.name))) as connection:
        return sorted(map(str, connection.execute(f"select * from {table}")))
    return []


async def _applied(database: Database, migrator: Migrator) -> list[str]:
    if database.dialect == "sqlite":
        return await asyncio.to_thread(_applied_in_sqlite, database, migrator.table)
    from reticle.host.rows.postgres import FAILURES, connect

    with suppress(*FAILURES):
        connection, table = await connect(database, 10), migrator.postgres_table or migrator.table
        try:
            return sorted(str(tuple(each)) for each in await connection.fetch(f"select * from {table}"))
        finally:
            connection.terminate()
    return []


async def _fingerprint(
    migrator: Migrator, app: App, databases: list[Database], files: Mapping[str, Entry], packages: list[Path]
) -> str | None:
    """While it stays the same, a run that found nothing to apply would find nothing again. None if unsure."""
    applied = [await _applied(each, migrator) for each in databases]
    if not any(applied):
        return None
    deciding = (_DECIDES_MIGRATIONS, _DECIDES_IN_NODE) if migrator.postgres_table else (_DECIDES_MIGRATIONS,)
    sources = sorted(each for each in files.items() if any(pattern.search(each[0]) for pattern in deciding))
    installed = [each.stat().st_mtime_ns for each in packages]
    return sha256(repr((migrator, app.env, applied, sources, installed)).encode()).hexdigest()


async def _undo_later(migrator: Migrator, data: Data, launch: Launch) -> None:
    """A stage that runs older code may get data to which the developer has applied newer migrations."""
    repository = data.files.repository
    absent = (name for name, text in repository.replaced.items() if text is None)
    later = {name: Path(repository.original, name).read_bytes() for name in absent if is_migration_file(name)}
    applied = " ".join([row for each in data.databases for row in await _applied(each, migrator) if later])
    commands = rollbacks(migrator.command, later, applied)
    for name, text in later.items() if commands else ():
        repository.write(name, text)
    for command in commands:
        if (run := await launch.run_to_end(command)).code:
            error = run.failure(f"ended with code {run.code}")
            error.recovery = "Make the new migration reversible, or migrate your own database back."
            raise error
    for name in later if commands else ():
        repository.write(name, None)


async def migrate(app: App, layout: Layout, data: Data, launch: Launch, *, is_sealed: bool) -> None:
    files, note = data.files.project_files(), layout.slot.parent / "migrated"
    # Without a fence, nothing would keep a tool of Node's from a database that its own settings name.
    migrator = migrator_for(app, list(files)) or (node_migrator_for(app, list(files)) if is_sealed else None)
    if not migrator:
        return
    await _undo_later(migrator, data, launch)
    # The note is shared with the stages that run the developer's own files.
    files |= {name: Entry("file", size=crc32(text or b"")) for name, text in data.files.repository.replaced.items()}
    packages = list(layout.project.glob("*env/lib/*/site-packages"))
    fingerprint = await _fingerprint(migrator, app, data.databases, files, packages)
    with suppress(OSError):
        if note.read_text() == fingerprint:
            return
    run = await launch.run_to_end(migrator.command)
    output = run.log.read_text(errors="replace")
    # After any other failure the project does not keep this database up to date that way, and may run all the same.
    if run.code and _FAULT_OF_A_MIGRATION.search(output) and not _UNVERSIONED.search(output):
        error = run.failure(f"ended with code {run.code}")
        error.recovery = "Fix the migration, or set `app.seed` to a command that fills an empty database."
        raise error
    if run.code and _APPLIED.search(output):
        await data.make()  # It may have got half-way.
    elif not run.code and fingerprint == await _fingerprint(migrator, app, data.databases, files, packages):
        note.write_text(fingerprint or "")
