"""Everything that the engine may look at, gathered for one window at one moment."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, Literal, TypeVar

from reticle.host.engine.predicates import Clause
from reticle.host.protocol.events import Event, Request
from reticle.host.protocol.messages import PageStatus, Reading
from reticle.host.protocol.server import Handled
from reticle.host.redaction import Redactor

Cause = Literal["caused", "untraced", "ambient"]
E = TypeVar("E", bound=Event)
E_co = TypeVar("E_co", bound=Event, covariant=True)


@dataclass(frozen=True)
class Seen(Generic[E_co]):
    event: E_co
    cause: Cause
    action: str | None = None
    """The action that its chain leads to, also if that is outside the window."""


@dataclass(frozen=True)
class Served:
    """The server's side of a request that the page made."""

    request: Seen[Request]
    handled: Handled


@dataclass(frozen=True)
class Acted:
    """The action being judged."""

    kind: str
    url: str
    """Of the page just before it."""
    baseline: dict[str, Reading] = field(default_factory=dict)
    obstacle: str | None = None


@dataclass
class Evidence:
    events: list[Seen[Event]]
    page: PageStatus
    now: float = 0
    since: int = 0
    started_at: float = 0
    readings: dict[str, Reading] = field(default_factory=dict)
    first_held: dict[str, Reading] = field(default_factory=dict)
    """The readings at the moment when the predicate first held."""
    held_at_once: bool = True
    acted: Acted | None = None
    holds_action: bool = True
    wider: dict[int, "Evidence"] = field(default_factory=dict)
    """The windows of the clauses that have a `since` of their own."""
    declared: list[Clause] = field(default_factory=list)
    """What earlier steps in this window expected."""
    polls: frozenset[tuple[str, str]] = frozenset()
    """Endpoints that the page called by itself before the window."""
    in_flight: list[Request] = field(default_factory=list)
    """Requests from before the window that are still open."""
    served: list[Served] = field(default_factory=list)
    awaited: list[Seen[Request]] = field(default_factory=list)
    """Requests that the server has not closed yet."""
    is_server_silent: bool = False
    """One of them was answered a while ago, and no report on it has come at all."""
    server_seen: bool = False
    is_driven: bool = True
    evicted: frozenset[str] = frozenset()
    broken_plugins: dict[str, str] = field(default_factory=dict)
    navigating: bool = False
    gone: bool = False
    skew: str | None = None
    notes: list[str] = field(default_factory=list)
    ignore: list[str] = field(default_factory=list)
    redactor: Redactor = field(default_factory=Redactor)

    def of(self, kind: type[E]) -> list[Seen[E]]:
        return [seen for seen in self.events if isinstance(seen.event, kind)]  # type: ignore[misc]

    def own(self, kind: type[E]) -> list[Seen[E]]:
        """Caused or untraced."""
        return [seen for seen in self.of(kind) if seen.cause != "ambient"]

    def counts(self, seen: Seen[Event]) -> bool:
        return seen.cause != "ambient" or not self.holds_action

    @cached_property
    def requests(self) -> list[Seen[Request]]:
        """The last word on each request, in the order of sending."""
        return list({seen.event.id: seen for seen in self.of(Request)}.values())

    @cached_property
    def crossed_documents(self) -> bool:
        return any(seen.event.type == "document.ready" for seen in self.events)
