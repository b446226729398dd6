"""Accessible names, by https://www.w3.org/TR/accname-1.2/#computation-steps and HTML-AAM."""

import re
from typing import NamedTuple

from reticle_probe.dom import Node
from reticle_probe.generated import generated_text
from reticle_probe.protocol import Flag
from reticle_probe.roles import NAMED_BY_CONTENT, role_of
from reticle_probe.secrecy import is_sensitive
from reticle_probe.text import normalize, transformed

NAMING_CHILD = {"fieldset": "legend", "table": "caption", "figure": "figcaption", "svg": "title"}
_DEFAULT_LABEL = {"submit": "Submit", "reset": "Reset", "button": ""}
_RANGES = ("slider", "spinbutton", "progressbar", "scrollbar", "meter")
# Only ASCII white space collapses: a no-break space is part of a name.
_SPACES = re.compile(r"[ \t\n\r\f]+")


class _Path(NamedTuple):
    """How the computation came to a node."""

    hidden_too: bool
    referenced: bool = False
    inside: bool = False


def _is_blank(text: str) -> bool:
    return not text.strip(" \t\n\r\f")


def _is_hidden(node: Node) -> bool:
    concealed = any(each.keyword("aria-hidden") == "true" for each in node.lineage())
    return concealed or node.has(Flag.UNRENDERED | Flag.INVISIBLE)


class _Computation:
    def __init__(self, root: Node, styled: bool) -> None:
        self.root = root
        self.styled = styled
        self.visited: set[int] = set()

    def name(self, node: Node, path: _Path) -> str:
        if path.inside and not path.hidden_too:
            if node.has(Flag.UNRENDERED) or node.keyword("aria-hidden") == "true":
                return ""
            if node.has(Flag.INVISIBLE):
                return self.from_content(node, path)
        if not path.referenced:
            others = node.related("labelledby")
            text = " ".join(self.name(other, _Path(_is_hidden(other), referenced=True)) for other in others)
            if not _is_blank(text):
                return text
        if node.id in self.visited:
            return ""
        self.visited.add(node.id)
        if node is not self.root and (value := self.embedded_value(node, path)) is not None:
            return value
        if node.tag != "slot" and not _is_blank(node.attr("aria-label")):
            return node.attr("aria-label")
        text = "" if role_of(node) == "none" else self.from_markup(node, path)
        if _is_blank(text) and (path.inside or path.referenced or role_of(node) in NAMED_BY_CONTENT):
            text = self.from_content(node, path)
        return (self.last_resort(node) or text) if _is_blank(text) else text

    def embedded_value(self, node: Node, path: _Path) -> str | None:
        role = role_of(node)
        is_field = node.tag in ("input", "textarea")
        if is_field and is_sensitive(node):
            return ""
        if role in _RANGES:
            return node.attr("aria-valuetext") or node.attr("aria-valuenow") or node.value
        if role in ("textbox", "searchbox") or (role == "combobox" and is_field):
            return node.value if is_field else self.from_content(node, path)
        if role not in ("combobox", "listbox"):
            return None
        options = [each for each in node.descendants() if role_of(each) == "option"]
        chosen = [each for each in options if each.has(Flag.CHECKED) or each.keyword("aria-selected") == "true"]
        if role == "combobox" and not options:
            return self.from_content(node, path)
        return " ".join(self.name(each, path._replace(inside=True, hidden_too=True)) for each in chosen)

    def from_markup(self, node: Node, path: _Path) -> str:
        labels = node.related("labels")
        text = " ".join(self.name(each, _Path(_is_hidden(each), path.referenced, inside=True)) for each in labels)
        if not _is_blank(text):
            return text
        if node.input_type in _DEFAULT_LABEL:
            return node.attrs.get("value", _DEFAULT_LABEL[node.input_type])
        if node.input_type == "image":
            return node.attr("alt") or node.attr("value") or node.attr("title") or "Submit"
        if node.tag in ("img", "area"):
            return node.attr("alt")
        if node.tag in ("optgroup", "option"):
            return node.attr("label")
        wanted = NAMING_CHILD.get(node.tag, "title")
        if child := next((each for each in node.children() if each.tag == wanted), None):
            return self.name(child, _Path(path.hidden_too or wanted == "title", path.referenced, inside=True))
        return node.attr("xlink:title")

    def from_content(self, node: Node, path: _Path) -> str:
        inner = path._replace(inside=True)
        shown = path.hidden_too or not node.has(Flag.INVISIBLE)
        pieces = [generated_text(node, "before")]
        own = [part for part in node.contents() if isinstance(part, str) or part.id not in node.capture.owned]
        for part in own + node.related("owns"):
            if isinstance(part, str):
                pieces.append((transformed(part, node) if self.styled else part) if shown else "")
            elif part.tag not in ("iframe", "desc"):
                text = self.name(part, inner)
                skipped = part.has(Flag.UNRENDERED) and not text
                labelled = text and ("aria-label" in part.attrs or "aria-labelledby" in part.attrs or part.tag == "img")
                apart = (part.has(Flag.BLOCK) or part.tag == "br" or labelled) and not skipped
                pieces.append(f" {text} " if apart else text)
        return "".join(pieces) + generated_text(node, "after")

    def last_resort(self, node: Node) -> str:
        if role_of(node) == "none" or node.tag == "slot":
            return ""
        return node.attr("title") or node.attr("placeholder") or node.attr("aria-placeholder")


def name_of(node: Node, *, styled: bool = True) -> str:
    """A hidden element gets the name that it would have if shown."""
    key = "name" if styled else "plain name"
    if key not in node.memo:
        text = _Computation(node, styled).name(node, _Path(node.has(Flag.UNRENDERED | Flag.INVISIBLE)))
        node.memo[key] = _SPACES.sub(" ", text).strip(" " if "aria-label" in node.attrs else None)
    return str(node.memo[key])


def labels_of(node: Node) -> list[str]:
    """Each text that labels it, for the `label` locator."""
    texts = [node.attr("aria-label")]
    if node.more.get("labels") or node.more.get("labelledby"):
        texts += [name_of(node), name_of(node, styled=False)]
        for label in node.related("labels"):
            computation = _Computation(node, styled=False)
            computation.visited.add(node.id)
            texts.append(computation.name(label, _Path(_is_hidden(label), inside=True)))
    return [text for text in map(normalize, texts) if text]
