"""What `reticle diff` shows of real bugs and of real refactors, and how long it takes."""

import json
import re
import time
from collections import Counter

from tests.bench.measuring import heading, row
from tests.bench.outside.edits import FIXES, OF_OTHER_APPS, PACKAGES, REFACTORS, SET_ASIDE
from tests.bench.outside.projects import PROJECTS
from tests.bench.outside.sites import SITES
from tests.support.agent import agent_in, cli
from tests.support.journeys import SECRETS, record_on_stage
from tests.support.kiosk import commit_all, edited

BUDGET = 60
[TODO] = [each for each in SITES if each.name == "django-todo"]


def set_up(app, root):
    """With no flow, but for django-todo, whose lists only the members of a group can open."""
    (root / ".reticle").mkdir(parents=True)
    next((each for each in PROJECTS if each.folder == app), TODO).make(root)
    assert "[app]" in cli(root, "init", "--no-start").stdout
    if app == "todo":
        with agent_in(root) as agent:
            record_on_stage(agent, "log-in", TODO.journeys["log-in"])
    commit_all(root)
    return root


def diff_of(edit, root):
    """The working tree is the release with that one edit undone."""
    login = ["--login", "log-in"] if edit.app == "todo" else []
    with edited(root, (edit.path, None, edit.undone(root))):
        return json.loads(cli(root, "diff", "--json", "--budget", BUDGET, *login, **SECRETS).stdout)


def outcome_of(edit, result):
    told = (" ".join([each["what"], *each.get("also", [])]) for each in result["differences"])
    return "symptom" if edit.symptom and any(re.search(edit.symptom, each) for each in told) else result["status"]


def _trials(title, edits, projects):
    counts = Counter()
    for edit in edits:
        result = diff_of(edit, projects[edit.app])
        counts[outcome := outcome_of(edit, result)] += 1
        first = next((each["what"] for each in result["differences"]), result["because"])
        print(f"{outcome:10}{result['seconds']:6} s  {edit.app}: {edit.name}\n    {first[:200]}", flush=True)
    print(f"{title}: {dict(counts)}")


def _seconds(root, *arguments):
    began = time.monotonic()
    cli(root, *arguments)
    return time.monotonic() - began


def speed(root, edits):
    """After a crawl, beside half of its suite's replay and one start."""
    cli(root, "verify", "--crawl")
    commit_all(root)
    start = _seconds(root, "verify", "--expect", '{"kind": "settled"}')
    allowed = (_seconds(root, "verify") - start) / 2 + start
    for edit in edits:
        with edited(root, (edit.path, None, edit.undone(root))):
            row(f"a diff after a crawl: {edit.name}", 1000 * _seconds(root, "diff"), 1000 * allowed, 1)


def run(root, options):
    lists = {
        "fixes": [each for each in FIXES if each not in SET_ASIDE],
        "fixes set aside": SET_ASIDE,
        "fixes of other apps": OF_OTHER_APPS,
        "refactors": REFACTORS,
    }
    chosen = {
        title: [each for each in edits if options.only in f"{title} {each.app} {each.name}"]
        for title, edits in lists.items()
    }
    apps = {each.app for edits in chosen.values() for each in edits}
    projects = {app: set_up(app, root / app) for app in PACKAGES if app in apps}
    for title, edits in chosen.items():
        _trials(title, edits, projects)
    if options.only in "speed":
        heading()
        speed(set_up("helpdesk", root / "timed"), [FIXES[0], FIXES[3], FIXES[7], REFACTORS[2], REFACTORS[4]])
