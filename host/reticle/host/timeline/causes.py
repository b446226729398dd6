"""Which action each origin leads back to: a page load to its click, a document to its load."""

from collections.abc import Container
from dataclasses import dataclass
from urllib.parse import urldefrag

from reticle.host.bounded import remember
from reticle.host.protocol.events import Event
from reticle.host.protocol.session import Acted
from reticle.host.protocol.vocabulary import Cause
from reticle.host.timeline.story import Seen

_LOAD_MS = 60_000
_PAIRING_MS = 5000


@dataclass
class Action:
    id: str
    since: int
    at: float
    """When its input was sent, once it has been."""
    acted: Acted | None = None
    """None for a navigation."""

    def __post_init__(self) -> None:
        self.began = self.at


@dataclass
class Window:
    """A stretch of a tab's time, and the actions in it."""

    since: int
    actions: list[Action]

    @classmethod
    def of(cls, action: Action) -> "Window":
        return cls(action.since, [action])

    @property
    def holds_action(self) -> bool:
        return any(action.acted for action in self.actions)


@dataclass
class Departure:
    """The page's, or the host's, word that a load is starting."""

    url: str
    origin: str
    traced: bool
    at: float
    method: str = "GET"


class Causes:
    def __init__(self) -> None:
        self.actions: dict[str, Action] = {}
        self._parents: dict[str, tuple[str, bool]] = {}
        self._departures: list[Departure] = []
        self._loads: list[tuple[str, str, float]] = []

    @property
    def newest(self) -> str:
        return next(reversed(self.actions), "")

    def add(self, action: Action) -> None:
        remember(self.actions, action.id, action)

    def adopt(self, child: str, origin: str, traced: bool) -> None:
        remember(self._parents, child, (origin, traced))

    def departed(self, departure: Departure) -> None:
        self._departures.append(departure)
        self._pair(departure.at)

    def load_began(self, load: str, url: str, now: float) -> None:
        """The browser's word on a load. It comes by another road, so before or after the page's."""
        self.adopt(load, self.newest, traced=False)
        self._loads.append((load, url, now))
        self._pair(now)

    def frame_loaded(self, url: str, origin: str, traced: bool) -> None:
        """The page's word on who began a frame's load, where it told of no departure."""
        for load, address, _ in self._loads:
            if address == urldefrag(url).url and self.share_root(origin, load):
                self.adopt(load, origin, traced)

    def _leads_to(self, departure: Departure, load: str, url: str) -> bool:
        if departure.url:
            return urldefrag(departure.url).url == url
        # A guess must not cross from one action to another.
        return self.share_root(departure.origin, load)

    def _pair(self, now: float) -> None:
        self._departures = [each for each in self._departures[-20:] if now - each.at < _LOAD_MS]
        for entry in list(self._loads):
            load, url, at = entry
            # An earlier action's departure that never became a load must not claim this one.
            recent = (each for each in reversed(self._departures) if abs(each.at - at) < _PAIRING_MS)
            departure = next((each for each in recent if self._leads_to(each, load, url)), None)
            if departure:
                self._departures.remove(departure)
                self.adopt(load, departure.origin, departure.traced)
            if departure or now - at > _PAIRING_MS:
                self._loads.remove(entry)

    def root(self, origin: str, traced: bool = True) -> tuple[str, bool]:
        """Where the chain ends, and whether every link of it is traced."""
        for _ in range(50):
            if origin not in self._parents:
                break
            origin, link = self._parents[origin]
            traced &= link
        return origin, traced

    def share_root(self, origin: str, other: str) -> bool:
        return self.root(origin)[0] == self.root(other)[0]

    def window_since(self, since: int) -> Window:
        return Window(since, [action for action in self.actions.values() if action.since >= since])

    def classify(self, event: Event, own: Container[str]) -> Seen[Event]:
        root, traced = self.root(event.origin, event.traced)
        cause: Cause = "ambient" if root not in own else "caused" if traced else "untraced"
        return Seen(event, cause, root if root in self.actions else None)
