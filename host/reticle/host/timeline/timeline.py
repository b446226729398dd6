"""One tab's record: one document after another, and the events of them all."""

import re
from collections import deque
from dataclasses import dataclass, field

from reticle.host.bounded import remember
from reticle.host.protocol.events import Event, Health, Navigation, Request, RouteChange, Stream, TapFailure
from reticle.host.protocol.observed import ObservedRead
from reticle.host.protocol.probe import Hello
from reticle.host.protocol.rows import RowsRead
from reticle.host.protocol.server import PROXY_ID
from reticle.host.protocol.vocabulary import WIRE_VERSION, Via
from reticle.host.timeline.causes import Causes, Departure
from reticle.host.timeline.log import EventLog
from reticle.host.timeline.polls import Polls
from reticle.host.timeline.server_log import ServerLog, server_id_in

_DEV_TOOLING = re.compile(
    r"/__reticle/|/@vite/|/__vite_ping|/_next/(webpack-)?hmr|/__nextjs|\.hot-update\.|/sockjs-node|/__webpack_hmr"
    r"|/__reload__/|/__debug__/|/browser-sync/|/livereload"
)
GONE_AFTER_MS = 6000
LOAD_CEILING_MS = 120_000
"""The longest wait for a page load that keeps making progress."""
STALL_MS = 15_000
"""A load that has had nothing under way for this long is given up."""
_FIRST_BOOT_MS = 60_000
# A module runs a moment after it has arrived.
_EVALUATION_MS = 25


@dataclass(eq=False)
class Document:
    hello: Hello
    link: str
    came_by: Departure | None = None
    polls: Polls = field(default_factory=Polls)
    failed_taps: dict[str, TapFailure] = field(default_factory=dict)
    alarms: dict[str, int] = field(default_factory=dict)
    """When it first showed each."""
    arrived: int = 0
    seq: int = 0
    ended: bool = False
    """Its last marker has come, so none of its events is missing."""

    @property
    def id(self) -> str:
        return self.hello.document


@dataclass(eq=False)
class Expected:
    """Evidence about a document that is known to be on its way."""

    document: Document
    deadline: float
    ready: Navigation | None = None
    """Given if it is the hops of its load that are awaited, and not its last events."""


class Timeline:
    def __init__(self, tab_id: str, via: Via, server: ServerLog, now: float) -> None:
        self.id = tab_id
        self.via = via
        self.server = server
        self.now = self.seen_at = self.left_at = now
        self.log = EventLog(now)
        self.causes = Causes()
        self.documents: deque[Document] = deque(maxlen=50)
        self.document: Document | None = None
        """The one that can be asked."""
        self.url = self.title = ""
        self.hidden = self.focused = self.closed = self.server_seen = self.loading = False
        self.departure: Departure | None = None
        self.load_failure: str | None = None
        self.expected: list[Expected] = []
        self.open_requests: dict[str, Request] = {}
        self.hops: dict[str, Request] = {}
        """The newest hop of each load, by the browser's id."""
        self.page_hop: Request | None = None
        """The newest outside a frame."""
        self.landings: deque[str] = deque(maxlen=10)
        """Where the browser says that loads have ended, until a document comes from there."""
        self.scripts: set[int] = set()
        self.script_arrived_at = -float("inf")
        self.saving: list[tuple[str, str]] = []
        """The name and origin of each file that the browser is saving."""
        self.saved_early: dict[str, Request] = {}
        """A download that ended before the page had told of it."""
        self.rows: dict[str, RowsRead] = {}
        """By action."""
        self.observed: dict[str, ObservedRead] = {}
        """By action, with their times on the host's clock."""
        self.planned = 0
        """The cursor of the action that is being prepared."""

    @property
    def latest(self) -> Document | None:
        """The newest document, also after it has gone."""
        return self.documents[-1] if self.documents else None

    @property
    def is_driven(self) -> bool:
        return self.via == "driven"

    @property
    def sees_loads(self) -> bool:
        """Whether the browser itself reports each hop of a page load."""
        return self.via != "middleware"

    @property
    def navigating(self) -> bool:
        return not self.gone and (self.loading or bool(self.expected) or self.document is None)

    @property
    def loading_scripts(self) -> bool:
        return bool(self.scripts) or self.now - self.script_arrived_at < _EVALUATION_MS

    @property
    def gone(self) -> bool:
        if self.closed or self.document:
            return self.closed
        patience = GONE_AFTER_MS if not self.is_driven else 4 * GONE_AFTER_MS if self.latest else _FIRST_BOOT_MS
        return bool(self.load_failure) or self.now - self.left_at > patience

    @property
    def skew(self) -> str | None:
        wire = self.document.hello.wire if self.document else WIRE_VERSION
        return None if wire == WIRE_VERSION else f"the page's probe speaks version {wire} and the host {WIRE_VERSION}"

    def tick(self) -> int:
        return self.log.tick(self.now)

    def documents_since(self, cursor: int) -> list[Document]:
        """The one that was there at the cursor, and those after it."""
        earlier = [each for each in self.documents if each.arrived <= cursor]
        return [*earlier[-1:], *(each for each in self.documents if each.arrived > cursor)]

    def depart(self, departure: Departure, *, whole_page: bool = True) -> None:
        self.causes.departed(departure)
        if whole_page:
            self.departure, self.loading, self.load_failure = departure, True, None

    def stay(self) -> None:
        """The load that was announced will not replace the page."""
        self.departure, self.loading = None, False

    def _follow_request(self, request: Request) -> None:
        if request.type == "net.pending":
            request.started = request.t
            remember(self.open_requests, request.id, request)
            if self.latest and self.latest.id == request.document_id:
                self.latest.polls.note(request, self.causes.actions.get(request.origin))
            return
        request.started = self.open_requests.pop(request.id, request).t
        if self.latest and self.latest.id == request.document_id:
            self.latest.polls.note_end(request)
        request.server_id = server_id_in(request.headers.get("server-timing")) or request.server_id
        self.server_seen |= bool(request.server_id and not request.server_id.startswith(PROXY_ID))
        # Some browsers fail a page's requests as soon as it starts to leave.
        if request.error and self.departure and request.initiator in ("fetch", "xhr"):
            request.cut_off, request.error = not request.status, None

    def record(self, event: Event) -> None:
        if isinstance(event, Request | Stream) and _DEV_TOOLING.search(event.url):
            return
        if isinstance(event, Stream) and (event.protocol or "").startswith("vite-"):
            return
        self.log.append(event, self.now)
        if isinstance(event, Request):
            self._follow_request(event)
        elif isinstance(event, RouteChange | Navigation) and event.type in ("route.change", "document.ready"):
            self.url = event.to if isinstance(event, RouteChange) else event.url
        elif isinstance(event, Health):
            self.hidden, self.focused = event.hidden, event.focused
