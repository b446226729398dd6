"""Calls back when the app has imported a module, and notes when each was read. Every process loads this."""

import sys
import time
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_wall_clock = time.time  # An app's tests may replace it.
BEGAN = _wall_clock()
read_at: dict[str, float] = {}
"""By module. Any other was read at about `BEGAN`."""
last_read_at = BEGAN


class _Loader:
    def __init__(self, loader: Any, then: Callable[[ModuleType], None]) -> None:
        self._loader = loader
        self._then = then

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._loader
        if module.__spec__:
            module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._then(module)


class Watcher:
    def __init__(self, wanted: dict[str, Callable[[ModuleType], None]]) -> None:
        self._wanted = wanted

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        global last_read_at
        read_at[name] = last_read_at = _wall_clock()
        if name not in self._wanted:
            return None
        # Only those after us: one before us may be asking all the others, as we do.
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _Loader(spec.loader, self._wanted[name])  # type: ignore[assignment]
                return spec
        return None
