"""The endpoints that a document calls by itself."""

from reticle.host.bounded import remember
from reticle.host.protocol.events import Request
from reticle.host.timeline.causes import Action

_REMEMBERED = 200
# An untraced request this soon after an action is more likely that action's than a poll's.
_AFTERMATH_MS = 3000
Endpoint = tuple[str, str]


class Polls:
    def __init__(self) -> None:
        self._called: dict[Endpoint, int] = {}
        self._repeated: dict[Endpoint, int] = {}
        self._succeeded: dict[Endpoint, int] = {}
        self._failed: dict[Endpoint, int] = {}

    def note(self, request: Request, action: Action | None) -> None:
        """`action` is the one that its origin names, if any does."""
        is_aftermath = action and (request.traced or request.at - action.at < _AFTERMATH_MS)
        if not request.from_poll and (is_aftermath or request.origin == "user" or request.initiator == "document"):
            return
        if request.from_poll or request.endpoint in self._called:
            remember(self._repeated, request.endpoint, self._repeated.get(request.endpoint, request.t), _REMEMBERED)
        remember(self._called, request.endpoint, self._called.get(request.endpoint, request.t), _REMEMBERED)

    def note_end(self, request: Request) -> None:
        outcomes = self._succeeded if request.ok else self._failed
        remember(outcomes, request.endpoint, outcomes.get(request.endpoint, request.t), _REMEMBERED)

    def sound_before(self, cursor: int) -> frozenset[Endpoint]:
        """Those that had answered, and never with a failure."""
        answered = (endpoint for endpoint, first in self._succeeded.items() if first < cursor)
        return frozenset(endpoint for endpoint in answered if self._failed.get(endpoint, cursor) >= cursor)

    def called_before(self, cursor: int) -> frozenset[Endpoint]:
        return frozenset(endpoint for endpoint, first in self._called.items() if first < cursor)

    def repeated_before(self, cursor: int) -> frozenset[Endpoint]:
        return frozenset(endpoint for endpoint, first in self._repeated.items() if first < cursor)
