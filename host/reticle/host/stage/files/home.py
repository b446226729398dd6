"""The stage's home folder. It links to all that is in the developer's, and gets its own copy of what it writes."""

import os
from pathlib import Path

from reticle.host.stage.files.history import History, Version
from reticle.host.stage.files.tree import FOLDER, Entry, entry_at, link_entries, place, remove

_CACHES = (".cache", ".npm", ".pki", "Library/Caches", "go", ".config/nextjs-nodejs")


def _without_caches(name: str, _path: str, entry: Entry) -> Entry | None:
    return None if name in _CACHES else entry


class Home:
    def __init__(self, folder: Path, original: Path) -> None:
        self.folder, self.original = str(folder), str(original)
        self._store = f"{folder}-versions"
        self._copied: dict[str, Version] = {}
        self.history: History | None = None

    def make(self) -> None:
        self.close()
        link_entries(self.original, self.folder)
        self._copied = {}
        self.history = History(self.folder, _without_caches, self._store, self._original_of)

    def _original_of(self, name: str) -> Version:
        if name in self._copied:
            return self._copied[name]
        parent, path = name.rpartition("/")[0], f"{self.original}/{name}"
        is_linked = (not parent or parent in self._copied) and os.path.lexists(path)
        return Version(Entry("link", target=path) if is_linked else None, path)

    def _copy(self, name: str) -> None:
        source = os.path.realpath(f"{self.original}/{name}")
        self._copied[name] = version = Version(entry_at(*os.path.split(source)), source)
        place(self.folder, name, version.entry, source)
        if version.entry is FOLDER:
            link_entries(f"{self.original}/{name}", f"{self.folder}/{name}")

    def make_writable(self, path: str) -> bool:
        """Replaces each of our links on the way to it. False if it does not lie in this home."""
        if not self.history or not (path := os.path.normpath(path)).startswith(self.folder + os.sep):
            return False
        self.history.look()
        parts, copied = Path(path).relative_to(self.folder).parts, list[str]()
        for name in ("/".join(parts[:length]) for length in range(1, len(parts) + 1)):
            if entry_at(self.folder, name) == Entry("link", target=f"{self.original}/{name}"):
                self._copy(name)
                copied.append(name)
        self.history.as_ours(lambda name: name in copied or name.rpartition("/")[0] in copied)
        return os.path.realpath(path) == path

    def close(self) -> None:
        if self.history:
            self.history.close()
        self.history = None
        remove(self.folder)
