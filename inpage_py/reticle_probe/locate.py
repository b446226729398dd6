"""Locators. The page narrows the candidates; every decision is taken here."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Unpack

from reticle_probe import page
from reticle_probe.asking import Json, Refusal, Steps
from reticle_probe.components import origins_of
from reticle_probe.document import Document
from reticle_probe.dom import Capture, Node
from reticle_probe.names import NAMING_CHILD, labels_of, name_of
from reticle_probe.protocol import SearchArguments
from reticle_probe.roles import KNOWN, NAMED_BY_CONTENT, SYNONYMS, role_of, selector_for
from reticle_probe.states import values_of
from reticle_probe.text import ELLIPSIS, is_same, normalize, spellings
from reticle_probe.visibility import is_visible

MAX_CANDIDATES = 20000
_NAMING_PARTS = ",".join([*NAMING_CHILD.values(), "option", "optgroup"])
_LABELLED = "input,select,textarea,button,meter,output,progress,[aria-label],[aria-labelledby]"


class Matches(NamedTuple):
    nodes: list[Node]
    scope_missing: bool = False
    cut: bool = False


def _shown_spellings(node: Node) -> set[str]:
    return spellings(node, hidden_too=not is_visible(node))


# Each of these matches as a substring, in any case.
_TEXTS_OF: dict[str, Callable[[Node], Iterable[str]]] = {
    "text": _shown_spellings,
    "label": labels_of,
    "placeholder": lambda node: [normalize(node.attr("placeholder") or node.attr("aria-placeholder"))],
    "alt": lambda node: [normalize(node.attr("alt"))],
}


def search(**request: Unpack[SearchArguments]) -> Steps[Capture]:
    request.setdefault("limit", MAX_CANDIDATES)
    return Capture((yield from page.search(**request)))


def fetch(elements: list[int]) -> Steps[list[Node]]:
    """The elements that are still attached, whole."""
    return (yield from search(ids=elements)).found if elements else []


def hint_of(text: str) -> str:
    return normalize(text).removesuffix(ELLIPSIS)


def _role(locator: Json) -> str:
    role = str(locator["role"]).strip().lower()
    role = SYNONYMS.get(role, role)
    if role not in KNOWN:
        raise Refusal("invalid_locator", f"{role!r} is not an ARIA role.", "Use a role that reticle_look shows.")
    return role


def _prefilter(locator: Json) -> SearchArguments:
    if locator.get("self"):
        return {}
    if "css" in locator:
        return {"selector": locator["css"]}
    if "testid" in locator:
        return {"selector": f"[data-testid={json.dumps(locator['testid'], ensure_ascii=False)}]"}
    if "role" in locator:
        role = _role(locator)
        by_content = "name" in locator and role in NAMED_BY_CONTENT
        needs_all = by_content or "text" in locator or "value" in locator
        hint = hint_of(locator.get("name", ""))
        return {"selector": selector_for(role), "nameHint": hint, "parts": None if needs_all else _NAMING_PARTS}
    if "label" in locator:
        return {"selector": _LABELLED, "parts": _NAMING_PARTS}
    if "placeholder" in locator:
        return {"selector": "[placeholder],[aria-placeholder]"}
    if "alt" in locator:
        return {"selector": "[alt]"}
    if "text" in locator:
        return {"text": hint_of(locator["text"])}
    if "component" in locator or "source" in locator:
        return {"component": locator.get("component", "")}
    return {"selector": "*", "nameHint": hint_of(locator.get("name", ""))}


def _has_name(node: Node, wanted: str) -> bool:
    return any(is_same(wanted, normalize(name_of(node, styled=styled))) for styled in (True, False))


def _with_text(nodes: list[Node], field: str, text: str) -> list[Node]:
    wanted = normalize(text).casefold()
    part = wanted.removesuffix(ELLIPSIS) if len(wanted) > 40 else wanted
    texts = [(node, [each.casefold() for each in _TEXTS_OF[field](node)]) for node in nodes]
    partial = [node for node, own in texts if any(part in each for each in own)]
    # A label's closing colon or asterisk is not part of what a person calls the field.
    whole = [node for node, own in texts if any(wanted in (each, each.rstrip(":* ")) for each in own)]
    if any(map(is_visible, whole)) or (whole and not any(map(is_visible, partial))):
        return whole
    return partial


def innermost(nodes: list[Node]) -> list[Node]:
    outer = {each.id for node in nodes for each in node.lineage() if each is not node}
    return [node for node in nodes if node.id not in outer]


def _is_same_file(one: str, other: str) -> bool:
    return f"/{one}".endswith("/" + other.lstrip("/")) or f"/{other}".endswith("/" + one.lstrip("/"))


def _from_origin(nodes: list[Node], locator: Json) -> Steps[list[Node]]:
    wanted = locator.get("source")
    kept = []
    for node, origin in zip(nodes, (yield from origins_of(nodes)), strict=True):
        source = origin.get("source") or {"file": "?"}
        if "component" in locator and locator["component"] not in origin["componentStack"]:
            continue
        if not wanted or (_is_same_file(source["file"], wanted["file"]) and source.get("line") == wanted.get("line")):
            kept.append(node)
    return kept


def _fitting(nodes: list[Node], locator: Json) -> list[Node]:
    if "testid" in locator:
        nodes = [node for node in nodes if node.attr("data-testid") == locator["testid"]]
    if "role" in locator:
        role = _role(locator)
        nodes = [node for node in nodes if role_of(node) == role]
    if "name" in locator:
        name = normalize(locator["name"])
        nodes = [node for node in nodes if _has_name(node, name)]
    for field in _TEXTS_OF.keys() & locator.keys():
        nodes = _with_text(nodes, field, locator[field])
    if "value" in locator:
        nodes = [node for node in nodes if locator["value"] in values_of(node)]
    for attribute, value in locator.get("attrs", {}).items():
        nodes = [node for node in nodes if attribute in node.attrs and value in ("*", node.attrs[attribute])]
    return nodes


def _filter(nodes: list[Node], locator: Json) -> Steps[list[Node]]:
    nodes = _fitting(nodes, locator)
    if nodes and ("component" in locator or "source" in locator):
        nodes = yield from _from_origin(nodes, locator)
    return innermost(nodes) if "text" in locator else nodes


def _scope(document: Document, scope: str | Json | None) -> Steps[str | int | list[int] | None]:
    if isinstance(scope, dict):
        return [node.id for node in (yield from locate(document, scope)).nodes]
    return document.scope(scope)


def locate(document: Document, locator: Json) -> Steps[Matches]:
    """Every element that meets all of the locator's fields, hidden ones too."""
    scope = yield from _scope(document, locator.get("scope"))
    request: SearchArguments = {**_prefilter(locator), "scope": scope}
    capture = yield from search(**request)
    nodes = yield from _filter(capture.found, locator)
    if request.get("parts"):
        # Whether a box without size can be seen depends on what is in it.
        whole = {node.id: node for node in (yield from fetch([n.id for n in nodes if not (n.width and n.height)]))}
        nodes = [whole.get(node.id, node) for node in nodes]
    return Matches(nodes, capture.scope_missing, capture.cut)


def _holding(nodes: list[Node], text: str) -> Iterator[Node]:
    for node in nodes:
        if "texts" not in node.memo:
            node.memo["texts"] = "\n".join(_shown_spellings(node)).casefold()
        if text in node.memo["texts"]:
            yield node
            yield from _holding(node.children(), text)


def locate_in(capture: Capture, locator: Json) -> list[Node]:
    """As `locate`, in a capture of the whole page."""
    scopes = locate_in(capture, locator["scope"]) if "scope" in locator else capture.found
    tops = [child for scope in scopes for child in scope.children()]
    if "text" in locator:
        return innermost(_fitting(list(dict.fromkeys(_holding(tops, normalize(locator["text"]).casefold()))), locator))
    return _fitting(list(dict.fromkeys(node for top in tops for node in (top, *top.descendants()))), locator)
