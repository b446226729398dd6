"""Stops what would reach the developer's database by another way than a driver's `connect`."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from reticle.inject._agent.variables import GUARDS_VARIABLE
from reticle.inject._staging.door import reach

guarded = set(filter(None, os.environ.get(GUARDS_VARIABLE, "").split(os.pathsep)))
"""The developer's own database files."""
allowed: set[str] = set()
"""The files that the stage has let the app open as databases."""
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_TRUNC
_CLIENTS = re.compile(r"(^|[\s/;&|])(psql|pg_restore|dropdb|mysql|mariadb|sendmail|msmtp)(\s|$)")


def file_named(name: Any) -> str | None:
    """None for a database in memory."""
    text = os.fsdecode(name)
    path = unquote(urlsplit(text).path) if text.startswith("file:") else text
    return (
        None
        if path in ("", ":memory:") or (text.startswith("file:") and "mode=memory" in text)
        else os.path.realpath(path)
    )


def _spare(*paths: Any) -> None:
    for path in paths:
        if isinstance(path, str | bytes | os.PathLike) and (whole := os.path.realpath(os.fsdecode(path))) in guarded:
            reach("file", whole)


def _look_at_command(words: Any) -> None:
    line = os.fsdecode(words) if isinstance(words, str | bytes | os.PathLike) else " ".join(map(os.fsdecode, words))
    if client := _CLIENTS.search(line):
        reach("program", client[2])
    _spare(
        *(
            word
            for word in re.split(r"""[\s"'<>;]+""", line)
            if Path(word).name in {Path(each).name for each in guarded}
        )
    )


def audit(event: str, args: tuple[Any, ...]) -> None:
    if event == "open":
        if guarded and args[2] & _WRITING:
            _spare(args[0])
    elif event in ("os.remove", "os.rename", "os.truncate"):
        _spare(*args[:2])
    elif event == "sqlite3.connect":
        if (file := file_named(args[0])) and file not in allowed:
            reach("file", file)
    elif event in ("subprocess.Popen", "os.system"):
        _look_at_command(args[event != "os.system"])
