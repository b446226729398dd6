"""Whether an action suits its element, and what stands in a person's way."""

import re

from reticle_probe import page
from reticle_probe.actions.fields import PICKED_INPUTS, chosen_options, require_room, submitter_of
from reticle_probe.actions.keyboard import key_of, takes_text
from reticle_probe.actions.target import Act, unfit
from reticle_probe.asking import Steps
from reticle_probe.dom import Node
from reticle_probe.events import identity
from reticle_probe.locate import search
from reticle_probe.protocol import Aim, Flag, Obstacle
from reticle_probe.roles import role_of
from reticle_probe.states import is_disabled
from reticle_probe.visibility import editor_around, is_inert, is_restyled, is_visible

TEXT_ACTIONS = ("fill", "type", "clear")
_FIELD_ACTIONS = (*TEXT_ACTIONS, "select", "check", "uncheck", "upload")
_MOVING = re.compile("transform|translate|scale|top|left|right|bottom|margin|(max)?height|(max)?width", re.IGNORECASE)
_CHECKABLE = ("checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio")


def field_behind(node: Node, action: str) -> Steps[Node]:
    """A label stands for its field."""
    label = next((each for each in node.lineage() if each.tag == "label"), None)
    if not label or action not in _FIELD_ACTIONS or node.tag in ("input", "select", "textarea"):
        return node
    fields = (yield from search(selector="input,select,textarea", limit=2000)).found
    return next((field for field in fields if label.id in field.more.get("labels", ())), node)


def _has_other_use(node: Node) -> bool:
    """A click on it would change a field, send a form or leave the page."""
    is_field = node.tag in ("input", "select", "textarea") and node.input_type != "button"
    leaves = node.tag == "a" and not node.attr("href").startswith(("#", "javascript:")) and bool(node.attr("href"))
    return is_field or leaves or (node.keyword("type") in ("submit", "reset") and bool(node.form))


def require_fit(act: Act) -> None:
    node, action, role = act.node, act.action, role_of(act.node)
    if action in TEXT_ACTIONS and not takes_text(node) and (action == "type" or node.input_type not in PICKED_INPUTS):
        raise unfit(
            f"`{action}` needs a text field, and this is a {role}.",
            "Use fill for a date or range, else select, check or click.",
        )
    if action == "select":
        if node.tag != "select":
            raise unfit(f"`select` needs a <select>, and this is a {role}.", "Click it, then click the option.")
        chosen_options(act)
    if action in ("check", "uncheck"):
        if role not in _CHECKABLE:
            raise unfit(f"`{action}` needs a checkbox, radio or switch, and this is a {role}.", "Use click.")
        if action == "uncheck" and role.endswith("radio"):
            raise unfit("A radio button cannot be unchecked.", "Check another one of its group.")
    if action == "submit" and not node.form:
        raise unfit("This element is in no form.", "Click the button that saves, or press Enter.")
    if act.opens_chooser and _has_other_use(node):
        raise unfit(
            f"`upload` needs a file input or a control that opens the file chooser, and this is a {role}.",
            "Target the <input type=file>, even a hidden one.",
        )
    if action == "upload" and not act.opens_chooser:
        require_room(act, "multiple" in node.attrs)
    if action == "press":
        key_of(act)


def _aim(act: Act) -> Steps[Aim | None]:
    node = editor_around(act.node) or act.node
    stand_ins = [label for label in node.related("labels") if is_visible(label)] if is_restyled(node) else []
    first = None
    for each in [node, *stand_ins]:
        spot = yield from page.aim(id=each.id, scroll=True, position=act.args.get("position"))
        if spot and spot["receiver"]:
            return spot
        first = first or spot
    return first


def is_moving(spot: Aim) -> bool:
    """One that never comes to rest is not waited for."""
    return any(not each["endless"] and any(map(_MOVING.match, each["properties"])) for each in spot["motions"])


def _is_decoration(spot: Aim) -> bool:
    """A floating label or an icon lies over a field without blocking it; an overlay comes from further away."""
    cover = spot["cover"]
    return bool(cover and cover["sharesParent"] and cover["height"] <= 2 * spot["box"]["height"])


def obstacle_to(act: Act) -> Steps[Obstacle | None]:
    """What keeps a person from doing this now. If nothing does, the act has its point."""
    node, action = act.node, act.action
    whole_page = node.tag in ("html", "body")
    fills_file_input = action == "upload" and not act.opens_chooser
    if not is_visible(node) and not fills_file_input and action != "blur" and not whole_page:
        return {"kind": "hidden"}
    if action in ("scrollIntoView", "blur") or (whole_page and action == "press"):
        return None
    button = (yield from submitter_of(node)) if action == "submit" else None
    if action != "hover" and (is_disabled(node) or (button and button.has(Flag.DISABLED))):
        return {"kind": "disabled"}
    if action in TEXT_ACTIONS and ("readonly" in node.attrs or node.keyword("aria-readonly") == "true"):
        return {"kind": "read-only"}
    if is_inert(node):
        return {"kind": "inert"}
    if fills_file_input or action in ("submit", "focus") or (node.has(Flag.FOCUSED) and not act.points):
        return None
    spot = yield from _aim(act)
    if not spot:
        return {"kind": "hidden"}
    act.notes["scrolledIntoView"] = spot["scrolled"]
    if not spot["receiver"] and not (_is_decoration(spot) and not act.points):
        if not spot["cover"]:
            return {"kind": "out of reach"}
        cover = spot["cover"]["node"]
        role, name = identity(cover)
        return {
            "kind": "covered",
            "by": {"role": role, "name": name, "ref": act.document.ref(cover["id"]), "tag": cover["tag"]},
        }
    act.point, act.aimed_at = {"x": spot["x"], "y": spot["y"]}, spot["receiver"]
    return {"kind": "moving"} if is_moving(spot) and act.points else None
