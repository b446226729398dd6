"""An element's states and value."""

from collections.abc import Callable

from reticle_probe.dom import Node
from reticle_probe.protocol import Flag
from reticle_probe.roles import role_of
from reticle_probe.secrecy import WITHHELD, is_sensitive
from reticle_probe.text import text_of
from reticle_probe.visibility import is_visible

_VALUELESS = ("checkbox", "radio", "submit", "button", "reset", "image")


def is_disabled(node: Node) -> bool:
    # A disabled fieldset marks its controls itself, and spares its links and its legend.
    return node.has(Flag.DISABLED) or any(
        each.keyword("aria-disabled") == "true" or (each.tag == "button" and each.has(Flag.DISABLED))
        for each in node.lineage()
    )


def is_checked(node: Node) -> bool:
    if node.input_type in ("checkbox", "radio"):
        return node.has(Flag.CHECKED) and not node.has(Flag.MIXED)
    return node.keyword("aria-checked") == "true"


def _is_expanded(node: Node) -> bool:
    details = node.parent if node.tag == "summary" else node
    if details and details.tag == "details":
        return "open" in details.attrs
    return node.keyword("aria-expanded") == "true"


STATES: dict[str, Callable[[Node], bool]] = {
    "present": lambda _node: True,
    "visible": is_visible,
    "hidden": lambda node: not is_visible(node),
    "enabled": lambda node: not is_disabled(node),
    "disabled": is_disabled,
    "checked": is_checked,
    "expanded": _is_expanded,
    "focused": lambda node: node.has(Flag.FOCUSED),
    "inViewport": lambda node: node.has(Flag.IN_VIEW),
    "pressed": lambda node: node.keyword("aria-pressed") == "true",
}


def states_of(node: Node) -> list[str]:
    return [name for name in ("disabled", "checked", "expanded", "focused", "pressed") if STATES[name](node)]


def options_of(select: Node) -> list[Node]:
    return [each for each in select.descendants() if each.tag == "option"]


def label_of_option(option: Node) -> str:
    return option.attr("label") or text_of(option, hidden_too=True)


def values_of(node: Node) -> list[str]:
    """What a field holds, in each spelling that a check may use. The first is the one shown."""
    if node.tag == "select":
        chosen = [option for option in options_of(node) if option.has(Flag.CHECKED)]
        return [", ".join(map(label_of_option, chosen)), ", ".join(option.value for option in chosen)]
    if node.tag in ("input", "textarea", "progress", "meter"):
        return [] if node.input_type in _VALUELESS else [node.value]
    if "aria-valuenow" in node.attrs:
        return [node.attr("aria-valuetext") or node.attr("aria-valuenow"), node.attr("aria-valuenow")]
    return [text_of(node)] if role_of(node) in ("textbox", "searchbox") else []


def shown_value(node: Node) -> str:
    value = next(iter(values_of(node)), "")
    return WITHHELD if value and is_sensitive(node) else value
