"""What the host may ask of a document, and what it gets back.

A locator and an action's `args` travel as the caller wrote them, and a result that is `Json` goes to the caller.
"""

from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar, get_args

from reticle.host.errors import Json
from reticle.host.protocol.dom import Box, Point, Writing
from reticle.host.protocol.model import Camel
from reticle.host.protocol.person import Bar
from reticle.host.protocol.pictures import Picture
from reticle.host.protocol.readings import Descriptor, PageStatus, Read, Reading, StoreReading
from reticle.host.protocol.survey import Surveyed
from reticle.host.protocol.vocabulary import Area

R = TypeVar("R")

ActionName = Literal[
    "click", "dblclick", "hover", "focus", "blur", "scrollIntoView", "clear", "fill", "type", "select", "check",
    "uncheck", "submit", "press", "upload", "drag",
]  # fmt: skip


class Command(Generic[R]):
    """The probe has a function of its name, in snake case."""


def result_of(command: type) -> Any:
    return get_args(vars(command)["__orig_bases__"][0])[0]


class Cover(Camel):
    role: str
    name: str
    ref: str
    tag: str


class Obstacle(Camel):
    kind: Literal["hidden", "disabled", "read-only", "inert", "out of reach", "covered", "moving"]
    by: Cover | None = None


class Prepared(Camel):
    url: str
    element: Descriptor
    sensitive: bool
    field_name: str
    enabled: bool
    anchor: Json | None = None
    to_anchor: Json | None = None
    obstacle: Obstacle | None = None
    baseline: dict[str, Reading] = {}
    secrets: list[str] = []
    """What the page's password fields hold, which the action may show or log."""
    picture: Picture | None = None


class Input(Camel):
    """What only the host can do for an action: real input, or a wait."""

    kind: Literal["click", "move", "down", "up", "press", "insert", "type", "hold"]
    x: float = 0
    y: float = 0
    count: int = 1
    ms: int = 0
    text: str = ""
    modifiers: list[str] = []


class Effect(Camel):
    framed: bool = True
    """A frame was drawn after the input. A page that unloads has drawn its last."""
    hidden: bool = False
    missed: bool = False
    """The page moved under the pointer, and the press was kept from the app."""
    default_prevented: bool = False
    value_changed: bool = False
    focus_moved: str | None = None
    scrolled_into_view: bool = False
    already_at_value: bool = False
    warning: str | None = None


class Progress(Camel):
    input: Input | None = None
    effect: Effect | None = None


class Legible(Camel):
    """What a picture of the page would let one read."""

    secret_fields: list[Box]
    secrets: list[str]
    others: list[Writing]
    scroll: Point


class Piece(Camel):
    """A text or a control, with no trace of the markup around it."""

    role: str
    name: str = ""
    value: str = ""
    href: str = ""
    states: list[str] = []
    options: list[str] = []
    source: str = ""
    holder: str = ""
    """The role of the row, list item or notice that it is in."""
    group: int = 0
    """The same for all pieces of one such holder."""
    floats: bool = False


class Contents(Camel):
    url: str
    title: str
    pieces: list[Piece]
    cut: bool
    moving: bool
    """An animation that will end has not ended."""


class States(Camel):
    store_names: list[str]
    results: list[StoreReading]


@dataclass
class Prepare(Command[Prepared]):
    """Get ready to send an action's input."""

    action_id: str
    target: Json
    action: ActionName
    args: Json
    real: bool
    reads: dict[str, Read]
    wants_anchor: bool
    last_try: bool
    danger_words: list[str]
    known_assets: list[str] | None = None
    """Given if a picture is wanted."""


@dataclass
class TakePicture(Command[Picture | None]):
    known_assets: list[str]


@dataclass
class Proceed(Command[Progress]):
    """Run the prepared action, until it ends or needs the host."""


@dataclass
class ReadPage(Command[PageStatus]):
    origins: list[str]
    """Whose pending work to list."""
    reads: dict[str, Read]
    explain: bool = False
    """Add what is worth knowing only about a final miss."""
    blank: bool = False
    after_frame: bool = False


@dataclass
class Snapshot(Command[Json]):
    mode: Literal["full", "interactive", "status"]
    scope: str | None
    diff: bool


@dataclass
class ReadContents(Command[Contents]):
    without: list[str]
    """Selectors."""


@dataclass
class Find(Command[Json]):
    locator: Json
    limit: int
    attrs: list[str] | None = None


@dataclass
class Inspect(Command[Json]):
    ref: str


@dataclass
class ReadComponent(Command[Json]):
    ref: str


@dataclass
class BoxOf(Command[Json]):
    ref: str


@dataclass
class ReadLegible(Command[Legible]):
    pass


@dataclass
class AnchorOf(Command[Json]):
    ref: str


@dataclass
class ListControls(Command[list[Json]]):
    scope: str | None
    danger_words: list[str]


@dataclass
class Survey(Command[Surveyed]):
    danger_words: list[str]


@dataclass
class ListAnimations(Command[list[Json]]):
    pass


@dataclass
class ListScripts(Command[list[str]]):
    pass


@dataclass
class ScrollList(Command[bool]):
    container: str | None
    share: float | None


@dataclass
class Navigate(Command[None]):
    """With no `url` and no `reload`, it goes back."""

    action_id: str
    url: str | None
    reload: bool


@dataclass
class ReadState(Command[States]):
    store: str | None
    path: str | None
    depth: int | None


@dataclass
class ReadStorage(Command[dict[str, str]]):
    area: Area


@dataclass
class ReadCapabilities(Command[Any]):
    pass


@dataclass
class SetClock(Command[Json]):
    freeze: bool | None
    advance_ms: int | None
    reset: bool | None


@dataclass
class ShowRecorder(Command[None]):
    """The page records for as long as this keeps coming. With no bar, it stops."""

    bar: Bar | None
