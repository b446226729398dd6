import json
import sys
from pathlib import Path

import pytest

from tests.support.agent import Agent, clause, cli, click, net, text
from tests.support.corpus import write_page

SAVING = "<button onclick=\"save().then(() => say('Saved'))\">Save</button>"


def test_a_mock_answers_until_it_is_cleared(agent, show):
    show(SAVING)
    agent.network_mock(mocks=[{"urlContains": "/api/save", "status": 503}])
    assert agent.prove(click("Save"), text("Saved"))["verified"] == "no"
    agent.network_mock(clear=True)
    agent.proved(click("Save"), net("/api/save", status=200))


def test_a_mock_of_another_origin_also_answers_the_browsers_question_first(agent, show, pages):
    other = pages.replace("localhost", "127.0.0.1")
    sending = f"fetch('{other}/pay', {{method: 'PUT', headers: {{'X-Key': '1'}}, credentials: 'include'}})"
    show(f'<button onclick="{sending}.then((answer) => answer.json()).then((paid) => say(paid.word))">Save</button>')
    agent.network_mock(mocks=[{"urlContains": "/pay", "method": "PUT", "body": {"word": "Payé"}}])
    agent.proved(click("Save"), text("Payé"))
    agent.network_mock(clear=True)


@pytest.mark.parametrize("whole", [False, True])
def test_a_picture_is_playwrights_to_the_pixel(root, agent, pages, peer, whole):
    """So a baseline holds whichever of the two took it."""
    body = "<h1>Tea</h1><code>hot</code><input autofocus value=green><p style='margin-top: 900px; font-family: sans-serif'>End"
    agent.open(url := pages + write_page(root, body))
    peer.goto(url)
    peer.screenshot(path=root / ".reticle" / "visual" / f"peer.{sys.platform}.png", full_page=whole)
    assert agent.visual_diff(baseline="peer", fullPage=whole, threshold=0)["changedPixels"] == 0


def test_a_snapshot_follows_a_change_that_touches_no_element(agent, show):
    show(
        "<style></style><p>Tea</p><button onclick=\"document.styleSheets[0].insertRule('p {display: none}')\">Hide</button>"
    )
    before = [agent.look()["tree"] for _ in range(2)]
    agent.act(**click("Hide"))
    assert before[0] == before[1] and "Tea" in before[0] and "Tea" not in agent.look()["tree"]


def test_a_picture_differs_only_where_the_page_changed(agent, show):
    show(
        "<div role=button aria-label=Box style='position:fixed;left:10px;top:10px;width:20px;height:20px' onclick=\"style.background='red'\"></div>"
    )
    agent.viewport(width=400, height=300)
    assert agent.screenshot(name="box")["bytes"] > 0
    assert agent.visual_diff(baseline="box")["matched"]
    agent.act(**click("Box"))
    area = {"x": 10, "y": 10, "width": 20, "height": 20}
    changed = agent.visual_diff(baseline="box")
    assert (changed["matched"], changed["changedPixels"], changed["region"]) == (False, 400, area)
    assert agent.visual_diff(baseline="box", masks=[area])["matched"]
    agent.viewport(width=1280, height=720)
    assert [agent.visual_diff(baseline=name)["reason"] for name in ("box", "none")] == [
        "dimension-mismatch",
        "baseline-missing",
    ]
    assert agent.refusal("screenshot", name="../out")["code"] == "invalid_arguments"


def test_leased_tabs_share_no_cookies_storage_or_evidence(root, agent, pages):
    url = pages + write_page(
        root,
        f"{SAVING}<script>onclick = () => {{ document.cookie = 'who=me'; localStorage.setItem('who', 'me') }}</script>",
    )
    one, other = Agent(root), Agent(root)
    for each in (one, other):
        each.lease(action="acquire", url=url)
    one.proved(click("Save"), clause("storage", area="cookies", key="who"))
    assert other.storage() == {"local": {}, "session": {}, "cookies": {}}
    assert other.observe(action="network", method="POST")["calls"] == []
    one.lease(action="release")
    one.lease(action="acquire", url=url)
    assert one.storage() == {"local": {}, "session": {}, "cookies": {}}
    for each in (one, other):
        each.client.close()


def test_a_baseline_serves_its_own_platform_and_an_unmarked_one_any(agent, show):
    show("<h1>Hello</h1>")
    own = Path(agent.screenshot(name="hello")["path"])
    assert own.name == f"hello.{sys.platform}.png"
    foreign = own.rename(own.with_name("hello.plan9.png"))
    assert agent.visual_diff(baseline="hello")["reason"] == "baseline-missing"
    foreign.rename(own.with_name("hello.png"))
    assert agent.visual_diff(baseline="hello")["matched"]


def test_call_prints_valid_json_in_a_windows_pipe(root, agent, pages):
    url = pages + write_page(root, "<h1>Café 李 🎉</h1>")
    cli(root, "call", "navigate", json.dumps({"url": url}))
    assert "Café 李 🎉" in json.loads(cli(root, "call", "look", PYTHONIOENCODING="cp1252").stdout)["tree"]


def test_a_persons_own_tab_says_what_it_lacks(root, own_pages, agent):
    assert agent.screenshot(name="x")["reason"] == "no-visual-provider"
    assert agent.viewport(width=10, height=10)["reason"] == "no-cdp-provider"
