"""What requests have used of the things that the app declared at start-up: routes, classes and settings."""

import sys
from contextlib import suppress
from functools import cache
from typing import Any

from reticle.inject._agent import lines

settings: set[str] = set()
"""For the whole process, since a framework keeps what it has read once."""


@cache
def of_class(kind: type) -> list[str]:
    """It and its bases, as far as they are the project's."""
    files = ((getattr(sys.modules.get(each.__module__), "__file__", None), each.__name__) for each in kind.__mro__)
    return [f"{own}:{name}" for file, name in files if file and (own := lines.name_of(file))]


def of_view(view: Any) -> list[str]:
    """The classes behind it. They may have no line of their own that runs in a request."""
    with suppress(Exception):
        names = ("view_class", "cls", "model_admin", "admin_site", "__self__")
        owners = [view, *(getattr(view, name, None) for name in names)]
        return [name for each in owners for name in of_class(each if isinstance(each, type) else type(each))]
    return []
