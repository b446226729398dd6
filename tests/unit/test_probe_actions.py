"""The probe's plans for actions, with no browser."""

import pytest

from reticle_probe import commands
from reticle_probe.asking import Refusal
from tests.support.fake_page import AIM, FakePage


def prepare(page, action, target=None, real=False, last_try=False, **args):
    plan = {"action_id": "a1", "reads": {}, "wants_anchor": False, "danger_words": ["delete", "reset"]}
    target = target or {"ref": page.document.ref(page.node().id)}
    return page.run(commands.prepare, target=target, action=action, args=args, real=real, last_try=last_try, **plan)


def cover(height, near):
    node = {"id": 99, "tag": "div", "attrs": {}, "text": "Cookies", "shown": False}
    return {"aim": {**AIM, "receiver": None, "cover": {"node": node, "height": height, "sharesParent": near}}}


def motion(name, endless=False):
    return {"aim": {**AIM, "receiver": 2, "motions": [{"properties": ["offset", name], "endless": endless}]}}


@pytest.mark.parametrize(
    ("html", "action", "answers", "obstacle"),
    [
        ("<button id=it>Go</button>", "click", {}, None),
        ("<button id=it hidden>Go</button>", "click", {}, "hidden"),
        ("<div aria-disabled=true><button id=it>Go</button></div>", "click", {}, "disabled"),
        ("<button id=it disabled>Go</button>", "hover", {}, None),
        ("<div inert><button id=it>Go</button></div>", "click", {}, "inert"),
        ("<input id=it readonly>", "clear", {}, "read-only"),
        ("<button id=it>Go</button>", "click", cover(20, near=True), "covered"),
        ("<input id=it>", "clear", cover(20, near=True), None),
        ("<input id=it>", "clear", cover(600, near=True), "covered"),
        ("<input id=it>", "clear", cover(20, near=False), "covered"),
        ("<button id=it>Go</button>", "click", motion("marginTop"), "moving"),
        ("<button id=it>Go</button>", "click", motion("transform", endless=True), None),
        ("<button id=it>Go</button>", "click", motion("color"), None),
    ],
)
def test_what_stands_in_a_persons_way(html, action, answers, obstacle):
    page = FakePage(html, **answers)
    assert (prepare(page, action)["obstacle"] or {}).get("kind") == obstacle
    assert any(op == "beginAction" for op, _ in page.asked) == (obstacle is None)


@pytest.mark.parametrize(
    ("html", "action", "args", "code"),
    [
        ("<button id=it>Delete</button>", "click", {}, "destructive_control"),
        ("<button id=it>Delete</button>", "click", {"confirmDangerous": True}, None),
        ("<button id=it>Undeleted items</button>", "click", {}, None),
        ("<a id=it href=/a/delete/>Go</a>", "click", {}, "destructive_control"),
        ("<a id=it href=/x>Reset your password</a>", "click", {}, None),
        (
            "<form action=/delete><input id=it><button>Go</button></form>",
            "press",
            {"text": "Enter"},
            "destructive_control",
        ),
        ("<button id=it>Go</button>", "fill", {"value": "a"}, "action_not_applicable"),
        ("<input id=it type=radio>", "uncheck", {}, "action_not_applicable"),
        ("<select id=it><option value=1>One</option></select>", "select", {"value": "Two"}, "action_not_applicable"),
        ("<select id=it><option value=1>One</option></select>", "select", {"value": "One"}, None),
        ("<input id=it>", "press", {"text": "Entr"}, "action_not_applicable"),
        ("<button>Go</button><button>Go</button>", "click", {"target": {"text": "Go"}}, "target_ambiguous"),
        ("<button hidden>Go</button><button>Go</button>", "click", {"target": {"text": "Go"}}, None),
        ("<button>Go</button>", "click", {"target": {"text": "Stop"}}, "target_not_found"),
        ("<button>Go</button>", "click", {"target": {"ref": "e77"}}, "stale_ref"),
    ],
)
def test_refusals(html, action, args, code):
    try:
        refused = prepare(FakePage(html), action, **args)["obstacle"]
    except Refusal as refusal:
        refused = refusal.payload["code"]
    assert refused == code


@pytest.mark.parametrize(
    ("html", "action", "args", "moves"),
    [
        ("<button id=it>Go</button>", "click", {}, "hover pointermove mousemove pointerdown mousedown focusNearest pointerup mouseup click"),
        ("<input id=it>", "fill", {"value": "a"}, "focus selectText beforeinput edit commit"),
        ("<input id=it type=date>", "fill", {"value": "2030-01-01"}, "focus setValue"),
        ("<input id=it>", "press", {"text": "Control+a"}, "focus keydown keydown selectText keyup keyup"),
        ("<form><input id=it><button>Go</button></form>", "press", {"text": "Enter"}, "focus keydown keypress commit click keyup"),
        ("<input id=it type=checkbox checked>", "check", {}, ""),
    ],
)  # fmt: skip
def test_synthetic_input_comes_in_a_browsers_order(html, action, args, moves):
    page = FakePage(html)
    prepare(page, action, **args)
    assert "effect" in page.run(commands.proceed)
    made = [args["details"].get("type", args["name"]) for op, args in page.asked if op == "gesture"]
    assert made == moves.split()


def test_real_input_is_left_to_the_host_and_an_action_runs_once():
    page = FakePage("<button id=it>Go</button>")
    prepare(page, "click", real=True)
    assert page.run(commands.proceed)["input"] == {
        "kind": "click",
        "x": 5,
        "y": 5,
        "count": 1,
        "ms": 0,
        "modifiers": [],
    }
    assert "effect" in page.run(commands.proceed)
    with pytest.raises(Refusal, match="progress was lost"):
        page.run(commands.proceed)
