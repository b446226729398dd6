"""What the agent in the app's server reports, and what it is asked.

A unit is one piece of server work: a request, a socket's message, or one attempt at a job.
Times are milliseconds since 1970, and are compared only with others of that kind.
"""

from typing import Annotated, Any, Literal

from reticle.host.protocol.model import Camel, Stamp
from reticle.host.protocol.vocabulary import Channel

Dialect = Literal["sqlite", "postgres", "mysql", "other"]
Queue = Literal["celery", "rq", "huey", "dramatiq", "django.tasks", "bullmq", "process"]
"""A child process is followed as a job is."""
ServerTap = Literal[
    "logs", "mail", "background", "django", "flask", "sql", "templates", "calls", "jobs", "sockets", "requests"
]
Sort = Literal["sql", "mail", "call", "job", "any", "error"]
"""Of what a server does. `any` is each of those before it."""
CaughtBy = Literal["name", "blanket", "nobody"]
"""`blanket` is a handler that takes every exception, and `nobody` a future whose result was not taken."""
Nature = Literal[
    "defect", "mistake", "bad statement", "failed work", "missing file", "missing module", "network", "refusal", "other"
]
"""What an exception's class says of it, in any language. No input causes a `defect`, such as an undefined name.
A `mistake` is a wrong type, key or value, or a statement that the database refused."""
LapseSort = Literal["never awaited", "undefined variable", "command failed"]
JobEnd = Literal["ok", "failed", "retry", "skipped"]
Fault = Literal["mail", "hand-over", "job-twice"]
"""A request's mail cannot be sent, its jobs cannot be handed over, or each of them is handed over twice."""

BACK_END: tuple[Channel, ...] = ("sql", "mail", "call", "job")
SERVER_TAP_COVERS: dict[ServerTap, tuple[Channel, ...]] = {
    "logs": ("server", "error"),
    "mail": ("mail",),
    "background": ("server", "work"),
    "django": ("server", "error"),
    "flask": ("server", "error"),
    "sql": ("sql",),
    "templates": (),
    "calls": ("call", "outcome"),
    "jobs": ("server", "work"),
    "sockets": ("server", "error"),
    "requests": ("server",),
}
PROXY_ID = "proxy-"
"""Begins the id of a request that was seen only from outside the app's server."""
FAULT_HEADER = "x-reticle-fault"
"""Names the `Fault` that a stage's agent is to cause in this request."""
SERVER_TIMING_NAME = "reticle"
"""Of the `Server-Timing` entry that holds a request's id."""


class Handler(Camel):
    file: str | None = None
    line: int | None = None
    name: str


class Raised(Camel):
    type: str
    message: str
    source: str | None = None
    traceback: list[str] = []
    at: float = 0
    severe: bool = True
    """False for one that was logged below the error level."""


class Caught(Raised):
    """One that the project's own code caught."""

    nature: Nature = "other"
    caught_at: str | None = None
    by: CaughtBy
    only_asks: bool = False
    """The code that the handler guards only looks something up, converts it or tidies up."""
    is_deliberate: bool = False
    """A `raise` in the project's code raised it."""


class Lapse(Camel):
    """Something that went wrong with no exception."""

    sort: LapseSort
    what: str
    source: str | None = None


class Logged(Camel):
    level: Literal["warning", "error", "critical"]
    logger: str
    message: str
    source: str | None = None


class Statement(Camel):
    sql: str
    """With `?` for each value."""
    dialect: Dialect = "other"
    rows: int | None = None
    values: list[str] = []
    """A write's short values. They help to find its rows, and are never shown."""
    times: int | None = 1
    """How many sets of values it ran with."""
    failed: bool = False
    committed: bool = False
    at: float = 0
    ms: float = 0
    source: str | None = None


class Mail(Camel):
    to: list[str]
    subject: str
    links: list[str] = []
    bodies: list[str] | None = None
    cut: bool = False
    at: float = 0
    source: str | None = None


class Call(Camel):
    """A request that the server sent. With neither `status` nor `error`, it has not ended."""

    method: str
    url: str
    status: int | None = None
    error: str | None = None
    content_type: str | None = None
    request_body: str | None = None
    request_cut: bool = False
    response_body: str | None = None
    response_cut: bool = False
    server_timing: str | None = None
    at: float = 0
    ms: float = 0
    source: str | None = None


class Started(Camel):
    """A job that a unit put on a queue."""

    queue: Queue
    key: str
    """The queue's own id for it, so that no message has to be changed."""
    name: str
    at: float
    due_ms: float = 0
    worker: str = ""
    """A command that starts a worker for it."""
    source: str | None = None


class Attempt(Camel):
    queue: Queue
    key: str
    name: str
    end: JobEnd | None = None
    retry_ms: float = 0


class Socket(Camel):
    id: str
    url: str
    opened_at: float


class Received(Camel):
    socket: Socket
    number: int
    """The first message of a socket is 1."""


class Unwatched(Camel):
    what: str
    hides: Sort


class Handled(Camel):
    """A unit. It is a request unless it has `job`, `message` or `stray`."""

    kind: Literal["handled"] = "handled"
    id: str
    process: str = ""
    began: float = 0
    job: Attempt | None = None
    message: Received | None = None
    stray: bool = False
    """An error outside any unit."""
    method: str = ""
    url: str = ""
    status: int = 0
    ms: float = 0
    is_document: bool = False
    location: str | None = None
    attachment: bool = False
    forwarded: bool = False
    unstamped: bool = False
    """An exception passed the agent, so the answer that the page got carries no id."""
    handler: Handler | None = None
    templates: list[str] = []
    files: list[str] = []
    lines: dict[str, list[int]] | None = None
    """Those of the project's that it ran, if they were recorded. Line 0 stands for a template as a whole, and a
    negative one for a part of a line."""
    used: list[str] = []
    """The routes that it took, as "file:line", and the classes that a framework used for it, as "file:Name"."""
    exceptions: list[Raised] = []
    caught: list[Caught] = []
    lapses: list[Lapse] = []
    logs: list[Logged] = []
    sql: list[Statement] = []
    mail: list[Mail] = []
    unsent: list[Raised] = []
    """Why mail was not sent."""
    calls: list[Call] = []
    started: list[Started] = []
    unwatched: list[Unwatched] = []
    failed_taps: list[ServerTap] = []
    cut: bool = False
    open: bool = False
    """Work that it started is still running; another report will follow."""
    lingers: bool = False
    """Only a library's own work is."""
    stale: Annotated[list[str], Stamp] = []
    """Files that changed after its process had read them."""

    @property
    def handler_at(self) -> str | None:
        return f"{self.handler.file}:{self.handler.line}" if self.handler and self.handler.file else None

    @property
    def did_anything(self) -> bool:
        return any((self.exceptions, self.logs, self.sql, self.mail, self.calls, self.started))


class Database(Camel):
    """`name` is a file's path for SQLite, and empty for one in memory. `host` may be the folder of a socket."""

    dialect: Dialect
    name: str
    host: str = ""
    port: int = 0
    user: str = ""
    password: str = ""


class StartUp(Camel):
    """What a process ran outside its units."""

    lines: dict[str, list[int]]
    called: list[str]
    """The files of which a function ran."""
    is_seed: bool
    settings: list[str] = []
    """Those that a request has read, or that a library built the app from."""


class Process(Camel):
    """Sent first, and again when it changes."""

    kind: Literal["process"] = "process"
    id: str
    serves: bool = False
    works: list[Queue] = []
    """The queues that it takes jobs from."""
    watched: list[str] = []
    unwatched: list[Unwatched] = []
    failed_taps: list[ServerTap] = []
    sockets: list[Socket] = []
    databases: list[Database] = []
    stage: str = ""
    started: StartUp | None = None
    loaded: dict[str, float] = {}
    """When it read each of the project's modules."""
    counts_lines: bool = False
    """It knows its lines only for the whole process, and gives them in answer to `LINES`."""
    compiles: bool = False
    """It is a dev server that compiles a page when that is first asked for."""
    is_compiling: bool = False
    """A request is waiting for that."""


class CoveredScript(Camel):
    """A script that holds code of the project's. Only its first report has `text`, and `file` or `source_map`."""

    id: str
    functions: list[dict[str, Any]]
    """V8's counts since the last report: https://chromedevtools.github.io/devtools-protocol/tot/Profiler/"""
    text: str | None = None
    file: str | None = None
    source_map: dict[str, Any] | None = None
    """Its sources are named from the project's folder, and are empty for a library."""


class Covered(Camel):
    """The answer to `LINES`. A process also sends one before its first unit, and as it ends."""

    kind: Literal["covered"] = "covered"
    process: str
    scripts: list[CoveredScript]
    during: Literal["seed", "start-up", "units"]
    is_answer: bool = False
    is_whole: bool = True


class Catalog(Camel):
    """The answer to `TABLES`."""

    kind: Literal["catalog"] = "catalog"
    process: str
    tables: list[str]
    is_whole: bool
    is_left_to_host: bool = False
    """It lists none of those in the process's `databases`, where the host can look for itself."""


class Parameter(Camel):
    name: str
    pattern: str
    """A regular expression for what it takes."""


class Route(Camel):
    path: str
    """With `<name>` for each parameter."""
    handler: Handler
    takes_get: bool
    parameters: list[Parameter] = []
    owner: Handler | None = None
    """The project's class, where the view is one."""
    table: str | None = None
    """Of the records that it shows, where the view says so."""


class Routes(Camel):
    """The answer to `ROUTES`."""

    kind: Literal["routes"] = "routes"
    routes: list[Route]


class NewUser(Camel):
    """Asks an agent on a stage to make this user."""

    name: str
    email: str
    password: str
    is_admin: bool


class MadeUser(Camel):
    """The answer to `NewUser`."""

    kind: Literal["user"] = "user"
    is_django: bool
    error: str | None = None


class KeepCaches(Camel):
    """Asks an agent on a stage to save the app's caches in memory, or to put them back."""

    action: Literal["save", "restore"]
    name: str


class CachesDone(Camel):
    """The answer to `KeepCaches`."""

    kind: Literal["caches"] = "caches"


TABLES = "tables"
ROUTES = "routes"
LINES = "lines"
"""Questions that the host puts to an agent, each on a line. The others are `NewUser` and `KeepCaches`."""
