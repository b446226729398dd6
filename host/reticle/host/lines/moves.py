"""Which file was moved to which, and which names are still used."""

import re
from collections import Counter
from functools import cached_property
from pathlib import PurePosixPath

from reticle.host.lines.code import Change
from reticle.host.lines.kinds import is_migration, is_source, is_test

_ALIKE = 0.5


def _rows(text: bytes) -> Counter[bytes]:
    return Counter(filter(None, map(bytes.strip, text.splitlines())))


def origins(change: Change) -> dict[str, str]:
    """For each new file that was moved, with or without edits, the name that it had."""
    gone = {path: _rows(old) for path, old in change.before.items() if change.now(path) is None}
    came = [path for path in change.paths if gone and path not in change.before and path not in change.undiffed]
    pairs = [
        ((old & new).total() / max(old.total(), new.total(), 1), PurePosixPath(path).name in was, path, was)
        for path, new in ((each, _rows(change.now(each) or b"")) for each in came)
        for was, old in gone.items()
        if PurePosixPath(was).suffix == PurePosixPath(path).suffix
    ]
    moved: dict[str, str] = {}
    for likeness, _, path, was in sorted(pairs, reverse=True):
        if likeness >= _ALIKE and path not in moved and was not in moved.values():
            moved[path] = was
    return moved


def module_of(path: str) -> str:
    """The last part of the name that it is imported by."""
    file = PurePosixPath(path)
    return file.parent.name if file.stem == "__init__" else file.stem


def has_word(text: bytes, word: str) -> bool:
    return word.encode() in text and bool(re.search(rb"(?<!\w)%b(?!\w)" % re.escape(word.encode()), text))


class Mentions:
    """Searches the repository as it is now. Any word counts, since a framework finds code by names in strings."""

    def __init__(self, change: Change) -> None:
        self._change = change

    @cached_property
    def texts(self) -> dict[str, bytes]:
        known = {*self._change.tracked, *self._change.paths, ".reticle/config.toml"}
        paths = (path for path in known if is_source(path) and not path.startswith(".reticle/seed/"))
        texts = ((path, self._change.now(path)) for path in paths if not is_test(path) and not is_migration(path))
        return {path: text for path, text in texts if text and b"\0" not in text[:1000]}

    @cached_property
    def old_texts(self) -> dict[str, bytes]:
        """As they were at the base."""
        kept = {path: text for path, text in self.texts.items() if path not in self._change.paths}
        return kept | {path: text for path, text in self._change.before.items() if not is_test(path)}

    def modules_named(self, name: str) -> set[str]:
        return {path for path in self.texts if path.endswith(".py") and module_of(path) == name}

    def anywhere(self, word: str) -> bool:
        return any(has_word(text, word) for text in self.texts.values())

    def of_global(self, path: str, name: str) -> bool:
        """Another file reaches a module's name only by naming the module too."""
        return any(
            has_word(text, name) and (other == path or has_word(text, module_of(path)))
            for other, text in self.texts.items()
        )
