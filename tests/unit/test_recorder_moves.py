"""Which of a person's inputs become steps."""

import pytest

from reticle.host.flows.proposals import steady_part
from reticle.host.protocol.person import Control, PersonInput
from reticle.host.recorder.moves import steps_of, take

SORTS = {
    "name": "line",
    "city": "line",
    "notes": "lines",
    "save": "control",
    "gap": "other",
    "size": "select",
    "box": "toggle",
}


def control(name):
    fields = {"role": "", "text": "", "fieldName": "", "source": "", "chosen": ["Large"], "offset": {"x": 0, "y": 0}}
    flags = {"sensitive": False, "visible": True, "isMultiple": False}
    return Control(id=list(SORTS).index(name), sort=SORTS[name], anchor={"label": name}, name=name, **fields, **flags)


def click(name, effect="nothing", then=(("click", None),)):
    return name, effect, [("press", None), *then]


def typed(name, *values, effect="nothing"):
    return name, effect, [("typing", None), *(("value", each) for each in values)]


def key(name, text, effect="nothing", *then):
    return name, effect, [("key", text), *then]


TWICE = (("click", None), ("dblclick", None))


@pytest.mark.parametrize(
    ("inputs", "steps"),
    [
        pytest.param([click("name"), typed("name", "A", "Ax", "A", "Ada")], ["fill name Ada"], id="keystrokes"),
        pytest.param(
            [typed("name", "Ad"), typed("city", "Rome"), typed("name", "Ada")],
            ["fill name Ada", "fill city Rome"],
            id="a later correction",
        ),
        pytest.param(
            [typed("name", "A"), click("save"), typed("name", "B")],
            ["fill name A", "click save", "fill name B"],
            id="two uses",
        ),
        pytest.param(
            [typed("name", "A", effect="server"), typed("city", "R"), typed("name", "B")],
            ["fill name A", "fill city R", "fill name B"],
            id="it was sent",
        ),
        pytest.param([typed("name")], [], id="a key that edits nothing"),
        pytest.param(
            [click("gap"), click("name", "looks"), key("name", "Tab", "looks")], [], id="only the focus moves"
        ),
        pytest.param([typed("name", "A"), click("gap", "server")], ["fill name A", "click gap"], id="it saves on blur"),
        pytest.param([click("name", "page"), click("save")], ["click name", "click save"], id="a field opens a list"),
        pytest.param([key("name", "Enter")], ["press name"], id="Enter in a line"),
        pytest.param([key("notes", "Enter")], [], id="a new line"),
        pytest.param([key("notes", "Enter", "server")], ["press notes"], id="Enter sends a chat"),
        pytest.param([key("save", "Space", "nothing", ("click", None))], ["click save"], id="a button by keyboard"),
        pytest.param([click("save"), click("save", then=TWICE)], ["dblclick save"], id="a double click"),
        pytest.param([click("name"), click("name", then=TWICE)], [], id="selecting a word"),
        pytest.param([click("size"), typed("size", "L")], ["select size Large"], id="a select"),
        pytest.param([click("box", then=[("click", "true")])], ["check box"], id="a checkbox"),
    ],
)
def test_inputs_become_a_short_flow(inputs, steps):
    moves = []
    for number, (name, effect, told) in enumerate(inputs):
        for at, (what, value) in enumerate(told):
            head = {"kind": "person", "document": "d", "url": "/", "action": f"a{number}"}
            take(moves, PersonInput(**head, what=what, value=value, control=None if at else control(name)))
        moves[-1].effect = effect
    assert [
        f"{each.action} {each.control.name} {each.args.get('value', '')}".strip() for each in steps_of(moves)
    ] == steps


@pytest.mark.parametrize(
    ("text", "steady"),
    [
        ("Your receipt", "Your receipt"),
        ("Receipt K-1d41 is here", "Receipt"),
        ("report-2026.csv", ""),
        ("/orders/12/edit/", "/orders/"),
    ],
)
def test_a_proposed_check_holds_no_id(text, steady):
    assert steady_part(text) == steady


@pytest.mark.parametrize(
    ("first", "effect", "anchor"),
    [("name", "nothing", "before"), ("name", "page", "before"), ("city", "nothing", "after")],
    ids=["a click that is dropped", "a click that is merged", "a click elsewhere"],
)
def test_a_step_is_anchored_on_the_page_as_it_was_before_it(first, effect, anchor):
    moves, inputs = [], [("press", "a", first), ("click", "a", None), ("typing", "b", "name"), ("value", "b", None)]
    for what, action, name in inputs:
        aimed = name and control(name).model_copy(
            update={"anchor": {"placeholder": "before" if action == "a" else "after"}}
        )
        take(
            moves,
            PersonInput(
                kind="person",
                document="d",
                what=what,
                action=action,
                url="/",
                control=aimed,
                value=None,
                modifiers=[],
                files=[],
            ),
        )
        moves[0].effect = effect
    assert [(each.action, each.control.anchor) for each in steps_of(moves)] == [("fill", {"placeholder": anchor})]
