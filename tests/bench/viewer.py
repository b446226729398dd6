"""What the viewer's material costs a replay, and how soon a report of 200 flows opens."""

import asyncio
import json
import time
from statistics import median

from playwright.sync_api import sync_playwright

from tests.bench.measuring import heading, medians, row, timed
from tests.bench.outside.sites import SITES
from tests.bench.regressions import recorded
from tests.support.agent import cli
from tests.support.journeys import SECRETS
from tests.support.own_browser import chromium_path
from tests.support.viewer import drawn


def cost(agent, site, rounds):
    def replay(trace):
        async def work():
            agent.client.env["RETICLE_TRACE"] = trace
            assert agent.verify(action="flows")["status"] == "pass"

        return timed(work)

    times = asyncio.run(medians(rounds, replay("on"), replay("off")))
    row(f"{site.name}: a replay with pictures and waterfalls, beside one without", *times, 1.15)


def opening(root, site):
    """Each copy types something else, so that its pictures are its own."""
    flows = sorted(root.glob(".reticle/flows/*.json"))
    for number in range(200 - len(flows)):
        flow = json.loads(
            flows[number % len(flows)]
            .read_text()
            .replace('"Hello"', f'"Hello {number}"')
            .replace("cy@", f"cy{number}@")
        )
        (root / f".reticle/flows/again-{number}.json").write_text(json.dumps(flow))
    assert "of 200 flows" in cli(root, "verify", "--parallel", 2, "--html", "report.html", **SECRETS).stdout
    with sync_playwright() as playwright:
        browser, times = playwright.chromium.launch(executable_path=chromium_path()), []
        for _ in range(5):
            page, began = browser.new_page(), time.perf_counter()
            page.goto((root / "report.html").as_uri())
            drawn(page)
            times.append(time.perf_counter() - began)
    size = (root / "report.html").stat().st_size / 1e6
    print(f"{site.name}: 200 flows make {size:.1f} MB, which opens with its pictures drawn in {median(times):.2f} s")


def run(root, options):
    heading()
    for site in (each for each in SITES if options.only in each.name):
        with recorded(site, root / site.name) as agent:
            cost(agent, site, options.runs or 5)
        if site.name == "shop":
            opening(agent.root, site)
