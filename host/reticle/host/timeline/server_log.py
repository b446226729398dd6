"""What the app's servers have reported, until the tab that made each request asks for it."""

from collections.abc import Callable
from urllib.parse import unquote, urldefrag

from reticle.host.bounded import remember
from reticle.host.protocol.server import Handled

_REMEMBERED = 1000
_MAX_REDIRECTS = 20
_CLOCK_SLACK_MS = 20


def is_same_url(one: str, other: str) -> bool:
    """A server may escape a path in another way than the browser did."""
    return unquote(urldefrag(one).url) == unquote(urldefrag(other).url)


class ServerLog:
    def __init__(self) -> None:
        self._records: dict[str, Handled] = {}
        self._arrived: dict[str, float] = {}
        self._came_from: dict[str, str] = {}
        self.garbled: dict[str, str] = {}
        """By request, why its report did not parse."""

    def add(self, handled: Handled, now: float) -> None:
        remember(self._records, handled.id, handled, _REMEMBERED)
        remember(self._arrived, handled.id, self._arrived.get(handled.id, now), _REMEMBERED)
        self.garbled.pop(handled.id, None)

    def add_garbled(self, server_id: str, why: str) -> None:
        remember(self.garbled, server_id, why, _REMEMBERED)

    def all(self) -> list[Handled]:
        return list(self._records.values())

    def get(self, server_id: str | None) -> Handled | None:
        return self._records.get(server_id or "")

    def claim_crash(self, method: str, url: str, after: float) -> str | None:
        """The id of the one request that raised past the middleware at this address."""
        crashes = [
            each
            for each in self._records.values()
            if each.unstamped and each.exceptions and each.method == method and is_same_url(each.url, url)
            if self._arrived.get(each.id, 0) >= after - _CLOCK_SLACK_MS
        ]
        return crashes[0].id if len(crashes) == 1 else None

    def _redirected_to(self, handled: Handled, after: float) -> Handled | None:
        """A page never sees a redirect's own id. Where two could have led here, neither is guessed at."""
        if handled.id not in self._came_from:
            taken = set(self._came_from.values())
            candidates = [
                each
                for each in self._records.values()
                if each.location and is_same_url(each.location, handled.url) and each.is_document == handled.is_document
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
