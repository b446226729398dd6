"""A tab: one document after another, and the evidence of them all."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from reticle._scripts import PROXY_ID
from reticle.host.errors import Json, ToolError
from reticle.host.protocol.events import Event, Health, Navigation, Request, RouteChange, Stream
from reticle.host.protocol.messages import WIRE_VERSION, Hello
from reticle.host.redaction import Redactor
from reticle.host.session.causes import Action, Causes, Departure, Window, remember
from reticle.host.session.driver import Driver
from reticle.host.session.link import DocumentGone, ProbeLink
from reticle.host.session.log import EventLog, now_ms
from reticle.host.session.polls import Polls
from reticle.host.session.server_log import ServerLog
from reticle.host.settings import Settings
from reticle.host.sources import SourcePaths

_DEV_TOOLING = re.compile(
    r"/__reticle/|/@vite/|/__vite_ping|/_next/(webpack-)?hmr|/__nextjs|\.hot-update\.|/sockjs-node|/__webpack_hmr"
    r"|/__reload__/|/__debug__/|/browser-sync/|/livereload"
)
_SERVER_ID = re.compile(r'(?:^|,)\s*reticle;desc="?([\w-]+)')
_GONE_AFTER_MS = 6000
_FIRST_BOOT_MS = 60_000


@dataclass
class ProjectContext:
    """What all tabs share."""

    settings: Settings
    redactor: Redactor
    sources: SourcePaths
    server: ServerLog


@dataclass
class Document:
    hello: Hello
    link: ProbeLink
    came_by: Departure | None = None
    polls: Polls = field(default_factory=Polls)
    arrived: int = 0
    seq: int = 0
    ended: bool = False
    """Its last marker has come, so none of its events is missing."""

    @property
    def id(self) -> str:
        return self.hello.document


class Tab:
    def __init__(self, tab_id: str, via: str, context: ProjectContext) -> None:
        self.id = tab_id
        self.via = via
        self.context = context
        self.log = EventLog()
        self.causes = Causes()
        self.driver: Driver | None = None
        self.document: Document | None = None
        self.latest: Document | None = None
        """The newest document, also after it has gone."""
        self.url = self.title = ""
        self.hidden = self.focused = self.closed = self.leased = self.server_seen = False
        self.departure: Departure | None = None
        self.loading = False
        self.earlier_polls = Polls()
        """Those of the document before, which an action that loads a page began on."""
        self.unfinished = 0
        """Pieces of evidence that are known to be on their way."""
        self.load_failure: str | None = None
        self.notes: dict[str, str] = {}
        self.last_window = Window(0, [])
        self.last_source: str | None = None
        self.exercised: set[str] = set()
        self.open_requests: dict[str, Request] = {}
        self.seen_at = self.left_at = now_ms()
        self.version = 0
        self.lock = asyncio.Lock()
        self._changed = asyncio.Event()

    @property
    def navigating(self) -> bool:
        return not self.gone and (self.loading or self.unfinished > 0 or self.document is None)

    @property
    def sees_loads(self) -> bool:
        """Whether the browser itself reports each hop of a page load."""
        return self.via in ("driven", "extension")

    @property
    def gone(self) -> bool:
        if self.closed or self.document:
            return self.closed
        patience = _GONE_AFTER_MS if not self.driver else 4 * _GONE_AFTER_MS if self.latest else _FIRST_BOOT_MS
        return bool(self.load_failure) or now_ms() - self.left_at > patience

    @property
    def skew(self) -> str | None:
        wire = self.document.hello.wire if self.document else WIRE_VERSION
        return None if wire == WIRE_VERSION else f"the page's probe speaks version {wire} and the host {WIRE_VERSION}"

    def wake(self) -> None:
        self.version += 1
        self._changed.set()
        self._changed = asyncio.Event()

    async def changed(self, version: int, ms: float) -> None:
        if version == self.version:
            with suppress(TimeoutError):
                async with asyncio.timeout(max(ms, 0) / 1000):
                    await self._changed.wait()

    async def until(self, holds: Callable[[], object], ms: float) -> bool:
        deadline = now_ms() + ms
        while not holds():
            if now_ms() >= deadline:
                return False
            await self.changed(self.version, min(deadline - now_ms(), 250))
        return True

    def begin(self, *, is_navigation: bool = False) -> Action:
        return self.causes.add(Action(self.log.tick(), is_navigation))

    def depart(self, departure: Departure, *, whole_page: bool = True) -> None:
        self.causes.departed(departure)
        if whole_page:
            self.departure, self.loading, self.load_failure = departure, True, None

    def stay(self) -> None:
        """The load that was announced will not replace the page."""
        self.departure, self.loading = None, False
        self.wake()

    def _follow_request(self, request: Request) -> None:
        if request.type == "net.pending":
            request.started = request.t
            remember(self.open_requests, request.id, request)
            if self.latest and self.latest.id == request.document_id:
                self.latest.polls.note(request, self.causes.actions.get(request.origin))
            return
        request.started = self.open_requests.pop(request.id, request).t
        if stamp := _SERVER_ID.search(request.headers.get("server-timing", "")):
            request.server_id = stamp[1]
        self.server_seen |= bool(request.server_id and not request.server_id.startswith(PROXY_ID))
        # Some browsers fail a page's requests as soon as it starts to leave.
        if request.error and self.departure and request.initiator in ("fetch", "xhr"):
            request.cut_off, request.error = not request.status, None

    def record(self, event: Event) -> None:
        if isinstance(event, Request | Stream) and _DEV_TOOLING.search(event.url):
            return
        if isinstance(event, Stream) and (event.protocol or "").startswith("vite-"):
            return
        self.log.append(event)
        if isinstance(event, Request):
            self._follow_request(event)
        elif isinstance(event, RouteChange | Navigation) and event.type in ("route.change", "document.ready"):
            self.url = event.to if isinstance(event, RouteChange) else event.url
        elif isinstance(event, Health):
            self.hidden, self.focused = event.hidden, event.focused
        self.wake()

    async def back_or_gone(self) -> None:
        await self.until(lambda: self.document or self.gone, _GONE_AFTER_MS)

    async def ready(self, ms: float = 15000) -> Document:
        """The document to talk to, once any page load is over."""
        await self.until(lambda: not self.navigating, ms)
        if self.document and not self.closed:
            if self.departure and now_ms() - self.departure.at >= ms:
                self.stay()
            return self.document
        why = self.load_failure or ("it was closed" if self.closed else "its page does not answer")
        raise ToolError(
            "tab_gone", f"Tab {self.id} cannot be used: {why}.", "Open the app again with reticle_navigate {url}."
        )

    async def ask(self, command: str, /, **args: Any) -> Any:
        """A question without side effects, which is put again to the next page if this one goes."""
        for _ in range(3):
            document = await self.ready()
            with suppress(DocumentGone):
                return await document.link.command(document.id, command, args)
        raise DocumentGone

    async def ask_page(self, op: str, /, **args: Any) -> Any:
        return await self.ask("page", op=op, args=args)

    def health(self) -> Json:
        return {"lastSeenMs": round(now_ms() - self.seen_at), "throttled": self.hidden, "focused": self.focused}
