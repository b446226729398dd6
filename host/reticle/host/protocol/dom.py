"""Raw facts about elements. The page takes no decision from them."""

from typing import Literal

from reticle.host.protocol.model import Camel

FLAGS = (
    "unrendered", "invisible", "block", "overflow_hidden", "in_view", "focused", "disabled", "checked", "mixed",
    "editable", "modal", "contents", "pointer", "fixed", "absolute", "positioned",
)  # fmt: skip
"""The bits of a row's flags, lowest first."""


class Point(Camel):
    x: float
    y: float


class Box(Point):
    width: float
    height: float


class Ink(Camel):
    color: str
    font_size: str
    text_shadow: str
    stroke_width: str
    fill_color: str
    background_clips: list[str]
    """Its own `background-clip`, and each ancestor's."""
    is_svg: bool


class More(Camel):
    """What most elements lack, or have at its usual value."""

    value: str = ""
    held_secret: bool = False
    """It is or was a password field, or has taken the place of one."""
    form: int = 0
    beside_cells: bool = False
    transform: str = ""
    labels: list[int] = []
    labelledby: list[int] = []
    owns: list[int] = []
    before: list[str] | None = None
    """`content`, `display` and the three counter properties of `::before`."""
    after: list[str] | None = None
    child_count: int = 0
    """Given if its children were not all captured."""
    opacity: float = 1
    clip: str = ""
    clip_path: str = ""
    layout_area: float = 0
    """Before transforms, if it has none after them."""
    ink: Ink | None = None
    """If its colour has an alpha, or its font is tiny."""
    corner: Point | None = None
    """If it is out of the flow: within its viewport if fixed, else within its offset parent."""
    viewport: Point | None = None


Relation = Literal["labels", "labelledby", "owns"]
Row = tuple[int, int | None, str, dict[str, str], int, int, int, list[str | int] | None, More]
"""Its number, its parent's, its tag, attributes, flags, width, height, children and the rest."""


class Captured(Camel):
    rows: list[Row]
    found: list[int]
    total: int
    scope_missing: bool
    modal: int | None
    cut: bool = False


class Writing(Box):
    """A text or a field's value, at its place in the viewport."""

    text: str
    field: int | None = None


class Writings(Camel):
    items: list[Writing]
    scroll: Point
    """The viewport's place in a picture of the whole page."""


class PathStep(Camel):
    tag: str
    id: str
    place: int
    """Among siblings of its tag, from 1; 0 if it has none."""


class Brief(Camel):
    """A small, cheap description, to go with an event."""

    id: int
    tag: str
    attrs: dict[str, str]
    text: str
    shown: bool
    """Whether hidden text was left out."""
