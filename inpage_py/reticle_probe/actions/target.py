"""What every plan works with: the element, the point to press, and the single moves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Unpack

from reticle_probe import page
from reticle_probe.asking import Json, Refusal, Steps
from reticle_probe.document import Document
from reticle_probe.dom import Node
from reticle_probe.protocol import ActionName, Effect, Gesture, GestureName, Point

_POINTER_ACTIONS = ("click", "dblclick", "hover", "drag", "check", "uncheck")


@dataclass
class Act:
    document: Document
    node: Node
    action: ActionName
    args: Json
    real: bool
    point: Point = field(default_factory=lambda: Point(x=0, y=0))
    """Where to press, for the actions that use the pointer."""
    aimed_at: int | None = None
    notes: Effect = field(default_factory=Effect)
    """What the plan has to add to the effect."""
    destination: Node | None = None

    @property
    def opens_chooser(self) -> bool:
        """An upload to anything but a file input clicks it, and answers the chooser that this opens."""
        return self.action == "upload" and self.node.input_type != "file"

    @property
    def points(self) -> bool:
        return self.action in _POINTER_ACTIONS or self.opens_chooser


def gesture(name: GestureName, **details: Unpack[Gesture]) -> Steps[bool | None]:
    return page.gesture(name=name, details=details)


def fire(
    kind: str, event: str, init: Mapping[str, object], *, id: int | None = None, at: Point | None = None
) -> Steps[bool]:
    """Dispatch one event, and say whether its default may follow."""
    return bool((yield from gesture("fire", kind=kind, type=event, init=dict(init), id=id, at=at)))


def unfit(message: str, recovery: str, **details: Any) -> Refusal:
    return Refusal("action_not_applicable", message, recovery, **details)
