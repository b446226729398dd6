"""Puts the kept data in the place of the developer's, on one stage."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from reticle._project import Project
from reticle.host.protocol.server import Database
from reticle.host.stage.files import kinds
from reticle.host.stage.files.sqlite_files import remove_database
from reticle.host.stage.files.tree import clone, entry_at, place
from reticle.host.stage.kept import sqlite_dumps
from reticle.host.stage.kept.data_files import data_files
from reticle.host.stage.kept.dumps import SUFFIX, Part, read_dump
from reticle.host.stage.kept.passwords import Passwords
from reticle.host.stage.kept.store import KeptData, damaged
from reticle.host.stage.layout import Layout


class Restorer:
    def __init__(self, kept: KeptData, layout: Layout, env: Mapping[str, str]) -> None:
        self._kept, self._layout = kept, layout
        self._passwords = Passwords(Project(layout.project), env)

    def parts(self, file: Path) -> Iterator[Part]:
        return self._passwords.filled(read_dump(file))

    def would_differ_with(self, secrets: Mapping[str, str]) -> bool:
        """A password's variable has been set, or changed, since the data was made."""
        passwords = self._passwords
        return any(
            secrets.get(name, "") != passwords.env.get(name, "") for name in passwords.variables if name in secrets
        )

    def data_among(self, names: Iterable[str]) -> set[str]:
        """Of the developer's files, those that the kept ones stand for."""
        index = self._kept.index
        return data_files(self._layout.project, names, index.paths) if index.has_files else set()

    def put_files(self, developers: Iterable[str]) -> None:
        copy, kept, developers = str(self._layout.project_copy), self._kept.files(), set(developers)
        data = self.data_among(developers)
        for name in data - kept.keys():
            place(copy, name, None, "")
        # One that has since been committed is source, and its edits count.
        for name in kept.keys() - (developers - data):
            if entry_at(copy, name) != kept[name]:
                place(copy, name, kept[name], str(self._kept.files_folder / name))

    def _put_sqlite(self, name: str | None, own: Path) -> None:
        own.parent.mkdir(parents=True, exist_ok=True)
        remove_database(str(own))
        if not name:
            return None
        if (file := self._kept.folder / name).suffix != SUFFIX:
            if file.stat().st_size and not kinds.is_sqlite(str(file)):
                raise damaged(file, "it is no SQLite database")
            return clone(str(file), str(own))
        try:
            return sqlite_dumps.load(self.parts(file), own)
        except (sqlite3.Error, OverflowError, ValueError) as error:
            raise damaged(file, error) from error

    def sqlite(self) -> dict[Path, Callable[[Path], None]]:
        """By the developer's path, what writes that database to a file of the stage's."""
        found = {}
        for path, name in self._kept.index.sqlite.items():
            with suppress(RuntimeError, ValueError):
                whole = (self._layout.project / Path(path).expanduser()).resolve()
                found[whole] = partial(self._put_sqlite, name)
        return dict(found)

    def postgres(self, database: Database, named: list[Database]) -> Path | None:
        """CI may call the app's one database by another name."""
        files = self._kept.index.postgres
        is_only = len(files) == 1 and [each for each in named if each.dialect == "postgres"] == [database]
        name = next(iter(files.values())) if is_only else files.get(database.name)
        return self._kept.folder / name if name else None
