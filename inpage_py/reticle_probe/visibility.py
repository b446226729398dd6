"""What a person can see."""

from reticle_probe.dom import Flag, Node

_GONE = Flag.UNRENDERED | Flag.TRANSPARENT | Flag.OFF_PAGE
_UNBOXED = ("option", "optgroup", "area")
# Designs hide these and draw a stand-in, which a person uses as the control.
_RESTYLED = ("checkbox", "radio", "file", "range")


def _is_gone(node: Node) -> bool:
    if "gone" not in node.memo:
        parent = node.parent
        in_invisible_frame = parent and node.tag == "html" and parent.has(Flag.INVISIBLE)
        node.memo["gone"] = node.has(_GONE) or bool(in_invisible_frame or (parent and _is_gone(parent)))
    return bool(node.memo["gone"])


def _is_clipped(node: Node) -> bool:
    """Whether it lies in a box too small to show anything, as screen-reader text does."""
    if "clipped" not in node.memo:
        tiny = node.has(Flag.CLIPS) and min(node.width, node.height) <= 1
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
    return not node.has(Flag.INKLESS) and _is_painted(node)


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
        laid_out = not node.has(Flag.UNRENDERED | Flag.INVISIBLE | Flag.OFF_PAGE)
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
