"""One package.json, and the code beside it."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_SOURCE = re.compile(r"\.([cm]?[jt]sx?|vue|svelte)$|^www$")
_NOT_SOURCE = re.compile(r"\..*|node_modules|dist|build|generated|tests?|e2e")
_MOST_FILES = 20_000
_MOST_SOURCES = 500
_WORKSPACE_DEPTH = 3


def text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


@dataclass(frozen=True)
class NodePackage:
    folder: Path
    packages: frozenset[str] = frozenset()
    scripts: Mapping[str, str] = field(default_factory=dict)
    main: str = ""

    @classmethod
    def read(cls, folder: Path, text: str) -> "NodePackage":
        """One that cannot be read is empty."""
        with suppress(ValueError, TypeError, AttributeError):
            given = json.loads(text)
            packages = frozenset({**given.get("dependencies", {}), **given.get("devDependencies", {})})
            scripts = {name: str(script).strip() for name, script in given.get("scripts", {}).items()}
            return cls(folder, packages, scripts, str(given.get("main", "")))
        return cls(folder)

    def _has_nearby(self, name: str) -> bool:
        """In its own folder, or in that of its workspace."""
        return any((each / name).exists() for each in (self.folder, *self.folder.parents)[:_WORKSPACE_DEPTH])

    @property
    def manager(self) -> str:
        return next((name for file, name in _LOCK_FILES.items() if self._has_nearby(file)), "npm")

    def run(self, command: str) -> str:
        """For a program of one of its packages. Yarn's Plug'n'Play has no `node_modules` for the others to look in."""
        if self._has_nearby(".pnp.cjs"):
            return f"yarn {command}"
        return command if command.startswith("node ") else f"npx --no-install {command}"

    def install_command(self, needed: str) -> str | None:
        """None if that package is there."""
        folders = (self.folder, *self.folder.parents)
        is_there = self._has_nearby(".pnp.cjs") or any((each / "node_modules" / needed).exists() for each in folders)
        return None if is_there else f"{self.manager} install"

    def _walk(self) -> Iterator[Path]:
        for folder, folders, files in os.walk(self.folder):
            folders[:] = sorted(each for each in folders if not _NOT_SOURCE.fullmatch(each))
            yield from (Path(folder, name) for name in sorted(files))

    @cached_property
    def files(self) -> list[Path]:
        return list(islice(self._walk(), _MOST_FILES))

    @cached_property
    def sources(self) -> list[str]:
        return [text_of(each) for each in [each for each in self.files if _SOURCE.search(each.name)][:_MOST_SOURCES]]

    def find_all(self, pattern: str) -> list[str]:
        return list(dict.fromkeys(each for text in self.sources for each in re.findall(pattern, text)))

    def has(self, pattern: str) -> bool:
        return any(re.search(pattern, text) for text in self.sources)


def packages_in(texts: Mapping[Path, str]) -> list[NodePackage]:
    """The topmost first. A folder with only Vite's settings counts as one."""
    folders = dict.fromkeys(path.parent for path in texts if path.suffix != ".py")
    return [NodePackage.read(each, texts.get(each / "package.json", "")) for each in folders]
