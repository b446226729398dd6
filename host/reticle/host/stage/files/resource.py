"""All the files of one stage, as data that is saved, put back and compared."""

import asyncio
import os
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

from reticle.host.protocol.observed import FileChange
from reticle.host.stage.files.history import FileState, History
from reticle.host.stage.files.home import Home
from reticle.host.stage.files.repository import RepositoryCopy
from reticle.host.stage.files.tree import Entry, remove
from reticle.host.stage.layout import Layout

T = TypeVar("T")
MAX_LISTED = 200
Mark = list[tuple[History, int]]


class _Saved(list[FileState]):
    """One for each history. It is a class so that it can be referred to weakly."""


class Files:
    def __init__(self, layout: Layout, home: Path, rewrite_env: Callable[[str], str], *, copies_packages: bool) -> None:
        self.repository = RepositoryCopy(layout, copies_packages=copies_packages)
        self._home, self._layout, self._rewrite_env = Home(layout.home, home), layout, rewrite_env
        self.data_among: Callable[[Iterable[str]], set[str]] | None = None
        """Of the developer's files, by their names from the project's folder, those whose edits do not count."""
        self._base = _Saved()
        self._saved: WeakValueDictionary[int, _Saved] = WeakValueDictionary()
        self._lock = threading.Lock()

    async def _in_turn(self, work: Callable[[], T]) -> T:
        def locked() -> T:
            with self._lock:
                return work()

        return await asyncio.to_thread(locked)

    @property
    def _histories(self) -> list[History]:
        return list(filter(None, (self.repository.history, self._home.history)))

    @property
    def is_remembered(self) -> bool:
        """The last `restore` put back a file of which the app may hold a copy in memory."""
        return any(each.is_remembered for each in self._histories)

    def _make(self) -> None:
        remove(str(self._layout.temporary))
        for folder in (self._layout.temporary, self._layout.databases, self._layout.caches):
            folder.mkdir(parents=True, exist_ok=True)
        self._home.make()
        self.repository.make(self._rewrite_env)

    async def make(self) -> None:
        await self._in_turn(self._make)

    def own_name(self, name: str) -> str:
        """From the project's folder, for a name within the repository."""
        return Path(os.path.relpath(self._layout.repository / name, self._layout.project)).as_posix()

    def project_files(self) -> dict[str, Entry]:
        """The developer's, by their names from the project's folder."""
        inside = self._layout.project.relative_to(self._layout.repository).as_posix()
        start = "" if inside == "." else f"{inside}/"
        entries = self.repository.entries.items()
        return {name[len(start) :]: each for name, each in entries if each.kind == "file" and name.startswith(start)}

    def _kept_among(self, names: list[str]) -> set[str]:
        data = self.data_among(map(self.own_name, names)) if self.data_among else ()
        return {name for name in names if data and self.own_name(name) in data}

    async def edits(self) -> list[str]:
        names = await self._in_turn(lambda: self.repository.edits(self._kept_among)) if self._histories else []
        return list(map(self.own_name, names))

    async def take_edits(self) -> None:
        states = [each[0] for each in self._saved.values()]
        await self._in_turn(lambda: self.repository.take_edits(states, self._rewrite_env))

    async def make_writable(self, path: str) -> bool:
        return await self._in_turn(lambda: self._home.make_writable(path))

    def leave_to_sqlite(self, file: Path) -> None:
        for history in (each for each in self._histories if file.is_relative_to(each.root)):
            history.databases.add(file.relative_to(history.root).as_posix())

    async def mark(self) -> Mark:
        return await self._in_turn(lambda: [(each, each.look()) for each in self._histories])

    def _changes_since(self, mark: Mark) -> tuple[list[FileChange], int]:
        changes, more = list[FileChange](), 0
        for history in self._histories:
            shown = self.own_name if history is self.repository.history else "~/{}".format
            listed, unlisted = history.changes_since(dict(mark).get(history, history.look()), shown, MAX_LISTED)
            changes, more = changes + listed, more + unlisted
        return changes, more

    async def changes_since(self, mark: Mark) -> tuple[list[FileChange], int]:
        """And how many more there are."""
        return await self._in_turn(lambda: self._changes_since(mark))

    async def save(self) -> _Saved | None:
        try:
            saved = await self._in_turn(lambda: _Saved(each.save() for each in self._histories))
        except OSError:
            return None
        self._saved[id(saved)] = saved
        return saved

    async def settle(self) -> None:
        self._base = await self.save() or _Saved()

    async def restore(self, state: object) -> bool:
        wanted = state if isinstance(state, _Saved) else self._base
        try:
            return bool(wanted) and await self._in_turn(lambda: all(map(History.restore, self._histories, wanted)))
        except OSError:
            return False

    async def drop(self) -> None:
        """The copy of the repository stays, for the next start to bring up to date."""
        self._base = _Saved()
        await self._in_turn(self._home.close)

    async def close(self) -> None:
        await self._in_turn(self.repository.close)
        remove(str(self._layout.temporary))
