"""Copies a SQLite database as it stood at one moment."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from reticle.host.errors import ToolError
from reticle.host.rows.sqlite import copy, open_for_reading
from reticle.host.stage.files.kinds import SQLITE_SIDECARS
from reticle.host.stage.files.tree import entry_at, place, remove

_TRIES = 3
LOCKED_SECONDS = 10


def remove_database(file: str) -> None:
    for ending in ("", *SQLITE_SIDECARS):
        remove(file + ending)


def copy_database(source: str, target: str) -> None:
    """As plain files where that can be done, because even a reader's connection writes beside the original."""
    endings = ("", "-wal", "-journal")
    for _ in range(_TRIES):
        remove_database(target)
        before = [entry_at(*os.path.split(source + each)) for each in endings]
        for ending, entry in zip(endings, before, strict=True):
            place(*os.path.split(target + ending), entry, source + ending)
        if before == [entry_at(*os.path.split(source + each)) for each in endings]:
            return
    remove_database(target)
    try:
        with closing(open_for_reading(Path(source))) as reading, closing(sqlite3.connect(target)) as writing:
            copy(reading, writing, LOCKED_SECONDS)
    except sqlite3.Error as error:
        advice = "Check that it is a SQLite database that nothing holds locked."
        raise ToolError("stage_failed", f"{source} could not be copied: {error}.", advice) from error
