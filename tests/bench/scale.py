"""Many flows, many actions, and the middleware's cost for each request."""

import asyncio
import json
import subprocess
import time
from functools import partial
from pathlib import Path

from tests.bench.measuring import heading, medians, row
from tests.support.agent import agent_in, click, net
from tests.support.corpus import corpus_pages, write_page
from tests.support.processes import family_of
from tests.support.servers import PYTHON, fetch
from tests.support.shop import Shop

SAVING = '<button onclick="save().then(() => say(Math.random()))">Save</button>'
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
    """Linux only. The worker shares a process with its page, so this is the largest renderer."""

    def private(each):
        return int(Path(f"/proc/{each}/status").read_text().partition("RssAnon:")[2].split()[0]) // 1024

    return private(pid), max(private(each) for each, command in family_of(pid).items() if "--type=renderer" in command)


def memory(root, agent, url):
    agent.open(url + write_page(root, SAVING))
    pid, readings = json.loads((root / ".reticle" / "host.json").read_text())["pid"], []
    for number in range(1, 5001):
        agent.proved(click("Save"), net("/api/save"))
        readings += [_megabytes(pid)] if number % 1000 == 0 else []
    for name, sizes in zip(("host", "worker's process"), zip(*readings, strict=True), strict=True):
        print(
            f"| Memory of the {name}, each 1,000 actions | {', '.join(map(str, sizes))} MB | | | 200 | {'met' if max(sizes) < 200 else 'missed'} |"
        )


def middleware(root, _agent, _url):
    shop = Shop(root / "shop")
    command = [PYTHON, "manage.py", "shell", "-v0", "-c", SESSION]
    cookie = subprocess.run(command, cwd=shop.root, capture_output=True, text=True, check=True).stdout.strip()

    async def listing(url):
        began = time.perf_counter()
        assert fetch(f"{url}/admin/auth/user/", Cookie=f"sessionid={cookie}").status == 200
        took = (time.perf_counter() - began) * 1000
        await asyncio.sleep(0.05)  # The report goes out after the answer, and must not slow the other server.
        return took

    with shop.running(SHOP_MIDDLEWARE="0"):
        bare = shop.url
        with shop.running():
            both = partial(medians, 200, partial(listing, shop.url), partial(listing, bare))
            row("Admin list page with the middleware and no host", *asyncio.run(both()), 1.02)
            with agent_in(shop.root):
                row("The same with a host", *asyncio.run(both()), 1.05)


def run(root, options):
    heading()
    with corpus_pages(root) as url:
        for part in [each for each in (middleware, flows, memory) if options.only in each.__name__]:
            with agent_in(root) as agent:
                part(root, agent, url)
