"""The gate on apps that we did not write: a new branch, and a one-line change in a suite of 200 flows."""

import time

from tests.bench.measuring import heading, row
from tests.bench.outside.sites import LOGGED_IN, SITES
from tests.bench.regressions import recorded
from tests.support.agent import cli, click, fill, text
from tests.support.journeys import SECRETS, Journey, link, record_on_stage
from tests.support.kiosk import commit_all, edited

_, FLASKR, TODO = SITES
CHECK = '        if error is not None:\n            flash(error)\n        else:\n            db = get_db()\n            db.execute(\n                "INSERT'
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


def run(root, options):
    for part in (each for each in (branch, large) if options.only in each.__name__):
        part(root)
