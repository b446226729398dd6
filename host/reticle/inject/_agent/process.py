"""What the host needs to know of this process: its part, its code, its databases, and what is watched in it."""

import os
import sys
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from pathlib import Path

from reticle._project import Project
from reticle.inject._agent import control, imports, installed, lines, uses
from reticle.inject._agent.places import project_file
from reticle.inject._agent.protocol import Catalog, Database, Process, Queue, Socket, Sort, StartUp, Unwatched
from reticle.inject._agent.unwatched import unwatched_libraries
from reticle.inject._agent.variables import LINES_VARIABLE

Lister = Callable[[], Iterable[str]]
_MAX_DATABASES = 20
_SERVER_DRIVERS = ("psycopg", "psycopg2", "asyncpg", "pymysql", "MySQLdb")
_STARTED_IN = Path.cwd()
_MAIN = sys.modules.get("__main__")

serves = False
works: set[Queue] = set()
sockets: dict[str, Socket] = {}
_databases: dict[Hashable, Lister | None] = {}
_readable: dict[Hashable, Database] = {}
_blind_spots: dict[str, Sort] = {}
_identity = ""
_described: tuple[object, Process] | None = None
_code: tuple[object, dict[str, float]] | None = None


def identity() -> str:
    global _identity
    _identity = _identity or os.urandom(8).hex()
    return _identity


@cache
def project() -> Project:
    return Project.find(_STARTED_IN)


def uses_database(address: Hashable, lister: Lister | None, database: Database | None = None) -> None:
    """`lister` names its tables over a connection of its own, and runs only if the host asks."""
    if len(_databases) < _MAX_DATABASES:
        _databases.setdefault(address, lister)
        if database:
            _readable.setdefault(address, database)


def blind_to(what: str, hides: Sort) -> None:
    _blind_spots[what] = hides


def catalog() -> Catalog:
    tables: set[str] = set()
    listers = list(_databases.values())
    # An app that has a server's driver, and has opened only files so far, has more tables than we know of.
    is_waiting = any(name in sys.modules for name in _SERVER_DRIVERS) and all(
        isinstance(each, Path) for each in _databases
    )
    is_whole = all(listers) and len(listers) < _MAX_DATABASES and not (is_waiting and listers)
    for lister in filter(None, listers):
        try:
            tables.update(lister())
        except Exception:
            is_whole = False
    return Catalog(kind="catalog", process=identity(), tables=sorted(tables), isWhole=is_whole)


def _loaded(root: Path) -> dict[str, float]:
    loaded: dict[str, float] = {}
    # Gradio's reload mode swaps code without an import.
    for name, module in [] if os.environ.get("GRADIO_WATCH_DIRS") else list(sys.modules.items()):
        # A lazy module would run code if it were asked in the usual way.
        try:
            filename = object.__getattribute__(module, "__dict__").get("__file__")
        except AttributeError:
            continue
        # Streamlit and its like put a script in place of `__main__`, and read it anew when it changes.
        is_rerun = name == "__main__" and module is not _MAIN
        if isinstance(filename, str) and not is_rerun and (file := project_file(root, filename)):
            loaded[file] = max(loaded.get(file, 0), imports.read_at.get(name, imports.BEGAN) * 1000)
    return loaded


def describe(root: Path) -> Process:
    """The same object, as long as nothing has changed."""
    global _described, _code
    of_code = (root, len(sys.modules), imports.last_read_at, len(installed.working), len(installed.failed))
    counts = tuple(map(len, (works, _blind_spots, _readable, lines.outside, uses.settings)))
    version = (of_code, identity(), serves, tuple(sockets), counts)
    if _described and _described[0] == version:
        return _described[1]
    _code = _code if _code and _code[0] == of_code else (of_code, _loaded(root))
    described = Process(
        kind="process",
        id=identity(),
        serves=serves,
        works=sorted(works),
        watched=list(dict.fromkeys(hook.label for hook in installed.working if hook.label)),
        unwatched=[*unwatched_libraries(), *(Unwatched(what=what, hides=sort) for what, sort in _blind_spots.items())],
        failedTaps=sorted({hook.tap for hook in installed.failed}),
        sockets=list(sockets.values()),
        databases=list(_readable.values()),
        stage=control.setup["id"] if control.setup else "",
        loaded=_code[1],
    )
    if lines.is_on:
        called = filter(None, map(lines.name_of, list(lines.called_outside)))
        is_seed = os.environ.get(LINES_VARIABLE) == "seed"
        described["started"] = started = StartUp(
            lines=lines.by_file(lines.outside), called=list(called), isSeed=is_seed
        )
        started["settings"] = sorted(uses.settings)
    _described = (version, described)
    return described


def _after_fork() -> None:
    global _identity, serves
    _identity, serves = "", False
    works.clear()
    sockets.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
