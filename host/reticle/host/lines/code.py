"""The project's files as they are, and as they were at a git ref."""

import asyncio
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha1
from pathlib import Path

from reticle._project import Project
from reticle.host.errors import ToolError
from reticle.host.git import base_of, changed_since, files_in, git_bytes, paths_from
from reticle.host.lines.documents import shown_documents
from reticle.host.lines.kinds import is_source

Code = dict[str, str]
"""Each source file's digest."""
_MAX_BYTES = 4_000_000


def digest_of(data: bytes) -> str:
    """As git has it, so that a commit changes none."""
    return sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def read(root: Path, path: str) -> bytes | None:
    """A file that is too large to be code stands as its size and time."""
    with suppress(OSError):
        status = (root / path).stat()
        if status.st_size > _MAX_BYTES:
            return b"\0%d %d" % (status.st_size, status.st_mtime_ns)
        return (root / path).read_bytes() if (root / path).is_file() else None
    return None


def digests(root: Path, paths: Iterable[str]) -> Code:
    return {path: digest_of(data) for path in paths if (data := read(root, path)) is not None}


async def code_now(project: Project, without_git: Iterable[str]) -> Code:
    try:
        staged, dirty = await asyncio.gather(
            paths_from(project, "ls-files", "--stage"),
            paths_from(project, "ls-files", "--modified", "--others", "--exclude-standard"),
        )
    except ToolError:
        staged, dirty = [], list(without_git)
    clean = {path: head.split()[1] for head, _, path in (each.partition("\t") for each in staged) if is_source(path)}
    unsure = {*filter(is_source, dirty), ".env", ".reticle/config.toml", ".reticle/clock.json"}
    fresh = await asyncio.to_thread(digests, project.root, unsure)
    return {path: each for path, each in clean.items() if path not in unsure} | fresh


@dataclass
class Change:
    project: Project
    paths: list[str]
    base: str | None = None
    before: dict[str, bytes] = field(default_factory=dict)
    """Of the paths that were there at the base."""
    undiffed: set[str] = field(default_factory=set)
    """Named by the caller, with no difference to read."""

    tracked: list[str] = field(default_factory=list)
    """All of the repository's files."""
    documents: set[str] = field(default_factory=set)
    """Of the paths, the documents that the app may show."""

    def is_source(self, path: str) -> bool:
        return is_source(path) or path in self.documents

    def now(self, path: str) -> bytes | None:
        return read(self.project.root, path)

    async def at_base(self, path: str) -> bytes | None:
        with suppress(ToolError):
            return await git_bytes(self.project, "cat-file", "blob", f"{self.base}:./{path}") if self.base else None
        return None


def own_name(project: Project, file: str) -> str:
    """From the project's folder, also for a file that lies beside it."""
    with suppress(ValueError):  # It is on another drive.
        return Path(os.path.relpath(project.root / file.replace("\\", "/"), project.root)).as_posix()
    return file


async def change_since(project: Project, ref: str | None, files: Iterable[str] = ()) -> Change:
    """Named files are the whole change, unless a ref is given too."""
    named = {own_name(project, file) for file in files}
    try:
        base = await base_of(project, ref or "HEAD")
        differing = await changed_since(project, base)
    except ToolError:
        if ref or not named:
            raise
        return Change(project, sorted(named), undiffed=named)
    paths = sorted(named.union(differing) if ref or not named else named)
    before = {path: old for path in paths if (old := differing.get(path)) is not None}
    tracked, documents = await files_in(project) if before else [], await shown_documents(project, paths)
    return Change(project, paths, base, before, named.difference(differing), tracked, documents)
