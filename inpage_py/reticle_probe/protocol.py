"""Generated from reticle.host.protocol by `python3 build.py protocol`. Do not edit."""

from collections.abc import Generator
from typing import Any, Literal, NotRequired, Protocol, TypedDict, TypeVar

WIRE_VERSION = 2
MAX_BODY = 65536

D = TypeVar("D", contravariant=True)


class Flag:
    """Plain numbers: an enum costs a snapshot a good part of its time."""

    UNRENDERED = 1
    INVISIBLE = 2
    BLOCK = 4
    OVERFLOW_HIDDEN = 8
    IN_VIEW = 16
    FOCUSED = 32
    DISABLED = 64
    CHECKED = 128
    MIXED = 256
    EDITABLE = 512
    MODAL = 1024
    CONTENTS = 2048
    POINTER = 4096
    FIXED = 8192
    ABSOLUTE = 16384
    POSITIONED = 32768


class Wheel(TypedDict):
    name: str
    base64: str


class Welcome(TypedDict):
    kind: Literal["welcome"]
    keys: dict[str, str]
    refFloor: int
    plugins: list[Wheel]
    installer: Wheel | None


class Order(TypedDict):
    kind: Literal["command"]
    id: int
    document: str
    name: str
    args: dict[str, Any]


Via = Literal["middleware", "driven", "extension"]


class Chain(TypedDict):
    origin: str
    traced: NotRequired[bool]
    fromPoll: NotRequired[bool]


class Request(TypedDict):
    type: Literal["net.pending", "net.request"]
    ref: NotRequired[str | None]
    id: str
    initiator: Literal["fetch", "xhr", "beacon", "worker", "resource", "document"]
    method: str
    url: str
    status: NotRequired[int | None]
    statusText: NotRequired[str | None]
    contentType: NotRequired[str | None]
    headers: NotRequired[dict[str, str]]
    finalUrl: NotRequired[str | None]
    requestBody: NotRequired[str | None]
    requestCut: NotRequired[bool]
    responseBody: NotRequired[str | None]
    responseCut: NotRequired[bool]
    responseOutline: NotRequired[str | None]
    responseTail: NotRequired[str | None]
    responseSize: NotRequired[int | None]
    streamed: NotRequired[bool]
    durationMs: NotRequired[float | None]
    error: NotRequired[str | None]
    aborted: NotRequired[bool]
    isScript: NotRequired[bool]
    serverId: NotRequired[str | None]
    after: NotRequired[list[str]]


class Sent(TypedDict):
    number: int
    at: float
    openedFrom: float
    openedTo: float


class Stream(TypedDict):
    type: Literal["net.stream"]
    ref: NotRequired[str | None]
    transport: Literal["fetch", "ws", "sse"]
    direction: Literal["open", "in", "out", "close"]
    url: str
    protocol: NotRequired[str | None]
    lineId: NotRequired[str]
    name: NotRequired[str | None]
    data: NotRequired[str | None]
    rest: NotRequired[str | None]
    binary: NotRequired[str | None]
    sent: NotRequired[Sent | None]
    error: NotRequired[str | None]


class Log(TypedDict):
    type: Literal["console.log", "console.info", "console.warn", "console.error", "console.debug", "error.uncaught"]
    ref: NotRequired[str | None]
    message: str
    cut: NotRequired[bool]
    stack: NotRequired[str | None]
    source: NotRequired[str | None]
    line: NotRequired[int | None]
    kind: NotRequired[Literal["error", "unhandledrejection"] | None]
    rejection: NotRequired[str | None]


class RejectionHandled(TypedDict):
    type: Literal["error.handled"]
    ref: NotRequired[str | None]
    rejection: str


class Signal(TypedDict):
    type: Literal["signal"]
    ref: NotRequired[str | None]
    name: str
    data: NotRequired[Any]
    cut: NotRequired[bool]


class StateChange(TypedDict):
    type: Literal["state.change"]
    ref: NotRequired[str | None]
    name: str
    path: str
    value: NotRequired[Any]
    old: NotRequired[Any]


Area = Literal["local", "session", "cookies"]


class StorageChange(TypedDict):
    type: Literal["storage.change", "storage.abort"]
    ref: NotRequired[str | None]
    key: str
    area: NotRequired[Area | Literal["indexeddb"] | None]
    old: NotRequired[str | None]
    new: NotRequired[str | None]
    message: NotRequired[str | None]


RouteChange = TypedDict(
    "RouteChange",
    {
        "type": Literal["route.change"],
        "ref": NotRequired[str | None],
        "from": str,
        "to": str,
        "pathname": NotRequired[str],
        "search": NotRequired[str],
        "hash": NotRequired[str],
    },
)


class Navigation(TypedDict):
    type: Literal["nav.start", "nav.cancel", "document.ready", "document.end"]
    ref: NotRequired[str | None]
    url: NotRequired[str]
    method: NotRequired[str | None]
    inFrame: NotRequired[bool]
    title: NotRequired[str | None]
    status: NotRequired[int | None]
    redirects: NotRequired[int]
    restored: NotRequired[bool]
    serverId: NotRequired[str | None]


class Health(TypedDict):
    type: Literal["page.health"]
    ref: NotRequired[str | None]
    hidden: bool
    focused: bool
    reason: str


class Scroll(TypedDict):
    type: Literal["scroll.position"]
    ref: NotRequired[str | None]
    x: float
    y: float
    percent: int
    direction: Literal["up", "down"]


class Perf(TypedDict):
    type: Literal["perf"]
    ref: NotRequired[str | None]
    metric: Literal["lcp", "cls", "longtask"]
    value: float


class Commit(TypedDict):
    type: Literal["render.commit"]
    ref: NotRequired[str | None]
    commits: int


class Download(TypedDict):
    type: Literal["download"]
    ref: NotRequired[str | None]
    filename: str
    mimeType: NotRequired[str | None]
    bytes: NotRequired[int | None]
    url: NotRequired[str | None]
    preview: NotRequired[str | None]


class Dialog(TypedDict):
    type: Literal["dialog"]
    ref: NotRequired[str | None]
    kind: Literal["alert", "confirm", "prompt"]
    message: str
    answer: NotRequired[str | None]


class InvalidField(TypedDict):
    type: Literal["form.invalid"]
    ref: NotRequired[str | None]
    field: str
    message: str


class Alarm(TypedDict):
    type: Literal["page.alarm"]
    ref: NotRequired[str | None]
    kind: Literal["field", "alert", "red", "traceback", "garbage", "password"]
    text: str
    field: NotRequired[str | None]
    role: NotRequired[str | None]
    classes: NotRequired[str]
    colour: NotRequired[str]
    prompt: NotRequired[str]


Spot = Literal[
    "new-tab", "css-hover", "download", "untapped-worker", "page-load", "frame-load", "frame-write", "frame-status"
]


class BlindSpot(TypedDict):
    type: Literal["blind-spot"]
    ref: NotRequired[str | None]
    kind: Spot
    count: int
    url: NotRequired[str | None]


Channel = Literal[
    "net",
    "load",
    "stream",
    "body",
    "outcome",
    "server",
    "error",
    "signal",
    "state",
    "storage",
    "route",
    "anim",
    "dom",
    "view",
    "work",
    "remark",
    "alarm",
    "gap",
    "sql",
    "mail",
    "call",
    "job",
    "console.log",
    "console.info",
    "console.warn",
    "console.error",
    "console.debug",
]


class Dropped(TypedDict):
    type: Literal["truncated"]
    ref: NotRequired[str | None]
    channel: Channel
    dropped: int


Tap = Literal[
    "input",
    "timers",
    "promises",
    "awaited",
    "messages",
    "errors",
    "console",
    "fetch",
    "xhr",
    "sockets",
    "workers",
    "storage",
    "indexeddb",
    "navigation",
    "downloads",
    "dialogs",
    "animations",
    "mutations",
    "resources",
    "frames",
    "shadows",
    "imports",
    "performance",
    "react",
    "stores",
    "adapters",
    "plugins",
    "probe",
]


class TapFailure(TypedDict):
    type: Literal["sdk.failed"]
    ref: NotRequired[str | None]
    tap: Tap
    site: str
    message: str
    standing: NotRequired[bool]


class DomChange(TypedDict):
    type: Literal["dom.batch", "dom.added", "dom.removed", "dom.attr", "dom.text", "visible.shown"]
    ref: NotRequired[str | None]
    count: NotRequired[int]
    added: NotRequired[int]
    removed: NotRequired[int]
    role: NotRequired[str | None]
    name: NotRequired[str | None]
    attr: NotRequired[str | None]
    value: NotRequired[str | None]
    text: NotRequired[str | None]
    old: NotRequired[str | None]
    appeared: NotRequired[str | None]


class Animation(TypedDict):
    type: Literal["anim.start", "anim.end"]
    ref: NotRequired[str | None]
    name: str
    testid: NotRequired[str | None]
    id: NotRequired[str | None]


FocusChange = TypedDict(
    "FocusChange",
    {
        "type": Literal["focus.change"],
        "ref": NotRequired[str | None],
        "from": str | None,
        "to": str | None,
        "toBody": bool,
    },
)

Reported = (
    Request
    | Stream
    | Log
    | RejectionHandled
    | Signal
    | StateChange
    | StorageChange
    | RouteChange
    | Navigation
    | Health
    | Scroll
    | Perf
    | Commit
    | Download
    | Dialog
    | InvalidField
    | Alarm
    | BlindSpot
    | Dropped
    | TapFailure
    | DomChange
    | Animation
    | FocusChange
)


class Numbered(TypedDict):
    seq: int
    chain: Chain
    events: list[Reported]


class Handover(TypedDict):
    document: str
    reports: NotRequired[list[Numbered]]


class Hello(TypedDict):
    kind: Literal["hello"]
    document: str
    url: str
    title: str
    via: Via
    tab: NotRequired[str | None]
    ready: bool
    hidden: bool
    focused: bool
    wire: int
    seq: int
    notes: list[str]
    brokenPlugins: NotRequired[dict[str, str]]
    handover: NotRequired[Handover | None]


class Report(TypedDict):
    seq: int
    chain: Chain
    events: list[Reported]
    kind: Literal["report"]
    document: str


class Notice(TypedDict):
    kind: Literal["nudge", "bye"]
    document: str


class Failure(TypedDict):
    code: str
    message: str
    recovery: str
    details: NotRequired[dict[str, Any]]


class Reply(TypedDict):
    kind: Literal["reply"]
    id: int
    result: NotRequired[Any]
    error: NotRequired[Failure | None]
    refs: NotRequired[int]


class Trail(TypedDict):
    origin: str
    traced: bool
    interval: NotRequired[bool]
    laps: NotRequired[int]
    zeroLaps: NotRequired[int]


class Brief(TypedDict):
    id: int
    tag: str
    attrs: dict[str, str]
    text: str
    shown: bool


class AttributeSample(TypedDict):
    node: Brief
    attr: str
    value: NotRequired[str | None]
    old: NotRequired[str | None]


class TextSample(TypedDict):
    node: Brief
    text: str
    shown: bool
    old: NotRequired[str | None]


class Mutations(TypedDict):
    type: Literal["dom.batch"]
    count: int
    addedCount: int
    removedCount: int
    added: list[Brief]
    removed: list[Brief]
    attrs: list[AttributeSample]
    texts: list[TextSample]


class Revealed(TypedDict):
    type: Literal["visible.shown"]
    node: Brief


class Animated(TypedDict):
    type: Literal["anim.start", "anim.end"]
    name: str
    node: Brief


FocusMoved = TypedDict("FocusMoved", {"type": Literal["focus.change"], "from": int | None, "to": int | None})

PageEvent = (
    Request
    | Stream
    | Log
    | RejectionHandled
    | Signal
    | StateChange
    | StorageChange
    | RouteChange
    | Navigation
    | Health
    | Scroll
    | Perf
    | Commit
    | Download
    | Dialog
    | InvalidField
    | Alarm
    | BlindSpot
    | Dropped
    | TapFailure
    | Mutations
    | Revealed
    | Animated
    | FocusMoved
)


class Said(TypedDict):
    seq: int
    trail: Trail
    event: PageEvent


class PageNote(TypedDict):
    document: str
    said: NotRequired[list[Said]]


class PageHello(TypedDict):
    kind: Literal["hello"]
    document: str
    url: str
    title: str
    via: Via
    tab: NotRequired[str | None]
    ready: bool
    hidden: bool
    focused: bool
    wire: int
    seq: int
    notes: list[str]
    handover: PageNote | None


class PageReport(TypedDict):
    seq: int
    trail: Trail
    event: PageEvent
    kind: Literal["event"]


class PageNotice(TypedDict):
    kind: Literal["nudge", "bye"]


class PageReply(TypedDict):
    kind: Literal["reply"]
    id: int
    result: NotRequired[Any]
    error: NotRequired[str | None]


InputKind = Literal[
    "press",
    "key",
    "typing",
    "click",
    "dblclick",
    "value",
    "drag",
    "files",
    "answer",
    "point",
    "back",
    "undo",
    "drop check",
    "save",
]


class Upload(TypedDict):
    name: str
    type: str
    base64: NotRequired[str | None]


class Ink(TypedDict):
    color: str
    fontSize: str
    textShadow: str
    strokeWidth: str
    fillColor: str
    backgroundClips: list[str]
    isSvg: bool


class Point(TypedDict):
    x: float
    y: float


class More(TypedDict):
    value: NotRequired[str]
    heldSecret: NotRequired[bool]
    form: NotRequired[int]
    besideCells: NotRequired[bool]
    transform: NotRequired[str]
    labels: NotRequired[list[int]]
    labelledby: NotRequired[list[int]]
    owns: NotRequired[list[int]]
    before: NotRequired[list[str] | None]
    after: NotRequired[list[str] | None]
    childCount: NotRequired[int]
    opacity: NotRequired[float]
    clip: NotRequired[str]
    clipPath: NotRequired[str]
    layoutArea: NotRequired[float]
    ink: NotRequired[Ink | None]
    corner: NotRequired[Point | None]
    viewport: NotRequired[Point | None]


Row = tuple[int, int | None, str, dict[str, str], int, int, int, list[str | int] | None, More]


class Captured(TypedDict):
    rows: list[Row]
    found: list[int]
    total: int
    scopeMissing: bool
    modal: int | None
    cut: NotRequired[bool]


class PathStep(TypedDict):
    tag: str
    id: str
    place: int


class Aimed(TypedDict):
    id: int
    path: list[PathStep]
    offsets: list[Point]


class Scene(TypedDict):
    page: Captured
    spot: Aimed
    hovered: NotRequired[Aimed | None]


class RawInput(TypedDict):
    kind: Literal["person"]
    what: InputKind
    action: str
    url: str
    value: NotRequired[str | None]
    modifiers: NotRequired[list[str]]
    files: NotRequired[list[Upload]]
    scene: NotRequired[Scene | None]


PageMessage = PageHello | PageReport | PageNotice | PageReply | RawInput

ControlSort = Literal["line", "lines", "picker", "select", "toggle", "file", "control", "other"]


class Control(TypedDict):
    id: int
    sort: ControlSort
    anchor: dict[str, Any]
    role: str
    name: str
    text: str
    fieldName: str
    sensitive: bool
    visible: bool
    source: str
    chosen: list[str]
    isMultiple: bool
    offset: Point


class PersonInput(TypedDict):
    kind: Literal["person"]
    what: InputKind
    action: str
    url: str
    value: NotRequired[str | None]
    modifiers: NotRequired[list[str]]
    files: NotRequired[list[Upload]]
    document: str
    control: NotRequired[Control | None]
    hovered: NotRequired[Control | None]
    pageText: NotRequired[str | None]


Relation = Literal["labels", "labelledby", "owns"]


class StatusArguments(TypedDict):
    origins: list[str]
    afterFrame: bool


Scheduling = Literal[
    "timer",
    "interval",
    "frozen timer",
    "text timer",
    "refresh timer",
    "frame",
    "request",
    "animation",
    "awaited animation",
    "view transition",
    "api",
    "frame load",
    "storage",
    "message",
    "window message",
    "navigation",
    "hash change",
    "page load",
    "resource",
    "script",
    "connection",
    "socket answer",
    "standing timer",
    "worker",
    "hydration",
]


class Scheduled(TypedDict):
    id: NotRequired[str]
    api: NotRequired[str]
    isFirstTick: NotRequired[bool]
    idleTicks: NotRequired[int]
    isHeard: NotRequired[bool]
    isRunning: NotRequired[bool]
    lastOpacity: NotRequired[str]
    hasText: NotRequired[bool]
    hasRuntime: NotRequired[bool]
    isTakenOver: NotRequired[bool]
    kind: Scheduling
    trail: Trail
    dueMs: float


class Status(TypedDict):
    documentId: str
    seq: int
    url: str
    title: str
    hidden: bool
    work: list[Scheduled]
    scheduled: bool
    unwatchedStores: list[str]
    busy: int
    calm: bool


class Whereabouts(TypedDict):
    url: str
    route: str
    title: str
    platform: str


class SearchArguments(TypedDict):
    scope: NotRequired[str | int | list[int] | None]
    ids: NotRequired[list[int] | None]
    selector: NotRequired[str | None]
    nameHint: NotRequired[str | None]
    text: NotRequired[str | None]
    component: NotRequired[str | None]
    parts: NotRequired[str | None]
    limit: NotRequired[int | None]


class CaptureArguments(TypedDict):
    scope: NotRequired[str | int | list[int] | None]
    budget: int
    always: str


class RecaptureArguments(TypedDict):
    scope: NotRequired[str | int | list[int] | None]
    budget: int
    always: str
    known: int


class Recaptured(TypedDict):
    number: int
    changed: Captured | None


class Scoped(TypedDict):
    scope: NotRequired[str | int | list[int] | None]


class Scroller(TypedDict):
    scrollHeight: int
    clientHeight: int
    filled: float
    lines: int


class Regions(TypedDict):
    closedShadowRoots: int
    foreignFrames: int
    scrollers: list[Scroller]
    declaredRows: list[tuple[float | None, int]]


class SelectorArguments(TypedDict):
    selector: str


class One(TypedDict):
    id: int


class AimArguments(TypedDict):
    id: int
    scroll: bool
    position: NotRequired[Point | None]


class Box(TypedDict):
    x: float
    y: float
    width: float
    height: float


class Obstruction(TypedDict):
    node: Brief
    height: int
    sharesParent: bool


class Motion(TypedDict):
    properties: list[str]
    endless: bool


class Aim(TypedDict):
    x: float
    y: float
    box: Box
    scrolled: bool
    receiver: int | None
    cover: Obstruction | None
    motions: list[Motion]


class AtArguments(TypedDict):
    id: int
    x: float
    y: float


class SightArguments(TypedDict):
    ids: list[int]
    text: NotRequired[str | None]


class ClippedEdge(TypedDict):
    distance: float
    overflow: str
    room: float
    wasScrolled: bool


class Layer(TypedDict):
    id: int
    color: str
    image: str
    opacity: float
    blends: bool
    inBox: bool
    pictured: bool
    exits: list[tuple[float, float]]


class TextStyle(TypedDict):
    color: str
    outlined: bool
    size: float


class VisibilitySample(TypedDict):
    overhangs: list[ClippedEdge]
    missed: bool
    above: list[Layer]
    beneath: list[Layer]
    onWhite: bool
    opacity: float
    filters: list[str]
    lettering: TextStyle | None


class Writing(TypedDict):
    x: float
    y: float
    width: float
    height: float
    text: str
    field: NotRequired[int | None]


class Writings(TypedDict):
    items: list[Writing]
    scroll: Point


class PictureArguments(TypedDict):
    known: list[str]
    target: NotRequired[int | None]


class Picture(TypedDict):
    url: str
    width: int
    height: int
    isDark: bool
    cut: bool
    tree: str
    strings: list[str]
    uses: list[str]
    assets: dict[str, str]


class PicturedField(TypedDict):
    node: Brief
    strings: list[int]


class RawPicture(TypedDict):
    picture: Picture
    fields: list[PicturedField]


class ListedStep(TypedDict):
    action: str
    title: str
    checks: list[str]
    problem: NotRequired[str]


class Bar(TypedDict):
    name: str
    phase: Literal["recording", "saving", "saved"]
    steps: list[ListedStep]
    message: NotRequired[str]
    isProblem: NotRequired[bool]


class BarArguments(TypedDict):
    bar: NotRequired[Bar | None]


class Chooser(TypedDict):
    multiple: bool


class ManyArguments(TypedDict):
    ids: list[int]


class Place(TypedDict):
    file: str
    line: NotRequired[int | None]
    column: NotRequired[int | None]


class Origin(TypedDict):
    adapter: NotRequired[str]
    componentStack: list[str]
    source: NotRequired[Place | None]


class ScrollArguments(TypedDict):
    id: NotRequired[int | None]
    share: NotRequired[float | None]


class BeginArguments(TypedDict):
    id: int
    actionId: str
    real: bool
    aimedAt: NotRequired[int | None]
    dialog: str
    sensitive: NotRequired[bool]


class ControlState(TypedDict):
    attached: bool
    focused: int | None
    value: NotRequired[Any]
    checked: NotRequired[str | None]


GestureName = Literal[
    "fire",
    "hover",
    "focus",
    "focusNearest",
    "blur",
    "selectText",
    "moveCaret",
    "edit",
    "setValue",
    "step",
    "commit",
    "choose",
    "setFiles",
    "catchChooser",
    "answerChooser",
    "startDrag",
    "submit",
    "dismiss",
    "reveal",
]


class Gesture(TypedDict):
    id: NotRequired[int | None]
    at: NotRequired[Point | None]
    kind: NotRequired[str]
    type: NotRequired[str]
    init: NotRequired[dict[str, Any]]
    toEnd: NotRequired[bool]
    how: NotRequired[list[str]]
    command: NotRequired[str]
    text: NotRequired[str | None]
    value: NotRequired[str]
    by: NotRequired[int]
    options: NotRequired[list[int]]
    files: NotRequired[list[dict[str, str]]]
    data: NotRequired[dict[str, str] | None]
    submitter: NotRequired[int | None]


class GestureArguments(TypedDict):
    name: GestureName
    details: Gesture


class EndArguments(TypedDict):
    id: NotRequired[int | None]


class Ending(TypedDict):
    attached: bool
    focused: int | None
    value: NotRequired[Any]
    checked: NotRequired[str | None]
    framed: bool
    missed: bool
    hidden: bool
    defaultPrevented: bool


class NavigateArguments(TypedDict):
    actionId: str
    url: NotRequired[str | None]
    reload: bool


class StoreSearch(TypedDict):
    props: list[str]
    vueRoots: str
    members: list[str]


class Candidate(TypedDict):
    id: int
    foundIn: Literal["prop", "hook", "pinia"]
    key: str
    members: list[str]


class AdoptArguments(TypedDict):
    stores: list[tuple[int, str]]


class StateArguments(TypedDict):
    store: NotRequired[str | None]
    path: NotRequired[str | None]
    depth: NotRequired[int | None]
    exact: NotRequired[bool]


class StoreReading(TypedDict):
    store: str
    found: bool
    value: NotRequired[Any]
    cut: NotRequired[bool]
    error: NotRequired[str | None]
    keys: NotRequired[list[str]]
    totalKeys: NotRequired[int]


class States(TypedDict):
    storeNames: list[str]
    results: list[StoreReading]


class StorageArguments(TypedDict):
    area: Area


class RunningAnimation(TypedDict):
    name: str
    playState: str
    durationMs: NotRequired[Any]
    progress: NotRequired[float | None]
    endless: bool
    node: NotRequired[Brief | None]


class ClockArguments(TypedDict):
    freeze: NotRequired[bool | None]
    advanceMs: NotRequired[int | None]
    reset: NotRequired[bool | None]


ActionName = Literal[
    "click",
    "dblclick",
    "hover",
    "focus",
    "blur",
    "scrollIntoView",
    "clear",
    "fill",
    "type",
    "select",
    "check",
    "uncheck",
    "submit",
    "press",
    "upload",
    "drag",
]


class TextRead(TypedDict):
    kind: Literal["text"]
    contains: str
    scope: str | None
    hiddenToo: bool
    ignoreCase: bool
    exhaustive: bool
    ofScope: NotRequired[bool]
    whole: NotRequired[bool]


ElementState = Literal[
    "present", "visible", "hidden", "enabled", "disabled", "checked", "expanded", "focused", "inViewport", "pressed"
]


class ElementRead(TypedDict):
    kind: Literal["element"]
    query: dict[str, Any]
    state: ElementState
    exhaustive: bool


class StateRead(TypedDict):
    kind: Literal["state"]
    store: str | None
    path: str


class StorageRead(TypedDict):
    kind: Literal["storage"]
    area: Area
    key: str


Read = TextRead | ElementRead | StateRead | StorageRead


class Descriptor(TypedDict):
    ref: str
    role: str
    name: str
    states: list[str]
    visible: bool
    value: NotRequired[str]
    text: NotRequired[str]
    testid: NotRequired[str]
    attrs: NotRequired[dict[str, str | None]]
    source: NotRequired[Place | None]
    component: NotRequired[str | None]
    similarity: NotRequired[float]
    within: NotRequired[str]


class Cover(TypedDict):
    role: str
    name: str
    ref: str
    tag: str


class Obstacle(TypedDict):
    kind: Literal["hidden", "disabled", "read-only", "inert", "out of reach", "covered", "moving"]
    by: NotRequired[Cover | None]


Region = Literal["closed-shadow-root", "cross-origin-frame", "virtual-list", "http-only"]


class Reading(TypedDict):
    error: NotRequired[str | None]
    count: NotRequired[int]
    present: NotRequired[int]
    samples: NotRequired[list[Descriptor]]
    near: NotRequired[list[Descriptor]]
    text: NotRequired[str]
    scopeMissing: NotRequired[bool]
    cut: NotRequired[bool]
    live: NotRequired[bool]
    unread: NotRequired[list[Region]]
    value: NotRequired[str | None]
    httpOnly: NotRequired[bool]
    storeNames: NotRequired[list[str]]
    results: NotRequired[list[StoreReading]]


class Prepared(TypedDict):
    url: str
    element: Descriptor
    sensitive: bool
    fieldName: str
    enabled: bool
    anchor: NotRequired[dict[str, Any] | None]
    toAnchor: NotRequired[dict[str, Any] | None]
    obstacle: NotRequired[Obstacle | None]
    baseline: NotRequired[dict[str, Reading]]
    secrets: NotRequired[list[str]]
    picture: NotRequired[Picture | None]


class Input(TypedDict):
    kind: Literal["click", "move", "down", "up", "press", "insert", "type", "hold"]
    x: NotRequired[float]
    y: NotRequired[float]
    count: NotRequired[int]
    ms: NotRequired[int]
    text: NotRequired[str]
    modifiers: NotRequired[list[str]]


class Effect(TypedDict):
    framed: NotRequired[bool]
    hidden: NotRequired[bool]
    missed: NotRequired[bool]
    defaultPrevented: NotRequired[bool]
    valueChanged: NotRequired[bool]
    focusMoved: NotRequired[str | None]
    scrolledIntoView: NotRequired[bool]
    alreadyAtValue: NotRequired[bool]
    warning: NotRequired[str | None]


class Progress(TypedDict):
    input: NotRequired[Input | None]
    effect: NotRequired[Effect | None]


WorkKind = Literal[
    "timer",
    "frozen timer",
    "refresh timer",
    "frame",
    "request",
    "animation",
    "browser job",
    "task",
    "frame load",
    "storage",
    "message",
    "navigation",
    "page load",
    "resource",
    "script",
    "connection",
    "socket answer",
    "worker",
    "standing timer",
    "hydration",
]


class Work(TypedDict):
    origin: str
    traced: NotRequired[bool]
    fromPoll: NotRequired[bool]
    kind: WorkKind
    dueMs: float
    id: NotRequired[str]


class PageStatus(TypedDict):
    documentId: NotRequired[str]
    seq: NotRequired[int]
    url: str
    title: NotRequired[str]
    hidden: NotRequired[bool]
    blank: NotRequired[bool]
    pending: NotRequired[list[Work]]
    scheduled: NotRequired[bool]
    unwatchedStores: NotRequired[list[str]]
    busy: NotRequired[int]
    calm: NotRequired[bool]
    readings: NotRequired[dict[str, Reading]]


class Piece(TypedDict):
    role: str
    name: NotRequired[str]
    value: NotRequired[str]
    href: NotRequired[str]
    states: NotRequired[list[str]]
    options: NotRequired[list[str]]
    source: NotRequired[str]
    holder: NotRequired[str]
    group: NotRequired[int]
    floats: NotRequired[bool]


class Contents(TypedDict):
    url: str
    title: str
    pieces: list[Piece]
    cut: bool
    moving: bool


class Legible(TypedDict):
    secretFields: list[Box]
    secrets: list[str]
    others: list[Writing]
    scroll: Point


class Offer(TypedDict):
    ref: str
    tag: str
    role: str
    name: str
    attrs: dict[str, str]
    isField: NotRequired[bool]
    submits: NotRequired[bool]
    group: NotRequired[int]
    action: NotRequired[str]
    opens: NotRequired[str | None]
    dangerous: NotRequired[bool]
    row: NotRequired[str]
    placeInRow: NotRequired[int]
    value: NotRequired[str]
    checked: NotRequired[bool]
    options: NotRequired[list[str]]
    hint: NotRequired[str]


class Surveyed(TypedDict):
    url: str
    heading: str
    lines: list[str]
    offers: list[Offer]
    hiddenLinks: list[str]
    hiddenForms: NotRequired[list[str]]
    hiddenButtons: NotRequired[list[str]]


class Commands(Protocol[D]):
    def prepare(
        self,
        document: D,
        /,
        action_id: str,
        target: dict[str, Any],
        action: ActionName,
        args: dict[str, Any],
        real: bool,
        reads: dict[str, Read],
        wants_anchor: bool,
        last_try: bool,
        danger_words: list[str],
        known_assets: list[str] | None,
    ) -> Generator[Any, Any, Prepared]: ...
    def take_picture(self, document: D, /, known_assets: list[str]) -> Generator[Any, Any, Picture | None]: ...
    def proceed(self, document: D, /) -> Generator[Any, Any, Progress]: ...
    def read_page(
        self, document: D, /, origins: list[str], reads: dict[str, Read], explain: bool, blank: bool, after_frame: bool
    ) -> Generator[Any, Any, PageStatus]: ...
    def snapshot(
        self, document: D, /, mode: Literal["full", "interactive", "status"], scope: str | None, diff: bool
    ) -> Generator[Any, Any, dict[str, Any]]: ...
    def read_contents(self, document: D, /, without: list[str]) -> Generator[Any, Any, Contents]: ...
    def find(
        self, document: D, /, locator: dict[str, Any], limit: int, attrs: list[str] | None
    ) -> Generator[Any, Any, dict[str, Any]]: ...
    def inspect(self, document: D, /, ref: str) -> Generator[Any, Any, dict[str, Any]]: ...
    def read_component(self, document: D, /, ref: str) -> Generator[Any, Any, dict[str, Any]]: ...
    def box_of(self, document: D, /, ref: str) -> Generator[Any, Any, dict[str, Any]]: ...
    def read_legible(self, document: D, /) -> Generator[Any, Any, Legible]: ...
    def anchor_of(self, document: D, /, ref: str) -> Generator[Any, Any, dict[str, Any]]: ...
    def list_controls(
        self, document: D, /, scope: str | None, danger_words: list[str]
    ) -> Generator[Any, Any, list[dict[str, Any]]]: ...
    def survey(self, document: D, /, danger_words: list[str]) -> Generator[Any, Any, Surveyed]: ...
    def list_animations(self, document: D, /) -> Generator[Any, Any, list[dict[str, Any]]]: ...
    def list_scripts(self, document: D, /) -> Generator[Any, Any, list[str]]: ...
    def scroll_list(self, document: D, /, container: str | None, share: float | None) -> Generator[Any, Any, bool]: ...
    def navigate(self, document: D, /, action_id: str, url: str | None, reload: bool) -> Generator[Any, Any, None]: ...
    def read_state(
        self, document: D, /, store: str | None, path: str | None, depth: int | None
    ) -> Generator[Any, Any, States]: ...
    def read_storage(self, document: D, /, area: Area) -> Generator[Any, Any, dict[str, str]]: ...
    def read_capabilities(self, document: D, /) -> Generator[Any, Any, Any]: ...
    def set_clock(
        self, document: D, /, freeze: bool | None, advance_ms: int | None, reset: bool | None
    ) -> Generator[Any, Any, dict[str, Any]]: ...
    def show_recorder(self, document: D, /, bar: Bar | None) -> Generator[Any, Any, None]: ...
