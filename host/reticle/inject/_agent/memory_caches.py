"""Saves and puts back the caches that Django and Flask-Caching keep in memory, along with a stage's data."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from reticle.inject._agent import control, routes
from reticle.inject._agent.protocol import CachesDone, KeepCaches

_MOST_SAVED = 2000
_saved: dict[str, dict[int, dict[Any, Any]]] = {}


def _tables() -> Iterator[dict[Any, Any]]:
    """Their values are pickled, so a shallow copy holds them."""
    if django := sys.modules.get("django.core.cache.backends.locmem"):
        yield from (*django._caches.values(), *django._expire_info.values())
    for app in list(routes.apps.values()):
        backends = getattr(app, "extensions", {}).get("cache", {}).values()
        yield from (each._cache for each in backends if type(each).__name__ == "SimpleCache")


def keep_caches(asked: KeepCaches) -> CachesDone:
    """Under a name that was never saved, as after a restart, they are empty."""
    with suppress(Exception):
        tables = list(_tables()) if control.setup else []
        if asked["action"] == "save":
            _saved[asked["name"]] = {id(each): dict(each) for each in tables}
            if len(_saved) > _MOST_SAVED:
                del _saved[next(iter(_saved))]
        else:
            for each in tables:
                each.clear()
                each.update(_saved.get(asked["name"], {}).get(id(each), {}))
    return CachesDone(kind="caches")
