"""Anchors: how a saved flow finds an element again."""

import re
from collections.abc import Iterator
from itertools import chain

from reticle_probe import page
from reticle_probe.asking import Json, Steps, compact
from reticle_probe.describe import enclosing_row
from reticle_probe.document import Document
from reticle_probe.dom import Node
from reticle_probe.locate import fetch, locate, locate_in
from reticle_probe.names import labels_of, name_of
from reticle_probe.protocol import PathStep
from reticle_probe.roles import role_of
from reticle_probe.targets import preferred
from reticle_probe.text import normalize, text_of

_MAX_TEXT = 120
_GENERATED_ID = re.compile(r"\d{2}|:")
_TIME = re.compile(r"\d:\d\d|\d ?[ap]\.m\.|\b(ago|now)\b")
_FIELD_NAME = re.compile(r"[\w.\[\]-]+")
_SCOPE_ROLES = (
    "dialog",
    "alertdialog",
    "form",
    "navigation",
    "main",
    "region",
    "group",
    "table",
    "banner",
    "contentinfo",
)


def _own_locators(node: Node) -> Iterator[Json]:
    role, name = role_of(node), normalize(name_of(node))
    if testid := node.attr("data-testid"):
        yield {"testid": testid}
    if name and role != "generic" and len(name) <= _MAX_TEXT:
        yield {"role": role, "name": name}
    texts = {
        "label": next(iter(labels_of(node)), ""),
        "placeholder": node.attr("placeholder"),
        "text": text_of(node),
        "alt": node.attr("alt"),
    }
    yield from ({field: text} for field, text in texts.items() if 0 < len(text) <= _MAX_TEXT)
    if role not in ("generic", "none") and not name:
        yield {"role": role}


def _scopes(node: Node, rows: list[Node]) -> list[Json]:
    """`rows` has the row that it stands in, whole."""
    scopes: list[Json] = []
    for whole in rows:
        own_texts = (
            text_of(each)
            for each in [whole, *whole.descendants()]
            if any(isinstance(p, str) and p.strip() for p in each.parts)
        )
        # A time of day will be another at the replay.
        texts = sorted(
            (text for text in own_texts if 0 < len(text) <= _MAX_TEXT), key=lambda each: bool(_TIME.search(each))
        )
        scopes += [{"role": role_of(whole), "text": text} for text in texts[:3]]
    for outer in list(node.lineage())[1:]:
        if testid := outer.attr("data-testid"):
            scopes.append({"testid": testid})
        elif role_of(outer) in _SCOPE_ROLES:
            scopes.append({"role": role_of(outer), **compact(name=normalize(name_of(outer)))})
    return scopes[:8]


def _locators(node: Node, rows: list[Node], component: str | None) -> Iterator[Json]:
    """In order of preference."""
    own = list(_own_locators(node))
    yield from (locator for locator in own if len(locator) + ("role" not in locator) > 1)
    yield from ({**locator, "scope": scope} for scope in _scopes(node, rows) for locator in own)
    yield from own[-1:]
    if component:
        yield compact(component=component, role=role_of(node))


def _is_only(node: Node, found: list[Node]) -> bool:
    return [each.id for each in preferred(found)] == [node.id]


def css_path(steps: list[PathStep]) -> str:
    """From the nearest id that a person wrote, and that is likely to be there next time."""
    parts: list[str] = []
    for step in steps:
        if step["id"] and not _GENERATED_ID.search(step["id"]):
            return " > ".join([f"#{step['id']}", *parts])
        parts.insert(0, step["tag"] + (f":nth-of-type({step['place']})" if step["place"] else ""))
    return " > ".join(parts)


def _by_field_name(node: Node) -> Iterator[Json]:
    """Unlike its place in the tree, the name under which a field is sent outlasts new markup."""
    name = node.attr("name")
    if node.tag in ("input", "textarea", "select") and _FIELD_NAME.fullmatch(name) and not _GENERATED_ID.search(name):
        yield {"css": f'{node.tag}[name="{name}"]'}


def anchor_for(document: Document, node: Node, component: str | None) -> Steps[Json]:
    """The first locator that finds this element and no other."""
    row = enclosing_row(node)
    locators = _locators(node, (yield from fetch([row.id] if row else [])), component)
    for locator in chain(locators, _by_field_name(node)):
        if _is_only(node, (yield from locate(document, locator)).nodes):
            return locator
    return {"css": css_path((yield from page.path(id=node.id)))}


def anchor_in_capture(node: Node, path: list[PathStep]) -> Json:
    """The same, from a capture of the whole page."""
    locators = _locators(node, list(filter(None, [enclosing_row(node)])), None)
    unique = (locator for locator in locators if _is_only(node, locate_in(node.capture, locator)))
    return next(unique, None) or {"css": css_path(path)}
