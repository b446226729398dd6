"""Shapes the page's raw events into those of the wire format."""

from collections.abc import Iterator
from typing import Literal
from urllib.parse import urlsplit

from reticle_probe.alarms import judged
from reticle_probe.asking import trimmed
from reticle_probe.bodies import within_limit
from reticle_probe.chains import chain_of
from reticle_probe.document import Document
from reticle_probe.dom import Capture, Node
from reticle_probe.protocol import Animation, Brief, DomChange, Mutations, Numbered, PageEvent, Reported, Said
from reticle_probe.roles import role_of
from reticle_probe.secrecy import WITHHELD, is_sensitive, shown_attribute
from reticle_probe.text import normalize, shorten

_WATCHED = frozenset(
    """class style hidden disabled open src href value data-state aria-hidden aria-expanded
    aria-selected aria-checked""".split()
)
# The browser only says by this that it has put some notifications off to the next frame.
_HARMLESS = "ResizeObserver loop"
_NO_PAGE = Capture({"rows": [], "found": [], "total": 0, "scopeMissing": False, "modal": None})


def node_of(brief: Brief) -> Node:
    return Node(_NO_PAGE, (brief["id"], None, brief["tag"], brief["attrs"], 0, 0, 0, None, {}))


def _text(brief: Brief, text: str | None) -> str:
    return WITHHELD if text and is_sensitive(node_of(brief)) else normalize(text or "")


def identity(brief: Brief) -> tuple[str, str]:
    """A rough role and name: an event carries too little for the full rules."""
    node = node_of(brief)
    name = node.attr("aria-label") or node.attr("alt") or _text(brief, brief["text"]) or node.attr("title")
    return role_of(node), shorten(name)


def _dom_change(change: DomChange) -> DomChange:
    return trimmed(change, frozenset(("ref", "appeared")))


def _element_event(
    document: Document, kind: Literal["dom.added", "dom.removed", "visible.shown"], brief: Brief
) -> DomChange:
    role, name = identity(brief)
    appeared = _text(brief, brief["text"]) if brief["shown"] else ""
    return _dom_change(
        DomChange(type=kind, role=role, name=name, ref=document.known_ref(brief["id"]), appeared=appeared)
    )


def _dom_events(document: Document, batch: Mutations) -> Iterator[DomChange]:
    yield DomChange(type="dom.batch", count=batch["count"], added=batch["addedCount"], removed=batch["removedCount"])
    yield from (_element_event(document, "dom.added", brief) for brief in batch["added"])
    yield from (_element_event(document, "dom.removed", brief) for brief in batch["removed"])
    for change in batch["attrs"]:
        node, attr = node_of(change["node"]), change["attr"]
        if attr in _WATCHED:
            value, old = (shown_attribute(node, attr, each) for each in (change.get("value"), change.get("old")))
            yield _dom_change(
                DomChange(type="dom.attr", attr=attr, value=value, old=old, ref=document.known_ref(node.id))
            )
    for edit in batch["texts"]:
        text, old = (_text(edit["node"], each) for each in (edit["text"], edit.get("old")))
        if text != old:
            yield _dom_change(DomChange(type="dom.text", text=text, old=old, appeared=text if edit["shown"] else ""))


def _shaped(document: Document, raw: PageEvent) -> list[Reported]:
    match raw["type"]:
        case "dom.batch":
            return list(_dom_events(document, raw))
        case "visible.shown":
            return [_element_event(document, "visible.shown", raw["node"])]
        case "anim.start" | "anim.end":
            ref, attrs = document.ref(raw["node"]["id"]), raw["node"]["attrs"]
            return [
                Animation(
                    type=raw["type"], name=raw["name"], ref=ref, testid=attrs.get("data-testid"), id=attrs.get("id")
                )
            ]
        case "focus.change":
            start, end = (document.ref(each) if each else None for each in (raw["from"], raw["to"]))
            return [{"type": "focus.change", "from": start, "to": end, "toBody": end is None}]
        case "route.change":
            url = urlsplit(raw["to"])
            search, fragment = url.query and f"?{url.query}", url.fragment and f"#{url.fragment}"
            return [{**raw, "pathname": url.path, "search": search, "hash": fragment}]
        case "net.pending" | "net.request":
            return [within_limit(raw)]
        case "page.alarm":
            return list(judged(raw))
        case "error.uncaught" if raw["message"].startswith(_HARMLESS):
            return []
    return [raw]


def shape(document: Document, said: Said) -> Numbered:
    """One numbered report, which may hold several events."""
    return Numbered(seq=said["seq"], chain=chain_of(said["trail"]), events=_shaped(document, said["event"]))
