"""Lists a tree of files, and copies entries of one into another."""

import os
import shutil
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple

_CLONE = 0x40049409


class Entry(NamedTuple):
    """Two that are equal are taken to hold the same."""

    kind: Literal["file", "folder", "link"]
    mtime: int = 0
    size: int = 0
    mode: int = 0
    target: str = ""


FOLDER = Entry("folder")
Entries = dict[str, Entry]
"""By their paths within the tree, with `/`."""
Rule = Callable[[str, str, Entry], Entry | None]
"""For a folder or a link, from its path within the tree and its whole path: what to list it as, if at all."""


def as_it_is(_name: str, _path: str, entry: Entry) -> Entry:
    return entry


def _entry(name: str, path: str, status: os.stat_result, rule: Rule) -> Entry | None:
    if stat.S_ISREG(status.st_mode):
        return Entry("file", status.st_mtime_ns, status.st_size, status.st_mode)
    if stat.S_ISLNK(status.st_mode):
        return rule(name, path, Entry("link", target=os.readlink(path)))
    return rule(name, path, FOLDER) if stat.S_ISDIR(status.st_mode) else None


def entry_at(root: str, name: str, rule: Rule = as_it_is) -> Entry | None:
    try:
        return _entry(name, path := f"{root}/{name}", os.lstat(path), rule)
    except OSError:
        return None


def scan(root: str, rule: Rule = as_it_is, start: str = "", on_folder: Callable[[str], object] = str) -> Entries:
    """All beneath `start`. `on_folder` is called before a folder is read."""
    entries, waiting = Entries(), [start]
    for folder in waiting:
        on_folder(folder)
        prefix = f"{folder}/" if folder else ""
        with suppress(OSError), os.scandir(f"{root}/{folder}") as listing:
            for each in listing:
                try:
                    entry = _entry(name := prefix + each.name, each.path, each.stat(follow_symlinks=False), rule)
                except OSError:
                    continue
                if entry:
                    entries[name] = entry
                    if entry is FOLDER:
                        waiting.append(name)
    return entries


def remove(path: str) -> None:
    """A link is removed, and never followed."""
    if os.path.isdir(path) and not os.path.islink(path):
        for folder, _, _ in os.walk(path):
            os.chmod(folder, 0o700)
        shutil.rmtree(path)
    else:
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(path)


def clone(source: str, target: str) -> None:
    """With its time and mode. Where the file system can, the two share their blocks."""
    is_cloned = False
    if sys.platform == "linux":
        import fcntl

        with open(source, "rb") as reading, open(target, "wb") as writing, suppress(OSError):
            is_cloned = fcntl.ioctl(writing.fileno(), _CLONE, reading.fileno()) == 0
    status = os.stat(source)
    if not is_cloned:
        shutil.copyfile(source, target)
    os.chmod(target, stat.S_IMODE(status.st_mode))
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))


def _make_folders(root: str, name: str) -> None:
    """The app may have put a link there, which must not lead a write of ours out of the tree."""
    for part in filter(None, name.split("/")):
        root = f"{root}/{part}"
        if os.path.islink(root) or not os.path.isdir(root):
            remove(root)
            os.mkdir(root)


def place(root: str, name: str, entry: Entry | None, source: str) -> None:
    """Makes `name` what `entry` says. A file's content comes from `source`, and is left out if that is unreadable."""
    path, parent = f"{root}/{name}", name.rpartition("/")[0]
    if entry is None:
        if os.path.realpath(f"{root}/{parent}") == os.path.normpath(f"{root}/{parent}"):
            remove(path)
        return
    _make_folders(root, name if entry.kind == "folder" else parent)
    if entry.kind != "folder":
        remove(path)
    if entry.kind == "link":
        os.symlink(entry.target, path, target_is_directory=True)
    elif entry.kind == "file" and os.access(source, os.R_OK):
        with suppress(FileNotFoundError):
            clone(source, path)


def differences(old: Entries, new: Entries) -> list[str]:
    """A folder comes before what it holds."""
    return sorted({name for name, _ in old.items() ^ new.items()})


def link_entries(source: str, folder: str) -> None:
    """Makes a folder that can be added to, in which each of `source`'s entries can be read."""
    os.makedirs(folder, exist_ok=True)
    with suppress(OSError):
        for name in set(os.listdir(source)) - set(os.listdir(folder)):
            os.symlink(f"{source}/{name}", f"{folder}/{name}")
