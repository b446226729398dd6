"""What a stage tells its processes, and what their agents and the fence ask of it."""

from typing import Literal

from reticle.host.protocol.model import Camel

Fence = Literal["supervisor", "seatbelt", "none"]
"""Linux's supervisor also leads each connection to the stage, and reports what it stops. That of macOS only denies."""


class StageSetup(Camel):
    """It reaches each process in a variable."""

    id: str
    port: int
    """Of the control server."""
    token: str
    fence: Fence
    original: str
    """The developer's folder."""
    folder: str
    """The stage's copy of it."""
    writable: list[str]
    caches: str
    """One of those, which outlasts the stage."""
    authority: str
    """The file of the certificate that signs for the stage's services."""
    moved_ports: dict[str, int] = {}
    """By a port that the app usually has, the stage's. A Node server that asks for the one listens on the other."""
    clock: str = ""
    """The file that holds the stage's distance from the real time, as milliseconds in decimal. It changes in place."""


class Opening(Camel):
    """A SQLite file."""

    kind: Literal["opening"] = "opening"
    path: str
    is_queue: bool = False


class Connecting(Camel):
    """With no port, `host` is the path of a Unix socket."""

    kind: Literal["connecting"] = "connecting"
    host: str
    port: int = 0
    speaks: Literal["postgres", "smtp", "smtps"] | None = None


class Writing(Camel):
    """To a path that leads out of the stage's folders."""

    kind: Literal["writing"] = "writing"
    path: str
    """As the app gave it, made absolute."""
    real_path: str


class Running(Camel):
    """Code that the agent cannot follow, where no fence holds it."""

    kind: Literal["running"] = "running"
    sort: Literal["program", "library"]
    name: str


Question = Opening | Connecting | Writing | Running


class Ruling(Camel):
    """With no field, the app may go ahead."""

    path: str = ""
    """The file to open instead."""
    port: int = 0
    """The port of 127.0.0.1 to connect to instead."""
    refusal: str = ""
    lasts: bool = False
    """The same question need not be put again."""
