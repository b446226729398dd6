"""Turns the file names that pages and build tools use into paths within the project."""

import os
import re
from collections import defaultdict
from pathlib import PurePosixPath
from time import monotonic
from typing import Any
from urllib.parse import unquote

from reticle._project import Project
from reticle.host.errors import Json

_PREFIX = re.compile(r"^(https?://[^/]+(/@fs)?|file://|(webpack|turbopack)[\w-]*://[^/]*/(\[project\]/)?)")
_SKIPPED = ("node_modules", "site-packages", "__pycache__", "venv")
_MAX_FILES = 100_000
_INDEX_SECONDS = 30


class SourcePaths:
    def __init__(self, project: Project) -> None:
        self.root = project.root
        self._project = project
        self._by_name: dict[str, list[str]] = {}
        self._indexed_at = -float("inf")

    def _named(self, name: str) -> list[str]:
        if name not in self._by_name and monotonic() - self._indexed_at > _INDEX_SECONDS:
            index, count = defaultdict(list), 0
            for folder, folders, files in os.walk(self._project.root):
                folders[:] = [
                    each for each in folders if each not in _SKIPPED and each[0] != "." and count < _MAX_FILES
                ]
                count += len(files)
                for file in files:
                    index[file].append(f"{folder}/{file}")
            self._by_name, self._indexed_at = dict(index), monotonic()
        return self._by_name.get(name, [])

    def find(self, name: str) -> str | None:
        """The project's file of that name. A dev server's root may be any folder of the project."""
        path = PurePosixPath(unquote(_PREFIX.sub("", name).partition("?")[0]).replace("\\", "/"))
        if "node_modules" in path.parts:
            return None
        for candidate in (str(path), str(path).lstrip("/")):
            if (inside := self._project.relative(candidate)) and os.path.isfile(self._project.root / inside):  # noqa: PTH113
                return inside
        files = [inside for file in self._named(path.name) if (inside := self._project.relative(file))]
        for start in range(len(path.parts)):
            ending = "/" + "/".join(path.parts[start:])
            if found := [file for file in files if f"/{file}".endswith(ending)]:
                return found[0] if len(found) == 1 else None
        return None

    def source(self, source: Json | None) -> Json | None:
        return source and {**source, "file": self.find(source["file"]) or _PREFIX.sub("", source["file"])}

    def in_descriptors(self, value: Any) -> Any:
        """Each descriptor's `source` as "file:line"."""
        if isinstance(value, list):
            return [self.in_descriptors(item) for item in value]
        if not isinstance(value, dict):
            return value
        return {
            key: place(self.source(item)) if key == "source" and isinstance(item, dict) else self.in_descriptors(item)
            for key, item in value.items()
        }


def place(source: Json | None) -> str | None:
    if not source:
        return None
    return f"{source['file']}:{source['line']}" if source.get("line") else str(source["file"])
