"""Anchors: how a saved flow finds an element again."""

import re
from collections.abc import Iterator

from reticle_probe import page
from reticle_probe.asking import Json, Steps, compact
from reticle_probe.describe import enclosing_row
from reticle_probe.document import Document
from reticle_probe.dom import Node
from reticle_probe.locate import fetch, locate
from reticle_probe.names import labels_of, name_of
from reticle_probe.protocol import PathStep
from reticle_probe.roles import role_of
from reticle_probe.targets import preferred
from reticle_probe.text import normalize, text_of

_MAX_TEXT = 120
_GENERATED_ID = re.compile(r"\d{2}|:")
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


def _scopes(node: Node) -> Steps[list[Json]]:
    scopes: list[Json] = []
    row = enclosing_row(node)
    for whole in (yield from fetch([row.id] if row else [])):
        own_texts = (
            text_of(each)
            for each in [whole, *whole.descendants()]
            if any(isinstance(p, str) and p.strip() for p in each.parts)
        )
        scopes += [{"role": role_of(whole), "text": text} for text in own_texts if 0 < len(text) <= _MAX_TEXT][:3]
    for outer in list(node.lineage())[1:]:
        if testid := outer.attr("data-testid"):
            scopes.append({"testid": testid})
        elif role_of(outer) in _SCOPE_ROLES:
            scopes.append({"role": role_of(outer), **compact(name=normalize(name_of(outer)))})
    return scopes[:8]


def _finds_only(document: Document, locator: Json, node: Node) -> Steps[bool]:
    return [each.id for each in preferred((yield from locate(document, locator)).nodes)] == [node.id]


def css_path(steps: list[PathStep]) -> str:
    """From the nearest id that a person wrote, and that is likely to be there next time."""
    parts: list[str] = []
    for step in steps:
        if step["id"] and not _GENERATED_ID.search(step["id"]):
            return " > ".join([f"#{step['id']}", *parts])
        parts.insert(0, step["tag"] + (f":nth-of-type({step['place']})" if step["place"] else ""))
    return " > ".join(parts)


def anchor_for(document: Document, node: Node, component: str | None) -> Steps[Json]:
    """The first locator, in order of preference, that finds this element and no other."""
    own = list(_own_locators(node))
    for locator in own:
        if len(locator) + ("role" not in locator) > 1 and (yield from _finds_only(document, locator, node)):
            return locator
    for scope in (yield from _scopes(node)):
        for locator in own:
            if (yield from _finds_only(document, {**locator, "scope": scope}, node)):
                return {**locator, "scope": scope}
    by_component = compact(component=component, role=role_of(node))
    for locator in [*own[-1:], *([by_component] if "component" in by_component else [])]:
        if (yield from _finds_only(document, locator, node)):
            return locator
    return {"css": css_path((yield from page.path(id=node.id)))}
