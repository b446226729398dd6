"""One action from start to finish: find, check, arm, send the input, read back."""

from collections.abc import Callable
from typing import Any

from reticle_probe.actions import fields, keyboard, pointer
from reticle_probe.actions.danger import guard
from reticle_probe.actions.fitness import POINTER_ACTIONS, field_behind, obstacle_to, require_fit
from reticle_probe.actions.target import Act, gesture
from reticle_probe.anchors import anchor_for
from reticle_probe.asking import Json, Refusal, Steps, ask, compact
from reticle_probe.describe import describe
from reticle_probe.document import Document
from reticle_probe.names import labels_of
from reticle_probe.reads import read_all
from reticle_probe.secrecy import is_sensitive
from reticle_probe.states import is_disabled
from reticle_probe.targets import resolve
from reticle_probe.text import normalize, shorten
from reticle_probe.visibility import editor_around

_PLANS: dict[str, Callable[[Act], Steps[Any]]] = {
    "click": pointer.click,
    "dblclick": pointer.dblclick,
    "hover": pointer.hover,
    "drag": pointer.drag,
    "press": keyboard.press,
    "fill": fields.fill,
    "clear": fields.fill,
    "type": fields.type_text,
    "select": fields.select,
    "check": fields.toggle,
    "uncheck": fields.toggle,
    "submit": fields.submit,
    "upload": fields.upload,
    "focus": lambda act: gesture("focus", id=act.node.id),
    "blur": lambda act: gesture("blur", id=act.node.id),
    "scrollIntoView": lambda act: gesture("reveal", id=act.node.id),
}


def _rejection(act: Act, before: Json, after: Json) -> str | None:
    if not after["attached"] or editor_around(act.node):
        return None
    if act.action in ("check", "uncheck") and (after.get("checked") == "true") != (act.action == "check"):
        return f"The control did not become {act.action}ed."
    wanted = {
        "fill": act.args.get("value"),
        "clear": "",
        "type": f"{before.get('value', '')}{act.args.get('text')}",
    }.get(act.action)
    held = str(after.get("value", ""))
    if wanted is None or normalize(held) == normalize(wanted):
        return None
    return "The field did not keep the value" + ("." if is_sensitive(act.node) else f": it holds {shorten(held)!r}.")


def _carry_out(act: Act, before: Json) -> Steps[Json]:
    try:
        yield from _PLANS[act.action](act)
    except Refusal:
        yield from ask("endAction")
        raise
    after = yield from ask("endAction", id=act.node.id)
    start, end = (state["focused"] and act.document.ref(state["focused"]) for state in (before, after))
    return {
        **act.notes,
        **{name: after[name] for name in ("framed", "missed", "hidden", "defaultPrevented")},
        "valueChanged": after["attached"] and any(before.get(name) != after.get(name) for name in ("value", "checked")),
        "focusMoved": None if start == end else f"{start or 'null'}->{end or 'null'}",
        **compact(warning=_rejection(act, before, after) or act.notes.get("warning")),
    }


def prepare(document: Document, request: Json, danger_words: list[str]) -> Steps[Json]:
    """Get ready to send the input. With `lastTry` unset the host will ask again, so misses stay cheap."""
    action, args, last_try = request["action"], request["args"], request["lastTry"]
    node = yield from field_behind((yield from resolve(document, request["target"], last_try)), action)
    act = Act(document, node, action, args, request["real"], {}, {})
    if action == "drag":
        act.destination = yield from resolve(document, args["to"], last_try)
    require_fit(act)
    yield from guard(act, danger_words)
    obstacle = yield from obstacle_to(act)
    if obstacle and obstacle["kind"] == "moving" and last_try:
        obstacle = None
    [descriptor] = yield from describe(document, [node])
    field_name = node.attr("data-testid") or next(iter(labels_of(node)), "") or descriptor["name"] or node.attr("name")
    prepared = {
        "url": (yield from ask("whereabouts"))["url"],
        "element": descriptor,
        "sensitive": is_sensitive(node),
        "fieldName": field_name,
        "enabled": not is_disabled(node),
    }
    if request["anchor"] and (last_try or not obstacle):
        prepared["anchor"] = yield from anchor_for(document, node, descriptor)
        if act.destination:
            prepared["toAnchor"] = yield from anchor_for(document, act.destination, {})
    if obstacle:
        return {**prepared, "obstacle": obstacle}
    baseline = yield from read_all(document, request["reads"])
    aimed_at = act.notes.pop("aimedAt", None)
    before = yield from ask(
        "beginAction",
        actionId=request["actionId"],
        id=node.id,
        real=act.real,
        aimedAt=aimed_at if act.real and action in POINTER_ACTIONS else None,
        dialog=args.get("dialog", "dismiss"),
    )
    document.action = _carry_out(act, before)
    return {**prepared, "baseline": baseline}


def proceed(document: Document) -> Steps[Json]:
    """Run the prepared action until it ends or needs the host. It can be run only once."""
    action, document.action = document.action, None
    if action is None:
        raise Refusal("observation_lost", "The action's progress was lost.", "Look at the page before you act again.")
    try:
        request = next(action)
        while request.op:
            request = action.send((yield request))
    except StopIteration as end:
        return {"effect": end.value}
    document.action = action
    return {"input": request.args}
