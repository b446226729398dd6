"""What the probe reads from the live page, for the engine to judge."""

from typing import Any, Literal

from reticle.host.errors import Json
from reticle.host.protocol.model import Camel
from reticle.host.protocol.vocabulary import Area, Chain, Region, WorkKind

ElementState = Literal[
    "present", "visible", "hidden", "enabled", "disabled", "checked", "expanded", "focused", "inViewport", "pressed"
]


class TextRead(Camel):
    kind: Literal["text"]
    contains: str
    scope: str | None
    hidden_too: bool
    ignore_case: bool
    exhaustive: bool
    """The check rests on finding no more, so it must learn what cannot be read."""
    of_scope: bool = False
    """The matches are the scope's own elements."""
    whole: bool = False
    """The text of all matches is wanted, as the reading's `value`."""


class ElementRead(Camel):
    kind: Literal["element"]
    query: Json
    state: ElementState
    exhaustive: bool


class StateRead(Camel):
    kind: Literal["state"]
    store: str | None
    path: str


class StorageRead(Camel):
    kind: Literal["storage"]
    area: Area
    key: str


Read = TextRead | ElementRead | StateRead | StorageRead


class Place(Camel):
    file: str
    line: int | None = None
    column: int | None = None


class Descriptor(Camel):
    ref: str
    role: str
    name: str
    states: list[str]
    visible: bool
    value: str = ""
    text: str = ""
    testid: str = ""
    attrs: dict[str, str | None] = {}
    source: Place | None = None
    component: str | None = None
    similarity: float = 0
    within: str = ""


class StoreReading(Camel):
    store: str
    found: bool
    value: Any = None
    cut: bool = False
    error: str | None = None
    keys: list[str] = []
    total_keys: int = 0


class Reading(Camel):
    """What the live page showed for one read."""

    error: str | None = None
    count: int = 0
    present: int = 0
    samples: list[Descriptor] = []
    near: list[Descriptor] = []
    text: str = ""
    scope_missing: bool = False
    cut: bool = False
    live: bool = False
    unread: list[Region] = []
    value: str | None = None
    http_only: bool = False
    store_names: list[str] = []
    results: list[StoreReading] = []


class Work(Chain):
    """Something that a page has scheduled, that has not run yet, and that is worth waiting for."""

    kind: WorkKind
    due_ms: float
    id: str = ""
    """Of a request."""

    @property
    def is_own_job(self) -> bool:
        """Whether its origin handed it to the browser, which will surely end it, or to React."""
        return self.kind in ("browser job", "hydration") and self.traced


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
    busy: int = 0
    """The promises given to `reticle.busy` that have not settled."""
    calm: bool = False
    """A frame has just passed with no event, and no socket, frame or service worker could start work."""
    readings: dict[str, Reading] = {}
    """Under the names that the reads were given."""
