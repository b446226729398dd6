import random

import pytest

from tests.support.agent import button, clause, click, text

FRAME = """<iframe srcdoc="<button onclick='this.append(1)'>Inner</button>"></iframe>"""
SHADOW = "<div><template shadowrootmode=open><button onclick='this.append(1)'>Inner</button></template></div>"


def test_a_snapshot_and_its_diff(agent, show):
    show(
        '<form aria-label="New task"><label>Title <input value=Milk></label><button disabled>Add</button>2 open</form><p hidden>No'
    )
    tree = agent.look()["tree"]
    form, field, add = (each["ref"] for role in ("form", "textbox", "button") for each in agent.find(role=role))
    assert tree.splitlines() == [
        f'- form "New task" (ref={form})',
        f'  - textbox "Title" (ref={field}) [value="Milk"]',
        f'  - button "Add" (ref={add}) [disabled]',
        '  - text "2 open"',
    ]
    assert agent.look(diff=True)["mode"] == "unchanged"
    agent.act(ref=field, action="fill", args={"value": "Tea"})
    assert agent.look(diff=True)["changed"] == [f'- textbox "Title" (ref={field}) [value="Tea"] [focused]']


def test_a_huge_page_is_cut_with_the_error_kept(agent, show):
    show("<button>Row</button><br>" * 10_000 + "<p role=alert>Out of stock")
    for mode in ("full", "interactive"):
        page = agent.look(mode=mode)
        assert page["truncated"] and "Out of stock" in page["tree"] and len(page["tree"]) < 16_000
    assert agent.look(action="find", role="button", count_only=True)["count"] == 10_000


@pytest.mark.parametrize("body", [FRAME, SHADOW])
def test_every_tool_sees_into_frames_and_shadow_roots(agent, show, body):
    show(body)
    assert 'button "Inner"' in agent.look()["tree"]
    agent.proved(click("Inner"), text("Inner1"))


@pytest.mark.parametrize(
    ("body", "locator"),
    [
        ("<label><b>First</b>\n  name <input></label>", {"label": "first name"}),
        ("<button>Cafe\u0301&nbsp;bar</button>", button("Caf\u00e9 bar")),
        ("<button>Save</button><button>Save all</button>", {"by": "text", "value": "save"}),
        ("<input placeholder='Your town'>", {"placeholder": "TOWN"}),
        ("<img alt='A kettle' width=9 height=9>", {"alt": "kettle"}),
        ("<i data-testid='a\"b'>x</i>", {"testid": 'a"b'}),
        ("<input type=submit>", button("Submit")),
        ("<nav><a href=#>Home</a></nav><a href=#>Home</a>", {"role": "link", "scope": "nav"}),
    ],
)
def test_a_locator_finds_exactly_one(agent, show, body, locator):
    show(body)
    assert len(agent.find(**locator)) == 1


def test_a_miss_says_what_is_there(agent, show):
    show(
        "<main><button data-testid=save>Save draft</button></main><li>Tea <a href=#>Edit</a><li>Milk <a href=#>Edit</a>"
    )
    hint = agent.look(action="find", **button("Save"))["hint"]
    assert (hint["presentTestids"], hint["near"][0]["name"]) == (["save"], "Save draft")
    assert (
        agent.look(action="find", role="button", scope="#gone")["scopeMissing"]
        and agent.look(scope="#gone")["scopeMissing"]
    )
    candidates = agent.refusal("act", **click("Edit", "link"))["candidates"]
    assert [each["within"] for each in candidates] == ['listitem "Tea Edit"', 'listitem "Milk Edit"']


def test_a_ref_never_passes_to_another_element(agent, show):
    show("<button onclick='outerHTML = outerHTML'>Swap</button>")
    [first] = agent.find(role="button")
    agent.act(ref=first["ref"], action="click")
    [second] = agent.find(role="button")
    agent.navigate(reload=True)
    assert len({first["ref"], second["ref"], agent.find(role="button")[0]["ref"]}) == 3
    assert {agent.refusal("act", ref=each["ref"], action="click")["code"] for each in (first, second)} == {"stale_ref"}


def test_an_element_in_detail(agent, show):
    show(
        "<body style=margin:0><button style='width:80px;height:20px;color:red'>Go</button><div style=position:fixed;inset:0></div>"
    )
    element = agent.look(action="element", ref=agent.find(role="button")[0]["ref"])
    assert (element["box"]["width"], element["styles"]["color"], element["occluded"]) == (80, "rgb(255, 0, 0)", True)


def test_scrolling_a_virtual_list(agent, show):
    show("""<div id=list style="height:200px;overflow:auto"><div id=rows style="height:20000px;position:relative"></div></div><script>
      (list.onscroll = () => { const first = Math.floor(list.scrollTop / 20); rows.innerHTML = Array.from({length: 11}, (_, n) =>
        `<div style="position:absolute;top:${(first + n) * 20}px">Row ${first + n}.</div>`).join("") })()</script>""")
    assert agent.scroll_to(by="text", value="Row 40.")["found"]
    assert agent.scroll_to(by="text", value="Row 900.", targetIndex=900, totalCount=1000)["scrolls"] == 1
    assert agent.scroll_to(by="text", value="Row 2000.")["exhausted"]
    assert agent.assert_(predicate=clause("not", predicate=text("Row 3.")))["verified"] == "unknown"


def _random_content(chance, depth=0):
    word = chance.choice(["Save", "ß", "e\u0301", " ", "İx", "a b", "&nbsp;", "ǆ"])
    shapes = [
        "{}", "<b>{}</b>", "<div>{}</div>", "<i hidden>{}</i>", "<i class=more>{}</i>", "<i style=text-transform:uppercase>{}</i>",
        f"<img alt='{word}'>{{}}", f"<i aria-label='{word}'>{{}}</i>", "<i aria-labelledby=far>{}</i>", f"<input value='{word}'>{{}}",
    ]  # fmt: skip
    parts = (
        _random_content(chance, depth + 1) if depth < 2 and chance.random() < 0.5 else word
        for _ in range(chance.randint(1, 3))
    )
    return "".join(chance.choice(shapes).format(part) for part in parts)


@pytest.mark.parametrize("seed", range(3))
def test_the_prefilter_drops_nothing_that_the_unfiltered_search_finds(agent, show, seed):
    chance = random.Random(seed)
    buttons = "".join(f"<div role=button>{_random_content(chance)}</div>" for _ in range(40))
    show(f"<style>.more::after {{content: 'more'}}</style><p id=far>Far away</p>{buttons}")
    for each in agent.find(role="button", limit=100):
        if each["name"].strip():
            assert each["ref"] in [found["ref"] for found in agent.find(**button(each["name"]))], each
