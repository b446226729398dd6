"""One journey through each door, on the example shop with its middleware."""

import asyncio
import subprocess
from functools import partial

import pytest

from tests.apps.corpus.cases import CASES
from tests.support.agent import all_of, clause, cli, click, db, fill
from tests.support.corpus import judge_case
from tests.support.mcp_client import call, mcp_session
from tests.support.replay import replay
from tests.support.servers import PYTHON
from tests.support.transcripts import in_a_new_tab, record

pytestmark = pytest.mark.quick


@pytest.fixture(scope="module")
def recorded(agent, shop):
    async def drive():
        async with mcp_session(shop.root) as client:
            await call(client, "navigate", url=shop.url)
            await call(client, "record", action="start", recordingName="order")
            await call(
                client, "act", steps=[click("Add Mug"), click("Cart", "link"), fill("Email", "ada@example.test")]
            )
            until = all_of(db("insert", "shop_order", count=1), clause("text", contains="Thank you"))
            verdict = await call(client, "act_and_wait", **click("Check out"), until=until)
            await call(client, "flow_save", flowName="order")
            return verdict

    return asyncio.run(drive())


def test_mcp(recorded):
    assert (recorded["verified"], recorded["honesty"]["grade"]) == ("yes", "server")


def test_the_command_line(recorded, shop):
    healthy = cli(shop.root, "verify", shop.url)
    with shop.bugs("order-not-saved"):
        broken = cli(shop.root, "verify", shop.url)
    assert (healthy.returncode, broken.returncode) == (0, 1) and "server: shop/store.py:" in broken.stdout


def test_pytest(recorded, shop):
    run = partial(
        subprocess.run, [PYTHON, "-m", "pytest", "-q", "--reticle-url", shop.url], capture_output=True, text=True
    )
    healthy = run(cwd=shop.root)
    with shop.bugs("order-not-saved"):
        broken = run(cwd=shop.root)
    assert "1 passed" in healthy.stdout and "1 failed" in broken.stdout, healthy.stdout + broken.stdout


@pytest.mark.parametrize(("twin", "verified"), [("ok", "yes"), ("bug", "no")])
def test_a_transcript_made_now_replays_to_the_same_verdict(agent, pages, twin, verified):
    case = CASES["landing-page-500"]
    judge = partial(in_a_new_tab, agent, f"{pages}/landing", partial(judge_case, agent, pages, case, twin))
    live, lines = record(agent, judge)
    assert [live["verified"], replay(lines, case.until)["verified"]] == [verified] * 2
