"""A stuck page costs its own tab and no other, and no agent lands in another's tab or is judged on its action."""

import json
import os
import signal
from contextlib import suppress

import psutil
import pytest

from tests.support.agent import Agent, agent_in, cli, click, net, text
from tests.support.corpus import write_page
from tests.support.processes import family_of, processes
from tests.support.servers import wait_for

SAVE = "<button onclick=\"save().then(() => say('Saved'))\">Save</button>"
BOTH = f'{SAVE}<button onclick="save({{status: 500}})">Break</button>'
LOOP = "<button onclick=\"say('Saved'); setInterval(() => { for(;;); }); for(;;);\">Save</button>"


@pytest.fixture
def two(root):
    with agent_in(root) as first:
        yield first, Agent(root)


def host_of(agent):
    return json.loads((agent.root / ".reticle" / "host.json").read_text())["pid"]


def no_page_spins(agent):
    """A process whose script never returns is always running, and any other soon sleeps."""

    def is_running(pid):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(pid).status() == psutil.STATUS_RUNNING

    pages = [pid for pid, line in family_of(host_of(agent)).items() if "--type=renderer" in line]
    return pages and wait_for(lambda: not any(map(is_running, pages)))


def kill(agent, victim):
    host = host_of(agent)
    browsers = [pid for pid, line in family_of(host).items() if "debugging-pipe" in line and "--type=" not in line]
    pid = host if victim == "host" else browsers[-1]  # The first is the shell around it.
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: pid not in {each for each, _, _ in processes()})
    wait_for(lambda: not agent.client.call(kind="status").failed)


@pytest.mark.parametrize("victim", ["host", "browser"])
def test_an_agent_whose_lease_is_lost_is_told_and_gets_its_own_tab(root, pages, two, victim):
    (a, b), url = two, pages + write_page(root, SAVE)
    old = a.lease(action="acquire", url=url)["sessionId"]
    kill(a, victim)
    theirs = b.open(url)["sessionId"]
    assert theirs != old
    for more in ({"sessionId": old}, {}, {}):
        assert a.refusal("act", **click("Save"), **more)["code"] == "tab_gone"
    arrival = a.open(f"{pages}/landing")
    tabs = {each["sessionId"]: (each["url"], each["leased"]) for each in b.session()["sessions"]}
    assert tabs == {theirs: (url, False), arrival["sessionId"]: (f"{pages}/landing", True)}
    assert old in arrival["lost"] and not {"lost", "shared"} & b.proved(click("Save"), net("/api/save", count=1)).keys()
    assert a.refusal("look", sessionId="s9999")["code"] == "session_not_found"


def test_a_lost_tab_that_was_not_leased_is_not_swapped_for_anothers(root, pages, two):
    (a, b), url = two, pages + write_page(root, SAVE)
    a.open(url)
    kill(a, "host")
    theirs = b.open(url)["sessionId"]
    assert [a.refusal("look")["code"] for _ in range(2)] == ["tab_gone"] * 2
    assert a.open(url)["sessionId"] != theirs


def test_each_client_is_judged_on_its_own_action(root, pages, two):
    a, b = two
    assert "shared" not in a.open(pages + write_page(root, BOTH))
    saved = net("/api/save", status=200)
    since = a.prove(click("Break"), saved)["since"]
    assert "shared" in b.proved(click("Save"), saved)
    verdicts = [a.assert_(predicate=saved), a.assert_(predicate=saved, since=since), b.assert_(predicate=saved)]
    assert [(each["verified"], "shared" in each) for each in verdicts] == [("no", True), ("no", True), ("yes", True)]
    a.prove(click("Break"), saved)
    assert b.assert_(predicate=saved)["verified"] == "yes"
    a.navigate(reload=True)
    b.proved(click("Save"), saved)
    assert [each.assert_(predicate=saved)["verified"] for each in (a, Agent(root))] == ["unknown"] * 2
    assert a.assert_(predicate=text("Saved"))["verified"] == "yes"


@pytest.mark.parametrize("is_saved", [False, True])
def test_the_next_call_says_that_a_recording_is_lost(root, pages, two, is_saved):
    a, url = two[0], pages + write_page(root, SAVE)
    a.open(url)
    a.record(action="start", recordingName="journey")
    a.proved(click("Save"), net("/api/save"))
    if is_saved:
        a.flow_save(flowName="journey")
        a.flow(action="delete", flowName="journey")
    kill(a, "host")
    assert ("'journey'" in a.open(url).get("lost", "")) != is_saved
    assert "lost" not in a.look()
    assert ("steps are lost" in a.refusal("flow_save", flowName="journey")["error"]) != is_saved


def test_a_stuck_tab_gives_no_yes_and_is_replaced(root, pages, two):
    a, b = two
    old = a.open(pages + write_page(root, LOOP))["sessionId"]
    assert a.refusal("act_and_wait", **click("Save"), until=text("Saved"))["code"] == "page_unresponsive"
    assert a.refusal("assert", predicate=text("Saved"))["code"] == "tab_gone"
    arrival = a.navigate(reload=True)
    assert arrival["confirmed"] and arrival["sessionId"] != old and "stuck" in arrival["lost"], arrival
    b.open(pages + write_page(root, SAVE))
    b.proved(click("Save"), text("Saved"))
    assert no_page_spins(a)


@pytest.mark.parametrize(
    "script",
    [
        "onbeforeunload = spin",
        "onbeforeunload = () => { setTimeout(spin) }",
        "onpagehide = spin",
        "onbeforeunload = onpagehide = spin",
    ],
)
def test_a_page_that_sticks_as_it_leaves_spares_the_next_tab(root, pages, two, script):
    a, _ = two
    a.open(pages + write_page(root, f"<script>const spin = () => {{ for(;;); }}; {script}</script>"))
    assert not a.navigate(url=f"{pages}/api/slow?delay=300&html=late", timeout_ms=2000)["confirmed"]
    arrival = a.navigate(url=pages + write_page(root, SAVE))
    assert arrival["confirmed"] and "stuck" in arrival["lost"], arrival
    a.proved(click("Save"), text("Saved"))
    assert no_page_spins(a)


def test_a_stuck_popup_gives_no_yes_and_leaves_the_app_usable(root, pages, two):
    a, _ = two
    url = pages + write_page(root, f"<button onclick=\"window.open('{write_page(root, LOOP)}')\">Open</button>{SAVE}")
    opener = a.open(url)["sessionId"]
    a.act(**click("Open"))
    popup = wait_for(lambda: [each for each in a.session()["sessions"] if each["sessionId"] != opener and each["url"]])
    stuck = a.refusal("act_and_wait", **click("Save"), until=text("Saved"), sessionId=popup[0]["sessionId"])
    assert stuck["code"] == "page_unresponsive"
    assert a.open(url)["confirmed"]
    a.proved(click("Save"), text("Saved"))
    assert no_page_spins(a) and popup[0]["sessionId"] not in [each["sessionId"] for each in a.session()["sessions"]]


def test_a_page_that_sticks_as_it_loads_is_replaced_and_a_slow_one_is_not(root, pages, two):
    a = two[0]
    tab = a.open(f"{pages}/landing")["sessionId"]
    a.navigate(url=f"{pages}/api/slow?delay=8000&html=late", timeout_ms=500)
    assert a.open(f"{pages}/landing")["sessionId"] == tab
    a.navigate(url=pages + write_page(root, "<script>for(;;);</script>"), timeout_ms=2000)
    assert a.open(pages + write_page(root, SAVE))["sessionId"] != tab
    a.proved(click("Save"), text("Saved"))
    assert no_page_spins(a)


def test_a_stuck_page_costs_only_its_own_flow(root, pages, two):
    step = {"tool": "reticle_act_and_wait", "anchor": {"kind": "text", "value": "Save"}, "action": "click"}
    (root / ".reticle" / "flows").mkdir(exist_ok=True)
    for name, body in {"a": LOOP, "b": SAVE, "c": SAVE}.items():
        head = {"version": 1, "name": name, "createdAt": 0, "startPath": write_page(root, body)}
        flow = {**head, "steps": [{**step, "expect": text("Saved")}]}
        (root / ".reticle" / "flows" / f"{name}.json").write_text(json.dumps(flow))
    run = cli(root, "verify", pages, "--json")
    flows = json.loads(run.stdout)["flows"]
    assert (run.returncode, [flow["passed"] for flow in flows]) == (1, [False, True, True])
    assert "never returned" in flows[0]["decision"]["whatChanged"]
    assert no_page_spins(two[0])
