"""Shows that the app is on the stage's data before the first step, and guards the developer's own until then."""

import asyncio
import os
import re
import sqlite3
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import psutil

from reticle.host.errors import ToolError
from reticle.host.protocol.server import Database
from reticle.host.rows.addresses import words_for
from reticle.host.settings import App

_PYTHON = re.compile(
    r"(\w+=\S* +)*(exec +)?((uv|poetry|pdm|pipenv|hatch) +run +)?(\S*[/\\])?(python[\d.]*|\w+\.py|django-admin"
    r"|flask|fastapi|uvicorn|gunicorn|daphne|hypercorn|celery|rq|huey_consumer|dramatiq|alembic"
    r"|streamlit|gradio|panel|shiny|chainlit)( |$)"
)
_SHEDS_AGENT = re.compile(r"\bpython[\d.]* +(-\w+ +)*-[a-zA-Z]*[EIS]\b|\benv +-i\b|\bPYTHONPATH=(?!\S*\$\{?PYTHONPATH)")
_NOT_PYTHON = re.compile(
    r"(\w+=\S* +)*(\S*/)?(node|npm|npx|pnpm|yarn|bun|deno|go|cargo|ruby|bundle|rails|php|java|dotnet|mix"
    r"|docker|psql|pg_restore|dropdb|createdb|sqlite3)( |$)"
)
_PASS_IT = "Pass the copy's address to it as {database}, in its command or in `app.env`."


def _parts(command: str) -> list[str]:
    return [
        part for part in map(str.strip, re.split(r"&&|\|\||[;|\n]", command)) if part and not part.startswith("cd ")
    ]


def is_python(command: str) -> bool:
    return all(_PYTHON.match(part) for part in _parts(command)) and not _SHEDS_AGENT.search(command)


def _refuse(problem: str, advice: str) -> ToolError:
    return ToolError("stage_refused", f"{problem} Nothing was run on the stage.", advice)


def check_commands(app: App, named: list[Database]) -> None:
    """What can be told from their words, before any of them runs."""
    for command in app.commands:
        for file in (words_for(each) for each in named if each.dialect == "sqlite"):
            if any(
                re.search(rf"(?<![\w.-]){re.escape(file)}(?![\w.])", part) and not _PYTHON.match(part)
                for part in _parts(command)
            ):
                raise _refuse(
                    f"`{command}` names your own database, {file}.",
                    "With `seed`, the stage's starts empty. " + _PASS_IT,
                )
    if app.uses("database") or "start" in app.trust:
        return
    for command in app.commands:
        if _SHEDS_AGENT.search(command):
            problem = f"`{command}` would run Python without Reticle's agent, on your own database."
            raise _refuse(problem, "Leave out -E, -I and -S, and set PYTHONPATH in `app.env`.")
    servers = [each for each in (app.start, *app.workers) if each]
    unseen = [part for part in _parts(app.seed or "") if _NOT_PYTHON.match(part)]
    unseen += servers * all(_NOT_PYTHON.match(_parts(each)[-1]) for each in servers if _parts(each))
    if unseen:
        raise _refuse(
            f"`{unseen[0]}` is not Python, so it cannot be redirected to a copy of the database.",
            f'{_PASS_IT} If it keeps no data, add "start" to `app.trust`.',
        )


class WriteLocks:
    """While one is held, nothing can write to that SQLite file. Stages that start together share it."""

    def __init__(self) -> None:
        self._holders: Counter[str] = Counter()
        self._connections: dict[str, sqlite3.Connection] = {}

    def take(self, named: list[Database]) -> list[str]:
        files = [each.name for each in named if each.dialect == "sqlite" and Path(each.name).exists()]
        for file in (each for each in files if each not in self._connections):
            with suppress(sqlite3.Error):  # It is read-only, or held by its owner.
                connection = sqlite3.connect(file, timeout=1, isolation_level=None)
                connection.execute("begin immediate")
                self._connections[file] = connection
        self._holders.update(held := [each for each in files if each in self._connections])
        return held

    def release(self, files: list[str]) -> None:
        while files:
            self._holders[file := files.pop()] -= 1
            if not self._holders[file]:
                self._connections.pop(file).close()


class Sighting:
    """What the stage's processes have open."""

    def __init__(self, processes: list[psutil.Process], greeted: Collection[int], ports: Collection[int]) -> None:
        self.files: dict[str, str] = {}
        self.client_ports: dict[int, str] = {}
        self.agent_listens = False
        for process in processes:
            with suppress(psutil.Error):
                parent = process.parent()
                has_agent = process.pid in greeted or bool(
                    parent and parent.pid in greeted and parent.exe() == process.exe()
                )
                sockets = getattr(process, "net_connections", process.connections)("tcp")
                self.agent_listens |= has_agent and any(each.laddr and each.laddr.port in ports for each in sockets)
                if not has_agent:
                    self.files |= {os.path.realpath(each.path): process.name() for each in process.open_files()}
                    self.client_ports |= {each.laddr.port: process.name() for each in sockets if each.raddr}


async def _holder_of(database: Database, seen: Sighting) -> str | None:
    if database.dialect == "sqlite":
        return seen.files.get(database.name)
    if not seen.client_ports:
        return None
    from reticle.host.stage.postgres_server import client_ports

    with suppress(ToolError):
        return next(
            (seen.client_ports[each] for each in await client_ports(database) if each in seen.client_ports), None
        )
    return None


async def require_none_open(originals: list[Database], seen: Sighting) -> None:
    for database in originals:
        if program := await _holder_of(database, seen):
            raise _refuse(
                f"{program} has opened your own database, {words_for(database)}, and not the stage's copy.", _PASS_IT
            )


async def was_opened(copy: Database, seen: Sighting, sessions_before: int) -> bool:
    if copy.dialect == "sqlite":
        return copy.name in seen.files
    from reticle.host.stage.postgres_server import sessions_on

    for _ in range(10):  # The count lags behind a session's end.
        if await sessions_on(copy) > sessions_before:
            return True
        await asyncio.sleep(0.1)
    return False


def not_shown(app: App) -> ToolError:
    if app.uses("database"):
        return _refuse(
            "The app did not connect to {database} when it started or served its first page.",
            'Check the name of the variable that it reads. If it connects only later, add "start" to `app.trust`.',
        )
    return _refuse(
        "No Python process with Reticle's agent serves the app, so it is not shown to be on a copy of the database.",
        f'{_PASS_IT} If it keeps no data, add "start" to `app.trust`.',
    )
