"""What the probe and the host say to each other, around the commands."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from reticle.host.errors import Json
from reticle.host.protocol.browser import Hop
from reticle.host.protocol.events import Reported
from reticle.host.protocol.model import Camel
from reticle.host.protocol.person import PersonInput
from reticle.host.protocol.vocabulary import Chain, Via


class Wheel(Camel):
    name: str
    base64: str


class Welcome(Camel):
    """The host's first message."""

    kind: Literal["welcome"]
    keys: dict[str, str]
    """Its patterns for sensitive names."""
    ref_floor: int
    plugins: list[Wheel]
    installer: Wheel | None


class Order(Camel):
    """Carries one of the commands."""

    kind: Literal["command"]
    id: int
    document: str
    name: str
    args: Json


class Numbered(Camel):
    seq: int
    chain: Chain
    events: list[Annotated[Reported, Field(discriminator="type")]]


class Handover(Camel):
    """The last reports of the document before, where its own line may have closed too soon."""

    document: str
    reports: list[Numbered] = []


class Introduction(Camel):
    kind: Literal["hello"]
    document: str
    url: str
    title: str
    via: Via
    tab: str | None = None
    ready: bool
    hidden: bool
    focused: bool
    wire: int
    seq: int
    """How many reports it has made so far."""
    notes: list[str]


class Hello(Introduction):
    broken_plugins: dict[str, str] = {}
    handover: Handover | None = None


class Report(Numbered):
    kind: Literal["report"]
    document: str


class Notice(Camel):
    """`nudge`: some of the page's pending work has ended."""

    kind: Literal["nudge", "bye"]
    document: str


class Failure(Camel):
    code: str
    message: str
    recovery: str
    details: Json = {}


class Reply(Camel):
    kind: Literal["reply"]
    id: int
    result: Any = None
    error: Failure | None = None
    refs: int = 0


ProbeMessage = Hop | Hello | Report | Notice | Reply | PersonInput
PROBE_MESSAGE: TypeAdapter[ProbeMessage] = TypeAdapter(
    Annotated[ProbeMessage, Field(discriminator="kind")], config=ConfigDict(defer_build=True)
)
