"""What the app's servers have reported, until the tab that made each request asks for it."""

from collections.abc import Callable
from urllib.parse import urldefrag

from reticle.host.tabs.causes import remember
from reticle.host.tabs.log import now_ms
from reticle.host.wire.server import Handled

_REMEMBERED = 1000
_MAX_REDIRECTS = 20


class ServerLog:
    def __init__(self) -> None:
        self._records: dict[str, Handled] = {}
        self._arrived: dict[str, float] = {}
        self._came_from: dict[str, str] = {}
        self.listeners: list[Callable[[Handled], None]] = []

    def add(self, handled: Handled) -> None:
        remember(self._records, handled.id, handled, _REMEMBERED)
        remember(self._arrived, handled.id, self._arrived.get(handled.id, now_ms()), _REMEMBERED)
        for listener in self.listeners:
            listener(handled)

    def all(self) -> list[Handled]:
        return list(self._records.values())

    def get(self, server_id: str | None) -> Handled | None:
        return self._records.get(server_id or "")

    def _redirected_to(self, handled: Handled, after: float) -> Handled | None:
        """A page never sees a redirect's own id. Where two could have led here, neither is guessed at."""
        if handled.id not in self._came_from:
            taken = set(self._came_from.values())
            candidates = [
                each
                for each in self._records.values()
                if each.location and urldefrag(each.location).url == handled.url and each.is_document == handled.is_document
                if each.id not in taken and each is not handled and self._arrived.get(each.id, 0) >= after
            ]
            if len(candidates) != 1:
                return None
            remember(self._came_from, handled.id, candidates[0].id, _REMEMBERED)
        return self.get(self._came_from[handled.id])

    def hops(self, last: Handled, after: float, is_first: Callable[[list[Handled]], bool]) -> list[Handled] | None:
        """The redirects that led to a request, and itself; None unless all of them are known."""
        chain = [last]
        while not is_first(chain):
            earlier = self._redirected_to(chain[0], after)
            if earlier is None or len(chain) > _MAX_REDIRECTS:
                return None
            chain.insert(0, earlier)
        return chain
