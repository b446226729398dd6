"""Hooks that can never raise into the app."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec

from reticle.inject._evidence.record import CURRENT

P = ParamSpec("P")


def quietly(hook: Callable[P, object]) -> Callable[P, None]:
    """A hook that fails has lost evidence, so its request is marked as cut."""

    @functools.wraps(hook)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            hook(*args, **kwargs)
        except Exception:
            if record := CURRENT.get():
                record.cut = True

    return guarded


def wrap(owner: Any, name: str, around: Callable[..., Any]) -> None:
    """`around` gets the original method, then the call's arguments."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return around(original, *args, **kwargs)

    setattr(owner, name, wrapper)
