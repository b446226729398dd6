"""Generated from reticle.host.protocol by `python3 build.py protocol`. Do not edit."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, TypedDict

if TYPE_CHECKING:
    from typing import NotRequired

PROXY_ID = "proxy-"
FAULT_HEADER = "x-reticle-fault"
SERVER_TIMING_NAME = "reticle"
TABLES = "tables"
ROUTES = "routes"
MAX_BODY = 65536

Queue = Literal["celery", "rq", "huey", "dramatiq", "django.tasks", "bullmq", "process"]

JobEnd = Literal["ok", "failed", "retry", "skipped"]


class Attempt(TypedDict):
    queue: Queue
    key: str
    name: str
    end: NotRequired[JobEnd | None]
    retryMs: NotRequired[float]


class Socket(TypedDict):
    id: str
    url: str
    openedAt: float


class Received(TypedDict):
    socket: Socket
    number: int


class Handler(TypedDict):
    file: NotRequired[str | None]
    line: NotRequired[int | None]
    name: str


class Raised(TypedDict):
    type: str
    message: str
    source: NotRequired[str | None]
    traceback: NotRequired[list[str]]
    at: NotRequired[float]
    severe: NotRequired[bool]


Nature = Literal[
    "defect", "mistake", "bad statement", "failed work", "missing file", "missing module", "network", "refusal", "other"
]

CaughtBy = Literal["name", "blanket", "nobody"]


class Caught(TypedDict):
    type: str
    message: str
    source: NotRequired[str | None]
    traceback: NotRequired[list[str]]
    at: NotRequired[float]
    severe: NotRequired[bool]
    nature: NotRequired[Nature]
    caughtAt: NotRequired[str | None]
    by: CaughtBy
    onlyAsks: NotRequired[bool]
    isDeliberate: NotRequired[bool]


LapseSort = Literal["never awaited", "undefined variable", "command failed"]


class Lapse(TypedDict):
    sort: LapseSort
    what: str
    source: NotRequired[str | None]


class Logged(TypedDict):
    level: Literal["warning", "error", "critical"]
    logger: str
    message: str
    source: NotRequired[str | None]


Dialect = Literal["sqlite", "postgres", "mysql", "other"]


class Statement(TypedDict):
    sql: str
    dialect: NotRequired[Dialect]
    rows: NotRequired[int | None]
    values: NotRequired[list[str]]
    times: NotRequired[int | None]
    failed: NotRequired[bool]
    committed: NotRequired[bool]
    at: NotRequired[float]
    ms: NotRequired[float]
    source: NotRequired[str | None]


class Mail(TypedDict):
    to: list[str]
    subject: str
    links: NotRequired[list[str]]
    bodies: NotRequired[list[str] | None]
    cut: NotRequired[bool]
    at: NotRequired[float]
    source: NotRequired[str | None]


class Call(TypedDict):
    method: str
    url: str
    status: NotRequired[int | None]
    error: NotRequired[str | None]
    contentType: NotRequired[str | None]
    requestBody: NotRequired[str | None]
    requestCut: NotRequired[bool]
    responseBody: NotRequired[str | None]
    responseCut: NotRequired[bool]
    serverTiming: NotRequired[str | None]
    at: NotRequired[float]
    ms: NotRequired[float]
    source: NotRequired[str | None]


class Started(TypedDict):
    queue: Queue
    key: str
    name: str
    at: float
    dueMs: NotRequired[float]
    worker: NotRequired[str]
    source: NotRequired[str | None]


Sort = Literal["sql", "mail", "call", "job", "any", "error"]


class Unwatched(TypedDict):
    what: str
    hides: Sort


ServerTap = Literal[
    "logs", "mail", "background", "django", "flask", "sql", "templates", "calls", "jobs", "sockets", "requests"
]


class Handled(TypedDict):
    kind: NotRequired[Literal["handled"]]
    id: str
    process: NotRequired[str]
    began: NotRequired[float]
    job: NotRequired[Attempt | None]
    message: NotRequired[Received | None]
    stray: NotRequired[bool]
    method: NotRequired[str]
    url: NotRequired[str]
    status: NotRequired[int]
    ms: NotRequired[float]
    isDocument: NotRequired[bool]
    location: NotRequired[str | None]
    attachment: NotRequired[bool]
    forwarded: NotRequired[bool]
    unstamped: NotRequired[bool]
    handler: NotRequired[Handler | None]
    templates: NotRequired[list[str]]
    files: NotRequired[list[str]]
    lines: NotRequired[dict[str, list[int]] | None]
    used: NotRequired[list[str]]
    exceptions: NotRequired[list[Raised]]
    caught: NotRequired[list[Caught]]
    lapses: NotRequired[list[Lapse]]
    logs: NotRequired[list[Logged]]
    sql: NotRequired[list[Statement]]
    mail: NotRequired[list[Mail]]
    unsent: NotRequired[list[Raised]]
    calls: NotRequired[list[Call]]
    started: NotRequired[list[Started]]
    unwatched: NotRequired[list[Unwatched]]
    failedTaps: NotRequired[list[ServerTap]]
    cut: NotRequired[bool]
    open: NotRequired[bool]
    lingers: NotRequired[bool]


class Database(TypedDict):
    dialect: Dialect
    name: str
    host: NotRequired[str]
    port: NotRequired[int]
    user: NotRequired[str]
    password: NotRequired[str]


class StartUp(TypedDict):
    lines: dict[str, list[int]]
    called: list[str]
    isSeed: bool
    settings: NotRequired[list[str]]


class Process(TypedDict):
    kind: NotRequired[Literal["process"]]
    id: str
    serves: NotRequired[bool]
    works: NotRequired[list[Queue]]
    watched: NotRequired[list[str]]
    unwatched: NotRequired[list[Unwatched]]
    failedTaps: NotRequired[list[ServerTap]]
    sockets: NotRequired[list[Socket]]
    databases: NotRequired[list[Database]]
    stage: NotRequired[str]
    started: NotRequired[StartUp | None]
    loaded: NotRequired[dict[str, float]]
    countsLines: NotRequired[bool]
    compiles: NotRequired[bool]
    isCompiling: NotRequired[bool]


class Catalog(TypedDict):
    kind: NotRequired[Literal["catalog"]]
    process: str
    tables: list[str]
    isWhole: bool
    isLeftToHost: NotRequired[bool]


class Parameter(TypedDict):
    name: str
    pattern: str


class Route(TypedDict):
    path: str
    handler: Handler
    takesGet: bool
    parameters: NotRequired[list[Parameter]]
    owner: NotRequired[Handler | None]
    table: NotRequired[str | None]


class Routes(TypedDict):
    kind: NotRequired[Literal["routes"]]
    routes: list[Route]


class NewUser(TypedDict):
    name: str
    email: str
    password: str
    isAdmin: bool


class MadeUser(TypedDict):
    kind: NotRequired[Literal["user"]]
    isDjango: bool
    error: NotRequired[str | None]


Fault = Literal["mail", "hand-over", "job-twice"]

Fence = Literal["supervisor", "seatbelt", "none"]


class StageSetup(TypedDict):
    id: str
    port: int
    token: str
    fence: Fence
    original: str
    folder: str
    writable: list[str]
    caches: str
    authority: str
    movedPorts: NotRequired[dict[str, int]]
    clock: NotRequired[str]


class Opening(TypedDict):
    kind: NotRequired[Literal["opening"]]
    path: str
    isQueue: NotRequired[bool]


class Connecting(TypedDict):
    kind: NotRequired[Literal["connecting"]]
    host: str
    port: NotRequired[int]
    speaks: NotRequired[Literal["postgres", "smtp", "smtps"] | None]


class Writing(TypedDict):
    kind: NotRequired[Literal["writing"]]
    path: str
    realPath: str


class Running(TypedDict):
    kind: NotRequired[Literal["running"]]
    sort: Literal["program", "library"]
    name: str


Question = Opening | Connecting | Writing | Running


class Ruling(TypedDict):
    path: NotRequired[str]
    port: NotRequired[int]
    refusal: NotRequired[str]
    lasts: NotRequired[bool]


class KeepCaches(TypedDict):
    action: Literal["save", "restore"]
    name: str


class CachesDone(TypedDict):
    kind: NotRequired[Literal["caches"]]
