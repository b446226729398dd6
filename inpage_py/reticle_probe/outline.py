"""Snapshots: the page as a tree of roles and names, built first and then rendered."""

import json
from collections import Counter
from dataclasses import dataclass, field

from reticle_probe import page
from reticle_probe.asking import Json, Steps, compact
from reticle_probe.document import Document, LastOutline
from reticle_probe.dom import Capture, Node
from reticle_probe.names import name_of
from reticle_probe.protocol import Flag, Whereabouts
from reticle_probe.roles import INTERACTIVE, NAMED_BY_CONTENT, is_live, role_of
from reticle_probe.states import shown_value, states_of
from reticle_probe.text import normalize, shorten, text_of
from reticle_probe.visibility import is_visible, shows_text

MAX_NODES = 400
MAX_CHARS = 14000
_LINE_BUDGET = MAX_NODES + 30
_DIALOGS = "dialog[open],[role=dialog],[role=alertdialog]"
_URGENT = f"{_DIALOGS},[role=alert],[role=status],[aria-live]"
_INLINE = {
    "generic",
    "none",
    "strong",
    "emphasis",
    "code",
    "time",
    "mark",
    "insertion",
    "deletion",
    "subscript",
    "superscript",
}
_UNLISTED = _INLINE | {"paragraph", "rowgroup", "term", "definition", "caption", "separator"}
_MAX_OPTIONS = 12


@dataclass
class _Line:
    role: str
    name: str
    node: Node
    children: list["_Line"] = field(default_factory=list)
    rank: int = 2


def _stands_for_field(node: Node) -> bool:
    is_field = (each.tag in ("input", "select", "textarea") for each in node.descendants())
    return node.tag == "label" and ("for" in node.attrs or any(is_field))


def _is_clickable(node: Node) -> bool:
    """A control that its author gave no role."""
    parent = node.parent
    points = node.has(Flag.POINTER) and not (parent and parent.has(Flag.POINTER)) and not _stands_for_field(node)
    return points or "onclick" in node.attrs or node.attr("draggable") == "true"


def _flush(run: list[str], holder: Node, lines: list[_Line]) -> None:
    if text := normalize("".join(run)):
        lines.append(_Line("text", text, holder))
    run.clear()


def _collect(node: Node, run: list[str], lines: list[_Line]) -> None:
    """Add what is inside `node`. `run` holds the text of the line being written."""
    shown = shows_text(node)
    for part in node.contents():
        if isinstance(part, str):
            run.append(part if shown else "")
        elif part.keyword("aria-hidden") != "true":
            _place(part, node, run, lines)


def _place(node: Node, holder: Node, run: list[str], lines: list[_Line]) -> None:
    role = role_of(node)
    listed = role not in _UNLISTED or is_live(node) or _is_clickable(node) or "aria-label" in node.attrs
    if (listed or node.tag == "iframe") and is_visible(node):
        _flush(run, holder, lines)
        line = _line(node, "iframe" if node.tag == "iframe" else role)
        if line.name or line.children or role in INTERACTIVE or _is_clickable(node) or node.tag == "iframe":
            lines.append(line)
    elif node.has(Flag.BLOCK) or node.tag == "br":
        _flush(run, holder, lines)
        _collect(node, run, lines)
        _flush(run, node, lines)
    else:
        _collect(node, run, lines)


def _line(node: Node, role: str) -> _Line:
    line = _Line(role, "", node)
    if node.tag == "select":
        options = [each for each in node.descendants() if each.tag == "option"][:_MAX_OPTIONS]
        line.children = [_Line("option", name_of(option), option) for option in options]
    elif role not in ("textbox", "img"):
        run: list[str] = []
        _collect(node, run, line.children)
        _flush(run, node, line.children)
    only_text = all(child.role in ("text", "img") for child in line.children)
    repeats_content = (
        role in ("row", "cell", "gridcell", "columnheader", "rowheader") and "aria-label" not in node.attrs
    )
    if only_text or not repeats_content:
        line.name = normalize(name_of(node))
    if only_text and role in NAMED_BY_CONTENT:
        line.children = [child for child in line.children if child.name.casefold() not in line.name.casefold()]
    return line


def _without_labels(lines: list[_Line]) -> list[_Line]:
    """Drop a text that only repeats the name of the control beside it."""
    names = {line.name.casefold() for line in lines if line.role in INTERACTIVE and line.node.more.get("labels")}
    for line in lines:
        line.children = _without_labels(line.children)
    return [line for line in lines if line.role != "text" or line.name.casefold() not in names]


def _wording(lines: list[_Line]) -> str:
    """What these say, apart from the controls among them."""
    return " ".join(
        filter(None, (each.name or _wording(each.children) for each in lines if each.role not in INTERACTIVE))
    )


def _interactive(lines: list[_Line]) -> list[_Line]:
    kept = []
    for line in lines:
        if line.role != "text" and is_live(line.node):
            kept.append(line)
            continue
        is_control = line.role != "text" and (line.role in INTERACTIVE or _is_clickable(line.node))
        if is_control and not line.name and line.role not in INTERACTIVE:
            line.name = _wording(line.children)
        line.children = _interactive(line.children)
        kept += [line] if is_control or line.role == "dialog" else line.children
    return kept


def _flatten(lines: list[_Line], depth: int, urgent: bool, flat: list[tuple[int, _Line]]) -> int:
    """List the lines in order, each ranked as high as the best line below it."""
    best = 2
    for line in lines:
        own = urgent or (line.role != "text" and (line.role == "dialog" or is_live(line.node)))
        flat.append((depth, line))
        below = _flatten(line.children, depth + 1, own, flat)
        line.rank = min(below, 0 if own else 1 if line.node.has(Flag.IN_VIEW) else 2)
        best = min(best, line.rank)
    return best


def _render(document: Document, depth: int, line: _Line) -> str:
    node = line.node
    text = f"{'  ' * depth}- {line.role}"
    if line.name:
        text += " " + json.dumps(shorten(line.name), ensure_ascii=False)
    if line.role == "text":
        return text
    if line.name or line.role in INTERACTIVE or line.role in ("listitem", "row", "dialog") or _is_clickable(node):
        text += f" (ref={document.ref(node.id)})"
    if value := shown_value(node):
        text += f" [value={json.dumps(shorten(value), ensure_ascii=False)}]"
    states = states_of(node)
    return f"{text} [{','.join(states)}]" if states else text


def _outline(document: Document, capture: Capture, mode: str) -> tuple[list[str], bool]:
    lines: list[_Line] = []
    for root in capture.found:
        run: list[str] = []
        _place(root, root, run, lines)
        _flush(run, root, lines)
    lines = _without_labels(lines)
    flat: list[tuple[int, _Line]] = []
    _flatten(_interactive(lines) if mode == "interactive" else lines, 0, False, flat)
    rendered: dict[int, str] = {}
    room = MAX_CHARS
    for index in sorted(range(len(flat)), key=lambda index: flat[index][1].rank)[:MAX_NODES]:
        text = _render(document, *flat[index])
        room -= len(text) + 4
        if room < 0:
            break
        rendered[index] = text
    return [rendered[index] for index in sorted(rendered)], capture.cut or len(rendered) < len(flat)


def _status(capture: Capture, place: Whereabouts) -> Json:
    dialogs = [
        node for node in capture.nodes.values() if role_of(node) in ("dialog", "alertdialog") and is_visible(node)
    ]
    covering = bool(capture.modal) or any(node.keyword("aria-modal") == "true" for node in dialogs)
    names = [shorten(name_of(node) or text_of(node)) for node in dialogs]
    return {
        "route": place["route"],
        "title": place["title"],
        **compact(visibleDialogs=names, overlayHidingPage=covering),
    }


def _delta(before: list[str], after: list[str]) -> Json:
    old, new = Counter(map(str.strip, before)), Counter(map(str.strip, after))
    added, removed = list((new - old).elements()), list((old - new).elements())
    if not added and not removed:
        return {"mode": "unchanged"} if before == after else {"mode": "full", "reason": "reordered"}

    def ref_in(line: str) -> str:
        return line.rpartition("(ref=")[2].partition(")")[0] if "(ref=" in line else ""

    same = set(map(ref_in, added)) & set(map(ref_in, removed)) - {""}
    changed = [line for line in added if ref_in(line) in same]
    added, removed = ([line for line in lines if ref_in(line) not in same] for lines in (added, removed))
    delta = {"added": added, "removed": removed, "addedCount": len(added), "removedCount": len(removed)}
    return {"mode": "delta", "delta": delta, "changed": changed}


def _recapture(document: Document, scope: str | None) -> Steps[LastOutline]:
    last, within = document.last_outline, document.scope(scope)
    known = last.number if last else -1
    answer = yield from page.recapture_page(scope=within, budget=_LINE_BUDGET, always=_URGENT, known=known)
    if answer["changed"]:
        last = document.last_outline = LastOutline(answer["number"], Capture(answer["changed"]), {})
    assert last
    return last


def snapshot(document: Document, mode: str, scope: str | None = None, diff: bool = False) -> Steps[Json]:
    place = yield from page.whereabouts()
    if mode == "status":
        dialogs = Capture((yield from page.search(selector=_DIALOGS, limit=10)))
        return {"tree": "", "nodes": 0, "truncated": False, "status": _status(dialogs, place)}
    _, capture, by_mode = yield from _recapture(document, scope)
    if mode not in by_mode:
        by_mode[mode] = _outline(document, capture, mode)
    lines, truncated = by_mode[mode]
    result: Json = {
        "tree": "\n".join(lines),
        "nodes": len(lines),
        "truncated": truncated,
        "status": _status(capture, place),
    }
    if capture.scope_missing:
        result |= {"scopeMissing": True, "note": f"Nothing on the page matches the scope {scope!r}."}
    elif truncated:
        result["note"] = (
            "Cut short, with dialogs and what is in view first. Narrow it with `scope`, or use action `find`."
        )
    elif not lines:
        result["note"] = "Nothing here is visible" + (" and interactive." if mode == "interactive" else ".")
    previous = document.snapshots.get((scope or "", mode))
    document.snapshots[scope or "", mode] = (place["route"], lines)
    if diff and previous and previous[0] == place["route"]:
        result |= _delta(previous[1], lines)
        if result["mode"] != "full":
            del result["tree"]
    elif diff:
        result |= {"mode": "full", "reason": "new route" if previous else "first look"}
    return result
