"""What an audit asks to go wrong within one request. Only a stage's agent heeds it."""

import sys
from collections.abc import Callable
from typing import Any

from reticle.inject._agent import control
from reticle.inject._agent.patching import Original, wrap
from reticle.inject._agent.protocol import Fault
from reticle.inject._agent.record import current

WORDS = "Reticle's audit made this fail"


def is_asked_for(fault: Fault) -> bool:
    return bool((record := current()) and record.fault == fault)


def error_of(module: str, name: str) -> Exception:
    """The library's own, since an app may catch only that one."""
    error: Exception = getattr(sys.modules.get(module), name, ConnectionError)(WORDS)
    return error


def at_hand_over(
    owner: Any, name: str, error: tuple[str, str], again: Callable[[tuple[Any, ...]], tuple[Any, ...]] = tuple
) -> None:
    """`again` makes the arguments for a second job of the same kind."""

    def hand_over(original: Original, /, *args: Any, **kwargs: Any) -> Any:
        if is_asked_for("hand-over"):
            raise error_of(*error)
        if is_asked_for("job-twice"):
            original(*again(args), **kwargs)
        return original(*args, **kwargs)

    if control.setup:
        wrap(owner, name, hand_over)
