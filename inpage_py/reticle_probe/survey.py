"""A page's links, buttons and forms, with all that says what a field will take."""

from collections import Counter
from collections.abc import Iterator

from reticle_probe import page
from reticle_probe.actions.danger import dangerous_word
from reticle_probe.actions.keyboard import takes_text
from reticle_probe.asking import Steps
from reticle_probe.describe import enclosing_row
from reticle_probe.document import Document
from reticle_probe.dom import Capture, Node
from reticle_probe.locate import search
from reticle_probe.names import labels_of, name_of
from reticle_probe.protocol import Flag, Offer, Surveyed
from reticle_probe.roles import INTERACTIVE, role_of
from reticle_probe.states import is_checked, is_disabled, label_of_option, options_of, shown_value
from reticle_probe.text import normalize, text_of
from reticle_probe.visibility import is_exposed, is_visible

_BUDGET = 500
_MAX_OFFERS = 400
_MAX_LINES = 400
_MAX_CHARS = 300
_MAX_OPTIONS = 300
_BUTTON_INPUTS = ("submit", "button", "reset", "image")
_SUBMITS = "form [type=submit], form button:not([type])"
_NAMES_ITS_TARGET = ("aria-controls", "data-target", "data-bs-target", "popovertarget", "commandfor", "href")
_DISCLOSES = ("aria-expanded", "aria-haspopup", "data-toggle", "data-bs-toggle")
_ATTRIBUTES = frozenset(
    """type name id href target download placeholder autocomplete inputmode required aria-required min max step
    minlength maxlength pattern accept multiple title aria-expanded aria-haspopup data-method data-turbo-method
    hx-post hx-put hx-patch hx-delete""".split()
)


def _is_field(node: Node) -> bool:
    if node.tag == "input":
        return node.input_type not in _BUTTON_INPUTS
    is_drop_down = node.tag == "select" or role_of(node) == "combobox"
    return is_drop_down or (takes_text(node) and not (node.parent and node.parent.has(Flag.EDITABLE)))


def _is_control(node: Node) -> bool:
    if node.tag in ("option", "label") or "readonly" in node.attrs:
        return False
    if _is_field(node) or role_of(node) in INTERACTIVE or node.tag == "summary" or "onclick" in node.attrs:
        return True
    # A framework's own handler shows only by the pointer.
    starts_pointing = node.has(Flag.POINTER) and not (node.parent and node.parent.has(Flag.POINTER))
    return starts_pointing and not any(role_of(each) in INTERACTIVE for each in node.descendants())


def _groups(controls: list[Node]) -> dict[int, int]:
    """A field outside any form goes with the nearest buttons."""
    groups = {
        each.id: each.form.id for each in controls if each.form and (_is_field(each) or role_of(each) == "button")
    }
    buttons = [each for each in controls if role_of(each) == "button" and not each.form]
    holders = {outer.id for button in buttons for outer in button.lineage()}
    for field in (each for each in controls if _is_field(each) and not each.form):
        if field.input_type in ("checkbox", "radio") and enclosing_row(field):
            continue
        holder = next((each for each in list(field.lineage())[1:6] if each.id in holders), field)
        groups[field.id] = holder.id
    for button in (each for each in buttons if not enclosing_row(each)):
        groups[button.id] = next((each.id for each in button.lineage() if each.id in groups.values()), 0)
    return groups


def _hint(node: Node, by_id: dict[str, Node]) -> str:
    described = [text_of(by_id[each]) for each in node.attr("aria-describedby").split() if each in by_id]
    return " ".join(described)[:_MAX_CHARS]


def _is_submit(node: Node) -> bool:
    return node.input_type in ("submit", "image") or (node.tag == "button" and node.keyword("type") in ("", "submit"))


def _usable(controls: list[Node]) -> list[Node]:
    """A submit button is often disabled only until its form is filled. A library's developer tools are not the app."""
    unfilled = {each.form.id for each in controls if each.form and takes_text(each) and not shown_value(each)}
    return [
        each
        for each in controls
        if not is_disabled(each) or (each.form and each.form.id in unfilled and _is_submit(each))
        if "devtools" not in each.attr("aria-label").lower()
    ]


def _leads_to_submit(control: Node, opened: Node | None) -> bool:
    """It is its form's submit button, or brings that into view."""
    return _is_submit(control) or bool(control.form and opened and opened.form and opened.form.id == control.form.id)


def _senders(buttons: list[Node], opens: dict[int, Node | None]) -> set[int]:
    """A form that has no submit button is sent by a script, most likely at its last button."""
    has_one = {each.form.id for each in buttons if each.form and _leads_to_submit(each, opens[each.id])}
    last = {each.form.id: each.id for each in buttons if each.form and each.form.id not in has_one}
    return {*last.values(), *(each.id for each in buttons if _is_submit(each) or not each.form)}


def _offer(document: Document, node: Node, group: int, words: list[str], by_id: dict[str, Node], sends: bool) -> Offer:
    is_field, submits = _is_field(node), sends and bool(group)
    row, options = enclosing_row(node), (each for each in options_of(node) if each.value)
    if row and "text" not in row.memo:
        row.memo["text"] = text_of(row)[:_MAX_CHARS]
    return Offer(
        ref=document.ref(node.id),
        tag=node.tag,
        role=role_of(node),
        name=normalize(name_of(node) or next(iter(labels_of(node)), "") or ("" if is_field else text_of(node)))[:120],
        attrs={name: value for name, value in node.attrs.items() if name in _ATTRIBUTES},
        isField=is_field,
        submits=submits,
        group=group if is_field or submits else 0,
        action=_action_of(node),
        dangerous=bool(dangerous_word(node, words, submits)),
        row=row.memo["text"] if row else "",
        value=shown_value(node)[:_MAX_CHARS] if node.tag != "select" or node.value else "",
        checked=is_checked(node),
        options=[label_of_option(each) for each in options if not each.has(Flag.DISABLED)][:_MAX_OPTIONS],
        hint=_hint(node, by_id) if is_field else "",
    )


def _opened_by(control: Node, hidden: list[Node]) -> Node | None:
    """The hidden button that lies in what this control names, or in the menu or fold beside it."""
    named = {control.attr(each).removeprefix("#") for each in _NAMES_ITS_TARGET} - {""}
    discloses = control.tag == "summary" or any(each in control.attrs for each in _DISCLOSES)
    beside = control.parent.id if discloses and control.parent and not named else None
    return next(
        (each for each in hidden if any(outer.id == beside or outer.attr("id") in named for outer in each.lineage())),
        None,
    )


def _action_of(button: Node) -> str:
    address = button.attr("formaction") or (button.form.attr("action") if button.form else "")
    return "" if address.startswith("javascript:") else address  # React puts a script there for a function.


def _lines(node: Node) -> Iterator[str]:
    if any(isinstance(part, str) and part.strip() for part in node.parts):
        yield from [text_of(node)[:_MAX_CHARS]] if is_visible(node) else []
    elif node.tag != "select":
        for child in node.children():
            yield from _lines(child)


def survey(document: Document, danger_words: list[str]) -> Steps[Surveyed]:
    capture = Capture((yield from page.capture_page(budget=_BUDGET, always="form")))
    nodes = [node for root in capture.found for node in root.descendants()]
    controls = _usable([each for each in nodes if _is_control(each) and is_exposed(each)])
    groups, by_id = _groups(controls[:_MAX_OFFERS]), {each.attr("id"): each for each in nodes}
    offers, in_rows = [], Counter[int]()
    buttons = (yield from search(selector=_SUBMITS, parts=":not(*)", limit=60)).found
    hidden = [each for each in buttons if each.has(Flag.UNRENDERED | Flag.INVISIBLE)]
    opens = {each.id: _opened_by(each, hidden) for each in controls[:_MAX_OFFERS] if not _is_field(each)}
    senders = _senders([each for each in controls if each.id in opens and role_of(each) == "button"], opens)
    for node in controls[:_MAX_OFFERS]:
        offers.append(_offer(document, node, groups.get(node.id, 0), danger_words, by_id, node.id in senders))
        if (button := opens.get(node.id)) and not offers[-1]["submits"]:
            offers[-1]["opens"] = _action_of(button)
            # Its menu or dialog would cover the fields, so they are filled first.
            offers[-1]["group"] = groups.get(node.id, 0) if _leads_to_submit(node, button) else 0
        if row := enclosing_row(node):
            in_rows[row.id] += 1
            offers[-1]["placeInRow"] = in_rows[row.id]
    shown = {each.attr("href") for each in controls}
    links = (yield from search(selector="a[href]:not([download], [data-method])", parts=":not(*)", limit=300)).found
    headings = (each for tag in ("h1", "h2") for each in reversed(nodes) if each.tag == tag and is_visible(each))
    return Surveyed(
        url=(yield from page.whereabouts())["url"],
        heading=next(map(text_of, headings), "")[:120],
        lines=[line for root in capture.found for line in _lines(root) if line][:_MAX_LINES],
        offers=offers,
        hiddenLinks=list(dict.fromkeys(each.attr("href") for each in links if each.attr("href") not in shown)),
        hiddenForms=list(dict.fromkeys(map(_action_of, hidden))),
        hiddenButtons=list(dict.fromkeys(normalize(name_of(each))[:120] for each in hidden)),
    )
