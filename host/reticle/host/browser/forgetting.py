"""Frees finished requests. Playwright keeps its last 10,000, at 12 KB each, and has no public way to let one go."""

from collections import deque
from typing import Any

from playwright.async_api import Page, Request

from reticle.host.browser.features import is_known_playwright

# A redirect's next hop still refers to the one before it.
KEPT = 200


class _Forgotten:
    """Takes an object's place, because the driver will still say when it drops its own half."""

    __slots__ = ("_children", "_guid", "_holders")

    def __init__(self, owner: Any, *holders: dict[str, Any]) -> None:
        self._guid, self._holders = owner._guid, holders
        self._children = [_Forgotten(child, holders[0]) for child in owner._objects.values()]
        for holder in holders:
            holder[self._guid] = self

    def _dispose(self, reason: str | None) -> None:
        for holder in self._holders:
            holder.pop(self._guid, None)
        for child in self._children:
            child._dispose(reason)


def forget_old_requests(page: Page) -> None:
    """This rests on Playwright's insides, so any other release than the tested one is left alone."""
    ended = deque[Any]()

    def on_end(request: Request) -> None:
        ended.append(request._impl_obj)
        old = ended.popleft() if len(ended) > KEPT else None
        if old and old._connection._objects.get(old._guid) is old:
            _Forgotten(old, old._connection._objects, old._parent._objects)

    if is_known_playwright():
        page.on("requestfinished", on_end)
