"""Which control a person meant, and how a flow will find it again."""

from itertools import takewhile

from reticle_probe.actions.fields import PICKED_INPUTS
from reticle_probe.actions.keyboard import takes_text
from reticle_probe.anchors import anchor_in_capture
from reticle_probe.dom import Capture, Node
from reticle_probe.names import labels_of, name_of
from reticle_probe.protocol import Aimed, Control, ControlSort, Flag, InputKind, PersonInput, RawInput
from reticle_probe.roles import INTERACTIVE, role_of
from reticle_probe.secrecy import is_sensitive
from reticle_probe.states import label_of_option, options_of, values_of
from reticle_probe.text import normalize, text_of
from reticle_probe.visibility import is_visible

_MAX_TEXT = 120
_MAX_PAGE_TEXT = 50_000
_INLINE = ("b", "i", "em", "strong", "svg", "path", "use", "mark", "small")


def _is_control(node: Node) -> bool:
    return role_of(node) in INTERACTIVE or node.tag in ("input", "select", "summary") or "onclick" in node.attrs


def _meant(node: Node, what: InputKind) -> Node:
    """A person aims at a button, and hits the icon in it."""
    lineage = list(node.lineage())
    if editable := list(takewhile(lambda each: each.has(Flag.EDITABLE), lineage)):
        return editable[-1]
    if what != "press":
        return next(each for each in lineage if each.tag not in _INLINE)
    named = (
        each for each in lineage[:6] if _is_control(each) or each.attr("draggable") == "true" or each.tag == "label"
    )
    pointing = list(takewhile(lambda each: each.has(Flag.POINTER), lineage))
    return next(named, None) or (pointing[-1] if pointing and not text_of(node) else _meant(node, "point"))


def _sort(node: Node) -> ControlSort:
    if takes_text(node):
        return "line" if node.tag == "input" else "lines"
    by_type: dict[str, ControlSort] = {"checkbox": "toggle", "radio": "toggle", "file": "file"}
    if sort := by_type.get(node.input_type):
        return sort
    if node.input_type in PICKED_INPUTS:
        return "picker"
    if node.tag in ("select", "option"):
        return "select"
    is_fields_label = node.tag == "label" and ("for" in node.attrs or any(map(_is_control, node.descendants())))
    return "control" if _is_control(node) or (node.has(Flag.POINTER) and not is_fields_label) else "other"


def _shown_text(node: Node) -> str:
    return "" if is_sensitive(node) else next(iter(values_of(node)), "") or text_of(node)


def _control(capture: Capture, aimed: Aimed, what: InputKind) -> Control:
    hit = capture.nodes[aimed["id"]]
    node = _meant(hit, what)
    steps_up, name = list(hit.lineage()).index(node), normalize(name_of(node))
    return Control(
        id=node.id,
        sort=_sort(node),
        anchor=anchor_in_capture(node, aimed["path"][steps_up:]),
        role=role_of(node),
        name=name[:_MAX_TEXT],
        text=_shown_text(node)[:_MAX_TEXT],
        fieldName=node.attr("data-testid") or next(iter(labels_of(node)), "") or name or node.attr("name"),
        sensitive=is_sensitive(node),
        visible=is_visible(node),
        source=next(filter(None, (each.attr("data-reticle-source") for each in node.lineage())), ""),
        chosen=[label_of_option(each) or each.value for each in options_of(node) if each.has(Flag.CHECKED)],
        isMultiple="multiple" in node.attrs,
        offset=aimed["offsets"][steps_up],
    )


def understood(document: str, raw: RawInput) -> PersonInput:
    told = PersonInput(kind="person", document=document, what=raw["what"], action=raw["action"], url=raw["url"])
    told["value"], told["modifiers"], told["files"] = raw.get("value"), raw.get("modifiers", []), raw.get("files", [])
    if scene := raw.get("scene"):
        capture = Capture(scene["page"])
        told["control"] = _control(capture, scene["spot"], raw["what"])
        told["pageText"] = " ".join(map(text_of, capture.found))[:_MAX_PAGE_TEXT]
        if hovered := scene.get("hovered"):
            told["hovered"] = _control(capture, hovered, "press")
    return told
