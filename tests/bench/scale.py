"""Many flows, many actions, and the server agent's cost for each request."""

import asyncio
import json
import os
import subprocess
import time
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.bench.measuring import heading, medians, row
from tests.support.agent import agent_in, click, net
from tests.support.back_end import watched
from tests.support.corpus import corpus_pages, write_page
from tests.support.own_browser import chromium_path
from tests.support.processes import family_of, processes
from tests.support.servers import PYTHON, fetch, serving
from tests.support.shop import Shop

SAVING = '<button onclick="save().then(() => say(Math.random()))">Save</button>'
RELOADING = """<form method="post"><button>Save</button></form>
<script>document.forms[0].action = api("save", {to: location.pathname})</script>"""
# One document's garbage is first collected after about 1,000 actions, so a shorter run looks like a leak.
MEMORY_RUNS = {"a request": (SAVING, (100, 1000, 2000, 3000)), "a page load": (RELOADING, (100, 400, 700, 1000))}
PAGES = {"An admin list of 100 users": "/admin/auth/user/", "The shop's small cart page": "/cart/"}
SESSION = """from django.contrib.auth.models import User; from django.test import Client
User.objects.bulk_create(User(username=n) for n in range(100))
client = Client(); client.force_login(User.objects.get(username="admin")); print(client.cookies["sessionid"].value)"""


def flows(root, agent, url):
    agent.open(url + write_page(root, SAVING))
    agent.record(action="start", recordingName="f0")
    agent.proved(click("Save"), net("/api/save"))
    agent.flow_save(flowName="f0")
    folder, seconds = root / ".reticle" / "flows", {}
    agent.verify(action="flows")
    for count in (20, 200):
        for number in range(count):
            (folder / f"f{number}.json").write_text((folder / "f0.json").read_text())
        began = time.monotonic()
        assert agent.verify(action="flows")["passed"] == count
        seconds[count] = time.monotonic() - began
    row("200 flows, beside 20", seconds[200], seconds[20], 11, "s")


def _megabytes(pid):
    """Linux only."""
    return int(Path(f"/proc/{pid}/status").read_text().partition("RssAnon:")[2].split()[0]) // 1024


def _host(root):
    return json.loads((root / ".reticle" / "host.json").read_text())["pid"]


def host_memory(root, agent, url):
    agent.open(url + write_page(root, SAVING))
    sizes = []
    for number in range(1, 5001):
        agent.proved(click("Save"), net("/api/save"))
        sizes += [_megabytes(_host(root))] if number % 1000 == 0 else []
    print(f"| Memory of the host, each 1,000 actions | {', '.join(map(str, sizes))} MB |", flush=True)


def _renderer_sizes(parent, act, marks):
    """The probe's worker shares a process with its page, so this is the largest renderer."""
    sizes = []
    for number in range(1, marks[-1] + 1):
        act()
        if number in marks:
            family = family_of(parent)
            sizes.append(max(_megabytes(each) for each, command in family.items() if "--type=renderer" in command))
    return ", ".join(map(str, sizes))


def page_memory(root, agent, url):
    for kind, (body, marks) in MEMORY_RUNS.items():
        address = url + write_page(root, body)
        tab = agent.open(address)["sessionId"]
        ours = _renderer_sizes(_host(root), partial(agent.proved, click("Save"), net("/api/save")), marks)
        agent.session(action="end", sessionId=tab)
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=chromium_path()).new_page()
            page.goto(address)

            def script(page=page):
                with page.expect_response("**/api/save*"):
                    page.get_by_role("button", name="Save").click()

            driver = next(pid for pid, parent, line in processes() if parent == os.getpid() and "run-driver" in line)
            theirs = _renderer_sizes(driver, script, marks)
        print(f"| The page's memory at actions {marks}, each {kind} | {ours} MB | {theirs} MB |", flush=True)


def agent_cost(root, _agent, _url):
    shop = Shop(root / "shop")
    command = [PYTHON, "manage.py", "shell", "-v0", "-c", SESSION]
    cookie = subprocess.run(command, cwd=shop.root, capture_output=True, text=True, check=True).stdout.strip()

    async def load(url, path):
        began = time.perf_counter()
        assert fetch(url + path, Cookie=f"sessionid={cookie}").status == 200
        took = (time.perf_counter() - began) * 1000
        await asyncio.sleep(0.02)  # The report goes out after the answer, and must not slow the other server.
        return took

    def compare(host, target):
        for name, path in PAGES.items():
            row(
                f"{name} under `reticle run`, {host}",
                *asyncio.run(medians(400, partial(load, ours, path), partial(load, bare, path))),
                target,
            )

    server = ["manage.py", "runserver", "--noreload", "{port}"]
    with (
        serving(PYTHON, *server, cwd=shop.root, SHOP_MIDDLEWARE="0") as bare,
        watched(*server, cwd=shop.root, SHOP_MIDDLEWARE="0") as ours,
    ):
        compare("no host", 1.02)
        with agent_in(shop.root):
            compare("with a host", 1.05)


def run(root, options):
    heading()
    with corpus_pages(root) as url:
        for part in [each for each in (agent_cost, flows, host_memory, page_memory) if options.only in each.__name__]:
            with agent_in(root) as agent:
                part(root, agent, url)
