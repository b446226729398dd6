"""Whatever dies, a call ends with an error or unknown, and the next call works."""

import json
import os
import signal
import socket
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.agent import Agent, agent_in, cli, click, net, text
from tests.support.corpus import corpus_pages, write_page
from tests.support.processes import family_of, processes
from tests.support.servers import fetch, wait_for

SLOW = "<button onclick=\"save({delay: 3000}).then(() => say('Saved'))\">Save</button>"
QUICK = SLOW.replace("3000", "0")


def address_of(root):
    return json.loads((root / ".reticle" / "host.json").read_text())


VICTIMS = {
    "host": lambda command: command == "",
    "browser": lambda command: "--remote-debugging-pipe" in command and "--type=" not in command,
    "tab and worker": lambda command: "--type=renderer" in command,
}


def pending_save(agent):
    """An action whose request is under way."""
    answer = agent.client.submit(
        "reticle_act_and_wait", {**click("Save"), "until": text("Saved"), "timeout_ms": 20_000}
    )
    wait_for(lambda: agent.observe(action="network", method="POST")["calls"])
    return answer


@pytest.mark.parametrize("victim", VICTIMS)
def test_a_kill_in_the_middle_of_an_action(root, pages, victim):
    with agent_in(root) as agent:
        agent.open(pages + write_page(root, SLOW))
        family, answer = family_of(address_of(root)["pid"]), pending_save(agent)
        for pid in [pid for pid, command in family.items() if VICTIMS[victim](command)]:
            os.kill(pid, signal.SIGKILL)
        result, failed = answer.result(timeout=30)
        assert result["code"] != "internal_error" if failed else result["verified"] == "unknown", result
        agent.open(pages + write_page(root, QUICK))
        agent.proved(click("Save"), net("/api/save", count=1))
    wait_for(lambda: not family.keys() & {pid for pid, _, _ in processes()})


def test_the_dev_server_dying_is_a_no(root):
    with agent_in(root) as agent, corpus_pages(root) as url:
        agent.open(url + write_page(root, SLOW))
        answer = pending_save(agent)
        url.process.kill()
        assert answer.result(timeout=30).result["verified"] == "no"
        assert agent.refusal("navigate", reload=True)["code"] == "navigation_failed"


def test_eight_agents_at_once(root, pages):
    def work(number):
        own = Agent(root)
        own.lease(action="acquire", url=pages + write_page(root, QUICK.replace("delay", f"who: {number}, delay")))
        own.record(action="start", recordingName="same")
        verdict = own.prove(click("Save"), net("/api/save", count=1), timeout_ms=20_000)
        own.flow_save(flowName="same")
        return verdict["verified"], f"who={number}" in verdict["verdict"]["evidence"]["url"]

    with agent_in(root), ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [("yes", True)] * 8
    assert len(list((root / ".reticle").glob("*/same*.json"))) == 8


def test_a_taken_port_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = cli(tmp_path, "call", "session", RETICLE_PORT=str(taken.getsockname()[1]))
    assert run.returncode == 1 and "cannot be used" in run.stdout


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with agent_in(tmp_path_factory.mktemp("guarded")) as agent:
        yield agent


@pytest.mark.parametrize(
    ("route", "origin", "token", "admitted"),
    [
        ("/client", None, "client", True),
        ("/page", "http://localhost:3000", "page", True),
        ("/client", None, "page", False),
        ("/server", None, "client", False),
        ("/client", "http://localhost:3000", "client", False),
        ("/page", "http://localhost:3000", None, False),
        ("/page", "http://localhost.example.test", "page", False),
        ("/page", "null", "page", False),
    ],
)
def test_the_hosts_sockets(host, route, origin, token, admitted):
    address = address_of(host.root)
    secret = {"client": address["token"], "page": address["page"]["token"], None: ""}[token]
    url, headers = f"ws://127.0.0.1:{address['port']}{route}?token={secret}", {"Authorization": f"Bearer {secret}"}
    try:
        with connect(url, origin=origin, additional_headers=headers, proxy=None):
            assert admitted
    except InvalidStatus as refusal:
        assert (refusal.response.status_code, admitted) == (403, False)


def test_the_hosts_files(host):
    page = address_of(host.root)["page"]
    runtime = f"http://127.0.0.1:{page['port']}{page['runtime']}"
    asked = [
        fetch(f"{runtime}pyodide.mjs"),
        fetch(f"{runtime}pyodide.mjs", Host="example.test"),
        fetch(f"{runtime}../worker.js"),
    ]
    assert [each.status for each in asked] == [200, 403, 404]
    assert stat.S_IMODE((host.root / ".reticle" / "host.json").stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("tool", "args", "code"),
    [
        ("navigate", {"url": "http://app.example.test/"}, "origin_not_allowed"),
        ("flow", {"action": "load", "flowName": "../host"}, "flow_invalid_name"),
        ("act", {"steps": [click("A")] * 101}, "invalid_arguments"),
        ("act", {"steps": []}, "invalid_arguments"),
        ("act", click("A", holdMs=30_001), "invalid_arguments"),
        ("act_and_wait", {**click("A"), "timeout_ms": 300_001}, "invalid_arguments"),
        ("act", {"ref": "e1", "action": "fill", "args": {"value": "x" * 30_000_000}}, "invalid_arguments"),
        ("verify", {"action": "flows", "parallel": 17}, "invalid_arguments"),
        ("look", {"action": "page", "ref": "e1"}, "invalid_arguments"),
        ("look", {"action": "peek"}, "unknown_action"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_call_out_of_bounds_is_refused_before_anything_runs(host, tool, args, code):
    assert host.refusal(tool, **args)["code"] == code
