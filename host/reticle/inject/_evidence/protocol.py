"""Generated from reticle.host.protocol by `python3 build.py protocol`. Do not edit."""

from typing import Literal, NotRequired, TypedDict

PROXY_ID = "proxy-"
SERVER_TIMING_NAME = "reticle"


class Handler(TypedDict):
    file: NotRequired[str | None]
    line: NotRequired[int | None]
    name: str


class Raised(TypedDict):
    type: str
    message: str
    source: NotRequired[str | None]
    traceback: NotRequired[list[str]]
    severe: NotRequired[bool]


class Logged(TypedDict):
    level: Literal["warning", "error", "critical"]
    logger: str
    message: str
    source: NotRequired[str | None]


Operation = Literal["select", "insert", "update", "delete"]


class Statement(TypedDict):
    op: Operation
    table: NotRequired[str | None]
    sql: str
    rows: NotRequired[int | None]
    committed: NotRequired[bool | None]
    ms: NotRequired[float]
    source: NotRequired[str | None]


class Mail(TypedDict):
    to: list[str]
    subject: str
    links: NotRequired[list[str]]


ServerTap = Literal["logs", "mail", "background", "django", "flask", "sql", "templates"]


class Handled(TypedDict):
    kind: NotRequired[Literal["handled"]]
    id: str
    method: str
    url: str
    status: NotRequired[int]
    ms: NotRequired[float]
    isDocument: NotRequired[bool]
    location: NotRequired[str | None]
    attachment: NotRequired[bool]
    unstamped: NotRequired[bool]
    handler: NotRequired[Handler | None]
    templates: NotRequired[list[str]]
    files: NotRequired[list[str]]
    exceptions: NotRequired[list[Raised]]
    logs: NotRequired[list[Logged]]
    sql: NotRequired[list[Statement]]
    mail: NotRequired[list[Mail]]
    sqlHooked: NotRequired[bool]
    failedTaps: NotRequired[list[ServerTap]]
    cut: NotRequired[bool]
    open: NotRequired[bool]
