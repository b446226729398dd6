"""What the probe and the clients say to the host."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from reticle.host.errors import Json
from reticle.host.protocol.events import AnyEvent, Trace
from reticle.host.protocol.model import Camel

WIRE_VERSION = 1


class Numbered(Camel):
    seq: int
    events: list[AnyEvent]


class Handover(Camel):
    document: str
    reports: list[Numbered] = []


class Hello(Camel):
    kind: Literal["hello"]
    document: str
    url: str
    title: str = ""
    via: Literal["middleware", "driven", "extension"]
    tab: str | None = None
    ready: bool
    hidden: bool = False
    focused: bool = False
    build: str
    wire: int
    seq: int = 0
    """How many reports it has made so far."""
    notes: list[str] = []
    broken_plugins: dict[str, str] = {}
    handover: Handover | None = None


class Report(Numbered):
    kind: Literal["report"]
    document: str


class Notice(Camel):
    kind: Literal["nudge", "bye"]
    document: str


class Failure(Camel):
    code: str
    message: str
    recovery: str
    details: Json = {}


class Reply(Camel):
    kind: Literal["reply"]
    id: int
    result: Any = None
    error: Failure | None = None
    refs: int = 0


class Hop(Camel):
    """From the extension: a page load's request, or with `status` or `error`, its end."""

    kind: Literal["hop"]
    tab: str
    id: str
    method: str
    url: str
    in_frame: bool
    form: dict[str, list[Any]] | None = None
    status: int | None = None
    error: str | None = None
    server_timing: str = ""
    disposition: str = ""


ProbeMessage = Hop | Hello | Report | Notice | Reply
PROBE_MESSAGE: TypeAdapter[ProbeMessage] = TypeAdapter(
    Annotated[ProbeMessage, Field(discriminator="kind")], config=ConfigDict(defer_build=True)
)


class Work(Camel):
    """Something that a page has scheduled, and that has not run yet."""

    origin: str
    trace: Trace
    kind: str
    due_ms: float
    id: str = ""
    """Of a request."""

    @property
    def is_own_job(self) -> bool:
        """Whether its origin handed it to the browser, which will surely end it."""
        return self.kind == "browser job" and self.trace == "direct"


class StoreReading(Camel):
    store: str
    found: bool
    value: Any = None
    cut: bool = False
    error: str | None = None
    keys: list[str] = []
    total_keys: int = 0


class Reading(Camel):
    """What the live page showed for one clause."""

    error: str | None = None
    count: int = 0
    present: int = 0
    samples: list[Json] = []
    near: list[Json] = []
    text: str = ""
    scope_missing: bool = False
    cut: bool = False
    live: bool = False
    unread: list[str] = []
    value: str | None = None
    http_only: bool = False
    store_names: list[str] = []
    results: list[StoreReading] = []


class PageStatus(Camel):
    document_id: str = ""
    seq: int = 0
    """The last event before the pending work was listed."""
    url: str
    title: str = ""
    hidden: bool = False
    blank: bool = False
    pending: list[Work] = []
    scheduled: bool = False
    unwatched_stores: list[str] = []
    readings: list[Reading] = []


class ClientMessage(Camel):
    kind: Literal["call", "private", "cancel", "status", "stop"]
    id: int
    client: str = ""
    tool: str = ""
    args: Json = {}
    env: dict[str, str] = {}
