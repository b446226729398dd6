"""An element's text, and how texts are compared."""

import re
import unicodedata

from reticle_probe.dom import Node
from reticle_probe.protocol import Flag
from reticle_probe.visibility import shows_text

ELLIPSIS = "…"
_BUTTON_INPUTS = ("submit", "button", "reset")
# Hints on where to break a line, and on writing direction. The page's prefilter must drop the same.
_UNSEEN = re.compile(r"[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_WORD_START = re.compile(r"(?<![\w'\u2019])\w")


def normalize(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _UNSEEN.sub("", text))
    return " ".join(text.split())


def shorten(text: str, limit: int = 80) -> str:
    return text if len(text) <= limit else text[: limit - 1] + ELLIPSIS


def is_same(wanted: str, text: str) -> bool:
    """Equality, by which a text that we printed cut short still matches."""
    return text == wanted or (len(wanted) > 40 and wanted.endswith(ELLIPSIS) and text.startswith(wanted[:-1]))


def transformed(text: str, parent: Node) -> str:
    match parent.more.get("transform"):
        case "uppercase":
            return text.upper()
        case "lowercase":
            return text.lower()
        case "capitalize":
            return _WORD_START.sub(lambda letter: letter[0].upper(), text)
    return text


def _gather(node: Node, hidden_too: bool, styled: bool, pieces: list[str]) -> None:
    shown = hidden_too or shows_text(node)
    gap = " " if node.tag == "br" or (node.has(Flag.BLOCK) and not node.has(Flag.UNRENDERED)) else ""
    pieces.append(gap)
    if shown and node.input_type in _BUTTON_INPUTS:
        pieces.append(transformed(node.attr("value"), node) if styled else node.attr("value"))
    for part in node.contents():
        if not isinstance(part, str):
            if hidden_too or not part.has(Flag.UNRENDERED):
                _gather(part, hidden_too, styled, pieces)
        elif shown and (hidden_too or not is_folded_option(node)):
            pieces.append(transformed(part, node) if styled else part)
    pieces.append(gap)


def is_folded_option(node: Node) -> bool:
    """A closed drop-down shows its chosen option alone."""
    if node.tag != "option" or node.has(Flag.CHECKED):
        return False
    select = next((each for each in node.lineage() if each.tag == "select"), None)
    return not select or not is_list_box(select)


def is_list_box(select: Node) -> bool:
    return "multiple" in select.attrs or select.attr("size") not in ("", "0", "1")


def text_of(node: Node, *, hidden_too: bool = False, styled: bool = False) -> str:
    pieces: list[str] = []
    _gather(node, hidden_too, styled, pieces)
    return normalize("".join(pieces))


def spellings(node: Node, *, hidden_too: bool = False) -> set[str]:
    """Its text as written, and as CSS `text-transform` shows it."""
    return {text_of(node, hidden_too=hidden_too, styled=styled) for styled in (False, True)}
