"""Saves and puts back the caches and rate limits that libraries keep in memory, along with a stage's data."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from typing import Any
from weakref import WeakSet

from reticle.inject._agent import control, routes
from reticle.inject._agent.protocol import CachesDone, KeepCaches

_MOST_SAVED = 2000
_saved: dict[str, dict[int, dict[Any, Any]]] = {}
limiters: WeakSet[Any] = WeakSet()


def _copied(table: dict[Any, Any]) -> dict[Any, Any]:
    """A cache's values are pickled, and a limiter's are numbers or flat lists."""
    return {key: copy(value) for key, value in dict(table).items()}


def _tables() -> Iterator[dict[Any, Any]]:
    for limiter in list(limiters):
        yield from (limiter.storage, limiter.expirations, limiter.events)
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
            _saved[asked["name"]] = {id(each): _copied(each) for each in tables}
            if len(_saved) > _MOST_SAVED:
                del _saved[next(iter(_saved))]
        else:
            for each in tables:
                each.clear()
                each.update(_copied(_saved.get(asked["name"], {}).get(id(each), {})))
    return CachesDone(kind="caches")
