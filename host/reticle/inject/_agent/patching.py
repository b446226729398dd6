"""Hooks that can never raise into the app."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from reticle.inject._agent.protocol import ServerTap
from reticle.inject._agent.record import current

P = ParamSpec("P")
T = TypeVar("T")
Original = Callable[..., Any]


class Guard:
    """Wraps one tap's hooks. A hook that fails has lost evidence, and its unit's report says so."""

    def __init__(self, tap: ServerTap) -> None:
        self._tap = tap

    def __call__(self, hook: Callable[P, T]) -> Callable[P, T | None]:
        @functools.wraps(hook)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> T | None:
            try:
                return hook(*args, **kwargs)
            except Exception:
                if record := current():
                    record.failed_taps.add(self._tap)
                return None

        return guarded


def wrap(owner: Any, name: str, around: Original) -> None:
    """`around` gets the original method, then the call's arguments."""
    original = getattr(owner, name)

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return around(original, *args, **kwargs)

    async def async_wrapper(*args: Any, **kwargs: Any) -> Any:
        return await around(original, *args, **kwargs)

    setattr(owner, name, functools.wraps(original)(async_wrapper if inspect.iscoroutinefunction(original) else wrapper))


def before(owner: Any, name: str, hook: Original) -> None:
    """`hook` gets the call's arguments. It must be guarded."""

    def around(original: Original, /, *args: Any, **kwargs: Any) -> Any:
        hook(*args, **kwargs)
        return original(*args, **kwargs)

    wrap(owner, name, around)


def after(owner: Any, name: str, hook: Original) -> None:
    """`hook` gets the result of a call that did not raise, then its arguments. It must be guarded."""

    def around(original: Original, /, *args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        hook(result, *args, **kwargs)
        return result

    wrap(owner, name, around)


def argument(args: tuple[Any, ...], kwargs: dict[str, Any], index: int, *names: str) -> Any:
    """One that may have been given by its place or by a name. A hook passes all on as they came."""
    return args[index] if index < len(args) else next((kwargs[name] for name in names if name in kwargs), None)
