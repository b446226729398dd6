"""What the probe may ask of the page's script."""

from typing import Any, Literal

from reticle.host.errors import Json
from reticle.host.protocol.commands import States
from reticle.host.protocol.dom import Box, Brief, Captured, PathStep, Point, Writings
from reticle.host.protocol.model import Camel
from reticle.host.protocol.person import Bar
from reticle.host.protocol.pictures import RawPicture
from reticle.host.protocol.readings import Place
from reticle.host.protocol.sight import VisibilitySample
from reticle.host.protocol.vocabulary import Area
from reticle.host.protocol.work import Scheduled


class Arguments(Camel):
    """The page gets no null: a field that is None is left out."""


class One(Arguments):
    id: int


class Scoped(Arguments):
    scope: str | int | list[int] | None = None
    """A selector, or elements by number."""


class StatusArguments(Arguments):
    origins: list[str]
    after_frame: bool


class Status(Camel):
    document_id: str
    seq: int
    url: str
    title: str
    hidden: bool
    work: list[Scheduled]
    scheduled: bool
    unwatched_stores: list[str]
    busy: int
    calm: bool


class Whereabouts(Camel):
    url: str
    route: str
    title: str
    platform: str


class SearchArguments(Scoped):
    """With no `selector`, `text` or `component`, the scope itself is found."""

    ids: list[int] | None = None
    selector: str | None = None
    name_hint: str | None = None
    text: str | None = None
    component: str | None = None
    """Empty for every element that knows its source."""
    parts: str | None = None
    """The children that are needed, where not all are."""
    limit: int | None = None


class CaptureArguments(Scoped):
    budget: int
    always: str


class RecaptureArguments(CaptureArguments):
    known: int
    """The number of the capture that the probe still has."""


class Recaptured(Camel):
    number: int
    changed: Captured | None
    """None if it is just as the known one."""


class Scroller(Camel):
    scroll_height: int
    client_height: int
    filled: float
    lines: int


class Regions(Camel):
    closed_shadow_roots: int
    foreign_frames: int
    scrollers: list[Scroller]
    declared_rows: list[tuple[float | None, int]]
    """Each grid's `aria-rowcount`, and its mounted rows."""


class AimArguments(One):
    scroll: bool
    position: Point | None = None


class Motion(Camel):
    properties: list[str]
    endless: bool


class Obstruction(Camel):
    node: Brief
    height: int
    shares_parent: bool


class Aim(Point):
    box: Box
    scrolled: bool
    receiver: int | None
    """The element or its label, if a press at the point reaches one."""
    cover: Obstruction | None
    motions: list[Motion]


class AtArguments(One):
    x: float
    y: float


class ManyArguments(Arguments):
    ids: list[int]


class SightArguments(ManyArguments):
    text: str | None = None
    """Look at where this is written in each, and not at its box."""


class Origin(Camel):
    adapter: str = ""
    component_stack: list[str]
    source: Place | None = None


class ScrollArguments(Arguments):
    id: int | None = None
    share: float | None = None


class BeginArguments(One):
    action_id: str
    real: bool
    aimed_at: int | None = None
    dialog: str
    sensitive: bool = False


class EndArguments(Arguments):
    id: int | None = None


class ControlState(Camel):
    attached: bool
    focused: int | None
    value: Any = None
    checked: str | None = None


class Ending(ControlState):
    framed: bool
    missed: bool
    hidden: bool
    default_prevented: bool


class Chooser(Camel):
    """The file chooser that the page has asked for."""

    multiple: bool


GestureName = Literal[
    "fire", "hover", "focus", "focusNearest", "blur", "selectText", "moveCaret", "edit", "setValue", "step", "commit",
    "choose", "setFiles", "catchChooser", "answerChooser", "startDrag", "submit", "dismiss", "reveal",
]  # fmt: skip


class Gesture(Arguments):
    """With neither `id` nor `at`, it goes to the focused element."""

    id: int | None = None
    at: Point | None = None
    kind: str = ""
    type: str = ""
    init: Json = {}
    to_end: bool = False
    how: list[str] = []
    command: str = ""
    text: str | None = None
    value: str = ""
    by: int = 0
    options: list[int] = []
    files: list[dict[str, str]] = []
    data: dict[str, str] | None = None
    submitter: int | None = None


class GestureArguments(Arguments):
    name: GestureName
    details: Gesture


class NavigateArguments(Arguments):
    action_id: str
    url: str | None = None
    reload: bool


class StoreSearch(Arguments):
    """Where to look for stores, and which members to report."""

    props: list[str]
    vue_roots: str
    members: list[str]


class Candidate(Camel):
    """An object that may be a store. Each is offered once."""

    id: int
    found_in: Literal["prop", "hook", "pinia"]
    key: str
    members: list[str]


class AdoptArguments(Arguments):
    stores: list[tuple[int, str]]
    """Candidates, each with a name."""


class StateArguments(Arguments):
    store: str | None = None
    path: str | None = None
    depth: int | None = None
    exact: bool = False


class StorageArguments(Arguments):
    area: Area


class RunningAnimation(Camel):
    name: str
    play_state: str
    duration_ms: Any = None
    progress: float | None = None
    endless: bool
    node: Brief | None = None


class ClockArguments(Arguments):
    freeze: bool | None = None
    advance_ms: int | None = None
    reset: bool | None = None


class SelectorArguments(Arguments):
    selector: str


class PictureArguments(Arguments):
    known: list[str]
    target: int | None = None


class BarArguments(Arguments):
    bar: Bar | None = None


OPERATIONS: dict[str, tuple[type[Arguments] | None, Any]] = {
    "status": (StatusArguments, Status),
    "whereabouts": (None, Whereabouts),
    "search": (SearchArguments, Captured),
    "capturePage": (CaptureArguments, Captured),
    "recapturePage": (RecaptureArguments, Recaptured),
    "unreadRegions": (Scoped, Regions),
    "visibleText": (Scoped, str),
    "sampleText": (None, str),
    "exists": (SelectorArguments, bool),
    "looks": (One, Json),
    "path": (One, list[PathStep]),
    "focused": (None, int | None),
    "aim": (AimArguments, Aim | None),
    "isAt": (AtArguments, bool),
    "sight": (SightArguments, list[list[VisibilitySample]]),
    "writings": (None, Writings),
    "picture": (PictureArguments, RawPicture),
    "showRecorder": (BarArguments, None),
    "secretValues": (None, list[str]),
    "fileChooser": (None, Chooser | None),
    "identify": (ManyArguments, list[Origin]),
    "readComponent": (One, Json),
    "scrollList": (ScrollArguments, bool),
    "beginAction": (BeginArguments, ControlState),
    "gesture": (GestureArguments, bool | None),
    "endAction": (EndArguments, Ending),
    "awaitFrame": (None, bool),
    "navigate": (NavigateArguments, None),
    "storeCandidates": (StoreSearch, list[Candidate]),
    "adoptStores": (AdoptArguments, None),
    "readState": (StateArguments, States),
    "readStorage": (StorageArguments, dict[str, str]),
    "readCapabilities": (None, Any),
    "listAnimations": (None, list[RunningAnimation]),
    "setClock": (ClockArguments, Json),
    "loadedScripts": (None, list[str]),
}
"""Each one's arguments and result."""
