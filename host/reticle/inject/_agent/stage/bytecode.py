"""Packages that were never imported have no bytecode, and a stage may not write it beside them."""

import os
import sys
from typing import Any

from reticle.inject._agent import control


def cache_on_stage(folder: str, writable: list[str]) -> None:
    """`sys.pycache_prefix` would also hide the bytecode that is there."""
    machinery: Any = sys.modules["importlib._bootstrap_external"]
    usual = machinery.cache_from_source

    def cache_from_source(path: Any, *args: Any, **kwargs: Any) -> str:
        cached: str = usual(path, *args, **kwargs)
        is_usable = not os.path.isabs(cached) or os.path.exists(cached) or control.is_within(cached, writable)
        return cached if is_usable else os.path.join(folder, os.path.splitdrive(cached)[1].lstrip(os.sep))

    machinery.cache_from_source = cache_from_source
