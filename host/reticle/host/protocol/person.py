"""What a person does in a tab that is being recorded, and the bar that they see."""

from typing import Literal

from reticle.host.errors import Json
from reticle.host.protocol.dom import Captured, PathStep, Point
from reticle.host.protocol.model import Camel

InputKind = Literal[
    "press", "key", "typing", "click", "dblclick", "value", "drag", "files", "answer", "point", "back", "undo",
    "drop check", "save",
]  # fmt: skip
"""The first three begin an action. The last three come from the bar."""
ControlSort = Literal["line", "lines", "picker", "select", "toggle", "file", "control", "other"]


class Upload(Camel):
    name: str
    type: str
    base64: str | None = None
    """None if it is too large."""


class Aimed(Camel):
    id: int
    path: list[PathStep]
    offsets: list[Point]
    """Of the pointer, within it and within each ancestor."""


class Scene(Camel):
    """The page before the app has answered an input. The probe may get to it only after that page has gone."""

    page: Captured
    spot: Aimed
    hovered: Aimed | None = None
    """What had to be under the pointer for the element to show."""


class Gestured(Camel):
    kind: Literal["person"]
    what: InputKind
    action: str
    url: str
    value: str | None = None
    modifiers: list[str] = []
    files: list[Upload] = []


class RawInput(Gestured):
    scene: Scene | None = None


class Control(Camel):
    id: int
    sort: ControlSort
    anchor: Json
    role: str
    name: str
    text: str
    field_name: str
    sensitive: bool
    visible: bool
    source: str
    chosen: list[str]
    """A select's options."""
    is_multiple: bool
    offset: Point


class PersonInput(Gestured):
    document: str
    control: Control | None = None
    hovered: Control | None = None
    page_text: str | None = None


class ListedStep(Camel):
    action: str
    title: str
    checks: list[str]
    problem: str = ""


class Bar(Camel):
    name: str
    phase: Literal["recording", "saving", "saved"]
    steps: list[ListedStep]
    message: str = ""
    is_problem: bool = False
