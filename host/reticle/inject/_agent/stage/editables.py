"""An editable install names the developer's folder. On a stage, its code is imported from the copy."""

import os
import sys
from importlib.machinery import BuiltinImporter, FrozenImporter, ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from typing import Any

from reticle.inject._agent.imports import Watcher


class _Mover:
    def __init__(self, original: str, folder: str) -> None:
        self._original, self._folder = original + os.sep, folder + os.sep

    def __call__(self, path: str) -> str:
        """A virtual environment stays where it is: the copy only links to it."""
        real = os.path.realpath(path) + os.sep
        if not os.path.isabs(path) or not real.startswith(self._original):
            return path
        moved = os.path.normpath(self._folder + real[len(self._original) :])
        return moved if os.path.exists(moved) and os.path.realpath(moved) == moved else path


class _MovingFinder:
    """Around the finder of an editable install, which maps names to files by itself."""

    def __init__(self, finder: Any, move: _Mover) -> None:
        self._finder, self._move = finder, move

    def __getattr__(self, name: str) -> Any:
        return getattr(self._finder, name)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec: ModuleSpec | None = self._finder.find_spec(name, path, target)
        if spec and spec.has_location and spec.origin and (moved := self._move(spec.origin)) != spec.origin:
            return spec_from_file_location(name, moved)
        return spec


def import_from_copy(original: str, folder: str) -> None:
    move = _Mover(original, folder)

    def path_hook(entry: str) -> Any:
        """For a folder that is put on the path later, or that a namespace package lists."""
        if (moved := move(entry)) == entry:
            raise ImportError(entry)
        return sys.path_hooks[-1](moved)

    sys.path[:] = map(move, sys.path)
    sys.path_hooks.insert(0, path_hook)
    for at, finder in enumerate(sys.meta_path):
        is_ours_or_pythons = isinstance(finder, Watcher) or finder in (BuiltinImporter, FrozenImporter, PathFinder)
        if not is_ours_or_pythons and "editable" in finder.__module__:
            sys.meta_path[at] = _MovingFinder(finder, move)
