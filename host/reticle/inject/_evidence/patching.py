"""Hooks that can never raise into the app."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec

from reticle.inject._evidence.protocol import ServerTap
from reticle.inject._evidence.record import CURRENT

P = ParamSpec("P")


class Guard:
    """Wraps one tap's hooks. A hook that fails has lost evidence, and its request's report says so."""

    def __init__(self, tap: ServerTap) -> None:
        self._tap = tap

    def __call__(self, hook: Callable[P, object]) -> Callable[P, None]:
        @functools.wraps(hook)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> None:
            try:
                hook(*args, **kwargs)
            except Exception:
                if record := CURRENT.get():
                    record.failed_taps.add(self._tap)

        return guarded


def wrap(owner: Any, name: str, around: Callable[..., Any]) -> None:
    """`around` gets the original method, then the call's arguments."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return around(original, *args, **kwargs)

    setattr(owner, name, wrapper)
