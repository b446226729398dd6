"""Small rules of the host's shell."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from importlib.metadata import version

import pytest

from reticle._project import Project
from reticle.host import sources
from reticle.host.client import HostClient
from tests.support.agent import cli
from tests.support.mcp_client import call, mcp_session


@pytest.mark.parametrize(
    ("tool", "args", "is_sent"),
    [
        ("reticle_verify", {"action": "explore"}, True),
        ("verify", {"action": "explore"}, True),
        ("reticle_run", {"tool": "verify", "args": {"action": "explore"}}, True),
        ("run", {"tool": "reticle_verify", "args": '{"action": "explore"}'}, True),
        ("reticle_verify", {"action": "flows", "names": ["explore"]}, False),
        ("reticle_navigate", {"url": "http://localhost/explore"}, False),
        ("reticle_run", {"tool": "look", "args": {"action": "explore"}}, False),
    ],
)
def test_the_api_key_goes_only_with_a_call_that_explores(monkeypatch, tmp_path, tool, args, is_sent):
    client, sent = HostClient(Project(tmp_path)), []
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    monkeypatch.setattr(client, "connect", lambda: True)
    monkeypatch.setattr(client, "_post", sent.append)
    client.submit(tool, args)
    assert ("ANTHROPIC_API_KEY" in json.loads(sent[0])["env"]) == is_sent


def test_the_project_is_walked_once_and_off_the_event_loop(monkeypatch, tmp_path):
    (tmp_path / "web" / "src").mkdir(parents=True)
    (tmp_path / "web" / "src" / "App.jsx").touch()
    paths, walk, walkers = sources.SourcePaths(Project(tmp_path)), os.walk, []
    monkeypatch.setattr(os, "walk", lambda root: walkers.append(threading.current_thread()) or walk(root))

    async def find():
        return await asyncio.gather(*map(paths.find, ["http://localhost:5173/src/App.jsx?t=1", "/src/Gone.jsx"]))

    assert asyncio.run(find()) == ["web/src/App.jsx", None]
    assert len(walkers) == 1 and walkers[0] is not threading.current_thread()


def test_git_sees_the_flows_of_every_folder_and_no_run(tmp_path):
    flows, folder = ["flows/top.json", "flows/shop/cart/add.json", "footprints/top.txt"], tmp_path / ".reticle"
    for name in [*flows, "flows/shop/.add.json.1.tmp", "runs/1/run.json", "clients/a.json", "notes.txt"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    Project(tmp_path).prepare()
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    seen = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard"], cwd=folder, text=True)
    assert sorted(seen.split()) == sorted([".gitignore", *flows])


def test_the_clients_roots_name_the_project_and_tools_say_whether_they_only_read(tmp_path):
    elsewhere, project = tmp_path / "elsewhere", tmp_path / "my project"
    for folder in (elsewhere, project / ".reticle" / "flows"):
        folder.mkdir(parents=True)
    (project / ".reticle" / "flows" / "mine.json").touch()

    async def ask():
        async with mcp_session(elsewhere, "legacy", roots=[project]) as client:
            return (await client.list_tools()).tools, await call(client, "run", tool="reticle_flow")

    tools, listed = asyncio.run(ask())
    cli(project, "stop")
    assert [each["name"] for each in listed["flows"]] == ["mine"] and not any(elsewhere.iterdir())
    hints = {each.name: each.annotations.read_only_hint for each in tools}
    assert (hints["reticle_look"], hints["reticle_act"], hints["reticle_run"]) == (True, False, False)


def request(number, method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params})


LATER = {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}
CONVERSATION = [
    (request(0, "initialize", protocolVersion="2024-11-05"), {"protocolVersion": "2024-11-05"}),
    (request("a", "initialize", protocolVersion="1999", capabilities=[]), {"protocolVersion": "2025-11-25"}),
    ('{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": []}}\r\n', None),
    ('{"jsonrpc": "2.0", "id": 7, "result": {}}', None),
    ("{", {"code": -32700}),
    ("[]", {"code": -32600}),
    ('{"id": 1, "method": 5}', {"code": -32600}),
    (request(2, "resources/list"), {"code": -32601}),
    (request(3, "tools/call", name="reticle_look", arguments=[1]), {"code": -32602}),
    (request(4, "server/discover", _meta=LATER), {"code": -32022}),
    (request(5, "ping"), {}),
]


def test_mcp_answers_old_new_and_broken_messages(tmp_path):
    given = "\n".join(line for line, _ in CONVERSATION)
    command = [sys.executable, "-m", "reticle.host", "mcp"]
    run = subprocess.run(command, cwd=tmp_path, input=given, capture_output=True, text=True, check=True)
    answers = [each.get("error") or each["result"] for each in map(json.loads, run.stdout.splitlines())]
    expected = [each for _, each in CONVERSATION if each is not None]
    assert [{key: got[key] for key in each} for got, each in zip(answers, expected, strict=True)] == expected
    assert not run.stderr and not any(tmp_path.iterdir())


def test_the_version_is_printed(tmp_path):
    assert cli(tmp_path, "--version").stdout == f"reticle {version('reticle-py')}\n"


def test_a_flows_name_is_not_taken_for_an_address(tmp_path):
    run = cli(tmp_path, "verify", "add-note")
    assert run.returncode == 2 and """reticle call flow_replay '{"flowName": "add-note"}'""" in run.stderr
