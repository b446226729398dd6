"""Key presses, with the defaults that a browser gives only to real ones."""

from reticle_probe import page
from reticle_probe.actions.keys import Key, parse_key
from reticle_probe.actions.pointer import modifier_flags
from reticle_probe.actions.target import Act, fire, gesture
from reticle_probe.asking import Steps, ask_host
from reticle_probe.dom import Node
from reticle_probe.locate import fetch, search
from reticle_probe.protocol import Flag
from reticle_probe.states import options_of
from reticle_probe.visibility import is_inert

TYPED_INPUTS = ("text", "search", "email", "url", "tel", "password", "number")
_BUTTON_INPUTS = ("submit", "button", "reset", "image", "file")
_FOCUSABLE = "a[href],button,input,select,textarea,summary,[tabindex],[contenteditable]"
_CARET = {
    "ArrowLeft": ("backward", "character"), "ArrowRight": ("forward", "character"),
    "ArrowUp": ("backward", "line"), "ArrowDown": ("forward", "line"),
    "Home": ("backward", "lineboundary"), "End": ("forward", "lineboundary"),
}  # fmt: skip
_ARROWS = {"ArrowUp": -1, "ArrowLeft": -1, "ArrowDown": 1, "ArrowRight": 1}
_INPUT_TYPES = {"delete": "deleteContentBackward", "forwardDelete": "deleteContentForward", "undo": "historyUndo"}


def takes_text(node: Node) -> bool:
    return node.input_type in TYPED_INPUTS or node.tag == "textarea" or node.has(Flag.EDITABLE)


def edit(command: str, text: str | None = None) -> Steps[None]:
    """Rich-text editors cancel `beforeinput` and make the change themselves."""
    if (yield from fire("InputEvent", "beforeinput", {"inputType": _INPUT_TYPES.get(command, command), "data": text})):
        yield from gesture("edit", command=command, text=text)


def default_button(form: Node) -> Steps[Node | None]:
    found = (yield from search(selector="button,input[type=submit i],input[type=image i]", limit=2000)).found
    submits = (each for each in found if each.tag == "input" or each.keyword("type") in ("", "submit"))
    return next((each for each in submits if each.more.get("form") == form.id), None)


def _activate(node: Node) -> Steps[None]:
    yield from fire("PointerEvent", "click", {"pointerId": -1}, id=node.id)


def _submit_implicitly(field: Node) -> Steps[None]:
    """https://html.spec.whatwg.org/multipage/form-control-infrastructure.html#implicit-submission"""
    yield from gesture("commit", id=field.id)
    if not (form := field.form):
        return
    if button := (yield from default_button(form)):
        if not button.has(Flag.DISABLED):
            yield from _activate(button)
    elif sum(map(takes_text, (yield from search(scope=form.id, selector="input")).found)) <= 1:
        yield from gesture("submit", id=form.id)


def _tab_index(node: Node) -> int:
    text = node.attr("tabindex").strip()
    return int(text) if text.lstrip("-").isdecimal() else 0


def _tab(node: Node | None, step: int) -> Steps[None]:
    found = (yield from search(selector=_FOCUSABLE, parts=":not(*)", limit=2000)).found
    chosen = {each.attr("name") for each in found if each.input_type == "radio" and each.has(Flag.CHECKED)}

    def is_stop(each: Node) -> bool:
        passed_over = each.input_type == "radio" and each.attr("name") in chosen and not each.has(Flag.CHECKED)
        usable = not each.has(Flag.UNRENDERED | Flag.INVISIBLE | Flag.DISABLED) and not is_inert(each)
        return each.has(Flag.FOCUSED) or (usable and _tab_index(each) >= 0 and not passed_over)

    stops = sorted(filter(is_stop, found), key=lambda each: max(_tab_index(each), 0) or 1 << 16)
    here = next(
        (index for index, each in enumerate(stops) if node and each.id == node.id), -1 if step > 0 else len(stops)
    )
    if 0 <= here + step < len(stops):
        following = stops[here + step]
        yield from gesture("focus", id=following.id)
        if following.input_type in TYPED_INPUTS:
            yield from gesture("selectText", id=following.id)
    else:
        yield from gesture("blur")


def _arrow(node: Node, key: str) -> Steps[None]:
    step = _ARROWS[key]
    if node.input_type in ("range", "number"):
        yield from gesture("step", id=node.id, by=1 if key in ("ArrowUp", "ArrowRight") else -1)
    elif node.tag == "select":
        options = [each for each in options_of(node) if not each.has(Flag.DISABLED)]
        index = next((index for index, each in enumerate(options) if each.has(Flag.CHECKED)), -1) + step
        if 0 <= index < len(options):
            yield from gesture("choose", id=node.id, options=[options[index].id])
    elif node.input_type == "radio":
        radios = (yield from search(selector="input[type=radio i]:enabled")).found
        group = [
            each
            for each in radios
            if each.attr("name") == node.attr("name") and each.more.get("form") == node.more.get("form")
        ]
        following = group[([each.id for each in group].index(node.id) + step) % len(group)]
        yield from gesture("focus", id=following.id)
        yield from _activate(following)


def _default_in_text(node: Node, key: Key) -> Steps[None]:
    if key.is_shortcut:
        if key.name.lower() == "a":
            yield from gesture("selectText", id=node.id)
        elif key.name.lower() == "z":
            yield from edit("undo")
    elif key.name in _CARET and not (node.input_type == "number" and key.name in ("ArrowUp", "ArrowDown")):
        yield from gesture("moveCaret", how=["extend" if key.modifiers else "move", *_CARET[key.name]])
    elif "readonly" in node.attrs:
        return
    elif key.name in _ARROWS:
        yield from _arrow(node, key.name)
    elif key.name == "Enter":
        yield from edit("insertLineBreak" if node.tag == "textarea" or key.modifiers else "insertParagraph")
    elif key.name in ("Backspace", "Delete"):
        yield from edit("delete" if key.name == "Backspace" else "forwardDelete")
    elif len(key.name) == 1:
        yield from edit("insertText", key.name)


def _is_button(node: Node) -> bool:
    return node.tag in ("button", "summary") or node.input_type in _BUTTON_INPUTS


def _default(node: Node | None, key: Key) -> Steps[None]:
    if key.name == "Tab":
        yield from _tab(node, -1 if "Shift" in key.modifiers else 1)
    elif key.name == "Escape":
        yield from gesture("dismiss")
    elif not node:
        return
    elif key.name == "Enter" and (_is_button(node) or (node.tag == "a" and "href" in node.attrs)):
        yield from _activate(node)
    elif key.name == "Enter" and node.tag == "input":
        yield from _submit_implicitly(node)
    elif takes_text(node):
        yield from _default_in_text(node, key)
    elif key.name in _ARROWS:
        yield from _arrow(node, key.name)


def _key_event(event: str, key: Key, code: str | None = None) -> Steps[bool]:
    number = (13 if key.name == "Enter" else ord(key.name)) if event == "keypress" else key.key_code
    legacy = {"keyCode": number, "which": number, "charCode": number if event == "keypress" else 0}
    return (
        yield from fire(
            "KeyboardEvent",
            event,
            {"key": key.name, "code": code or key.code, **legacy, **modifier_flags(key.modifiers)},
        )
    )


def strike(key: Key, code: str | None = None) -> Steps[None]:
    for count, modifier in enumerate(key.modifiers, 1):
        yield from _key_event("keydown", Key(modifier, key.modifiers[:count]))
    allowed = yield from _key_event("keydown", key, code)
    if allowed and (len(key.name) == 1 or key.name == "Enter") and not key.is_shortcut:
        allowed = yield from _key_event("keypress", key, code)
    focused = yield from page.focused()
    node = next(iter((yield from fetch([focused] if focused else []))), None)
    if allowed:
        yield from _default(node, key)
    allowed &= yield from _key_event("keyup", key, code)
    if allowed and key.name == " " and node and (_is_button(node) or node.input_type in ("checkbox", "radio")):
        yield from _activate(node)
    for count, modifier in reversed(list(enumerate(key.modifiers))):
        yield from _key_event("keyup", Key(modifier, key.modifiers[:count]))


def key_of(act: Act) -> Key:
    return parse_key(act.args["text"], act.args.get("modifiers", []))


def press(act: Act) -> Steps[None]:
    key = key_of(act)
    if not act.node.has(Flag.FOCUSED) and not (yield from gesture("focus", id=act.node.id)):
        yield from gesture("focusNearest", id=act.node.id)
    if act.real and key.name.isascii():
        yield from ask_host(kind="press", text=key.name, modifiers=key.modifiers)
    else:
        yield from strike(key, act.args.get("code"))
