"""Roles, names, visibility, locators and snapshots, from raw facts and with no browser."""

import json

import pytest

from reticle_probe import commands
from reticle_probe.anchors import css_path
from reticle_probe.names import name_of
from reticle_probe.reads import read_all
from reticle_probe.roles import role_of
from reticle_probe.visibility import is_visible, shows_text
from tests.support.fake_page import FakePage


@pytest.mark.parametrize(
    ("html", "role", "name"),
    [
        ("<button id=it>Save <b>now</b><span hidden>!</span></button>", "button", "Save now"),
        ("<a id=it>Home</a>", "generic", ""),
        ("<a id=it href=/><img alt=Home></a>", "link", "Home"),
        ("<img id=it alt>", "none", ""),
        ("<button id=it role=presentation>Go</button>", "button", "Go"),
        ("<div id=it role='nonsense tab'>One</div>", "tab", "One"),
        ("<label for=it>Email</label><input id=it>", "textbox", "Email"),
        ("<input id=it type=submit>", "button", "Submit"),
        ("<input id=it list=x placeholder=Town>", "combobox", "Town"),
        ("<p id=a hidden>Far</p><button id=it aria-labelledby=a aria-label=Near>In</button>", "button", "Far"),
        ("<label>Keep <input value=3> days <input id=it type=checkbox></label>", "checkbox", "Keep 3 days"),
        ("<label>Pin <input type=password value=1234> <input id=it type=checkbox></label>", "checkbox", "Pin"),
        ("<fieldset id=it><legend>Size</legend>x</fieldset>", "group", "Size"),
        ("<article><header id=it></header></article>", "generic", ""),
        ("<table role=grid><tr><td id=it>1</td></tr></table>", "gridcell", "1"),
        ("""<button id=it more='{"transform": "uppercase"}'>go</button>""", "button", "GO"),
        ("""<button id=it more='{"before": ["\\"+\\"", "inline", "", "", ""]}'>Add</button>""", "button", "+Add"),
    ],
)
def test_role_and_name(html, role, name):
    node = FakePage(html).node()
    assert (role_of(node), name_of(node)) == (role, name)


def ink(**facts):
    usual = {"color": "rgba(0, 0, 0, 0)", "fillColor": "rgba(0, 0, 0, 0)", "fontSize": "16px", "textShadow": "none"}
    return {"ink": {**usual, "strokeWidth": "0px", "backgroundClips": ["border-box"], "isSvg": False, **facts}}


def placed(x, y):
    return {"corner": {"x": x, "y": y}, "viewport": {"x": 800, "y": 600}}


@pytest.mark.parametrize(
    ("flags", "size", "more", "is_shown"),
    [
        ("", "100 20", {}, True),
        ("unrendered", "0 0", {}, False),
        ("invisible", "100 20", {}, False),
        ("", "100 20", {"opacity": 0}, False),
        ("", "100 20", {"opacity": 0.4}, True),
        ("", "0 0", {"layoutArea": 2000}, False),
        ("", "100 20", {"clipPath": "inset(100%)"}, False),
        ("", "100 20", {"clipPath": "inset(2px)"}, True),
        ("overflow_hidden", "100 0", {}, False),
        ("", "100 0", {}, True),
        ("absolute", "1 1", {"clip": "rect(0px, 0px, 0px, 0px)"}, False),
        ("absolute", "100 20", placed(-9999, 0), False),
        ("absolute", "100 20", placed(-120, 0), True),
        ("fixed", "100 20", placed(800, 0), False),
        ("fixed", "100 20", placed(0, -20), False),
        ("fixed", "100 20", placed(750, 590), True),
        ("", "100 20", ink(), False),
        ("", "100 20", ink(backgroundClips=["border-box", "text"]), True),
        ("", "100 20", ink(textShadow="red 1px 1px"), True),
        ("", "100 20", ink(color="rgba(0, 0, 0, 0.87)", fillColor="rgba(0, 0, 0, 0.87)"), True),
        ("", "100 20", ink(color="rgb(0, 0, 0)", fontSize="0px"), False),
    ],
)
def test_whether_text_is_shown(flags, size, more, is_shown):
    page = FakePage(f"<div id=it flags='{flags}' size='{size}' more='{json.dumps(more)}'>Saved</div>")
    assert shows_text(page.node()) == is_shown


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("""<div more='{"opacity": 0}'><p><b id=it>x</b></p></div>""", False),
        ("<div flags=overflow_hidden size='100 0'><p id=it flags=fixed>x</p></div>", True),
        ("<div flags=overflow_hidden size='100 0'><p id=it flags=absolute>x</p></div>", True),
        ("<div flags='overflow_hidden positioned' size='100 0'><p id=it flags=absolute>x</p></div>", False),
        ("<label>Agree <input id=it type=checkbox hidden></label>", True),
        ("<input id=it type=checkbox hidden>", False),
        ("<div id=it size='0 0'></div>", False),
    ],
)
def test_whether_an_element_is_visible(html, expected):
    assert is_visible(FakePage(html).node()) == expected


SHOP = """<h1>Cart</h1><label>Email: <input value=ada></label><label>Password <input type=password value=hunter2></label>
<button>Save</button><button disabled>Save all</button><button hidden data-testid=x>Undo</button><p>Café <b>closed</b></p>"""


@pytest.mark.parametrize(
    ("locator", "found"),
    [
        ({"role": "button", "name": "Save"}, ["Save"]),
        ({"role": "button", "name": "save"}, []),
        ({"role": "button"}, ["Save", "Save all", "Undo"]),
        ({"text": "save"}, ["Save"]),
        ({"text": "sav"}, ["Save", "Save all"]),
        ({"text": "Cafe\u0301   closed"}, [""]),
        ({"label": "email"}, ["Email:"]),
        ({"label": "Email", "value": "bob"}, []),
        ({"testid": "x"}, ["Undo"]),
    ],
)
def test_locators(locator, found):
    assert [each["name"] for each in FakePage(SHOP).run(commands.find, locator=locator, limit=9)["elements"]] == found


def test_a_snapshot_lists_what_is_seen_and_no_secret():
    assert FakePage(SHOP).run(commands.snapshot, mode="full")["tree"].splitlines() == [
        '- heading "Cart" (ref=e1)',
        '- textbox "Email:" (ref=e2) [value="ada"]',
        '- textbox "Password" (ref=e3) [value="[REDACTED]"]',
        '- button "Save" (ref=e4)',
        '- button "Save all" (ref=e5) [disabled]',
        '- text "Café closed"',
    ]


def text_read(contains, **more):
    usual = {"kind": "text", "contains": contains, "scope": None, "hiddenToo": False, "ignoreCase": False}
    return {**usual, "exhaustive": True, **more}


@pytest.mark.parametrize(
    ("read", "count", "present"),
    [
        (text_read("Save"), 2, 2),
        (text_read("save"), 0, 0),
        (text_read("save", ignoreCase=True), 2, 2),
        (text_read("Undo"), 0, 1),
        (text_read("Undo", hiddenToo=True), 1, 1),
        ({"kind": "element", "query": {"role": "button"}, "state": "enabled", "exhaustive": False}, 1, 3),
        ({"kind": "element", "query": {"role": "button"}, "state": "hidden", "exhaustive": False}, 0, 3),
    ],
)
def test_readings(read, count, present):
    reading = FakePage(SHOP).run(read_all, reads={"it": read})["it"]
    assert (reading["count"], reading["present"]) == (count, present)


@pytest.mark.parametrize(
    ("facts", "unread"),
    [
        ({"closedShadowRoots": 1, "foreignFrames": 1}, ["closed-shadow-root", "cross-origin-frame"]),
        ({"scrollers": [{"lines": 5, "filled": 100, "scrollHeight": 9000}]}, ["virtual-list"]),
        ({"scrollers": [{"lines": 400, "filled": 8900, "scrollHeight": 9000}]}, []),
        ({"declaredRows": [[-1, 20]]}, ["virtual-list"]),
        ({"declaredRows": [[20, 20], [None, 3]]}, []),
    ],
)
def test_what_cannot_be_read_is_named(facts, unread):
    regions = {"closedShadowRoots": 0, "foreignFrames": 0, "scrollers": [], "declaredRows": [], **facts}
    assert FakePage(SHOP, unreadRegions=regions).run(read_all, reads={"it": text_read("x")})["it"]["unread"] == unread


@pytest.mark.parametrize(
    ("html", "anchor"),
    [
        ("<button id=it data-testid=go>Go</button>", {"testid": "go"}),
        ("<button id=it>Go</button><button>Stop</button>", {"role": "button", "name": "Go"}),
        ("<div id=it>Open</div>", {"text": "Open"}),
    ],
)
def test_an_anchor_is_the_first_locator_that_finds_it_alone(html, anchor):
    page = FakePage(html)
    assert page.run(commands.anchor_of, ref=page.document.ref(page.node().id)) == anchor


@pytest.mark.parametrize(
    ("own_id", "path"), [("cart", "#cart > li:nth-of-type(2)"), ("r12", "html > ul > li:nth-of-type(2)")]
)
def test_a_css_path_trusts_no_generated_id(own_id, path):
    steps = [("li", "", 2), ("ul", own_id, 0), ("html", "", 0)]
    assert css_path([{"tag": tag, "id": name, "place": place} for tag, name, place in steps]) == path
