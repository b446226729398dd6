"""What the app has changed in one of the stage's folders: as evidence, and so that it can be put back."""

import codecs
import itertools
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from reticle.host.protocol.observed import FileChange
from reticle.host.protocol.vocabulary import MAX_BODY
from reticle.host.stage.files import kinds
from reticle.host.stage.files.tree import Entry, Rule, clone, place, remove
from reticle.host.stage.files.watcher import Watcher


@dataclass(frozen=True)
class Version:
    entry: Entry | None
    content: str
    """The file that holds it."""


FileState = dict[str, Version]
"""All that differs from the developer's files."""


def _is_file(entry: Entry | None) -> bool:
    return entry is not None and entry.kind == "file"


class History:
    def __init__(self, root: str, rule: Rule, store: str, original: Callable[[str], Version]) -> None:
        self.root = root
        self.touched: set[str] = set()
        """What the app has changed, and has not been put back."""
        self.databases: set[str] = set()
        """These are put back by other means, and their rows are the evidence."""
        self.is_remembered = False
        """The last `restore` put back a file of which the app may hold a copy in memory."""
        self._watcher, self._store, self._original = Watcher(root, rule), store, original
        self._journal: list[tuple[str, Entry | None]] = []
        self._kept: dict[tuple[str, Entry | None], Version] = {}
        self._numbers = itertools.count()
        remove(store)
        os.mkdir(store)

    @property
    def entries(self) -> dict[str, Entry]:
        return self._watcher.entries

    def _is_left_alone(self, name: str) -> bool:
        return kinds.is_runtime_file(name) or kinds.database_of(name) in self.databases

    def look(self) -> int:
        """Returns a mark for `changes_since`."""
        changed = {name: old for name, old in self._watcher.changes().items() if not self._is_left_alone(name)}
        self._journal += changed.items()
        self.touched.update(changed)
        return len(self._journal)

    def as_ours(self, is_ours: Callable[[str], bool]) -> None:
        """Changes that were made since the last look, and are not the app's."""
        for name, old in self._watcher.changes().items():
            if not is_ours(name) and not self._is_left_alone(name):
                self._journal.append((name, old))
                self.touched.add(name)

    def _changed_at(self, name: str) -> float:
        """No move or copy keeps this time. For a file that is gone, it is that of the nearest folder that is left."""
        with suppress(OSError):
            return os.lstat(f"{self.root}/{name}").st_ctime * 1000
        return self._changed_at(os.path.dirname(name)) if name else 0

    def _describe(self, name: str, old: Entry | None, shown: str) -> FileChange:
        if not _is_file(new := self.entries.get(name)):
            return FileChange(op="delete", path=shown, at=self._changed_at(name))
        assert new
        change = FileChange(op="update" if _is_file(old) else "create", path=shown, size=new.size)
        change.at = self._changed_at(name)
        with suppress(OSError, UnicodeDecodeError), open(f"{self.root}/{name}", "rb") as file:
            is_cut = new.size > MAX_BODY
            change.text = codecs.getincrementaldecoder("utf-8-sig")().decode(file.read(MAX_BODY), not is_cut)
            change.cut = is_cut
        return change

    def changes_since(self, mark: int, shown: Callable[[str], str], most: int) -> tuple[list[FileChange], int]:
        """And how many more there are."""
        self.look()
        before = dict(reversed(self._journal[mark:]))
        names = [
            name
            for name, old in sorted(before.items(), key=lambda each: each[0])
            if (_is_file(old) or _is_file(self.entries.get(name)))
            and old != self.entries.get(name)
            and not self._is_left_alone(name)
            and not kinds.is_sqlite(f"{self.root}/{kinds.database_of(name)}")
        ]
        return [self._describe(name, before[name], shown(name)) for name in names[:most]], len(names[most:])

    def _keep(self, name: str) -> Version:
        if (key := (name, self.entries.get(name))) not in self._kept:
            content = f"{self._store}/{next(self._numbers)}"
            if _is_file(key[1]):
                clone(f"{self.root}/{name}", content)
            self._kept[key] = Version(key[1], content)
        return self._kept[key]

    def save(self) -> FileState:
        self.look()
        return {name: self._keep(name) for name in self.touched if not self._is_left_alone(name)}

    def restore(self, state: FileState) -> bool:
        """False if a database would have to be replaced under the app's open connections."""
        self.look()
        names = sorted(name for name in self.touched | state.keys() if not self._is_left_alone(name))
        wanted = {name: state.get(name) or self._original(name) for name in names}
        wrong = {name: version for name, version in wanted.items() if version.entry != self.entries.get(name)}
        if any(kinds.is_sqlite(f"{self.root}/{kinds.database_of(name)}") for name in wrong):
            return False
        self.is_remembered = any(
            kinds.may_be_held_in_memory(name, is_edited=all(sides))
            for name, version in wrong.items()
            if any(sides := (_is_file(self.entries.get(name)), _is_file(version.entry)))
        )
        for name, version in wrong.items():
            place(self.root, name, version.entry, version.content)
        self.as_ours(wrong.__contains__)
        self.touched = self.touched.difference(names).union(state)
        return True

    def close(self) -> None:
        self._watcher.close()
        remove(self._store)
