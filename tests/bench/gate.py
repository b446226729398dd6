"""The gate on apps that we did not write: a new branch, and a one-line change among 200 flows or on a warm host."""

import shutil
import subprocess
import time
from dataclasses import replace
from statistics import median

from tests.bench.measuring import heading, row
from tests.bench.outside.install import installed, pip
from tests.bench.outside.sites import LOGGED_IN, SITES
from tests.bench.regressions import recorded
from tests.bench.stage import SCRIPT
from tests.support.agent import cli, click, fill, text
from tests.support.journeys import SECRETS, Journey, link, record_on_stage
from tests.support.kiosk import commit_all, edited
from tests.support.own_browser import chromium_path
from tests.support.servers import serving

_, FLASKR, TODO = SITES
CHECK = '        if error is not None:\n            flash(error)\n        else:\n            db = get_db()\n            db.execute(\n                "INSERT'
_NOT_ENV = shutil.ignore_patterns("env")
TOO_LONG = '        if len(title) > 20:\n            error = "Title is too long."\n\n'


def branch(root):
    with recorded(FLASKR, root / "flaskr") as agent, edited(agent.root, ("flaskr/blog.py", CHECK, TOO_LONG + CHECK)):
        blocked = cli(agent.root, "gate", **SECRETS)
        moves = [[link("New"), fill("Title", "Snow " * 5)], (click("Save"), text("too long"))]
        record_on_stage(agent, "long-title", Journey("/", moves, needs=LOGGED_IN))
        passed = cli(agent.root, "gate", **SECRETS)
    print(blocked.stdout, passed.stdout, sep="\n")
    assert (blocked.returncode, passed.returncode) == (1, 0)


def large(root):
    with recorded(TODO, root / "todo") as agent:
        folder, others = agent.root / ".reticle", [each for each in TODO.journeys if each != "search"]
        for number in range(200 - len(TODO.journeys)):
            for file in folder.glob(f"f*s/{others[number % len(others)]}.*"):
                file.with_stem(f"again-{number}").write_bytes(file.read_bytes())
        commit_all(agent.root)
    times = []
    for command, edits in (("verify", []), ("gate", [("todo/views/search.py", 'GET["q"]\n', 'GET.get("q")\n')])):
        with edited(agent.root, *edits):
            began, run = time.monotonic(), cli(agent.root, command, **SECRETS)
            times.append(time.monotonic() - began)
        cli(agent.root, "stop")
        print(run.stdout.splitlines()[-1])
        assert run.returncode == 0, run.stdout
    heading()
    row("The gate on a one-line change, beside all 200 flows", times[1], times[0], 0.1, "s")


def warm(root):
    """Both log in and add a list. The peer starts the app, pytest and a browser, and the gate restarts the app."""
    peer = installed("pytest-playwright", lambda folder: pip(folder, "pytest-playwright")) / "env/bin/python"
    (root / "test_list.py").write_text(SCRIPT.format(browser=chromium_path()).replace("range(50)", "[0]"))
    original = shutil.copytree(TODO.set_up(root / "plain"), root / "original", symlinks=True)

    def as_a_test():
        project = shutil.copytree(original, root / "plain", symlinks=True, dirs_exist_ok=True, ignore=_NOT_ENV)
        began = time.monotonic()
        with serving("env/bin/python", "manage.py", "runserver", "--noreload", "{port}", cwd=project) as url:
            command = [peer, "-m", "pytest", "-q", "--base-url", url, "test_list.py"]
            subprocess.run(command, cwd=root, check=True, stdout=subprocess.DEVNULL)
            return time.monotonic() - began

    def by_gate(agent, number):
        with edited(
            agent.root, ("todo/views/add_list.py", "newlist.save()", f"newlist.save(force_insert={number} > 0)")
        ):
            began, result = time.monotonic(), agent.verify(action="gate")
            assert result["status"] == "pass", result
            return time.monotonic() - began

    with recorded(
        replace(TODO, journeys={name: TODO.journeys[name] for name in ("log-in", "add-list")}), root / "warm"
    ) as agent:
        audited = [(by_gate(agent, number), as_a_test()) for number in range(1, 6)]
        with (agent.root / ".reticle/config.toml").open("a") as settings:
            settings.write("\n[audit]\nin_gate = false\n")
        commit_all(agent.root)
        plain = median(by_gate(agent, number) for number in range(1, 6))
    whole, theirs = map(median, zip(*audited, strict=True))
    heading()
    row("The gate on a warm host, beside the app's start and one Playwright test", whole, theirs, 0.5, "s")
    row("The same without its audit", plain, theirs, 0.5, "s")
    row("The gate with its audit, beside without", whole, plain, 2, "s")


def run(root, options):
    for part in (each for each in (branch, large, warm) if options.only in each.__name__):
        part(root)
