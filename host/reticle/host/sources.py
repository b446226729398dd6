"""Turns the file names that pages and build tools use into paths within the project."""

import asyncio
import os
import re
from collections import defaultdict
from pathlib import Path, PurePosixPath
from time import monotonic
from typing import Any
from urllib.parse import unquote

from reticle._project import Project
from reticle.host.errors import Json
from reticle.host.own_paths import OwnPaths

_PREFIX = re.compile(r"^(https?://[^/]+(/@fs)?|file://|(webpack|turbopack)[\w-]*://[^/]*/(\[project\]/)?)")
_SKIPPED = ("node_modules", "site-packages", "__pycache__", "venv")
_MAX_FILES = 100_000
_INDEX_SECONDS = 30


def _index(root: Path) -> dict[str, list[str]]:
    """The project's files, by name."""
    index, count = defaultdict(list), 0
    for folder, folders, files in os.walk(root):
        folders[:] = [each for each in folders if each not in _SKIPPED and each[0] != "." and count < _MAX_FILES]
        count += len(files)
        for file in files:
            index[file].append(f"{folder}/{file}")
    return dict(index)


class SourcePaths:
    def __init__(self, project: Project, paths: OwnPaths | None = None) -> None:
        self.root = project.root
        self._paths = paths or OwnPaths()
        self._project = project
        self._by_name: dict[str, list[str]] = {}
        self._indexed_at = -float("inf")
        self._indexing = asyncio.Lock()

    async def _named(self, name: str) -> list[str]:
        async with self._indexing:
            if name not in self._by_name and monotonic() - self._indexed_at > _INDEX_SECONDS:
                # In a thread: a large project takes seconds, in which no tab would be heard.
                self._by_name = await asyncio.to_thread(_index, self.root)
                self._indexed_at = monotonic()
        return self._by_name.get(name, [])

    async def find(self, name: str) -> str | None:
        """The project's file of that name. A dev server's root may be any folder of the project."""
        path = PurePosixPath(self._paths.in_text(unquote(_PREFIX.sub("", name).partition("?")[0])).replace("\\", "/"))
        if "node_modules" in path.parts:
            return None
        for candidate in (str(path), str(path).lstrip("/")):
            if (inside := self._project.relative(candidate)) and os.path.isfile(self._project.root / inside):  # noqa: PTH113
                return inside
        files = [inside for file in await self._named(path.name) if (inside := self._project.relative(file))]
        for start in range(len(path.parts)):
            ending = "/" + "/".join(path.parts[start:])
            if found := [file for file in files if f"/{file}".endswith(ending)]:
                return found[0] if len(found) == 1 else None
        return None

    async def shown(self, name: str) -> str:
        return await self.find(name) or _PREFIX.sub("", name)

    async def in_descriptors(self, value: Any) -> Any:
        """Each descriptor's `source` as "file:line"."""
        if isinstance(value, list):
            return [await self.in_descriptors(item) for item in value]
        if not isinstance(value, dict):
            return value
        return {
            key: place({**item, "file": await self.shown(item["file"])})
            if key == "source" and isinstance(item, dict)
            else await self.in_descriptors(item)
            for key, item in value.items()
        }


def place(source: Json | None) -> str | None:
    if not source:
        return None
    return f"{source['file']}:{source['line']}" if source.get("line") else str(source["file"])
