"""Keeps the data of a stage that was made from the developer's."""

import asyncio
import os
import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import closing
from pathlib import Path

from reticle._project import Project
from reticle.host.errors import ToolError
from reticle.host.rows.sqlite import copy, open_for_reading
from reticle.host.stage.data import Data
from reticle.host.stage.files import kinds
from reticle.host.stage.files.sqlite_files import LOCKED_SECONDS, copy_database, remove_database
from reticle.host.stage.files.tree import place
from reticle.host.stage.kept.data_files import data_files
from reticle.host.stage.kept.dumps import SUFFIX
from reticle.host.stage.kept.store import FORMAT, DataStore, Index, KeptData
from reticle.host.stage.layout import Layout

MOST_FILE_BYTES = 500_000_000


def _developers_file(own: Path, layout: Layout) -> Path | None:
    folders = {layout.copy: layout.repository, layout.home: Path.home(), layout.databases: Path(own.anchor)}
    return next((real / own.relative_to(each) for each, real in folders.items() if own.is_relative_to(each)), None)


def _portable(file: Path, layout: Layout) -> str:
    """As another clone would spell it."""
    if file.is_relative_to(layout.repository):
        return Path(os.path.relpath(file, layout.project)).as_posix()
    return f"~/{file.relative_to(Path.home()).as_posix()}" if file.is_relative_to(Path.home()) else file.as_posix()


def _copy_sqlite(source: Path, target: Path) -> None:
    """Into one file, with no journal beside it."""
    scratch = target.with_suffix(".tmp")
    try:
        copy_database(str(source), str(scratch))
        with closing(open_for_reading(scratch)) as reading, closing(sqlite3.connect(target)) as writing:
            copy(reading, writing, LOCKED_SECONDS)
    except sqlite3.Error as error:
        advice = "Check that it is a SQLite database that nothing holds locked."
        raise ToolError("stage_failed", f"{source.name} could not be kept: {error}.", advice) from error
    finally:
        remove_database(str(scratch))


def _take_sqlite(own_files: list[Path], layout: Layout, kept: KeptData, *, is_served: bool) -> None:
    for own in own_files:
        if not (file := _developers_file(own, layout)) or (path := _portable(file, layout)) in kept.index.sqlite:
            continue
        # Where the developer has none, the app makes it, and should do so with the code of the day.
        name = kept.index.file_for(path) + ".sqlite3" if kinds.is_sqlite(str(file)) else None
        kept.index.sqlite[path] = name
        if name:
            _copy_sqlite(file if is_served else own, kept.folder / name)


async def _take_databases(data: Data, layout: Layout, kept: KeptData, *, is_served: bool) -> None:
    files = [Path(each.name) for each in data.sqlite.databases]
    if is_served and not data.databases:  # An app may open its database only for a later page.
        found = (layout.project_copy / name for name in data.files.project_files() if kinds.has_sqlite_name(name))
        files = [each for each in found if kinds.is_sqlite(str(each))]
    await asyncio.to_thread(_take_sqlite, files, layout, kept, is_served=is_served)
    for name, own in data.postgres_copies.items():
        if name not in kept.index.postgres:
            from reticle.host.stage.postgres.kept import write_dump

            kept.index.postgres[name] = file = kept.index.file_for(name) + SUFFIX
            await write_dump(own, name, kept.folder / file)


def _take_files(data: Data, layout: Layout, kept: KeptData) -> None:
    entries = data.files.project_files()
    names = data_files(layout.project, entries, kept.index.paths) - kept.index.sqlite.keys()
    kept.index.has_files = sum(entries[name].size for name in names) <= MOST_FILE_BYTES
    for name in names if kept.index.has_files else ():
        place(str(kept.folder), f"files/{name}", entries[name], str(layout.project / name))


async def take(data: Data, layout: Layout, paths: list[str], serve: Callable[[], Awaitable[object]]) -> None:
    """The app is started only to see what it opens. What it writes then is not kept, since it will do so again."""
    store = DataStore(Project(layout.project))
    with store.writing(store.private, Index(format=FORMAT, paths=paths)) as kept:
        await _take_databases(data, layout, kept, is_served=False)
        await serve()
        await _take_databases(data, layout, kept, is_served=True)
        await asyncio.to_thread(_take_files, data, layout, kept)
