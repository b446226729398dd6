"""The time and size of each source file, for a project that git does not list."""

import re
from pathlib import Path

from reticle.host.stage.files import kinds
from reticle.host.stage.files.tree import FOLDER, Entries, Entry, scan

Stamps = dict[str, tuple[int, int]]
# Elsewhere the app itself may write files of any other kind.
_SOURCE_FOLDER = re.compile(r"(^|/)(templates|fixtures|config)/")


def stamps_of(entries: Entries) -> Stamps:
    return {
        name: (entry.mtime, entry.size)
        for name, entry in entries.items()
        if entry.kind == "file" and (kinds.is_code(name) or _SOURCE_FOLDER.search(name))
    }


def _own_folders(_name: str, path: str, entry: Entry) -> Entry | None:
    return entry if entry is FOLDER and kinds.folder_kind(path) == "copied" else None


def code_stamps(root: Path) -> Stamps:
    return stamps_of(scan(str(root), _own_folders))
