"""Shapes the page's raw events into those of the wire format."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from reticle_probe.asking import Json, compact
from reticle_probe.document import Document
from reticle_probe.dom import Capture, Node
from reticle_probe.roles import role_of
from reticle_probe.secrecy import WITHHELD, is_sensitive, shown_attribute
from reticle_probe.text import normalize, shorten

_WATCHED = frozenset(
    """class style hidden disabled open src href value data-state aria-hidden aria-expanded
    aria-selected aria-checked""".split()
)
_NO_PAGE = Capture({"rows": [], "found": [], "total": 0, "scopeMissing": False, "modal": None})


def _node(brief: Json) -> Node:
    return Node(_NO_PAGE, [brief["id"], None, brief["tag"], brief["attrs"], 0, 0, 0, None, {}])


def _text(brief: Json, text: str | None) -> str:
    return WITHHELD if text and is_sensitive(_node(brief)) else normalize(text or "")


def identity(document: Document, brief: Json) -> Json:
    """A rough role and name: an event carries too little for the full rules."""
    node = _node(brief)
    name = node.attr("aria-label") or node.attr("alt") or _text(brief, brief["text"]) or node.attr("title")
    return {"role": role_of(node), "name": shorten(name), **compact(ref=document.known_ref(node.id))}


def _element_event(document: Document, kind: str, brief: Json) -> Json:
    appeared = _text(brief, brief["text"]) if brief["shown"] else ""
    return {"type": kind, **identity(document, brief), **compact(appeared=appeared)}


def _dom_events(document: Document, batch: Json) -> Iterator[Json]:
    samples, totals = batch["samples"], batch["totals"]
    yield {"type": "dom.batch", "count": batch["count"], "added": totals["added"], "removed": totals["removed"]}
    for kind in ("added", "removed"):
        yield from (_element_event(document, f"dom.{kind}", brief) for brief in samples[kind])
    for change in samples["attrs"]:
        if change["attr"] in _WATCHED:
            node = _node(change["node"])
            values = {side: shown_attribute(node, change["attr"], change.get(side)) for side in ("value", "old")}
            yield {"type": "dom.attr", "attr": change["attr"], **values, **compact(ref=document.known_ref(node.id))}
    for change in samples["texts"]:
        text, old = (_text(change["node"], change.get(side)) for side in ("text", "old"))
        if text != old:
            yield {"type": "dom.text", "text": text, "old": old, **compact(appeared=change["shown"] and text)}


def _shaped(document: Document, raw: Json) -> list[Json]:
    kind = raw["type"]
    if kind == "dom.batch":
        return list(_dom_events(document, raw))
    if kind == "visible.shown":
        return [_element_event(document, kind, raw["node"])]
    if kind.startswith("anim."):
        node = raw["node"]
        target = compact(
            ref=document.ref(node["id"]), testid=node["attrs"].get("data-testid"), id=node["attrs"].get("id")
        )
        return [{"type": kind, "name": raw["name"], "element": node["id"], **target}]
    if kind == "focus.change":
        ends = {side: raw[side] and document.ref(raw[side]) for side in ("from", "to")}
        return [{"type": kind, **ends, "toBody": raw["to"] is None}]
    if kind == "route.change":
        url = urlsplit(raw["to"])
        return [
            {
                **raw,
                "pathname": url.path,
                "search": url.query and f"?{url.query}",
                "hash": url.fragment and f"#{url.fragment}",
            }
        ]
    return [raw]


def shape(document: Document, raw: Json) -> Json:
    """One numbered report, which may hold several events."""
    cause = {"origin": raw["origin"], "trace": raw["trace"]}
    return {"seq": raw["seq"], "events": [{**event, **cause} for event in _shaped(document, raw)]}
