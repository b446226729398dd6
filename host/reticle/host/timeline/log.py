"""A tab's events, within a bound for each channel, so that noise in one crowds out no other."""

from collections import Counter, defaultdict, deque

from reticle.host.protocol.events import CHANNEL_OF, Event, Log, Request, Saved, Signal, Stream
from reticle.host.protocol.vocabulary import Channel

MAX_EVENTS = 3000
MAX_CHARS = 12_000_000


def _size(event: Event) -> int:
    if isinstance(event, Request):
        return sum(
            len(each or "") for each in (event.url, event.request_body, event.response_body, event.response_outline)
        )
    if isinstance(event, Stream):
        return len(event.text) + len(event.binary or "")
    if isinstance(event, Saved):
        return len(event.contents)
    if isinstance(event, Signal):
        return len(repr(event.payload))
    return len(event.message) + len(event.stack or "") if isinstance(event, Log) else 0


class EventLog:
    def __init__(self, now: float) -> None:
        self._born = now
        self._last = 0
        self._channels: dict[Channel, deque[tuple[Event, int]]] = defaultdict(deque)
        self._chars: Counter[Channel] = Counter()
        self._evicted_up_to: dict[Channel, int] = {}
        self.dropped = 0

    def tick(self, now: float) -> int:
        """A cursor: milliseconds on the tab's clock, but never the same twice."""
        self._last = max(self._last + 1, int(now - self._born))
        return self._last

    def cursor_at(self, moment: float) -> int:
        return int(moment - self._born)

    def append(self, event: Event, now: float) -> None:
        event.t, event.at = self.tick(now), now
        name, size = CHANNEL_OF[event.type], _size(event)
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

    def evicted_since(self, cursor: int) -> frozenset[Channel]:
        return frozenset(name for name, last in self._evicted_up_to.items() if last > cursor)

    def __len__(self) -> int:
        return sum(map(len, self._channels.values()))
