"""Tells when the project's code has changed under a stage."""

import os
import re
from contextlib import suppress
from pathlib import Path

_CODE = re.compile(
    r".*\.(py|html?|jinja2?|j2|mako|[cm]?[jt]sx?|vue|svelte|go|rs|rb|erb|php|java|kt|exs?|sql|prisma|mo|toml|ini|cfg)|\.env(\..*)?"
)
# Elsewhere the app itself may write such files.
_IN_OWN_FOLDER = re.compile(r"[/\\](templates|fixtures|config)([/\\]|$)")
_SKIPPED = frozenset(
    "node_modules site-packages __pycache__ media uploads dist build target staticfiles htmlcov tmp".split()
)
_SHAPES_DATA = re.compile(r"migrat|alembic|fixture|seed|schema|models?\b|\.sql$")
_MAX_FOLDERS = 20_000
Stamps = dict[str, tuple[int, int]]


def code_stamps(root: Path) -> Stamps:
    stamps, waiting = Stamps(), [str(root)]
    for folder in waiting:
        with suppress(OSError):
            entries = list(os.scandir(folder))
            if any(each.name in ("pyvenv.cfg", "conda-meta") for each in entries) and folder != str(root):
                continue
            takes_all = _IN_OWN_FOLDER.search(folder[len(str(root)) :])
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    is_own = entry.name not in _SKIPPED and entry.name[0] != "." and len(waiting) < _MAX_FOLDERS
                    waiting += [entry.path] * is_own
                elif (takes_all or _CODE.fullmatch(entry.name)) and entry.is_file():
                    stamps[entry.path[len(str(root)) + 1 :]] = (entry.stat().st_mtime_ns, entry.stat().st_size)
    return stamps


def changed_between(old: Stamps, new: Stamps) -> list[str]:
    return sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))


def shapes_data(files: list[str]) -> bool:
    """Whether the data that a stage holds may no longer fit the code."""
    return any(_SHAPES_DATA.search(each) for each in files)
