"""Clicks, hovers and drags, in the order of https://w3c.github.io/uievents/#events-mouseevent-event-order."""

from reticle_probe import page
from reticle_probe.actions.target import Act, fire, gesture
from reticle_probe.asking import Json, Steps, ask_host
from reticle_probe.protocol import Point

_DRAG_STEPS = 5


def modifier_flags(modifiers: list[str]) -> Json:
    names = {"Control": "ctrlKey", "Shift": "shiftKey", "Alt": "altKey", "Meta": "metaKey"}
    return {flag: name in modifiers for name, flag in names.items()}


def _init(act: Act, point: Point, **more: object) -> Json:
    pointer = {"pointerId": 1, "pointerType": "mouse", "isPrimary": True}
    return {**point, **pointer, **modifier_flags(act.args.get("modifiers", [])), **more}


def _move(act: Act, point: Point, buttons: int = 0) -> Steps[None]:
    init = _init(act, point, buttons=buttons)
    yield from gesture("hover", at=point, init=init)
    yield from fire("PointerEvent", "pointermove", {**init, "button": -1}, at=point)
    yield from fire("MouseEvent", "mousemove", init, at=point)


def _press(act: Act, count: int) -> Steps[bool]:
    """Returns whether mouse events go on: cancelling `pointerdown` stops them."""
    init = _init(act, act.point, buttons=1, detail=count)
    mouse = yield from fire("PointerEvent", "pointerdown", {**init, "pressure": 0.5}, at=act.point)
    if not mouse or (yield from fire("MouseEvent", "mousedown", init, at=act.point)):
        yield from gesture("focusNearest", at=act.point)
    return mouse


def _release(act: Act, point: Point, count: int, mouse: bool) -> Steps[None]:
    init = _init(act, point, detail=count)
    yield from fire("PointerEvent", "pointerup", init, at=point)
    if mouse:
        yield from fire("MouseEvent", "mouseup", init, at=point)


def _hold(act: Act) -> Steps[None]:
    if act.args.get("holdMs"):
        yield from ask_host(kind="hold", ms=act.args["holdMs"])


def click(act: Act, times: int = 1) -> Steps[None]:
    if act.real:
        held, modifiers = act.args.get("holdMs", 0), act.args.get("modifiers", [])
        yield from ask_host(kind="click", **act.point, count=times, ms=held, modifiers=modifiers)
        return
    yield from _move(act, act.point)
    for count in range(1, times + 1):
        mouse = yield from _press(act, count)
        yield from _hold(act)
        yield from _release(act, act.point, count, mouse)
        # A press and a release on different elements click neither.
        if not (yield from page.is_at(id=act.node.id, **act.point)):
            return
        yield from fire("PointerEvent", "click", _init(act, act.point, detail=count), at=act.point)
    if times == 2:
        yield from fire("MouseEvent", "dblclick", _init(act, act.point, detail=2), at=act.point)


def dblclick(act: Act) -> Steps[None]:
    yield from click(act, times=2)


def hover(act: Act) -> Steps[None]:
    if act.real:
        yield from ask_host(kind="move", **act.point)
    else:
        act.notes["warning"] = "Synthetic input fires hover events, but CSS :hover needs a driven tab (reticle_lease)."
        yield from _move(act, act.point)
    yield from _hold(act)


def _destination(act: Act) -> Steps[Point]:
    assert act.destination
    spot = yield from page.aim(id=act.destination.id, scroll=True, position=act.args.get("toPosition"))
    return {"x": spot["x"], "y": spot["y"]} if spot else act.point


def _drag_data(act: Act, source: int) -> Steps[bool]:
    """HTML drag and drop. Returns False if the app cancelled it."""
    yield from gesture("startDrag", id=source, data=act.args.get("data"))
    if not (yield from fire("DragEvent", "dragstart", act.point, id=source)):
        return False
    yield from fire("PointerEvent", "pointercancel", _init(act, act.point), id=source)
    yield from page.await_frame()
    end = yield from _destination(act)
    yield from fire("DragEvent", "drag", end, id=source)
    yield from fire("DragEvent", "dragenter", end, at=end)
    refused = yield from fire("DragEvent", "dragover", end, at=end)
    yield from fire("DragEvent", "dragleave" if refused else "drop", end, at=end)
    yield from fire("DragEvent", "dragend", end, id=source)
    return True


def drag(act: Act) -> Steps[None]:
    if act.real:
        yield from ask_host(kind="down", **act.point)
        yield from ask_host(kind="up", **(yield from _destination(act)))
        return
    yield from _move(act, act.point)
    mouse = yield from _press(act, 1)
    source = next((each for each in act.node.lineage() if each.attr("draggable") == "true"), None)
    if source and (yield from _drag_data(act, source.id)):
        return
    end = yield from _destination(act)
    for step in range(1, _DRAG_STEPS + 1):
        x, y = (
            start + (stop - start) * step / _DRAG_STEPS
            for start, stop in ((act.point["x"], end["x"]), (act.point["y"], end["y"]))
        )
        yield from _move(act, Point(x=x, y=y), 1)
        yield from page.await_frame()
    yield from _release(act, end, 1, mouse)
