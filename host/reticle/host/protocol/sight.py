"""Raw facts about how points of an element are painted. The page takes no decision from them."""

from reticle.host.protocol.model import Camel


class ClippedEdge(Camel):
    """A point lies outside a box that clips it, along one axis."""

    distance: float
    overflow: str
    room: float
    """How far the box can still scroll that way."""
    was_scrolled: bool


class Layer(Camel):
    """An element that is painted at a point."""

    id: int
    color: str
    image: str
    """Its background image, if that is of its natural size and repeats."""
    opacity: float
    """With that of the ancestors that it does not share with the subject."""
    blends: bool
    """A blend mode, mask, filter or background clip changes what it paints."""
    in_box: bool
    """If not, it is there only through a pseudo-element or a descendant."""
    pictured: bool
    """It may paint more than a colour."""
    exits: list[tuple[float, float]]
    """For each edge that scrolling moves the point towards: how far off it is, and the room to scroll."""


class TextStyle(Camel):
    color: str
    outlined: bool
    """A shadow, stroke or blend mode may set it off from its ground."""
    size: float
    """The thickness of its line on screen."""


class VisibilitySample(Camel):
    overhangs: list[ClippedEdge]
    missed: bool
    """It is in view, and yet a hit test passes the subject by."""
    above: list[Layer]
    beneath: list[Layer]
    """From the subject down; empty unless it is text in view."""
    on_white: bool
    """Whether the canvas under all layers is the browser's white."""
    opacity: float
    filters: list[str]
    lettering: TextStyle | None
