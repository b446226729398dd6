"""What happened in a page."""

from typing import Annotated, Any, Literal, get_args
from urllib.parse import urlsplit

from pydantic import Field

from reticle.host.errors import Json
from reticle.host.protocol.model import Camel, Stamp
from reticle.host.protocol.vocabulary import Area, Channel, Spot, Tap

_NOT_SHOWN = {
    "type", "origin", "traced", "from_poll", "t", "seq", "at", "document_id", "ref", "started", "server_id",
    "response_outline", "streamed", "rejection", "standing", "response_tail", "is_script", "line_id", "rest", "binary",
    "contents", "classes", "sent",
}  # fmt: skip


class Event(Camel):
    type: str
    ref: str | None = None
    origin: Annotated[str, Stamp] = ""
    traced: Annotated[bool, Stamp] = True
    from_poll: Annotated[bool, Stamp] = False
    t: Annotated[int, Stamp] = 0
    """Its cursor."""
    seq: Annotated[int, Stamp] = 0
    at: Annotated[float, Stamp] = 0
    """Milliseconds on the host's clock."""
    document_id: Annotated[str, Stamp] = ""

    def data(self) -> Json:
        return self.model_dump(by_alias=True, exclude=_NOT_SHOWN, exclude_defaults=True)


class Request(Event):
    type: Literal["net.pending", "net.request"]
    id: str
    initiator: Literal["fetch", "xhr", "beacon", "worker", "resource", "document"]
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
    response_outline: str | None = None
    """A JSON answer that was cut, with its long texts and lists shortened."""
    response_tail: str | None = None
    """The end of any other answer to a write that was cut."""
    response_size: int | None = None
    streamed: bool = False
    """The app reads the answer piece by piece, and it may never end."""
    duration_ms: float | None = None
    error: str | None = None
    aborted: bool = False
    is_script: bool = False
    server_id: str | None = None
    after: list[str] = []
    """The requests whose status the app had when it sent this one, and whose end was not yet reported."""
    cut_off: Annotated[bool, Stamp] = False
    """Its page unloaded first, so its outcome is unknown."""
    started: Annotated[int, Stamp] = 0

    @property
    def began_at(self) -> float:
        return self.at - (self.duration_ms or 0)

    @property
    def is_open(self) -> bool:
        return self.type == "net.pending" or self.cut_off

    @property
    def ok(self) -> bool:
        return self.status is not None and self.status < 400 and not self.error

    def follows(self, other: "Request") -> bool:
        """Whether it was sent once the other had been answered."""
        return self.started > other.t or other.id in self.after

    @property
    def path(self) -> str:
        return urlsplit(self.url).path

    @property
    def endpoint(self) -> tuple[str, str]:
        return self.method, self.url.partition("?")[0]


class Sent(Camel):
    """Which frame of which WebSocket, in milliseconds since 1970."""

    number: int
    at: float
    opened_from: float
    opened_to: float


class Stream(Event):
    type: Literal["net.stream"]
    transport: Literal["fetch", "ws", "sse"]
    direction: Literal["open", "in", "out", "close"]
    url: str
    protocol: str | None = None
    line_id: str = ""
    """Of its request or socket."""
    name: str | None = None
    """Of a server-sent event."""
    frame: str | None = Field(None, alias="data")
    rest: str | None = None
    """What follows the part that is shown."""
    binary: str | None = None
    """The beginning of a binary frame, in base64."""
    sent: Sent | None = None
    error: str | None = None

    @property
    def text(self) -> str:
        return (self.frame or "") + (self.rest or "")


class Log(Event):
    type: Literal["console.log", "console.info", "console.warn", "console.error", "console.debug", "error.uncaught"]
    message: str
    cut: bool = False
    stack: str | None = None
    source: str | None = None
    line: int | None = None
    kind: Literal["error", "unhandledrejection"] | None = None
    rejection: str | None = None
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
    area: Area | Literal["indexeddb"] | None = None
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


class Health(Event):
    type: Literal["page.health"]
    hidden: bool
    focused: bool
    reason: str


class FocusChange(Event):
    type: Literal["focus.change"]
    previous: str | None = Field(alias="from")
    to: str | None
    to_body: bool


class Scroll(Event):
    type: Literal["scroll.position"]
    x: float
    y: float
    percent: int
    direction: Literal["up", "down"]


class Perf(Event):
    type: Literal["perf"]
    metric: Literal["lcp", "cls", "longtask"]
    value: float


class Commit(Event):
    type: Literal["render.commit"]
    commits: int


class Download(Event):
    type: Literal["download"]
    filename: str
    mime_type: str | None = None
    size: int | None = Field(None, alias="bytes")
    url: str | None = None
    preview: str | None = None


class Saved(Event):
    """A driven browser has the whole of a download, or has given it up."""

    type: Literal["download.end"]
    filename: str
    size: int | None = Field(None, alias="bytes")
    contents: str = ""
    error: str | None = None


class Alarm(Event):
    """Something newly shown that tells a person that all is not well."""

    type: Literal["page.alarm"]
    kind: Literal["field", "alert", "red", "traceback", "garbage", "password"]
    """`red` is text among a form's fields that only its colour marks, and `password` the field of a sign-in form."""
    text: str
    field: str | None = None
    role: str | None = None
    classes: str = ""
    colour: str = ""
    prompt: str = ""
    """The words of a password field's form, and of the heading above it."""


class Dialog(Event):
    type: Literal["dialog"]
    kind: Literal["alert", "confirm", "prompt"]
    message: str
    answer: str | None = None


class InvalidField(Event):
    type: Literal["form.invalid"]
    field: str
    message: str


class BlindSpot(Event):
    type: Literal["blind-spot"]
    kind: Spot
    count: int
    url: str | None = None


class Dropped(Event):
    """The page made more events than its budget allows."""

    type: Literal["truncated"]
    channel: Channel
    dropped: int


class TapFailure(Event):
    type: Literal["sdk.failed"]
    tap: Tap
    site: str
    message: str
    standing: bool = False
    """It was never installed, so its document is blind for as long as it lives."""


class Lost(Event):
    """Reports that the page numbered, and that never came."""

    type: Literal["transport.overflow"]
    dropped: int | None = None


class Garbled(Event):
    """A report that came, and did not parse."""

    type: Literal["transport.garbled"]
    message: str


Unshaped = (
    Request | Stream | Log | RejectionHandled | Signal | StateChange | StorageChange | RouteChange | Navigation
    | Health | Scroll | Perf | Commit | Download | Dialog | InvalidField | Alarm | BlindSpot | Dropped | TapFailure
)  # fmt: skip
"""The page sends these in the shape that the host gets."""
Reported = Unshaped | DomChange | Animation | FocusChange

CHANNEL_OF: dict[str, Channel] = {
    "net.pending": "net", "net.request": "net", "net.stream": "stream",
    "console.log": "console.log", "console.info": "console.info", "console.warn": "console.warn",
    "console.error": "console.error", "console.debug": "console.debug",
    "error.uncaught": "error", "error.handled": "error", "storage.abort": "error",
    "signal": "signal", "state.change": "state", "storage.change": "storage", "route.change": "route",
    "nav.start": "load", "nav.cancel": "load", "document.ready": "load", "document.end": "load", "download": "load",
    "download.end": "load", "page.alarm": "alarm",
    "dom.batch": "dom", "dom.added": "dom", "dom.removed": "dom", "dom.attr": "dom", "dom.text": "dom",
    "visible.shown": "dom", "anim.start": "anim", "anim.end": "anim",
    "page.health": "remark", "focus.change": "remark", "scroll.position": "remark", "perf": "remark",
    "render.commit": "remark", "dialog": "remark", "form.invalid": "remark",
    "blind-spot": "gap", "truncated": "gap", "sdk.failed": "gap", "transport.overflow": "gap",
    "transport.garbled": "gap",
}  # fmt: skip

EVENT_TYPES = frozenset(
    name
    for model in get_args(Reported | Lost | Garbled | Saved)
    for name in get_args(model.model_fields["type"].annotation)
)
INCIDENTAL = ("focus.change", "scroll.position", "perf", "page.health", "render.commit")
"""These say nothing of what the app did."""
BACKGROUND = (*INCIDENTAL, "anim.start", "anim.end")
