"""Descriptors of elements, and hints for when a search finds none."""

from difflib import SequenceMatcher

from reticle_probe.asking import Json, Steps, compact, trimmed
from reticle_probe.components import origins_of
from reticle_probe.document import Document
from reticle_probe.dom import Node
from reticle_probe.locate import fetch, search
from reticle_probe.names import name_of
from reticle_probe.protocol import Descriptor, Origin
from reticle_probe.roles import INTERACTIVE, NAMED_BY_CONTENT, role_of, selector_for
from reticle_probe.secrecy import shown_attribute
from reticle_probe.states import shown_value, states_of
from reticle_probe.text import shorten, text_of
from reticle_probe.visibility import is_visible

CONTROLS = ",".join(map(selector_for, sorted(INTERACTIVE)))
_REGIONS = ("main", "navigation", "form", "dialog", "list", "table", "region", "banner", "alert")
_ROWS = ("row", "listitem", "article")


def _descriptor(document: Document, node: Node, origin: Origin, attrs: list[str]) -> Descriptor:
    name = name_of(node)
    is_control = role_of(node) in INTERACTIVE
    shown = {each: shown_attribute(node, each, node.attrs[each][:512]) for each in attrs if each in node.attrs}
    descriptor = Descriptor(
        ref=document.ref(node.id),
        role=role_of(node),
        name=shorten(name, 500),
        states=states_of(node),
        visible=is_visible(node),
        value=shorten(shown_value(node), 500),
        text="" if name or is_control else shorten(text_of(node)),
        testid=node.attr("data-testid"),
        attrs=shown,
        source=origin.get("source"),
        component=next(iter(origin["componentStack"]), None),
    )
    return trimmed(descriptor, Descriptor.__optional_keys__)


def describe(document: Document, nodes: list[Node], attrs: list[str] | None = None) -> Steps[list[Descriptor]]:
    if not nodes:
        return []
    lacking = [
        node.id
        for node in nodes
        if "childCount" in node.more and role_of(node) in NAMED_BY_CONTENT and node.tag != "input"
    ]
    whole = {node.id: node for node in (yield from fetch(lacking))}
    origins = yield from origins_of(nodes)
    return [
        _descriptor(document, whole.get(node.id, node), origin, attrs or [])
        for node, origin in zip(nodes, origins, strict=True)
    ]


def enclosing_row(node: Node) -> Node | None:
    return next((each for each in node.lineage() if each is not node and role_of(each) in _ROWS), None)


def candidates(document: Document, nodes: list[Node]) -> Steps[list[Descriptor]]:
    """Descriptors with the context that tells look-alikes apart."""
    described = yield from describe(document, nodes)
    for node, descriptor in zip(nodes, described, strict=True):
        named = (each for each in node.lineage() if each is not node and each.attr("aria-label"))
        holder = enclosing_row(node) or next(named, None) or node.parent
        for around in (yield from fetch([holder.id] if holder and holder.tag != "body" else [])):
            descriptor["within"] = f'{role_of(around)} "{shorten(name_of(around) or text_of(around), 60)}"'
    return described


def similarity(one: str, other: str) -> float:
    one, other = one.casefold(), other.casefold()
    ratio = SequenceMatcher(None, one[:80], other[:80]).ratio()
    return max(ratio, 0.7) if one and other and (one in other or other in one) else ratio


def near_matches(document: Document, locator: Json) -> Steps[list[Descriptor]]:
    """The visible elements that come closest to a locator that found nothing, best first."""
    by_testid = "testid" in locator
    wanted = next(
        (locator[field] for field in ("testid", "name", "label", "placeholder", "alt", "text") if field in locator), ""
    )
    selector = "[data-testid]" if by_testid else f"{CONTROLS},h1,h2,h3,img[alt]"
    if locator.get("role") in NAMED_BY_CONTENT and not by_testid:
        selector += "," + selector_for(locator["role"])
    scored = []
    for node in filter(is_visible, (yield from search(selector=selector, limit=400)).found):
        texts = [node.attr("data-testid")] if by_testid else [name_of(node), node.attr("placeholder")]
        score = max(similarity(wanted, text) for text in texts) if wanted else 0.0
        rank = score + (0.4 if role_of(node) == locator.get("role") else 0)
        if rank >= 0.4:
            scored.append((rank, score, node))
    scored.sort(key=lambda entry: -entry[0])
    described = yield from describe(document, [node for _, _, node in scored[:5]])
    return [{**each, "similarity": round(score, 2)} for each, (_, score, _) in zip(described, scored, strict=False)]


def page_hint() -> Steps[Json]:
    """What the page does have."""
    tagged = yield from search(selector="[data-testid]", parts=":not(*)", limit=200)
    regions = yield from search(selector=",".join(map(selector_for, _REGIONS)), parts="h1,h2,h3,a,button,li", limit=30)
    shown = [node for node in regions.found if role_of(node) in _REGIONS and is_visible(node)]
    return compact(
        presentTestids=list(dict.fromkeys(node.attr("data-testid") for node in tagged.found))[:12],
        presentRegions=[
            {
                "role": role_of(node),
                "childCount": node.more.get("childCount", 0),
                **compact(
                    name=shorten(name_of(node)), sample=[shorten(text_of(each), 40) for each in node.children()[:3]]
                ),
            }
            for node in shown[:6]
        ],
    )
