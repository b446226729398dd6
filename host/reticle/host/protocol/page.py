"""What the page's script says to the probe, unasked."""

from typing import Any, Literal

from pydantic import Field

from reticle.host.protocol.dom import Brief
from reticle.host.protocol.events import Unshaped
from reticle.host.protocol.model import Camel
from reticle.host.protocol.person import RawInput
from reticle.host.protocol.probe import Introduction
from reticle.host.protocol.vocabulary import Channel

BUDGETS: dict[Channel, int] = {"net": 1000, "signal": 500, "dom": 100}
"""Events a second."""
DEFAULT_BUDGET = 200
LONG_LOOP_LAPS = 10
LONG_LOOP_ZERO_LAPS = 100
"""The page spends less on a chain past these. The probe must already take such a chain for a poll."""


class Trail(Camel):
    """The way that the running code was reached, from which the probe makes a chain."""

    origin: str
    traced: bool
    interval: bool = False
    """It passes through a `setInterval`."""
    laps: int = 0
    """The longest run of timers of one delay, or of frames, in it."""
    zero_laps: int = 0
    """The same for timers with no delay."""


class AttributeSample(Camel):
    node: Brief
    attr: str
    value: str | None = None
    old: str | None = None


class TextSample(Camel):
    node: Brief
    text: str
    shown: bool
    old: str | None = None


class Mutations(Camel):
    """The lists are samples."""

    type: Literal["dom.batch"]
    count: int
    added_count: int
    removed_count: int
    added: list[Brief]
    removed: list[Brief]
    attrs: list[AttributeSample]
    texts: list[TextSample]


class Revealed(Camel):
    type: Literal["visible.shown"]
    node: Brief


class Animated(Camel):
    type: Literal["anim.start", "anim.end"]
    name: str
    node: Brief


class FocusMoved(Camel):
    type: Literal["focus.change"]
    previous: int | None = Field(alias="from")
    to: int | None


PageEvent = Unshaped | Mutations | Revealed | Animated | FocusMoved


class Said(Camel):
    seq: int
    trail: Trail
    event: PageEvent


class PageNote(Camel):
    """What a document leaves in storage for the next."""

    document: str
    said: list[Said] = []


class PageHello(Introduction):
    handover: PageNote | None


class PageReport(Said):
    kind: Literal["event"]


class PageNotice(Camel):
    kind: Literal["nudge", "bye"]


class PageReply(Camel):
    kind: Literal["reply"]
    id: int
    result: Any = None
    error: str | None = None


PageMessage = PageHello | PageReport | PageNotice | PageReply | RawInput
