"""Readings of the live page, from which the host's engine judges a clause."""

from reticle_probe import page
from reticle_probe.asking import Refusal, Steps
from reticle_probe.describe import describe, near_matches
from reticle_probe.document import Document
from reticle_probe.dom import Node
from reticle_probe.locate import fetch, locate, search
from reticle_probe.protocol import Descriptor, ElementRead, Flag, Read, Reading, Region, TextRead
from reticle_probe.roles import is_live
from reticle_probe.sight import Hindrance, hindrances
from reticle_probe.states import STATES
from reticle_probe.stores import read_stores
from reticle_probe.text import normalize, shorten, spellings, text_of
from reticle_probe.visibility import is_visible

_MAX_TEXT_HOLDERS = 5000
_MAX_COUNTED_IN_SIGHT = 100
_MAX_WHOLE_TEXT = 20_000


def unread_regions(scope: str | int | None) -> Steps[list[Region]]:
    facts = yield from page.unread_regions(scope=scope)
    # A virtual list is mostly empty space, with rows mounted around the view alone.
    hollow = any(each["lines"] >= 3 and each["filled"] < each["scrollHeight"] / 2 for each in facts["scrollers"])
    unmounted = hollow or any(declared and not 0 < declared <= mounted for declared, mounted in facts["declaredRows"])
    found: dict[Region, object] = {
        "closed-shadow-root": facts["closedShadowRoots"],
        "cross-origin-frame": facts["foreignFrames"],
        "virtual-list": unmounted,
    }
    return [region for region, is_there in found.items() if is_there]


def is_blank() -> Steps[bool]:
    if (yield from page.sample_text()).strip() or (yield from page.visible_text()):
        return False
    return not (yield from page.exists(selector="img, svg, canvas, video, input, iframe"))


def _in_live_region(nodes: list[Node]) -> bool:
    return any(is_live(each) for node in nodes[:5] for each in node.lineage())


def _without(nodes: list[Node], hindered: list[Hindrance]) -> list[Node]:
    unseen = {each.node.id for each in hindered}
    return [node for node in nodes if node.id not in unseen]


def _describe_hindrance(document: Document, hindrance: Hindrance) -> Steps[tuple[list[Descriptor], list[Descriptor]]]:
    """The element, with the hindrance as its last state; and what covers it."""
    [sample] = yield from describe(document, [hindrance.node])
    sample["states"].append(hindrance.kind)
    covers = yield from fetch([hindrance.cover] if hindrance.cover else [])
    return [sample], (yield from describe(document, covers))


def _read_element(document: Document, read: ElementRead, explain: bool) -> Steps[Reading]:
    query, state = read["query"], read["state"]
    matches = yield from locate(document, query)
    seen = matches.nodes if state in ("present", "hidden") else list(filter(is_visible, matches.nodes))
    held = list(filter(STATES[state], seen))
    if state == "hidden" and len(held) < len(seen):
        held = []  # One of them still shows.
    # Being out of sight keeps a thing from counting as shown, and is no proof that it is gone.
    hindered = [] if read["exhaustive"] or state in ("present", "hidden") else (yield from hindrances(held))
    held = _without(held, hindered)
    reading: Reading = {
        "count": len(held),
        "present": len(matches.nodes),
        "samples": (yield from describe(document, (held or seen or matches.nodes)[: 1 if held else 3])),
        "scopeMissing": matches.scope_missing,
        "cut": matches.cut,
        "live": _in_live_region(held),
    }
    if hindered and not held:
        reading["samples"], reading["near"] = yield from _describe_hindrance(document, hindered[0])
    if explain and not matches.nodes:
        relaxed = {field: value for field, value in query.items() if field not in ("value", "attrs")}
        close = (yield from locate(document, relaxed)).nodes if relaxed != query else []
        attrs = list(query.get("attrs", ()))
        reading["near"] = (yield from describe(document, close[:3], attrs)) or (
            yield from near_matches(document, query)
        )[:3]
    return reading


def _holders(nodes: list[Node], wanted: str, fold: bool, hidden_too: bool) -> list[Node]:
    """The elements that hold the text by themselves, and not only through another of them."""
    own = {
        node.id: max(
            (text.casefold() if fold else text).count(wanted) for text in spellings(node, hidden_too=hidden_too)
        )
        for node in nodes
    }
    left = dict(own)
    for node in nodes:
        outer = next((each for each in node.lineage() if each is not node and own.get(each.id)), None)
        if outer:
            left[outer.id] -= own[node.id]
    return [node for node in nodes if left[node.id] > 0]


def _holding_in_all(nodes: list[Node], wanted: str, fold: bool, hidden_too: bool) -> list[Node]:
    """An empty element has no size, and its text is still worth a reading."""
    return [
        node
        for node in nodes
        if (hidden_too or not node.has(Flag.UNRENDERED | Flag.INVISIBLE))
        and any(wanted in (text.casefold() if fold else text) for text in spellings(node, hidden_too=hidden_too))
    ]


def _read_text(document: Document, read: TextRead, explain: bool) -> Steps[Reading]:
    scope = document.scope(read["scope"])
    fold = read["ignoreCase"]
    wanted = normalize(read["contains"])
    of_scope, whole = read.get("ofScope"), read.get("whole")
    capture = yield from (
        search(scope=scope) if of_scope else search(scope=scope, text=wanted, limit=_MAX_TEXT_HOLDERS)
    )
    holders = _holding_in_all if of_scope else _holders
    wanted = wanted.casefold() if fold else wanted
    anywhere = read["hiddenToo"]
    held = holders(capture.found, wanted, fold, hidden_too=anywhere)
    of_all = read["exhaustive"] or bool(whole)
    looked_at = [] if anywhere else held[:_MAX_COUNTED_IN_SIGHT] if of_all else held
    looked_at = [node for node in looked_at if wanted or text_of(node)]
    hindered = yield from hindrances(looked_at, read["contains"] or None, of_all=of_all)
    held = held if read["exhaustive"] else _without(held, hindered)
    reading: Reading = {
        "count": len(held),
        "present": len(held or holders(capture.found, wanted, fold, hidden_too=True)),
        "text": shorten(text_of(held[0], hidden_too=anywhere), 200) if held else "",
        "scopeMissing": capture.scope_missing,
        "cut": capture.cut,
        "live": _in_live_region(held),
    }
    if whole and len(joined := " ".join(text_of(node, hidden_too=anywhere) for node in held)) <= _MAX_WHOLE_TEXT:
        reading["value"] = joined.strip()
    if hindered and (read["exhaustive"] or not held):
        reading["samples"], reading["near"] = yield from _describe_hindrance(document, hindered[0])
    if explain and not held:
        other_case = [text_of(node) for node in capture.found[:1]]
        reading["text"] = shorten(
            next(filter(None, other_case), "") or (yield from page.visible_text(scope=scope)), 300
        )
    return reading


def _read(document: Document, read: Read, explain: bool) -> Steps[Reading]:
    match read["kind"]:
        case "state":
            states = yield from read_stores(store=read["store"], path=read["path"], exact=True)
            return Reading(storeNames=states["storeNames"], results=states["results"])
        case "storage":
            return Reading(value=(yield from page.read_storage(area=read["area"])).get(read["key"]))
        case "text":
            reading, scope = (yield from _read_text(document, read, explain)), read["scope"]
        case "element":
            reading, scope = (yield from _read_element(document, read, explain)), read["query"].get("scope")
    if read["exhaustive"] or (explain and not reading["count"]):
        reading["unread"] = yield from unread_regions(document.scope(scope) if isinstance(scope, str) else None)
    return reading


def read_all(document: Document, reads: dict[str, Read], explain: bool = False) -> Steps[dict[str, Reading]]:
    """`explain` adds what is worth knowing only about a final miss."""
    readings = {}
    for name, read in reads.items():
        try:
            readings[name] = yield from _read(document, read, explain)
        except Refusal as refusal:
            readings[name] = Reading(error=str(refusal))
    return readings
