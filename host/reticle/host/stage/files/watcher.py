"""Tells what has changed in a tree, at a cost that grows with the changes where the kernel reports them."""

import os
import sys
from contextlib import suppress
from functools import cache
from typing import Any

import psutil

from reticle.host.stage.files.tree import FOLDER, Entries, Entry, Rule, differences, entry_at, scan

# On any other, such as a folder that a virtual machine shares, a change may come with no event.
_REPORTING = ("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay")


@cache
def _is_reported(root: str) -> bool:
    if sys.platform != "linux":
        return False
    mounts = {each.mountpoint.rstrip("/") + "/": each.fstype for each in psutil.disk_partitions(all=True)}
    own = max((each for each in mounts if f"{root}/".startswith(each)), key=len, default="")
    inside = [kind for each, kind in mounts.items() if each.startswith(f"{root}/")]
    return all(kind in _REPORTING for kind in (mounts.get(own), *inside))


class Watcher:
    """A write's event is queued before the write returns, so `changes` misses none that came before it."""

    def __init__(self, root: str, rule: Rule) -> None:
        self.root, self._rule = root, rule
        self._events: Any = None
        self._folders: dict[int, str] = {}
        if _is_reported(root):
            from inotify_simple import INotify, flags

            self._mask = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE
            self._mask |= flags.MOVED_FROM | flags.MOVED_TO | flags.DONT_FOLLOW
            with suppress(OSError):
                self._events = INotify()
        self.entries = scan(root, rule, on_folder=self._watch)

    def _watch(self, folder: str) -> None:
        try:
            if self._events:
                self._folders[self._events.add_watch(f"{self.root}/{folder}", self._mask)] = folder
        except (FileNotFoundError, PermissionError):
            pass
        except OSError:  # The user has no watches left.
            self.close()

    def _named_by_events(self) -> set[str] | None:
        """None if they do not tell all."""
        events = self._events.read(timeout=0) if self._events else None
        if events is None or any(each.wd not in self._folders for each in events):
            return None
        return {os.path.join(self._folders[each.wd], each.name) for each in events if each.name}

    def _read_again(self, names: set[str]) -> tuple[Entries, Entries]:
        """Those entries and all beneath them, as they were and as they are."""
        folders = tuple(f"{name}/" for name in names if self.entries.get(name) is FOLDER)
        old = {name: self.entries[name] for name in names & self.entries.keys()}
        if folders:
            old |= {name: entry for name, entry in self.entries.items() if name.startswith(folders)}
        new = Entries()
        for name in sorted(names):
            parent = name.rpartition("/")[0]
            is_listed = not parent or (new if parent in old else self.entries).get(parent) is FOLDER
            if is_listed and name not in new and (entry := entry_at(self.root, name, self._rule)):
                new[name] = entry
                if entry is FOLDER:
                    new |= scan(self.root, self._rule, name, self._watch)
        return old, new

    def changes(self) -> dict[str, Entry | None]:
        """Since the last call: what each changed entry was before."""
        names = self._named_by_events()
        if names is None:
            old, new = dict(self.entries), scan(self.root, self._rule, on_folder=self._watch)
        else:
            old, new = self._read_again(names)
        changed = {name: old.get(name) for name in differences(old, new)}
        for name in changed:
            if name in new:
                self.entries[name] = new[name]
            else:
                del self.entries[name]
        return changed

    def close(self) -> None:
        if self._events:
            self._events.close()
        self._events = None
