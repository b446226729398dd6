"""What a file or a folder is to a stage, by its name."""

import os
import re
from typing import Literal

FolderKind = Literal["copied", "linked", "built", "left out"]
"""A linked one is only read. A built one is a tool's: it is copied, but is neither watched nor put back."""

_LINKED = frozenset((".git", ".hg", ".jj", ".reticle", ".pixi", "__pypackages__"))
_BUILT = frozenset(
    """node_modules .next .nuxt .output .svelte-kit .turbo .parcel-cache .angular .astro .vite .react-router .yarn
    .webassets-cache CACHE""".split()
)
_LEFT_OUT = frozenset(
    """__pycache__ .mypy_cache .pytest_cache .ruff_cache .hypothesis .tox .nox .idea .vscode .claude .cursor .codex
    .gemini .terraform .direnv htmlcov""".split()
)
_CODE = re.compile(
    r"(\.(py|html?|jinja2?|j2|mako|[cm]?[jt]sx?|vue|svelte|go|rs|rb|erb|php|java|kt|exs?|sql|prisma|mo|toml|ini|cfg"
    r"|ya?ml|sh)|(^|/)\.(flask)?env(\.[^/]*)?)$",
    re.IGNORECASE,
)
_RUNTIME = re.compile(
    r"(\.(log(\.[\w.-]+)?|pid|sock|swp|swx|pyc)|~|(^|/)(nohup\.out|celerybeat-schedule[^/]*|\.DS_Store|\.#[^/]*))$"
)
_ASSET = re.compile(
    r"\.(png|jpe?g|gif|webp|avif|ico|bmp|tiff?|mp[34]|mov|webm|wav|ogg|pdf|zip|gz|woff2?|[ot]tf|rdb|tmp|bak)$",
    re.IGNORECASE,
)
_STORE = re.compile(r"\.(json|jsonl|csv|tsv|ya?ml|toml|xml|pickle|pkl|db|dat|dir)$|(^|/)[^./]+$", re.IGNORECASE)
_MADE_UP = re.compile(r"(?=[a-z]*\d)[0-9a-z]{20}[^/]*$|[0-9a-f]{8}-[0-9a-f]{4}-")
_SHAPES_DATA = re.compile(r"migrat|alembic|fixture|seed|schema|models?\b|\.sql$")
SQLITE_SIDECARS = ("-wal", "-shm", "-journal")
_SQLITE_NAME = re.compile(r"\.(db3?|sqlite3?)$", re.IGNORECASE)


def folder_kind(path: str) -> FolderKind:
    name = os.path.basename(path)
    if name in _BUILT or (name == "target" and os.path.exists(f"{path}/CACHEDIR.TAG")):
        return "built"
    if name in _LEFT_OUT or os.path.exists(f"{path}/PG_VERSION"):
        return "left out"
    is_environment = os.path.exists(f"{path}/pyvenv.cfg") or os.path.exists(f"{path}/conda-meta")
    return "linked" if name in _LINKED or is_environment else "copied"


def is_code(name: str) -> bool:
    return bool(_CODE.search(name))


def is_runtime_file(name: str) -> bool:
    """A log or the like, which is no part of the app's code or data."""
    return bool(_RUNTIME.search(name))


def is_asset(name: str) -> bool:
    """An app serves it, and keeps none of it in memory."""
    return bool(_ASSET.search(name))


def may_be_held_in_memory(name: str, *, is_edited: bool) -> bool:
    """An app reads its store once. It reads an upload or a session each time, and gives those made-up names."""
    return not (is_asset(name) or _MADE_UP.search(name)) and (is_edited or bool(_STORE.search(name)))


def shapes_data(names: list[str]) -> bool:
    """Whether the data that a stage holds may no longer fit the code."""
    return any(_SHAPES_DATA.search(each) for each in names)


def is_sqlite(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            return file.read(16) == b"SQLite format 3\0"
    except OSError:
        return False


def has_sqlite_name(name: str) -> bool:
    return bool(_SQLITE_NAME.search(name))


def database_of(name: str) -> str:
    """The file that this one belongs to, if it is a journal of SQLite's."""
    return name.rpartition("-")[0] if name.endswith(SQLITE_SIDECARS) else name
