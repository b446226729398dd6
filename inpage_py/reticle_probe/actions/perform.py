"""One action from start to finish: find, check, arm, send the input, read back."""

from collections.abc import Callable
from typing import Any

from reticle_probe import page
from reticle_probe.actions import fields, keyboard, pointer
from reticle_probe.actions.danger import guard
from reticle_probe.actions.fitness import field_behind, obstacle_to, require_fit
from reticle_probe.actions.target import Act, gesture
from reticle_probe.anchors import anchor_for
from reticle_probe.asking import Ask, Json, Refusal, Steps
from reticle_probe.describe import describe
from reticle_probe.document import Document
from reticle_probe.names import labels_of
from reticle_probe.pictures import take_picture
from reticle_probe.protocol import ActionName, ControlState, Effect, Prepared, Progress, Read
from reticle_probe.reads import read_all
from reticle_probe.secrecy import is_sensitive
from reticle_probe.states import is_disabled
from reticle_probe.stores import discover_stores
from reticle_probe.targets import resolve
from reticle_probe.text import normalize, shorten
from reticle_probe.visibility import editor_around

_PLANS: dict[ActionName, Callable[[Act], Steps[Any]]] = {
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


def _rejection(act: Act, before: ControlState, after: ControlState) -> str | None:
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


def _carry_out(act: Act, before: ControlState) -> Steps[Effect]:
    try:
        yield from _PLANS[act.action](act)
    except Refusal:
        yield from page.end_action()
        raise
    after = yield from page.end_action(id=act.node.id)
    start, end = (act.document.ref(each) if each else "null" for each in (before["focused"], after["focused"]))
    has_changed = (before.get("value"), before.get("checked")) != (after.get("value"), after.get("checked"))
    return {
        **act.notes,
        "framed": after["framed"],
        "missed": after["missed"],
        "hidden": after["hidden"],
        "defaultPrevented": after["defaultPrevented"],
        "valueChanged": after["attached"] and has_changed,
        "focusMoved": None if start == end else f"{start}->{end}",
        "warning": _rejection(act, before, after) or act.notes.get("warning"),
    }


def prepare(
    document: Document, action_id: str, target: Json, action: ActionName, args: Json, real: bool,
    reads: dict[str, Read], wants_anchor: bool, last_try: bool, danger_words: list[str],
    known_assets: list[str] | None = None,
) -> Steps[Prepared]:  # fmt: skip
    """Get ready to send the input. Without `last_try` the host will ask again, so misses stay cheap."""
    if action == "press" and target == {"role": "document"}:  # A key for the page goes where the focus is.
        focused = yield from page.focused()
        target = {"ref": document.ref(focused)} if focused else {"css": "body"}
    node = yield from field_behind((yield from resolve(document, target, last_try)), action)
    act = Act(document, node, action, args, real)
    if action == "drag":
        act.destination = yield from resolve(document, args["to"], last_try)
    require_fit(act)
    yield from guard(act, danger_words)
    obstacle = yield from obstacle_to(act)
    if obstacle and obstacle["kind"] == "moving" and last_try:
        obstacle = None
    [descriptor] = yield from describe(document, [node])
    prepared = Prepared(
        url=(yield from page.whereabouts())["url"],
        element=descriptor,
        sensitive=is_sensitive(node),
        fieldName=node.attr("data-testid")
        or next(iter(labels_of(node)), "")
        or descriptor["name"]
        or node.attr("name"),
        enabled=not is_disabled(node),
        obstacle=obstacle,
    )
    if wants_anchor and (last_try or not obstacle):
        prepared["anchor"] = yield from anchor_for(document, node, descriptor.get("component"))
        if act.destination:
            prepared["toAnchor"] = yield from anchor_for(document, act.destination, None)
    if known_assets is not None and (last_try or not obstacle):
        prepared["picture"] = yield from take_picture(document, known_assets, node.id)
    if obstacle:
        return prepared
    yield from discover_stores()
    prepared["baseline"] = yield from read_all(document, reads)
    prepared["secrets"] = yield from page.secret_values()
    aimed_at = act.aimed_at if real and act.points else None
    before = yield from page.begin_action(
        actionId=action_id,
        id=node.id,
        real=real,
        aimedAt=aimed_at,
        dialog=args.get("dialog", "dismiss"),
        sensitive=prepared["sensitive"],
    )
    document.action = _carry_out(act, before)
    return prepared


def proceed(document: Document) -> Steps[Progress]:
    """Run the prepared action until it ends or needs the host. It can be run only once."""
    action, document.action = document.action, None
    if action is None:
        raise Refusal("observation_lost", "The action's progress was lost.", "Look at the page before you act again.")
    try:
        request = next(action)
        while isinstance(request, Ask):
            request = action.send((yield request))
    except StopIteration as end:
        return Progress(effect=end.value)
    document.action = action
    return Progress(input=request.request)
