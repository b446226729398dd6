"""All that the engine may look at: one window of one tab, at one moment."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, Literal, TypeVar
from urllib.parse import urlsplit

from reticle.host.answers.base import Word
from reticle.host.protocol.events import Event, Request, Stream
from reticle.host.protocol.observed import FileChange, Stopped
from reticle.host.protocol.readings import PageStatus, Reading
from reticle.host.protocol.rows import Change, RowsRead, TableChanges, WriteOp
from reticle.host.protocol.server import Handled, Mail, Process, Raised, Started
from reticle.host.protocol.session import Acted
from reticle.host.protocol.vocabulary import Cause, Channel
from reticle.host.redaction import Redactor

E = TypeVar("E", bound=Event)
E_co = TypeVar("E_co", bound=Event, covariant=True)
T = TypeVar("T")


@dataclass(frozen=True)
class Seen(Generic[E_co]):
    event: E_co
    cause: Cause
    action: str | None = None
    """The action that its chain leads to, also if that is outside the window."""


@dataclass(frozen=True)
class Job:
    started: Started
    attempts: list[Handled]
    state: Literal["ok", "failed", "skipped", "waiting", "running", "retrying", "lost"]

    @property
    def name(self) -> str:
        return self.started.name

    def __str__(self) -> str:
        return f"the {'child process' if self.started.queue == 'process' else 'job'} {self.name}"


@dataclass(frozen=True)
class Served:
    """A unit of the server's work, and the page's request or socket frame that it leads back to."""

    request: Seen[Request] | Seen[Stream]
    handled: Handled
    jobs: list[Job] = field(default_factory=list)
    """Those that it started."""
    parent: Handled | None = None
    attempt_at: Job | None = None


@dataclass(frozen=True)
class Awaited:
    """Work of the server's that has not ended."""

    words: str
    advice: str = "raise timeout_ms to wait for it"
    doubt: str | None = None
    """Why nothing passes beside it."""
    until: float = float("inf")
    """When it is no longer worth a wait."""
    due: float = 0
    is_brief: bool = False
    """It is waited for only up to the horizon, and hides nothing."""
    unsettles: bool = True
    source: str | None = None


@dataclass(frozen=True)
class Changed:
    """The rows of one table that one kind of write changed."""

    table: TableChanges
    op: WriteOp
    own: list[Change]
    unsure: list[Change]
    """These may be the action's, or another unit's."""
    owed: int | None
    """How many of `unsure` are the action's, if that is known."""
    unlisted: int
    source: str | None
    is_traced: bool
    ambient: list[Change]


@dataclass(frozen=True)
class Rows:
    changed: list[Changed] = field(default_factory=list)
    readings: list[RowsRead] = field(default_factory=list)
    unread: str | None = "the rows were not read"
    """Why there may be more."""


Credit = Literal["own", "shared", "late", "ambient"]
"""It came while only the action's work ran; beside other work; after it; or the action asked nothing of the server."""


@dataclass(frozen=True)
class Attributed(Generic[T]):
    item: T
    credit: Credit

    @property
    def is_meanwhile(self) -> bool:
        return self.credit in ("own", "shared")


@dataclass(frozen=True)
class OnStage:
    """What the stage saw from outside the app. Times are on the story's clock."""

    files: list[Attributed[FileChange]] = field(default_factory=list)
    mail: list[Attributed[Mail]] = field(default_factory=list)
    """Only what no agent has reported."""
    refused: list[Stopped] = field(default_factory=list)
    """What was stopped, and the action's work may have needed."""
    also_stopped: list[Stopped] = field(default_factory=list)
    unread: str | None = None
    """Why there may be more."""


GapKind = Literal["failed tap", "blind spot", "dropped", "lost", "garbled", "cut body", "unreported", "unwatched"]


@dataclass(frozen=True)
class Gap:
    """Something that was not seen."""

    kind: GapKind
    words: str
    hides: tuple[Channel, ...]


@dataclass(frozen=True)
class Story:
    events: list[Seen[Event]]
    page: PageStatus
    now: float = 0
    since: int = 0
    started_at: float = 0
    gaps: list[Gap] = field(default_factory=list)
    first_held: dict[str, Reading] = field(default_factory=dict)
    """The readings at the moment when the predicate first held."""
    held_at_once: bool = True
    acted: Acted | None = None
    before: dict[str, Reading] | None = None
    """The readings from before the action, or before the steps that are judged together."""
    holds_action: bool = True
    wider: dict[int, "Story"] = field(default_factory=dict)
    """The windows of the clauses that have a `since` of their own."""
    polls: frozenset[tuple[str, str]] = frozenset()
    """Endpoints that the page called by itself before the window."""
    sound: frozenset[tuple[str, str]] = frozenset()
    """Endpoints that had always answered with a success before the window."""
    others: frozenset[str] = frozenset()
    """The actions that began meanwhile and are not being judged, such as another client's."""
    old_alarms: frozenset[str] = frozenset()
    saving: list[str] = field(default_factory=list)
    """The action's downloads that the browser has begun and not ended."""
    words: dict[str, Word] = field(default_factory=dict)
    """Answers that have been read, by their request."""
    in_flight: list[Request] = field(default_factory=list)
    """Requests from before the window that are still open."""
    served: list[Served] = field(default_factory=list)
    awaited: list[Awaited] = field(default_factory=list)
    strays: list[Handled] = field(default_factory=list)
    """Errors outside any unit, in a process that was handling the action's socket messages."""
    woken: list[Raised] = field(default_factory=list)
    """What the handlers of its sockets' earlier messages raised once the action's had come."""
    processes: list[Process] = field(default_factory=list)
    """Those that served it."""
    tables: frozenset[str] = frozenset()
    knows_all_tables: bool = False
    rows: Rows = field(default_factory=Rows)
    on_stage: OnStage | None = None
    """None off a stage."""
    is_staged: bool = False
    """Also where the window holds no action."""
    reloaded: str | None = None
    """The file whose change restarted the server under the action."""
    server_seen: bool = False
    is_driven: bool = True
    evicted: frozenset[Channel] = frozenset()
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

    @property
    def own_served(self) -> list[Served]:
        return [each for each in self.served if each.request.cause != "ambient"]

    @property
    def refused(self) -> list[Stopped]:
        return self.on_stage.refused if self.on_stage else []

    def counts(self, seen: Seen[Event]) -> bool:
        return seen.cause != "ambient" or not self.holds_action

    def units(self, *, counted: bool = True) -> list[Served]:
        return [each for each in self.served if self.counts(each.request) == counted]

    def gap_in(self, *channels: Channel) -> str | None:
        return next((gap.words for gap in self.gaps if not set(channels).isdisjoint(gap.hides)), None)

    @cached_property
    def requests(self) -> list[Seen[Request]]:
        """The last word on each request, in the order of sending."""
        return list({seen.event.id: seen for seen in self.of(Request)}.values())

    @cached_property
    def lines(self) -> dict[str, list[Seen[Stream]]]:
        """What went over each socket or streamed answer."""
        found: dict[str, list[Seen[Stream]]] = {}
        for seen in self.of(Stream):
            found.setdefault(seen.event.line_id, []).append(seen)
        return found

    @cached_property
    def sent_nothing(self) -> bool:
        frames = (seen for seen in self.own(Stream) if seen.event.direction == "out")
        return not self.own(Request) and not any(frames)

    @cached_property
    def loaded_a_page(self) -> bool:
        return any(seen.event.type == "document.ready" for seen in self.events)

    @cached_property
    def crossed_documents(self) -> bool:
        """Whether the page is a new one, on which everything is news. One that only came again is not."""
        if not self.loaded_a_page or not self.acted:
            return self.loaded_a_page
        loads = {seen.event.id for seen in self.own(Request) if seen.event.initiator == "document"}
        has_moved = urlsplit(self.acted.url)[:3] != urlsplit(self.page.url)[:3]
        has_written = any(seen.event.method != "GET" for seen in self.own(Request))
        return has_moved or has_written or len(loads) > 1 or bool(self.gap_in("load"))
