"""Shown means that a person can see it."""

import pytest

from tests.support.agent import button, clause, text

PANEL = "<div style='position:fixed;inset:0;%s'></div>"
TALL = "<div style=height:3000px></div>"
BAR = "<div style='position:fixed;inset:0 0 auto;height:80px;background:#fff'></div>"
BOX = "<div style='height:40px;overflow:%s'><div style=height:200px></div>Saved</div>"

# fmt: off
UNSEEN = {
    "opaque panel": ("<p>Saved</p>" + PANEL % "background:#fff", "covered"),
    "panel that lets clicks through": ("<p>Saved</p>" + PANEL % "background:#fff;pointer-events:none", "covered"),
    "gradient": ("<p>Saved</p>" + PANEL % "background:linear-gradient(red,blue)", "covered"),
    "panel over a long page": ("<p>Saved</p>" + TALL + PANEL % "background:oklch(.9 0 0)", "covered"),
    "panel, with the text below the fold": (TALL + "<p>Saved</p>" + PANEL % "background:#fff", "covered"),
    "bar at the page's top": ("<p>Saved</p>" + TALL + BAR, "covered"),
    "panel over a frame": ("<iframe srcdoc=Saved></iframe>" + PANEL % "background:#fff", "covered"),
    "modal's box": ("<p>Saved</p><dialog id=d style=margin:0;width:300px;height:99px></dialog><script>d.showModal()</script>", "covered"),
    "hidden overflow": (BOX % "hidden", "cut off"),
    "end of a line": (f"<p style=width:90px;overflow:hidden;white-space:nowrap>{'word ' * 20}Saved</p>", "cut off"),
    "indented away": ("<p style=text-indent:-9999px>Saved</p>", "cut off"),
    "off a right-to-left page": ("<body dir=rtl><p style=position:absolute;right:-9999px>Saved</p>", "cut off"),
    "clip path": ("<p style='clip-path:inset(0 0 0 50%)'>Saved</p>", "cut off"),
    "white on white": ("<p style=color:#fff>Saved</p>", "faint"),
    "ink like its ground": ("<div style=background:#123><p style=color:#123>Saved</p></div>", "faint"),
    "tiny": ("<p style=font-size:1px>Saved</p>", "faint"),
    "blurred": ("<p style=filter:blur(9px)>Saved</p>", "faint"),
}
SEEN = {
    "clear overlay": "<p>Saved</p>" + PANEL % "",
    "faded overlay": "<p>Saved</p><div style=opacity:0>" + PANEL % "background:#fff" + "</div>",
    "backdrop": "<p>Saved</p>" + PANEL % "background:#0008",
    "modal's backdrop": "<p>Saved</p><dialog id=d>Hello</dialog><script>d.showModal()</script>",
    "toast that lets clicks through": PANEL % "background:#fff" + "<p style=position:fixed;pointer-events:none>Saved</p>",
    "stretched link": "<style>a::after{content:'';position:absolute;inset:0}</style><p>Saved</p><a href=# style=background:red>Go</a>",
    "below the fold": TALL + "Saved",
    "below the fold, on a fixed ground": PANEL % "background:#fff" + f"{TALL}<p style=position:relative>Saved</p>",
    "below a bar at the bottom": f"{TALL}Saved{TALL}{BAR.replace('0 0 auto', 'auto 0 0')}",
    "scrolled under a bar": f"<div style=height:500px></div><p>Saved</p>{TALL}{BAR}<script>scrollTo(0, 490)</script>",
    "scrolling box": f"<div style=overflow:hidden>{BOX % 'auto'}</div>",
    "reversed box": "<div style=height:40px;overflow:auto;display:flex;flex-direction:column-reverse><p style=min-height:200px></p>Saved</div>",
    "right-to-left box": "<div dir=rtl style=width:90px;overflow:auto;white-space:nowrap><i style=padding:300px></i><b dir=rtl>Saved</b></div>",
    "vertical": "<p style=writing-mode:vertical-rl>Saved</p>",
    "menu that leaves its box": "<div style=height:9px;overflow:hidden><p style=position:absolute;top:99px>Saved</p></div>",
    "white on a row": "<table><tr style=background:#000;color:#fff><td>Saved</table>",
    "white on a sibling": PANEL % "background:#000" + "<p style=position:relative;color:#fff>Saved</p>",
    "white on a pseudo-element": "<style>p::before{content:'';position:absolute;inset:0;background:#000;z-index:-1}</style><p style=color:#fff>Saved</p>",
    "dark scheme": "<style>:root{color-scheme:dark}</style>Saved",
    "one of two": "<p style=color:#fff>Saved</p><p>Saved</p>",
    "chosen option": "<select><option>Saved</select>",
    "slotted": "<div><template shadowrootmode=open><b style=background:#000;color:#fff><slot></slot></b></template>Saved</div>",
}
# fmt: on


def verdict_on(agent, predicate):
    return agent.assert_(predicate=predicate, timeout_ms=200)


@pytest.mark.parametrize(("body", "why"), UNSEEN.values(), ids=UNSEEN)
def test_text_out_of_sight_is_neither_shown_nor_gone(agent, show, body, why):
    show(body)
    agent.assert_(predicate=text("Saved", visible=False), action="wait")
    verdict = verdict_on(agent, text("Saved"))
    assert verdict["verified"] == "no" and why in verdict["because"]
    assert verdict_on(agent, text("Saved", absent=True))["verified"] == "no"
    assert verdict_on(agent, text("Saved", count=1))["verified"] != "yes"


@pytest.mark.parametrize("body", SEEN.values(), ids=SEEN)
def test_text_that_a_person_can_see_or_scroll_to_is_shown(agent, show, body):
    show(body)
    assert agent.assert_(predicate=text("Saved"))["verified"] == "yes"


@pytest.mark.parametrize(("paint", "expected"), [("background:#fff", "no"), ("background:#0003", "yes")])
def test_a_covered_element_is_not_visible(agent, show, paint, expected):
    show("<button>Next</button>" + PANEL % paint)
    shown = clause("element", query=button("Next"))
    assert agent.assert_(predicate=shown, timeout_ms=500)["verified"] == expected
    assert verdict_on(agent, {**shown, "absent": True})["verified"] == "no"
    assert verdict_on(agent, clause("not", predicate=shown))["verified"] == "no"


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ("Hello, \u2068Ada\u2069!", "Hello, Ada!"),
        ("סך \u200f12.50\u00a0\u200f₪", "סך 12.50 ₪"),
        ("a\u202bb\u202cc", "abc"),
    ],
)
def test_direction_marks_are_no_part_of_a_text(agent, show, written, seen):
    show(f"<button>{written}</button>" + "<button>Other</button>" * 9)
    for each in (seen, written):
        assert agent.assert_(predicate=text(each))["verified"] == "yes"
        assert verdict_on(agent, text(each, absent=True))["verified"] == "no"
        assert len(agent.find(**button(each))) == 1
