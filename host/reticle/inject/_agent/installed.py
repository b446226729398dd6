"""Which hooks this process has, and which it could not get."""

from collections import namedtuple
from collections.abc import Callable

Hook = namedtuple("Hook", "installer tap label")
"""Our `module:function`, the tap that it is part of, and its name in a reply."""

working: list[Hook] = []
failed: list[Hook] = []
came_late: list[str] = []
"""The modules that the app had imported before the agent was there."""
deferred: list[Callable[[], None]] = []
"""These cost every process something, so they wait for its first unit."""


def install_deferred() -> None:
    for install in list(deferred):
        install()
    deferred.clear()
