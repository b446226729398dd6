"""A tab's events, within a bound for each channel, so that noise in one crowds out no other."""

from collections import Counter, defaultdict, deque
from time import monotonic

from reticle.host.protocol.events import Event, Log, Request, Signal

MAX_EVENTS = 3000
MAX_CHARS = 12_000_000


def now_ms() -> float:
    return monotonic() * 1000


def _channel(event: Event) -> str:
    if isinstance(event, Log) and event.type != "error.uncaught":
        return event.type
    return "stream" if event.type == "net.stream" else event.type.partition(".")[0]


def _size(event: Event) -> int:
    if isinstance(event, Request):
        return len(event.url) + len(event.request_body or "") + len(event.response_body or "")
    if isinstance(event, Signal):
        return len(repr(event.payload))
    return len(event.message) + len(event.stack or "") if isinstance(event, Log) else 0


class EventLog:
    def __init__(self) -> None:
        self._born = now_ms()
        self._last = 0
        self._channels: dict[str, deque[tuple[Event, int]]] = defaultdict(deque)
        self._chars: Counter[str] = Counter()
        self._evicted_up_to: dict[str, int] = {}
        self.dropped = 0

    def tick(self) -> int:
        """A cursor: milliseconds on the tab's clock, but never the same twice."""
        self._last = max(self._last + 1, int(now_ms() - self._born))
        return self._last

    def append(self, event: Event) -> None:
        event.t, event.at = self.tick(), now_ms()
        name, size = _channel(event), _size(event)
        channel = self._channels[name]
        channel.append((event, size))
        self._chars[name] += size
        while len(channel) > MAX_EVENTS or self._chars[name] > MAX_CHARS:
            oldest, freed = channel.popleft()
            self._chars[name] -= freed
            self._evicted_up_to[name] = oldest.t
            self.dropped += 1

    def since(self, cursor: int) -> list[Event]:
        found = []
        for channel in self._channels.values():
            for event, _ in reversed(channel):
                if event.t <= cursor:
                    break
                found.append(event)
        return sorted(found, key=lambda event: event.t)

    def evicted_since(self, cursor: int) -> frozenset[str]:
        return frozenset(name for name, last in self._evicted_up_to.items() if last > cursor)

    def __len__(self) -> int:
        return sum(map(len, self._channels.values()))
