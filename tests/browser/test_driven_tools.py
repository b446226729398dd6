import json
import sys
from pathlib import Path

from tests.support.agent import Agent, clause, cli, click, net, text
from tests.support.corpus import write_page

SAVING = "<button onclick=\"save().then(() => say('Saved'))\">Save</button>"


def test_a_mock_answers_until_it_is_cleared(agent, show):
    show(SAVING)
    agent.network_mock(mocks=[{"urlContains": "/api/save", "status": 503}])
    assert agent.prove(click("Save"), text("Saved"))["verified"] == "no"
    agent.network_mock(clear=True)
    agent.proved(click("Save"), net("/api/save", status=200))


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
