"""What every plan works with: the element, the point to press, and the single moves."""

from dataclasses import dataclass
from typing import Any

from reticle_probe.asking import Json, Refusal, Steps, ask
from reticle_probe.document import Document
from reticle_probe.dom import Node


@dataclass
class Act:
    document: Document
    node: Node
    action: str
    args: Json
    real: bool
    point: Json
    """Where to press, for the actions that use the pointer."""
    notes: Json
    """What the plan has to add to the effect."""
    destination: Node | None = None


def gesture(name: str, **details: Any) -> Steps[Any]:
    """See bootstrap_js/dom/gestures.js. With neither `id` nor `at`, it goes to the focused element."""
    return (yield from ask("gesture", name=name, **details))


def fire(kind: str, event: str, init: Json, **where: Any) -> Steps[bool]:
    """Dispatch one event, and say whether its default may follow."""
    return bool((yield from gesture("fire", kind=kind, type=event, init=init, **where)))


def unfit(message: str, recovery: str, **details: Any) -> Refusal:
    return Refusal("action_not_applicable", message, recovery, **details)
