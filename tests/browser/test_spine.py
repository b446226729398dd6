"""The main job from end to end, on Django's own admin with no middleware."""

import asyncio
import json
import os

import pytest

from tests.support.agent import cli
from tests.support.journeys import ADD_USER, ADMIN_LOGIN, SECRETS
from tests.support.mcp_client import call, mcp_session
from tests.support.servers import free_port, wait_for
from tests.support.shop import PASSWORD, Shop

ADVERTISED = "look navigate act act_and_wait observe assert verify session tools run".split()


@pytest.fixture(scope="module")
def admin(root):
    with Shop(root).running(SHOP_MIDDLEWARE="0") as shop:
        yield shop


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


async def record_adding_a_user(admin):
    async with mcp_session(admin.root) as client:
        assert (await call(client, "navigate", url=f"{admin.url}/admin/"))["confirmed"]
        await call(client, "run", tool="reticle_record", args={"action": "start", "recordingName": "add-user"})
        for steps, (step, until) in (ADMIN_LOGIN, ADD_USER):
            await call(client, "act", steps=steps)
            assert (await call(client, "act_and_wait", **step, until=until))["verified"] == "yes"
            if steps is ADMIN_LOGIN[0]:
                await call(client, "navigate", url="/admin/auth/user/add/")
        picture = await client.call_tool("reticle_run", {"tool": "reticle_screenshot", "args": {"name": "added"}})
        assert [block.type for block in picture.content] == ["text", "image"]
        return await call(client, "flow_save", flowName="add-user")


def test_record_over_mcp_then_replay_from_the_command_line(admin):
    assert asyncio.run(record_adding_a_user(admin))["variables"] == list(SECRETS)
    assert PASSWORD not in (admin.root / ".reticle" / "flows" / "add-user.json").read_text()
    healthy = cli(admin.root, "verify", admin.url, **SECRETS)
    with admin.bugs("admin-add-crashes"):
        broken = cli(admin.root, "verify", admin.url, **SECRETS)
    assert (healthy.returncode, broken.returncode) == (0, 1), healthy.stdout
    assert 'step 4 (click button "Save")' in broken.stdout and "POST /admin/auth/user/add/ -> 500" in broken.stdout
    pid = json.loads((admin.root / ".reticle" / "host.json").read_text())["pid"]
    wait_for(lambda: not is_running(pid))
    assert cli(admin.root, "status").returncode == 1


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_tool_list_is_plain_and_small(tmp_path, mode):
    async def ask():
        async with mcp_session(tmp_path, mode) as client:
            return (
                (await client.list_tools()).tools,
                await client.call_tool("reticle_look", {"mode": "all"}),
                await call(client, "session"),
            )

    tools, refused, sessions = asyncio.run(ask())
    listing = json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools], separators=(",", ":"))
    assert [tool.name for tool in tools] == [f"reticle_{name}" for name in ADVERTISED]
    assert len(listing) <= 10_000 and "$ref" not in listing and '"anyOf"' not in listing
    assert refused.is_error and json.loads(refused.content[0].text).keys() == {"error", "code", "recovery"}
    assert sessions["next_action"]["action"] == "open_app"


def flow(**fields):
    step = {"tool": "reticle_assert", "expect": {"text": {"contains": "Username"}}}
    return json.dumps({"version": 1, "name": "a", "createdAt": 0, "startPath": "/admin/", "steps": [step]} | fields)


@pytest.fixture(scope="module")
def other_project(tmp_path_factory):
    root = tmp_path_factory.mktemp("other")
    (root / ".reticle" / "flows").mkdir(parents=True)
    yield root
    cli(root, "stop")


@pytest.mark.parametrize(
    ("content", "change", "status", "words"),
    [
        (flow(), {}, 0, "1 of 1 flows passed"),
        (None, {}, 1, "There are no flows"),
        (flow(steps=[]), {}, 1, "asserts nothing"),
        (flow(), {"url": f"http://localhost:{free_port()}"}, 1, "Start the dev server"),
        (flow(), {"RETICLE_BROWSER": "no-such-browser"}, 1, "is no program"),
        (
            flow(steps=[{"tool": "reticle_assert", "expcet": {}}]),
            {},
            1,
            "a.json: `steps[0].expcet` is not a known field",
        ),
        ("{", {}, 1, "not valid JSON at line 1"),
    ],
    ids=["healthy", "no flows", "no check", "dead URL", "no browser", "misspelt", "malformed"],
)
def test_verify_exits_0_only_on_a_real_pass(admin, other_project, content, change, status, words):
    file, env = other_project / ".reticle" / "flows" / "a.json", dict(change)
    file.write_text(content) if content else file.unlink()
    run = cli(other_project, "verify", env.pop("url", admin.url), **env)
    assert (run.returncode, words in run.stdout, run.stderr) == (status, True, ""), run.stdout


def test_calls_from_a_shell_go_on_where_the_last_one_stopped(admin, other_project):
    def status(tool, **args):
        return cli(other_project, "call", tool, json.dumps(args)).returncode

    assert status("navigate", url=f"{admin.url}/admin/") == 0
    assert [status("assert", predicate={"kind": "text", "contains": words}) for words in ("Username", "Kettle")] == [
        0,
        1,
    ]
    assert cli(other_project, "call", "look", "{").returncode == 2
