"""Actions on form fields."""

from reticle_probe import page
from reticle_probe.actions.keyboard import default_button, edit, strike, takes_text
from reticle_probe.actions.keys import parse_key
from reticle_probe.actions.pointer import click
from reticle_probe.actions.target import Act, gesture, unfit
from reticle_probe.asking import Steps, ask_host
from reticle_probe.dom import Node
from reticle_probe.protocol import Flag
from reticle_probe.states import is_checked, label_of_option, options_of
from reticle_probe.text import normalize
from reticle_probe.visibility import editor_around

PICKED_INPUTS = ("date", "time", "datetime-local", "month", "week", "color", "range")
_CHOOSER_FRAMES = 60


def _focus(act: Act) -> Steps[None]:
    if not (yield from gesture("focus", id=act.node.id)):
        raise unfit(
            "The field did not take the focus, so nothing was typed.", "Close what holds the focus, then try again."
        )


def _select_in_editor(act: Act) -> Steps[None]:
    """Its text area holds none of the text, so only the editor's own shortcut selects it all."""
    is_apple = (yield from page.whereabouts())["platform"].startswith(("Mac", "iP"))
    key = parse_key("a", ["Meta" if is_apple else "Control"])
    yield from ask_host(kind="press", text=key.name, modifiers=key.modifiers) if act.real else strike(key)


def fill(act: Act) -> Steps[None]:
    value = act.args.get("value", "")
    yield from _focus(act)
    if not takes_text(act.node):
        yield from gesture("setValue", id=act.node.id, value=value)
        return
    if editor_around(act.node):
        yield from _select_in_editor(act)
    else:
        yield from gesture("selectText", id=act.node.id)
    if act.real:
        yield from ask_host(kind="insert" if value else "press", text=value or "Delete")
    else:
        yield from edit("insertText", value) if value else strike(parse_key("Delete", []))
    yield from gesture("commit", id=act.node.id)


def type_text(act: Act) -> Steps[None]:
    yield from _focus(act)
    yield from gesture("selectText", id=act.node.id, toEnd=True)
    if act.real:
        yield from ask_host(kind="type", text=act.args["text"])
        return
    for character in act.args["text"]:
        yield from strike(parse_key(character, []))


def chosen_options(act: Act) -> list[Node]:
    wanted = act.args["value"] if isinstance(act.args["value"], list) else [act.args["value"]]
    if len(wanted) != 1 and "multiple" not in act.node.attrs:
        raise unfit("This select takes one value.", "Give one option's value or label.")
    options = [each for each in options_of(act.node) if not each.has(Flag.DISABLED)]
    chosen = []
    for text in wanted:
        matching = [each for each in options if each.value == text]
        matching += [each for each in options if normalize(label_of_option(each)) == normalize(text)]
        if not matching:
            listed = [{"value": each.value, "label": label_of_option(each)} for each in options[:50]]
            raise unfit(f"The select has no enabled option {text!r}.", "Use one of the options listed.", options=listed)
        chosen.append(matching[0])
    return chosen


def select(act: Act) -> Steps[None]:
    yield from gesture("focus", id=act.node.id)
    yield from gesture("choose", id=act.node.id, options=[option.id for option in chosen_options(act)])


def toggle(act: Act) -> Steps[None]:
    if is_checked(act.node) == (act.action == "check"):
        act.notes["alreadyAtValue"] = True
    else:
        yield from click(act)


def submit(act: Act) -> Steps[None]:
    form = act.node.form
    assert form
    button = yield from submitter_of(act.node)
    yield from gesture("commit")
    yield from gesture("submit", id=form.id, submitter=button.id if button else None)


def submitter_of(node: Node) -> Steps[Node | None]:
    if node.input_type in ("submit", "image") or (node.tag == "button" and node.keyword("type") in ("", "submit")):
        return node
    return (yield from default_button(node.form)) if node.form else None


def require_room(act: Act, takes_many: bool) -> None:
    if len(act.args["files"]) > 1 and not takes_many:
        raise unfit("This file input takes one file.", "Give one path.")


def upload(act: Act) -> Steps[None]:
    if not act.opens_chooser:
        yield from gesture("setFiles", id=act.node.id, files=act.args["files"])
        return
    yield from gesture("catchChooser", id=act.node.id)
    yield from click(act)
    for _ in range(_CHOOSER_FRAMES):
        if chooser := (yield from page.file_chooser()):
            require_room(act, chooser["multiple"])
            yield from gesture("answerChooser", files=act.args["files"])
            return
        yield from page.await_frame()
    raise unfit(
        "The control was clicked, and opened no file chooser.", "Target the <input type=file>, even a hidden one."
    )
