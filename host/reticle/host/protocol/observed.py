"""What a stage saw from outside the app's processes, whatever their language."""

from typing import Literal

from reticle.host.protocol.model import Camel
from reticle.host.protocol.server import Mail

FileOp = Literal["create", "update", "delete"]


class FileChange(Camel):
    op: FileOp
    path: str
    """From the project's folder, with `/`. One in the stage's home folder begins with `~/`."""
    size: int = 0
    text: str | None = None
    """What it holds now. None if it is gone, or is not UTF-8."""
    cut: bool = False
    """`text` is only its start."""
    at: float = 0
    """In milliseconds since 1970, it changed no later than this. 0 if the stage cannot tell."""


class Stopped(Camel):
    """Something that the app tried, and that would have reached past the stage."""

    sort: Literal["file", "connection", "call", "program", "statement"]
    what: str
    """Such as `a write to /srv/notes.json`, or `POST http://localhost:9000/bucket/key`."""
    advice: str
    """What to do about it, as a whole sentence."""
    url: str = ""
    """Of a call."""
    by_page: bool = False
    at: float = 0


class Observed(Camel):
    """All that happened on a stage since a mark."""

    files: list[FileChange] = []
    more_files: int = 0
    """How many changes there were beyond those in `files`."""
    mail: list[Mail] = []
    """What reached the stage's mail server, or was sent to a mail service. An agent may have reported it too."""
    stopped: list[Stopped] = []


class ObservedRead(Observed):
    """All that happened since an action began. It takes the place of an earlier reading for that action."""

    kind: Literal["observed"] = "observed"
    action: str
    stage: str = ""
    wall: float = 0
    """When it was read, in milliseconds since 1970."""
    is_crowded: bool = False
    """Another tab of the stage asked something of the server meanwhile."""
