"""What a door says to the host."""

from typing import Literal

from reticle.host.errors import Json
from reticle.host.protocol.model import Camel


class ClientMessage(Camel):
    kind: Literal["call", "private", "cancel", "status", "viewer", "tools", "stop"]
    id: int
    client: str = ""
    tool: str = ""
    args: Json = {}
    env: dict[str, str] = {}
    environ: dict[str, str] = {}
    """All of the client's variables but its secrets, with its first call."""
