"""What the middleware reports about a request that the app's server handled."""

from typing import Literal

from reticle.host.protocol.model import Camel
from reticle.host.protocol.vocabulary import Channel

Operation = Literal["select", "insert", "update", "delete"]
ServerTap = Literal["logs", "mail", "background", "django", "flask", "sql", "templates"]

SERVER_TAP_COVERS: dict[ServerTap, tuple[Channel, ...]] = {
    "logs": ("server", "error"),
    "mail": ("server",),
    "background": ("server", "work"),
    "django": ("server", "error"),
    "flask": ("server", "error"),
    "sql": ("server",),
    "templates": (),
}
PROXY_ID = "proxy-"
"""Begins the id of a request that was seen only from outside the app's server."""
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
    severe: bool = True
    """False for one that was logged below the error level."""


class Logged(Camel):
    level: Literal["warning", "error", "critical"]
    logger: str
    message: str
    source: str | None = None


class Statement(Camel):
    op: Operation
    table: str | None = None
    sql: str
    rows: int | None = None
    committed: bool | None = None
    ms: float = 0
    source: str | None = None


class Mail(Camel):
    to: list[str]
    subject: str
    links: list[str] = []


class Handled(Camel):
    kind: Literal["handled"] = "handled"
    id: str
    method: str
    url: str
    status: int = 0
    ms: float = 0
    is_document: bool = False
    location: str | None = None
    attachment: bool = False
    unstamped: bool = False
    """An exception passed the middleware, so the answer that the page got carries no id."""
    handler: Handler | None = None
    templates: list[str] = []
    files: list[str] = []
    exceptions: list[Raised] = []
    logs: list[Logged] = []
    sql: list[Statement] = []
    mail: list[Mail] = []
    sql_hooked: bool = False
    failed_taps: list[ServerTap] = []
    cut: bool = False
    open: bool = False
    """Work that the request started is still running; another report will follow."""
