"""Opens the stage's copy of each SQLite file."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from reticle.inject._agent import process
from reticle.inject._agent.patching import Original, argument, wrap
from reticle.inject._agent.places import HOUSEKEEPING, caller
from reticle.inject._agent.protocol import Database, Opening
from reticle.inject._staging import files
from reticle.inject._staging.door import ask, reach

_ATTACH = re.compile(r"(\battach\s+(?:database\s+)?)('(?:[^']|'')*'|\"[^\"]*\"|\?)", re.IGNORECASE)
_copies: dict[str, str] = {}


def _redirected(name: Any) -> Any:
    if (file := files.file_named(name)) is None:
        return name
    if file not in _copies:
        is_queue = caller(process.project().root) is HOUSEKEEPING
        _copies[file] = (
            ask(Opening(kind="opening", database=Database(dialect="sqlite", name=file), isQueue=is_queue)) or file
        )
        files.allowed.add(_copies[file])
        files.guarded.update([file] * (_copies[file] != file))
    text = os.fsdecode(name)
    return f"{Path(_copies[file]).as_uri()}?{urlsplit(text).query}" if text.startswith("file:") else _copies[file]


def _authorize(sqlite3: Any, action: int, name: str | None, *_details: Any) -> int:
    """The last guard, for an `attach` that was not spelt as we expect."""
    if action == sqlite3.SQLITE_ATTACH and (name is None or files.file_named(name) not in (None, *files.allowed)):
        reach("file", name or "a database that an expression attaches")
    return int(sqlite3.SQLITE_OK)


def _connect(connect: Original, /, *args: Any, **kwargs: Any) -> Any:
    import sqlite3

    name = _redirected(argument(args, kwargs, 0, "database"))
    connection = connect(name, *args[1:], **{key: value for key, value in kwargs.items() if key != "database"})
    connection.set_authorizer(lambda *details: _authorize(sqlite3, *details))
    return connection


def _run(run: Original, method: Any, cursor: Any, args: tuple[Any, ...], *more: Any, **options: Any) -> Any:
    if (
        args
        and isinstance(args[0], str)
        and args[0].lstrip()[:6].lower() == "attach"
        and (found := _ATTACH.search(args[0]))
    ):
        is_bound = found[2] == "?"
        name = _redirected(args[1][0] if is_bound else found[2][1:-1].replace("''", "'")).replace("'", "''")
        args = (
            f"{args[0][: found.start(2)]}'{name}'{args[0][found.end(2) :]}",
            *([args[1][1:]] if is_bound else args[1:]),
        )
    return run(method, cursor, args, *more, **options)


def install(module: Any) -> None:
    wrap(module, "connect", _connect)
    module.dbapi2.connect = module.connect
    from reticle.inject._agent.sql import sqlite as tap

    wrap(tap, "_run", _run)
