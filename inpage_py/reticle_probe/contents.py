"""What a page says and offers, in reading order. Wrappers, classes and the viewport make no difference to it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from reticle_probe import page
from reticle_probe.asking import Steps
from reticle_probe.document import Document
from reticle_probe.dom import Capture, Node
from reticle_probe.names import name_of
from reticle_probe.protocol import Contents, Flag, Piece
from reticle_probe.roles import INTERACTIVE, LIVE, is_live, role_of
from reticle_probe.states import label_of_option, options_of, shown_value, states_of
from reticle_probe.text import normalize
from reticle_probe.visibility import is_visible, shows_text

_BUDGET = 1500
_HOLDERS = LIVE | {"row", "listitem"}
_WHOLE = (INTERACTIVE - {"listbox", "treeitem"}) | {"heading", "img", "progressbar", "meter"}
_CELLS = ("cell", "gridcell", "columnheader", "rowheader")


@dataclass(frozen=True)
class _Place:
    source: str = ""
    holder: str = ""
    group: int = 0
    floats: bool = False

    def piece(self, role: str, name: str) -> Piece:
        return Piece(role=role, name=name, source=self.source, holder=self.holder, group=self.group, floats=self.floats)


def _place_of(node: Node, role: str, outer: _Place) -> _Place:
    source, floats = node.attrs.get("data-reticle-source"), node.has(Flag.FIXED)
    if role in _HOLDERS or (not outer.holder and "aria-live" in node.attrs and is_live(node)):
        outer = replace(outer, holder=role if role in _HOLDERS else "status", group=node.id)
    return _Place(source or outer.source, outer.holder, outer.group, floats or outer.floats)


def _control(node: Node, role: str, place: _Place) -> Piece:
    piece = place.piece(role, normalize(name_of(node)))
    link = node if role == "link" else next((each for each in node.descendants() if each.tag == "a"), None)
    piece["value"], piece["href"] = shown_value(node), link.attr("href") if link else ""
    piece["states"] = [each for each in states_of(node) if each != "focused"]
    piece["options"] = list(map(label_of_option, options_of(node))) if node.tag == "select" else []
    return piece


def _names_a_field(node: Node, labels: set[int]) -> bool:
    return node.tag == "label" and node.id in labels


def _pieces(node: Node, outer: _Place, left_out: set[int], labels: set[int], is_mute: bool) -> Iterator[Piece]:
    """A text's pieces keep their white space, so that the host can join them."""
    if node.id in left_out or node.has(Flag.UNRENDERED) or node.attrs.get("aria-hidden") == "true":
        return
    role = role_of(node)
    place = _place_of(node, role, outer)
    holds_left_out = bool(left_out) and any(each.id in left_out for each in node.descendants())
    if (role in _WHOLE or node.tag == "select") and not holds_left_out:
        if is_visible(node) and ((piece := _control(node, role, place))["name"] or role in INTERACTIVE):
            yield piece
        return
    if role in ("dialog", "alertdialog") and is_visible(node):
        yield place.piece(role, normalize(name_of(node)))
    gap = [place.piece("text", " ")] if node.has(Flag.BLOCK) or node.tag == "br" or role in _CELLS else []
    is_mute = is_mute or _names_a_field(node, labels)
    yield from gap
    for part in node.contents():
        if not isinstance(part, str):
            yield from _pieces(part, place, left_out, labels, is_mute)
        elif not part.strip() or (not is_mute and shows_text(node)):
            yield place.piece("text", part)
    yield from gap


def _without_blanks(pieces: Iterator[Piece]) -> list[Piece]:
    kept: list[Piece] = []
    for piece in pieces:
        if piece["role"] != "text" or piece["name"].strip():
            kept.append(piece)
        elif kept and kept[-1]["role"] == "text":
            kept[-1]["name"] = kept[-1]["name"].rstrip() + " "
    return kept


def read_contents(_document: Document, without: list[str]) -> Steps[Contents]:
    left_out: set[int] = set()
    for selector in without:
        left_out.update((yield from page.search(selector=selector, limit=500))["found"])
    animations = yield from page.list_animations()
    place = yield from page.whereabouts()
    capture = Capture((yield from page.capture_page(scope=None, budget=_BUDGET, always="dialog[open]")))
    fields = (each for each in capture.nodes.values() if "labels" in each.more and is_visible(each))
    labels = {label for each in fields for label in each.more["labels"]}
    pieces = (each for root in capture.found for each in _pieces(root, _Place(), left_out, labels, False))
    return Contents(
        url=place["route"],
        title=place["title"],
        pieces=_without_blanks(pieces),
        cut=capture.cut,
        moving=any(each["playState"] == "running" and not each["endless"] for each in animations),
    )
