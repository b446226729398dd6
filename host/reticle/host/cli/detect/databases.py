"""Finds the database that an app uses."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from reticle.host.cli.detect.plan import Plan
from reticle.host.cli.detect.python_code import PythonCode
from reticle.host.errors import Json
from reticle.host.protocol.server import Database
from reticle.host.rows.addresses import as_url, is_local, parse_url

_WRITTEN_URL = r"""["']((?:sqlite|postgres(?:ql)?)(?:\+\w+)?://[^"'{}%\s]+)["']"""
_ANSWER_SECONDS = 3
_REMOTE = (
    "The app's database is on {host}, and a stage does not connect to another machine. Give the app a local one in "
    "`env`. To let the stage make its copy on that server, name the database in `database`."
)


def is_there(database: Database | None) -> bool:
    """Whether it is a SQLite file that holds something."""
    file = Path(database.name) if database and database.dialect == "sqlite" else None
    return bool(file and file.is_file() and file.stat().st_size)


async def _ask_for(database: Database) -> bool:
    import asyncpg

    from reticle.host.rows.postgres import FAILURES, connect

    try:
        (await connect(database, _ANSWER_SECONDS)).terminate()
    except FAILURES as error:
        return isinstance(error, asyncpg.InvalidCatalogNameError)
    return False


def is_missing(database: Database) -> bool:
    """Only if that is sure: a server that is down may have it."""
    if database.dialect == "sqlite":
        return not is_there(database)
    return is_local(database) and asyncio.run(_ask_for(database))


def of_django(settings: Json, home: Path) -> Database | None:
    engine, name = settings.get("ENGINE", ""), settings.get("NAME")
    if name and ("sqlite" in engine or "spatialite" in engine) and ":memory:" not in name:
        return Database(dialect="sqlite", name=str((home / name).resolve()))
    if name and "postg" in engine:
        port = int(settings["PORT"]) if settings["PORT"].isdecimal() else 5432
        return Database(dialect="postgres", name=name, host=settings["HOST"], port=port, user=settings["USER"])
    return None


def parsed(urls: list[str], folders: list[Path]) -> list[Database]:
    found = []
    for url in urls:
        with suppress(ValueError):
            meant = [parse_url(url, folder) for folder in folders]
            found.append(next((each for each in meant if Path(each.name).is_file()), meant[0]))
    return found


def of_other_app(code: PythonCode, home: Path, variables: Mapping[str, str]) -> Database | None:
    """A variable wins over a URL in the code, which is its default."""
    folders = [home / "instance", home] if code.has("flask_sqlalchemy") else [home, home / "instance"]
    names = sorted((name for name in variables if "TEST" not in name), key=lambda name: name != "DATABASE_URL")
    urls = [os.environ.get(name) or variables[name] for name in names]
    if given := parsed([os.environ.get("DATABASE_URL", "") if code.has("DATABASE_URL") else "", *urls], folders):
        return given[0]
    if (name := variables.get("POSTGRES_DB")) and code.has("(?i)POSTGRES_DB"):
        host = variables.get("POSTGRES_HOST") or variables.get("POSTGRES_SERVER") or "localhost"
        port, user = variables.get("POSTGRES_PORT", ""), variables.get("POSTGRES_USER", "")
        return Database(
            dialect="postgres", name=name, host=host, port=int(port if port.isdecimal() else 5432), user=user
        )
    written = parsed(code.find_all(_WRITTEN_URL), folders)
    lying = (
        each for folder in folders for name in ("*.db", "*.sqlite", "*.sqlite3") for each in sorted(folder.glob(name))
    )
    files = [*written, *(Database(dialect="sqlite", name=str(each.resolve())) for each in lying)]
    return next((each for each in files if Path(each.name).is_file()), written[0] if len(written) == 1 else None)


def name_in_plan(plan: Plan, database: Database) -> None:
    """With no password: the stage learns that from the app. Naming a remote one would let the stage write there."""
    if database.dialect == "sqlite":
        plan.database = f"sqlite:///{plan.name_of(Path(database.name))}"
    elif is_local(database):
        plan.database = as_url(database.model_copy(update={"password": ""}))
    else:
        plan.notes.append(_REMOTE.format(host=database.host))
