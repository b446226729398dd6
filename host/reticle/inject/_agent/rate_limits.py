"""Finds the counters of `limits`, which Flask-Limiter and SlowAPI use, so that a stage can put them back."""

from typing import Any

from reticle.inject._agent import memory_caches
from reticle.inject._agent.patching import Guard, after


@Guard("background")
def _note(_result: None, storage: object, *_args: object, **_kwargs: object) -> None:
    memory_caches.limiters.add(storage)


def install(module: Any) -> None:
    after(module.MemoryStorage, "__init__", _note)
