"""Reticle on the oldest libraries that it allows, and beside packages that hold some of them back."""

import asyncio
import os
import subprocess
import sys
import tomllib

from tests.bench.outside.install import uv
from tests.support.agent import all_of, click, db, net
from tests.support.mcp_client import call, mcp_session
from tests.support.servers import ROOT
from tests.support.shop import Shop

NEIGHBOURS = ["supabase", "moviepy", "gradio[mcp]"]
# The tests whose subject is a library's use.
TESTS = ["unit/test_sql.py", "browser/test_explore.py", "browser/test_driven_tools.py", "browser/test_suite.py"]


async def _through_mcp(python, shop):
    async with mcp_session(shop.root, python=python) as client:
        assert len((await client.list_tools()).tools) > 5
        await call(client, "navigate", url=shop.url)
        await call(client, "run", tool="reticle_record", args={"action": "start", "recordingName": "cart"})
        until = all_of(net("/cart/add/"), db("insert", "shop_cartline"))
        verdict = await call(client, "act_and_wait", **click("Add Mug"), until=until)
        await call(client, "run", tool="reticle_flow_save", args={"flowName": "cart"})
        reports = []

        async def note(*report):
            reports.append(report)

        await client.call_tool("reticle_verify", {"action": "flows"}, progress_callback=note)
        return verdict["verified"] == "yes" and bool(reports)


def run(root, _options):
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    python = str(root / "env" / "bin" / "python")
    uv(root, "venv", "-q", "--python", sys.executable, "env")
    for neighbour in NEIGHBOURS:
        newest = uv(root, "pip", "compile", "-q", "--no-deps", "--no-header", "--no-annotate", "-", given=neighbour)
        uv(root, "pip", "install", "-q", "--dry-run", "--python", python, neighbour, newest.strip(), *wanted)
        print(f"It can be installed beside {newest.strip()}")
    uv(root, "pip", "install", "-q", "--python", python, "--resolution", "lowest-direct", *wanted)
    uv(root, "pip", "install", "-q", "--python", python, "--no-deps", "-e", ROOT)
    shop = Shop(root / "shop")
    with shop.watched():
        is_proved = asyncio.run(_through_mcp(python, shop))
    print(f"On the oldest libraries, a verdict and a replay through MCP: {'passed' if is_proved else 'FAILED'}")
    # The tests' own libraries come after the old ones on the path.
    site = next(root.glob("env/lib/*/site-packages"))
    (site / "tests.pth").write_text(str(next(ROOT.glob(".venv/lib/*/site-packages"))))
    command = [python, "-m", "pytest", "-q", *(f"tests/{each}" for each in TESTS)]
    return subprocess.call(command, cwd=ROOT, env=os.environ) or int(not is_proved)
