"""Copies the folders that tools fill, such as `node_modules` and `.next`, without reading them whole at each start."""

import json
import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from reticle.host.stage.files.tree import FOLDER, Entry, differences, link_entries, place, remove, scan

_OWN_CACHES = (".cache", ".vite", ".vite-temp", ".tmp", "cache", "dev", "trace")
"""The stage's tools keep their own, so that a second start compiles nothing."""


def _folder_times(source: str, folders: list[str]) -> dict[str, int]:
    return {name: os.stat(f"{source}/{name}").st_mtime_ns for name in folders}


def copy_built(source: str, target: str, notes: Path) -> None:
    """Tools replace files and do not edit them, so the folders' times tell whether anything has changed."""
    note = notes / sha256(os.fsencode(target)).hexdigest()[:16]
    with suppress(OSError, ValueError):
        times = json.loads(note.read_bytes())
        if not os.path.islink(target) and os.path.isdir(target) and times == _folder_times(source, list(times)):
            return
    is_packages = os.path.basename(source) == "node_modules"

    def without_caches(name: str, _path: str, entry: Entry) -> Entry | None:
        return None if name in _OWN_CACHES and (name[0] == "." or not is_packages) else entry

    note.unlink(missing_ok=True)
    place(*os.path.split(target), FOLDER, source)
    wanted = scan(source, without_caches)
    for name in differences(scan(target, without_caches), wanted):
        place(target, name, wanted.get(name), f"{source}/{name}")
    with suppress(FileNotFoundError):
        notes.mkdir(exist_ok=True)
        folders = ["", *(name for name, entry in wanted.items() if entry is FOLDER)]
        note.write_text(json.dumps(_folder_times(source, folders)))


def link_built(source: str, target: str) -> None:
    """Its entries are only read, and a tool can put its cache beside them."""
    kept = [each for each in _OWN_CACHES if each[0] == "."]
    place(*os.path.split(target), FOLDER, source)
    for name in set(os.listdir(target)).difference(kept):
        remove(f"{target}/{name}")
    link_entries(source, target)
    for name in filter(os.path.islink, (f"{target}/{each}" for each in kept)):
        remove(name)
