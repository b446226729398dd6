"""Twenty recorded flows as a regression suite."""

import asyncio
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

from reticle._project import Project
from reticle.host.flows.kept_secrets import KeptSecrets
from tests.support.agent import cli
from tests.support.journeys import JOURNEYS, SECRETS, record_suite
from tests.support.mcp_client import mcp_session
from tests.support.servers import PYTHON, wait_for
from tests.support.shop import PASSWORD, line_of

COVERED_BY = {journey.covers: name for name, journey in JOURNEYS.items() if journey.covers}


@pytest.fixture(scope="module", autouse=True)
def suite(agent, shop):
    record_suite(agent, shop)


def test_all_pass_with_a_short_reply_and_no_password_on_disk(agent, shop):
    reply = agent.verify(action="flows", url=shop.url)
    assert (reply["status"], reply["passed"]) == ("pass", 20), reply
    assert len(json.dumps(reply, separators=(",", ":"))) < 300
    assert not any(PASSWORD in path.read_text() for path in (shop.root / ".reticle").rglob("*.json"))


def test_shards_in_parallel_cover_the_suite_once(shop):
    runs = [
        cli(shop.root, "verify", shop.url, "--parallel", 3, "--shard", f"{part}/2", "--json", **SECRETS)
        for part in (1, 2)
    ]
    assert [run.returncode for run in runs] == [0, 0], runs
    assert sorted(flow["name"] for run in runs for flow in json.loads(run.stdout)["flows"]) == sorted(JOURNEYS)


def test_under_xdist_beside_a_test_in_python(shop):
    (shop.root / "test_own.py").write_text(
        "def test_cart(reticle):\n"
        '    reticle.act_and_wait(target={"text": "Add Mug"}, action="click", until={"kind": "signal", "name": "cart:added"})\n'
        "def test_unproved(reticle):\n"
        '    reticle.assert_(predicate={"kind": "text", "contains": "Coffee"})\n'
    )
    command = [PYTHON, "-m", "pytest", "-q", "-n", "2", "--reticle-url", shop.url]
    run = subprocess.run(command, cwd=shop.root, env=os.environ | SECRETS, capture_output=True, text=True)
    assert "1 failed, 21 passed" in run.stdout and "::test_unproved" in run.stdout, run.stdout


def test_ten_bugs_fail_their_own_flows_and_no_others(shop, tmp_path, peer):
    """All at once. `build.py bench suite` switches them on one by one."""
    assert len(COVERED_BY) == 10
    with shop.bugs(*COVERED_BY):
        run = cli(
            shop.root,
            "verify",
            shop.url,
            "--parallel",
            3,
            "--html",
            tmp_path / "r.html",
            "--junit",
            tmp_path / "r.xml",
            **SECRETS,
        )
    failed = {
        case.get("name")
        for case in ElementTree.parse(tmp_path / "r.xml").iter("testcase")
        if case.find("failure") is not None
    }
    assert (run.returncode, failed) == (1, set(COVERED_BY.values())), run.stdout
    peer.goto((tmp_path / "r.html").as_uri() + "#check-out")
    report = peer.locator("main")
    assert line_of(shop.root, "shop/store.py", "Order.objects.create") in report.inner_text()
    assert report.locator("img").evaluate("image => image.naturalWidth") > 0


def test_a_renamed_button_heals_and_a_removed_one_does_not(agent, shop):
    file = shop.root / ".reticle" / "flows" / "subscribe.json"
    before, where = file.read_text(), {"flowName": "subscribe", "url": shop.url}
    with shop.bugs("subscribe-removed"):
        assert agent.verify(action="heal", apply=True, **where)["status"] == "unhealable"
    with shop.bugs("subscribe-renamed", "subscribe-fails-quietly"):
        assert agent.verify(action="heal", apply=True, **where)["status"] == "consequence_broken"
    with shop.bugs("subscribe-renamed"):
        decision = agent.flow_replay(**where)["decision"]
        assert (decision["verdict"], decision["whereInSource"]) == (
            "drift",
            line_of(shop.root, "shop/templates/shop/catalogue.html", "Subscribe now"),
        )
        assert agent.verify(action="heal", **where)["status"] == "drift"
        assert file.read_text() == before
        assert agent.verify(action="heal", apply=True, **where)["status"] == "healed"
        assert agent.flow_replay(**where)["status"] == "ok"
    assert json.loads(file.read_text())["steps"][1]["expect"] == json.loads(before)["steps"][1]["expect"]
    file.write_text(before)


def test_mutating_shows_that_a_flow_can_fail(agent, shop):
    assert agent.verify(action="mutate", flowName="subscribe", url=shop.url)["targets"] == [
        {"target": "POST /subscribe/", "outcome": "killed"}
    ]


def test_a_change_runs_only_the_flows_that_it_touches(agent, shop):
    files = ["shop/templates/shop/contact.html"]
    assert agent.verify(action="affected", files=files)["affected"] == ["contact", "empty-cart"]
    for file in ("shop/accounts.py", "shop/settings.py"):  # Off a stage, nothing says which flows run them.
        assert len(agent.verify(action="affected", files=[file])["affected"]) == 20
    assert agent.verify(action="change", files=files, url=shop.url)["verified"] == "yes"
    with shop.bugs("contact-mail-unsent"):
        assert agent.verify(action="change", files=files, url=shop.url)["verified"] == "no"


def test_a_missing_secret_stops_the_flow_and_those_that_need_it(shop):
    KeptSecrets(Project(shop.root)).path.unlink(missing_ok=True)
    run = cli(shop.root, "verify", shop.url, "--select", "admin")
    assert run.returncode == 1 and "RETICLE_SECRET_PASSWORD is not set" in run.stdout


def test_consent_is_never_taken_from_a_flow(agent, shop):
    flows = shop.root / ".reticle" / "flows"
    (flows / "copy.json").write_text((flows / "remove.json").read_text())
    statuses = [
        agent.flow_replay(flowName="copy", url=shop.url, confirmDangerous=given)["status"] for given in (False, True)
    ]
    agent.flow(action="delete", flowName="copy")
    assert statuses == ["error", "ok"]


def test_a_saved_login_and_the_reset_command(shop, peer, tmp_path):
    peer.goto(f"{shop.url}/login/")
    peer.fill("[name=username]", "admin")
    peer.fill("[name=password]", PASSWORD)
    peer.press("[name=password]", "Enter")
    peer.wait_for_url("**/team/")
    peer.context.storage_state(path=tmp_path / "login.json")
    check = ["verify", f"{shop.url}/team/", "--expect", '{"kind": "text", "contains": "Signed in as admin"}']
    runs = [cli(shop.root, *check, *more) for more in ([], ["--storage-state", tmp_path / "login.json"])]
    assert [run.returncode for run in runs] == [1, 0] and "FAIL" in runs[0].stdout, runs
    (tmp_path / ".reticle").mkdir()
    (tmp_path / ".reticle" / "config.toml").write_text('reset = "echo no database; exit 3"')
    assert "The `reset` command failed: no database" in cli(tmp_path, *check).stdout
    cli(tmp_path, "stop")


def test_mcp_reports_progress_and_can_cancel(agent, shop):
    async def run_until_the_first_report():
        async with mcp_session(shop.root, **SECRETS) as client:
            reports = asyncio.Queue()

            async def progress(*report):
                await reports.put(report)

            suite = asyncio.create_task(
                client.call_tool("reticle_verify", {"action": "flows", "url": shop.url}, progress_callback=progress)
            )
            first = await reports.get()
            suite.cancel()
            await asyncio.to_thread(wait_for, lambda: not any(each["leased"] for each in agent.session()["sessions"]))
            return first

    runs = set((shop.root / ".reticle").glob("runs/*"))
    with ThreadPoolExecutor() as apart:  # Playwright has this thread's event loop.
        assert apart.submit(asyncio.run, run_until_the_first_report()).result() == (1, 20, "add-to-cart: ok")
    assert set((shop.root / ".reticle").glob("runs/*")) == runs
