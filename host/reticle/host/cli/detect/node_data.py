"""Finds a Node app's variables and database, and the commands that make that database."""

import os
import re
from pathlib import Path

from reticle.host.cli.detect import databases
from reticle.host.cli.detect.node_package import NodePackage
from reticle.host.cli.detect.plan import Plan
from reticle.host.cli.detect.variables import AppVariables, find_variables
from reticle.host.env_files import read_env_file
from reticle.host.protocol.server import Database
from reticle.host.stage.node_migrations import SchemaTool, schema_tool_in

_ENV_FILES = (".env", ".env.development", ".env.local", ".env.development.local")
"""Each overrides those before it."""
_LOADS_ENV_FILES = ("next", "@sveltejs/kit", "@react-router/dev", "dotenv", "@nestjs/config", "@dotenvx/dotenvx")
_SQLITE_NAME = r"[\w./-]+\.(?:db|sqlite3?)"
_DATA_FOLDERS = ("", "prisma", "data", "db", "database", "var/db")


def _sqlite_file(name: str, package: NodePackage) -> Database:
    """Before version 7, Prisma starts from the folder of its schema."""
    meant = [(package.folder / folder / name).resolve() for folder in _DATA_FOLDERS]
    return Database(dialect="sqlite", name=str(next((each for each in meant if each.is_file()), meant[0])))


def _database(package: NodePackage, variables: dict[str, str]) -> Database | None:
    names = sorted((name for name in variables if not re.search("TEST|SHADOW", name)), key="DATABASE_URL".__ne__)
    values = [os.environ.get(name) or variables[name] for name in names]
    values += package.find_all(r"""["'`](postgres(?:ql)?://[^"'`$\s]+)["'`]""")
    for value in values:
        if found := re.fullmatch(rf"(?:file:)?({_SQLITE_NAME})(\?.*)?", value):
            return _sqlite_file(found[1], package)
        if value.startswith("postgres") and (parsed := databases.parsed([value], [package.folder])):
            return parsed[0]
    # A name in the code may be joined to any folder, so it counts only if the file is there.
    written = (_sqlite_file(each, package) for each in package.find_all(rf"""["'`](?:file:)?({_SQLITE_NAME})["'`]"""))
    return next(filter(databases.is_there, written), None)


def _variables(root: Path, package: NodePackage) -> AppVariables:
    given = find_variables(root, package.folder, package)
    if not package.packages.isdisjoint(_LOADS_ENV_FILES) or "--env-file" in str(package.scripts):
        given.files = [each for each in given.files if each.parent != package.folder]
    for name in _ENV_FILES[1:]:
        given.from_files |= read_env_file(package.folder / name)
    # What a compose file gives to a container must not override the developer's own files.
    given.env = {name: value for name, value in given.env.items() if "localhost" not in given.from_files.get(name, "")}
    return given


def _tool_of(package: NodePackage) -> SchemaTool | None:
    return schema_tool_in([path.relative_to(package.folder).as_posix() for path in package.files])


def _making_command(plan: Plan, packages: list[NodePackage]) -> str | None:
    """The app's package comes first. In a workspace, the schema may be in another."""
    package = next(filter(_tool_of, packages), packages[0])
    tool = _tool_of(package)
    migrate = next((name for name in ("db:migrate", "migrate") if name in package.scripts and not tool), None)
    seed = next((name for name in ("db:seed", "seed") if name in package.scripts), None)
    steps = [package.run(tool.command)] if tool else []
    steps += [f"{package.manager} run {name}" for name in (migrate, seed) if name]
    return plan.within(package.folder, " && ".join(steps)) if tool or migrate else None


def add_node_data(plan: Plan, package: NodePackage, others: list[NodePackage]) -> None:
    given = _variables(plan.root, package)
    plan.env_file += [name for name in map(plan.name_of, given.files) if name not in plan.env_file]
    plan.env = given.env | plan.env
    plan.notes += [each for each in given.notes if each not in plan.notes]
    if plan.database or not (database := _database(package, given.values)):
        return
    databases.name_in_plan(plan, database)
    plan.migrate = _making_command(plan, [package, *others])
    # A first page that needs no database would hide the lack of one.
    if plan.migrate and databases.is_missing(database):
        plan.seed = plan.migrate
