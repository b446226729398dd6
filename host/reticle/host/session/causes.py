"""Which action each origin leads back to: a page load to its click, a document to its load."""

import secrets
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import urldefrag

from reticle.host.engine.evidence import Cause, Seen
from reticle.host.protocol.events import Event, Trace
from reticle.host.session.log import now_ms

_REMEMBERED = 2000
_LOAD_MS = 60_000
K = TypeVar("K")
V = TypeVar("V")


def remember(table: dict[K, V], key: K, value: V, limit: int = _REMEMBERED) -> None:
    table[key] = value
    if len(table) > limit:
        del table[next(iter(table))]


@dataclass
class Action:
    since: int
    is_navigation: bool = False
    id: str = field(default_factory=lambda: f"a{secrets.token_hex(4)}")
    at: float = field(default_factory=now_ms)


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
        return any(not action.is_navigation for action in self.actions)


@dataclass
class Departure:
    """The page's, or the host's, word that a load is starting."""

    url: str
    origin: str
    trace: Trace
    method: str = "GET"
    at: float = field(default_factory=now_ms)


class Causes:
    def __init__(self) -> None:
        self.actions: dict[str, Action] = {}
        self._parents: dict[str, tuple[str, Trace]] = {}
        self._departures: list[Departure] = []
        self._loads: list[tuple[str, str, float]] = []

    @property
    def newest(self) -> str:
        return next(reversed(self.actions), "")

    def add(self, action: Action) -> Action:
        remember(self.actions, action.id, action)
        return action

    def adopt(self, child: str, origin: str, trace: Trace) -> None:
        remember(self._parents, child, (origin, trace))

    def departed(self, departure: Departure) -> None:
        self._departures.append(departure)
        self._pair()

    def load_began(self, load: str, url: str) -> None:
        """The browser's word on a load. It comes by another road, so before or after the page's."""
        self.adopt(load, self.newest, "lost")
        self._loads.append((load, url, now_ms()))
        self._pair()

    def frame_loaded(self, url: str, origin: str, trace: Trace) -> None:
        """The page's word on who began a frame's load, where it told of no departure."""
        for load, address, _ in self._loads:
            if address == urldefrag(url).url and self.share_root(origin, load):
                self.adopt(load, origin, trace)

    def _leads_to(self, departure: Departure, load: str, url: str) -> bool:
        if departure.url:
            return urldefrag(departure.url).url == url
        # A guess must not cross from one action to another.
        return self.share_root(departure.origin, load)

    def _pair(self) -> None:
        self._departures = [each for each in self._departures[-20:] if now_ms() - each.at < _LOAD_MS]
        for entry in list(self._loads):
            load, url, at = entry
            # An earlier action's departure that never became a load must not claim this one.
            recent = (each for each in reversed(self._departures) if abs(each.at - at) < 5000)
            departure = next((each for each in recent if self._leads_to(each, load, url)), None)
            if departure:
                self._departures.remove(departure)
                self.adopt(load, departure.origin, departure.trace)
            if departure or now_ms() - at > 5000:
                self._loads.remove(entry)

    def root(self, origin: str, trace: Trace = "direct") -> tuple[str, bool]:
        """Where the chain ends, and whether every link of it is sure."""
        direct = trace == "direct"
        for _ in range(50):
            if origin not in self._parents:
                break
            origin, trace = self._parents[origin]
            direct &= trace == "direct"
        return origin, direct

    def share_root(self, origin: str, other: str) -> bool:
        return self.root(origin)[0] == self.root(other)[0]

    def window_since(self, since: int) -> Window:
        return Window(since, [action for action in self.actions.values() if action.since >= since])

    def classify(self, event: Event, own: set[str] | dict[str, Action]) -> Seen[Event]:
        root, direct = self.root(event.origin, event.trace)
        cause: Cause = "ambient" if root not in own else "caused" if direct else "untraced"
        return Seen(event, cause, root if root in self.actions else None)
