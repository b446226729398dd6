"""What a person can see."""

import re

from reticle_probe.dom import Node
from reticle_probe.protocol import Flag

_EMPTY_PATH = re.compile(r"inset\((50|100)%\)|circle\(0(px|%)[ )]")
_NO_COLOUR = re.compile(r"rgba\(.*, 0\)")
# An absolute box may hang over its parent's edge. One this far out was put there to be hidden.
_FAR_OUT = 500
_UNBOXED = ("option", "optgroup", "area")
# Designs hide these and draw a stand-in, which a person uses as the control.
_RESTYLED = ("checkbox", "radio", "file", "range")


def _is_transparent(node: Node) -> bool:
    more = node.more
    is_scaled_away = bool(more.get("layoutArea"))
    return (
        more.get("opacity") == 0 or is_scaled_away or ("clipPath" in more and bool(_EMPTY_PATH.match(more["clipPath"])))
    )


def _is_off_page(node: Node) -> bool:
    corner, viewport = node.more.get("corner"), node.more.get("viewport")
    if not (corner and viewport and node.width and node.height):
        return False
    right, bottom = corner["x"] + node.width, corner["y"] + node.height
    if node.has(Flag.FIXED):
        # Its size is rounded up.
        return right < 1 or bottom < 1 or corner["x"] >= viewport["x"] or corner["y"] >= viewport["y"]
    return right < -_FAR_OUT or bottom < -_FAR_OUT


def _is_inkless(node: Node) -> bool:
    """Whether its own text leaves no mark."""
    if not (ink := node.more.get("ink")):
        return False
    if ink["fontSize"] == "0px":
        return True
    if ink["isSvg"] or any("text" in clip for clip in ink["backgroundClips"]):
        return False
    is_clear = all(_NO_COLOUR.fullmatch(colour) for colour in (ink["color"], ink["fillColor"]))
    return is_clear and ink["textShadow"] == "none" and ink["strokeWidth"] == "0px"


def _clips(node: Node) -> bool:
    return (node.has(Flag.OVERFLOW_HIDDEN) and node.has(Flag.BLOCK)) or "clip" in node.more


def _is_gone(node: Node) -> bool:
    if "gone" not in node.memo:
        parent = node.parent
        in_invisible_frame = parent and node.tag == "html" and parent.has(Flag.INVISIBLE)
        own = node.has(Flag.UNRENDERED) or _is_transparent(node) or _is_off_page(node)
        node.memo["gone"] = own or bool(in_invisible_frame or (parent and _is_gone(parent)))
    return bool(node.memo["gone"])


def _is_clipped(node: Node) -> bool:
    """Whether it lies in a box too small to show anything, as screen-reader text does."""
    if "clipped" not in node.memo:
        tiny = min(node.width, node.height) <= 1 and _clips(node)
        box = None if node.has(Flag.FIXED) else node.parent
        while box and node.has(Flag.ABSOLUTE) and not box.has(Flag.POSITIONED):
            box = box.parent
        own = tiny and node.tag not in ("html", "body", *_UNBOXED) and not node.has(Flag.CONTENTS)
        node.memo["clipped"] = own or bool(box and _is_clipped(box))
    return bool(node.memo["clipped"])


def _is_painted(node: Node) -> bool:
    return not (node.has(Flag.INVISIBLE) or _is_gone(node) or _is_clipped(node))


def shows_text(node: Node) -> bool:
    """Whether text directly inside it can be seen."""
    return not _is_inkless(node) and _is_painted(node)


def is_restyled(node: Node) -> bool:
    return node.input_type in _RESTYLED or node.tag == "select"


def editor_around(node: Node) -> Node | None:
    """Code editors and terminals draw their own text, and take the keys through a text area that is out of sight."""
    is_conduit = node.tag == "textarea" and node.keyword("autocorrect") == "off"
    if not is_conduit or node.has(Flag.UNRENDERED | Flag.INVISIBLE) or (_is_painted(node) and node.width > 1):
        return None
    near = list(node.lineage())[1:4]
    return next((each for each in near if _is_painted(each) and min(each.width, each.height) > 10), None)


def is_visible(node: Node) -> bool:
    parent = node.parent
    if node.tag == "textarea" and editor_around(node):
        return True
    if parent and is_restyled(node) and not _is_painted(node):
        if any(is_visible(label) for label in node.related("labels")):
            return node.tag != "select"
        laid_out = not node.has(Flag.UNRENDERED | Flag.INVISIBLE) and not _is_off_page(node)
        return laid_out and min(node.width, node.height) > 1 and _is_painted(parent)
    if not _is_painted(node):
        return False
    if (node.width and node.height) or node.tag in _UNBOXED:
        return True
    return any(
        bool(part.strip()) and (node.has(Flag.CONTENTS) or node.has(Flag.BLOCK))
        if isinstance(part, str)
        else is_visible(part)
        for part in node.contents()
    )


def is_inert(node: Node) -> bool:
    lineage = list(node.lineage())
    modal = node.capture.modal
    if modal and any(each.id == modal for each in lineage):
        lineage = lineage[: [each.id for each in lineage].index(modal) + 1]
    elif modal and not any(each.has(Flag.MODAL) for each in lineage):
        return True
    return any("inert" in each.attrs for each in lineage)


def is_exposed(node: Node) -> bool:
    """Visible, and not put out of reach behind a modal dialog."""
    concealed = any(each.keyword("aria-hidden") == "true" for each in node.lineage())
    return is_visible(node) and not concealed and not is_inert(node)
