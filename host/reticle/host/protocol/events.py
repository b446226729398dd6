"""What a page reports. The host adds the cursor and the document."""

from typing import Annotated, Any, Literal, get_args
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field

from reticle.host.errors import Json
from reticle.host.protocol.model import Camel

Trace = Literal["direct", "poll", "lost"]
_ENVELOPE = {"type", "origin", "trace", "t", "seq", "at", "document_id", "ref", "started", "server_id", "element"}


class Event(Camel):
    type: str
    origin: str
    """An action, a document (its start-up), a page load, or "user"."""
    trace: Trace = "direct"
    ref: str | None = None
    t: int = 0
    seq: int = 0
    at: float = 0
    """Milliseconds on the host's clock."""
    document_id: str = ""

    def data(self) -> Json:
        return self.model_dump(by_alias=True, exclude=_ENVELOPE, exclude_defaults=True)


class Request(Event):
    type: Literal["net.pending", "net.request"]
    id: str
    initiator: str
    method: str
    url: str
    status: int | None = None
    status_text: str | None = None
    content_type: str | None = None
    headers: dict[str, str] = {}
    final_url: str | None = None
    request_body: str | None = None
    request_cut: bool = False
    response_body: str | None = None
    response_cut: bool = False
    response_size: int | None = None
    duration_ms: float | None = None
    error: str | None = None
    aborted: bool = False
    cut_off: bool = False
    """Its page unloaded first, so its outcome is unknown."""
    started: int = 0
    server_id: str | None = None

    @property
    def is_open(self) -> bool:
        return self.type == "net.pending" or self.cut_off

    @property
    def ok(self) -> bool:
        return self.status is not None and self.status < 400 and not self.error

    @property
    def path(self) -> str:
        return urlsplit(self.url).path

    @property
    def endpoint(self) -> tuple[str, str]:
        return self.method, self.url.partition("?")[0]


class Stream(Event):
    type: Literal["net.stream"]
    transport: str
    direction: str
    url: str
    protocol: str | None = None
    frame: str | None = Field(None, alias="data")
    error: str | None = None


class Log(Event):
    type: Literal["console.log", "console.info", "console.warn", "console.error", "console.debug", "error.uncaught"]
    message: str
    cut: bool = False
    stack: str | None = None
    source: str | None = None
    line: int | None = None
    kind: str | None = None
    rejection: str | None = Field(None, exclude=True)
    """Names an unhandled rejection, which the app may yet handle."""

    @property
    def level(self) -> str:
        return "error" if self.type == "error.uncaught" else self.type.removeprefix("console.")


class RejectionHandled(Event):
    type: Literal["error.handled"]
    rejection: str


class Signal(Event):
    type: Literal["signal"]
    name: str
    payload: Any = Field(None, alias="data")
    cut: bool = False


class StateChange(Event):
    type: Literal["state.change"]
    name: str
    path: str
    value: Any = None
    old: Any = None


class StorageChange(Event):
    type: Literal["storage.change", "storage.abort"]
    key: str
    area: str | None = None
    old: str | None = None
    new: str | None = None
    message: str | None = None


class RouteChange(Event):
    type: Literal["route.change"]
    previous: str = Field(alias="from")
    to: str
    pathname: str = ""
    search: str = ""
    hash: str = ""


class Navigation(Event):
    type: Literal["nav.start", "nav.cancel", "document.ready", "document.end"]
    url: str = ""
    method: str | None = None
    in_frame: bool = False
    title: str | None = None
    status: int | None = None
    redirects: int = 0
    restored: bool = False
    server_id: str | None = None


class DomChange(Event):
    type: Literal["dom.batch", "dom.added", "dom.removed", "dom.attr", "dom.text", "visible.shown"]
    count: int = 0
    added: int = 0
    removed: int = 0
    role: str | None = None
    name: str | None = None
    attr: str | None = None
    value: str | None = None
    text: str | None = None
    old: str | None = None
    appeared: str | None = None


class Animation(Event):
    type: Literal["anim.start", "anim.end"]
    name: str
    testid: str | None = None
    id: str | None = None


class Loss(Event):
    """Evidence that was dropped, or that lies where the probe cannot see."""

    type: Literal["blind-spot", "truncated", "transport.overflow", "sdk.failed"]
    kind: str | None = None
    count: int | None = None
    url: str | None = None
    channel: str | None = None
    dropped: int | None = None
    site: str | None = None
    message: str | None = None


class Health(Event):
    type: Literal["page.health"]
    hidden: bool
    focused: bool
    reason: str


class Remark(Event):
    """Shown to the caller as it came."""

    model_config = ConfigDict(extra="allow")
    type: Literal["focus.change", "scroll.position", "perf", "render.commit", "download", "dialog", "form.invalid"]


AnyEvent = Annotated[
    Request | Stream | Log | Signal | StateChange | StorageChange | RouteChange | Navigation | DomChange
    | Animation | RejectionHandled | Loss | Health | Remark,
    Field(discriminator="type"),
]  # fmt: skip

EVENT_TYPES = frozenset(
    name for model in get_args(get_args(AnyEvent)[0]) for name in get_args(model.model_fields["type"].annotation)
)
