"""Reticle through real MCP, beside a Playwright script and @playwright/mcp."""

import asyncio
import json
import logging
import os
import re
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from mcp import Client, StdioServerParameters
from playwright.async_api import Page, async_playwright, expect

from tests.bench.measuring import heading, medians, row, timed
from tests.support.agent import all_of, button, cli, click, db, net, text
from tests.support.back_end import watched
from tests.support.corpus import corpus_pages, write_page
from tests.support.journeys import ADD_USER, ADMIN_LOGIN, SECRETS
from tests.support.ledger import Ledger
from tests.support.mcp_client import call, mcp_session
from tests.support.own_browser import chromium_path
from tests.support.processes import family_of, processes
from tests.support.servers import APPS, PYTHON, serving, wait_for
from tests.support.shop import PASSWORD, Shop

SAVING = "<button id=go>Save</button><script>let n = 0; go.onclick = async () => { await (await save()).json(); say(`Saved ${++n}.`) }</script>"
BUSY = """<style>li { contain: strict; height: 24px }</style><script>const cells = [...document.querySelectorAll("span")]; let turn = 0; setInterval(() => fetch("/api/ping"), 250);
setInterval(() => { for (let n = 0; n < 30; n++) cells[(turn += 97) % cells.length].textContent = turn }, 50)</script>"""


def rows_page(elements):
    return (
        "<ul>"
        + "".join(f"<li><span>Item {n}</span> <button>Edit {n}</button></li>" for n in range(elements // 3))
        + "</ul>"
    )


@asynccontextmanager
async def playwright_mcp(root, browser):
    args = [
        str(APPS / "node_modules/@playwright/mcp/cli.js"),
        "--headless",
        "--isolated",
        "--no-sandbox",
        "--timeout-settle=0",  # Or it sleeps twice for 500 ms after each click.
        "--executable-path",
        browser,
    ]
    async with Client(
        StdioServerParameters(command="node", args=args, cwd=root, env=os.environ | {"DO_NOT_TRACK": "1"})
    ) as client:
        yield client


async def peer_call(client, tool, **args):
    result = await client.call_tool(f"browser_{tool}", args)
    assert not result.is_error, result
    return result.content[0].text


@dataclass
class Bench:
    root: Path
    url: str
    browser: str
    ours: Client
    page: Page
    runs: int

    async def open(self, body):
        url = self.url + write_page(self.root, body)
        assert (await call(self.ours, "navigate", url=url))["confirmed"]
        await self.page.goto(url)
        return url


async def clicking(bench):
    url, counts = await bench.open(SAVING), {"ours": 0, "script": 0, "peer": 0}

    def next_text(who):
        counts[who] += 1
        return f"Saved {counts[who]}."

    async def ours(**more):
        verdict = await call(
            bench.ours,
            "act_and_wait",
            **click("Save"),
            until=all_of(net("/api/save", status=200, **more), text(next_text("ours"))),
        )
        assert verdict["verified"] == "yes", verdict

    async def script():
        async with bench.page.expect_response("**/api/save*") as answer:
            await bench.page.get_by_role("button", name="Save").click()
        assert (await answer.value).status == 200
        await expect(bench.page.get_by_text(next_text("script"))).to_be_visible()

    async with playwright_mcp(bench.root, bench.browser) as peer:
        await peer_call(peer, "navigate", url=url)
        ref = re.search(r'"Save".*?ref=(\w+)', await peer_call(peer, "snapshot"))[1]

        async def by_mcp():
            await peer_call(peer, "click", element="Save", target=ref)
            assert next_text("peer") in await peer_call(peer, "snapshot")
            assert "/api/save" in await peer_call(peer, "network_requests", static=False)

        plain, counted, scripted, mcp = await medians(
            bench.runs, *map(timed, (ours, partial(ours, count=1), script, by_mcp))
        )
    row("Click and verdict, beside a script", plain, scripted, 0.8)
    row("The same with `count: 1`", counted, scripted, 1.2)
    row("Click and verdict, beside Playwright MCP with no sleeps", plain, mcp, 1.0)


async def looking(bench):
    for elements, target in ((3000, 0.5), (30_000, 0.25)):
        await bench.open(rows_page(elements))
        name, runs = f"Edit {elements // 3 - 7}", max(5, bench.runs * 3000 // elements)
        find = partial(call, bench.ours, "look", action="find", **button(name))
        assert (await find())["count"] == 1
        row(
            f"Find, {elements:,} elements",
            *await medians(runs, timed(find), timed(bench.page.get_by_role("button", name=name, exact=True).count)),
            target,
        )
    # A larger page's snapshot is cut, and the script's is not.
    await bench.open(rows_page(380))
    look = partial(call, bench.ours, "look")
    assert "Edit 125" in (await look())["tree"]
    whole = bench.page.locator("body").aria_snapshot
    row("A whole snapshot, 380 elements", *await medians(bench.runs, timed(look), timed(whole)), 1.0)
    await bench.open(
        rows_page(380) + "<script>setInterval(() => document.querySelector('span').append('.'), 10)</script>"
    )
    row("The same on a page that keeps changing", *await medians(bench.runs, timed(look), timed(whole)), 1.0)


async def rows(bench):
    """Each has a server and a SQLite file of its own. Only ours is watched."""
    own, theirs = (Ledger(bench.root / name) for name in ("own", "theirs"))
    with (
        watched("app.py", "{port}", cwd=own.root, **own.env) as own_url,
        serving(PYTHON, "app.py", "{port}", cwd=theirs.root, **theirs.env) as url,
        closing(theirs.connect()) as database,
    ):
        newest = "select id, total from orders order by id desc limit 1"

        async def script():
            before = database.execute(newest).fetchone()
            async with bench.page.expect_response("**/order") as answer:
                await bench.page.get_by_role("button", name="Save").click()
            assert (await answer.value).status == 200
            await (await answer.value).finished()
            made = database.execute(newest).fetchone()
            assert made != before
            return made[1]

        await bench.page.goto(f"{url}/order")
        until = all_of(net("/order", status=200), db("insert", "orders", values={"total": await script()}))
        async with mcp_session(own.root) as client:
            await call(client, "navigate", url=f"{own_url}/order")

            async def ours():
                verdict = await call(client, "act_and_wait", **click("Save"), until=until)
                assert verdict["verified"] == "yes", verdict

            work = "With server evidence and rows, beside a script that also queries the row"
            row(work, *await medians(bench.runs, timed(ours), timed(script)), 1.0)
    cli(own.root, "stop")


async def loading(bench):
    """By the page's own clock, on Django admin's login page."""
    took = "performance.getEntriesByType('navigation')[0].loadEventStart"
    shop = Shop(bench.root / "loading")
    page, settings = shop.root / "shop/templates/admin/base_site.html", shop.root / "shop/settings.py"
    page.parent.mkdir()
    page.write_text(
        f'{{% extends "admin/base.html" %}}{{% block footer %}}<script>onload = () => console.log({took})</script>{{% endblock %}}'
    )
    settings.write_text(settings.read_text() + "\nINSTALLED_APPS.reverse()\n")
    with shop.running(SHOP_MIDDLEWARE="0"):

        async def ours():
            await call(bench.ours, "navigate", url=f"{shop.url}/admin/login/")
            await asyncio.sleep(0.2)  # The script, too, reads nothing until the page has loaded.
            logged = await call(bench.ours, "assert", action="wait", predicate={"kind": "console", "level": "log"})
            return float(logged["evidence"].removeprefix("log: "))

        async def bare():
            await bench.page.goto(f"{shop.url}/admin/login/")
            return await bench.page.evaluate(took)

        def at_rest(measure):
            async def rested():
                await asyncio.sleep(0.3)  # Or each would pay for the other's first paint.
                return await measure()

            return rested

        row("Page load with the probe warm", *await medians(bench.runs, at_rest(ours), at_rest(bare)), 1.15)


async def main_thread(bench):
    """Through the middleware, where one kind of browser can be measured with and without the probe."""
    path = write_page(bench.root, rows_page(9000) + BUSY)
    session = await bench.page.context.new_cdp_session(bench.page)
    await session.send("Performance.enable", {"timeDomain": "threadTicks"})

    async def busy_share(url, metric):
        async def spent():
            return {each["name"]: each["value"] for each in (await session.send("Performance.getMetrics"))["metrics"]}

        await bench.page.goto(url + path)
        await asyncio.sleep(2)
        before, _, after = await spent(), await asyncio.sleep(3), await spent()
        return 100 * (after[metric] - before[metric]) / (after["Timestamp"] - before["Timestamp"])

    with corpus_pages(bench.root, "with_middleware") as probed:
        for work, metric, runs in (
            ("Main-thread time on a busy page", "TaskDuration", 15),
            ("Of which in scripts", "ScriptDuration", 5),
        ):
            ours, bare = await medians(
                runs, partial(busy_share, probed, metric), partial(busy_share, bench.url, metric)
            )
            outcome = "met" if ours - bare <= 2 else "missed"
            print(f"| {work} | {ours:.1f}% | {bare:.1f}% | {ours - bare:+.1f} points | 2 | {outcome} |")
    await bench.page.goto("about:blank")


async def replaying(bench):
    with Shop(bench.root / "replaying").running(SHOP_MIDDLEWARE="0") as shop:
        start = f"{shop.url}/admin/auth/user/add/"
        await call(bench.ours, "navigate", url=start)
        await call(bench.ours, "record", action="start", recordingName="add")
        await call(bench.ours, "act", steps=ADMIN_LOGIN[0])
        await call(
            bench.ours,
            "act_and_wait",
            **click("Log in"),
            until=all_of(net("/admin/login/", status=302), text("Add user")),
        )
        await call(bench.ours, "act", steps=ADD_USER[0])
        await call(bench.ours, "act_and_wait", **ADD_USER[1][0], until=ADD_USER[1][1])
        await call(bench.ours, "flow_save", flowName="add")

        # Like ours, it is used again, so both have a warm cache.
        context = await bench.page.context.browser.new_context()

        async def ours():
            assert (await call(bench.ours, "flow_replay", flowName="add"))["status"] == "ok"

        async def script():
            await context.clear_cookies()
            page = await context.new_page()
            await page.goto(start)
            for fields, press, shown in (
                ({"Username": "admin", "Password": PASSWORD}, "Log in", "Add user"),
                (
                    {"Username": os.urandom(6).hex(), "Password:": PASSWORD, "Password confirmation": PASSWORD},
                    "Save",
                    "was added successfully",
                ),
            ):
                for label, value in fields.items():
                    await page.get_by_label(label).fill(value)
                await page.get_by_role("button", name=press, exact=True).click()
                await expect(page.get_by_text(shown).last).to_be_visible()
            await page.close()

        row(
            "Replay of an admin login and add",
            *await medians(max(5, bench.runs // 3), timed(ours), timed(script)),
            0.9,
        )


async def starting(bench):
    url, folder = bench.url + write_page(bench.root, SAVING), bench.root / "starting"
    (folder / ".reticle").mkdir(parents=True)
    clock = asyncio.get_running_loop().time

    async def ours(folder):
        began = clock()
        async with mcp_session(folder) as client:
            await client.list_tools()
            await call(client, "navigate", url=url)
            assert "Save" in (await call(client, "look"))["tree"]
            return (clock() - began) * 1000

    async def cold():
        took = await ours(folder)
        family = family_of(json.loads(cli(folder, "status").stdout)["pid"])
        cli(folder, "stop")
        wait_for(lambda: not family.keys() & {pid for pid, _, _ in processes()})
        return took

    async def peer():
        began = clock()
        async with playwright_mcp(folder, bench.browser) as client:
            await client.list_tools()
            await peer_call(client, "navigate", url=url)
            assert "Save" in await peer_call(client, "snapshot")
            return (clock() - began) * 1000

    first, again, theirs = await medians(7, cold, partial(ours, bench.root), peer)
    row("Process start to first snapshot, beside Playwright MCP", first, theirs, 1.0)
    row("The same with the host running", again, theirs, 0.5)


async def _run(root, url, options):
    async with async_playwright() as playwright, mcp_session(root, **SECRETS) as ours:
        path = chromium_path()
        page = await (await playwright.chromium.launch(executable_path=path)).new_page()
        heading()
        for part in (clicking, rows, looking, replaying, starting, loading, main_thread):
            if options.only in part.__name__:
                await part(Bench(root, url, path, ours, page, options.runs or 30))


def run(root, options):
    logging.disable(logging.WARNING)  # The client warns of each unadvertised tool.
    with corpus_pages(root) as url:
        asyncio.run(_run(root, url, options))
    cli(root, "stop")
