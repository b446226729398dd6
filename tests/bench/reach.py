"""From `init` to a suite on four full apps: how far the crawl gets, what a try costs, and whether the suite holds."""

import ast
import json
import re
import time
from contextlib import suppress

from playwright.sync_api import Error, sync_playwright

from reticle._project import Project
from reticle.host.browser.executable import browser_to_run
from reticle.host.lines.not_yet_run import run_by_flows, statements_in
from tests.bench.outside.projects import PROJECTS
from tests.bench.steadiness import steadiness
from tests.support.agent import cli
from tests.support.kiosk import commit_all
from tests.support.servers import serving

# Loaded into the host. With one stage, a try has the machine to itself, as the script has.
_TIMING = """import json, sys, time
if "reticle.host.daemon" in sys.orig_argv:
    from reticle.host.crawl import search, workers
    workers._cores, untimed = lambda: 1, search.Search.do
    async def do(self, trier, task):
        began = time.perf_counter()
        await untimed(self, trier, task)
        at = trier.walker.page and trier.walker.at  # A scout has no page.
        if task.role == "owner" and task.go and not task.place.made and at and not at.made:
            with open({log!r}, "a") as log:
                print(json.dumps([task.url, time.perf_counter() - began]), file=log)
    search.Search.do = do
"""
_READ_CONTROLS = "[...document.querySelectorAll('a, button, input, select, textarea')].map((each) => each.outerHTML)"


def takes_a_form(file):
    """The first line of each piece of a view that runs only for a POST."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        is_method = isinstance(node, ast.FunctionDef) and node.name in ("post", "form_valid", "forms_valid")
        if is_method or (isinstance(node, ast.If) and ast.unparse(node.test).endswith("method == 'POST'")):
            first = node.body[bool(is_method and ast.get_docstring(node) and node.body[1:])]
            yield range(first.lineno, first.end_lineno + 1)


def run_by_suite(project, root):
    """Counted apart from the crawl's own report."""
    ran = run_by_flows(Project(root), [each.stem for each in (root / ".reticle/flows").glob("*.json")])
    files = {each.relative_to(root).as_posix() for pattern in project.views for each in root.glob(pattern)}
    statements = [(file, lines) for file in files for own in statements_in(root, file).values() for lines in own]
    forms = [(file, lines) for file in files for lines in takes_a_form(root / file)]
    counts = [
        (sum(not ran.get(file, set()).isdisjoint(lines) for file, lines in each), len(each))
        for each in (statements, forms)
    ]
    return "{} of {} view statements ({:.0%}) and {} of {} handlers of a POST ({:.0%})".format(
        *(each for part, whole in counts for each in (part, whole, part / whole))
    )


def initialised(project, root):
    project.make(root)
    commit_all(root)
    done = cli(root, "init")
    assert done.returncode == 0 and "[app]" in done.stdout, done.stdout + done.stderr
    return root


def suite(project, root, options):
    initialised(project, root)
    for number in range(1, (options.runs or 1) + 1):
        began, run = time.monotonic(), cli(root, "verify", "--crawl", "--json")
        crawl, seconds = json.loads(run.stdout)["crawl"], time.monotonic() - began
        print(f"{project.name}, crawl {number}, {seconds:.0f} s: {run.stderr.splitlines()[-1]}")
        print(
            f"  {crawl['tries']} tries; {len(crawl['savedFlows'])} flows saved, {len(crawl.get('notKept', []))} not kept"
        )
        print(
            f"  the suite runs {run_by_suite(project, root)}",
            *(f"  crash: {each['because']}" for each in crawl["findings"]),
            sep="\n",
        )
    cli(root, "stop")
    print(f"  verify: {re.findall('.*flows passed.*', cli(root, 'verify', '--parallel', 2).stdout)}", flush=True)
    cli(root, "stop")


def cost(project, root, _options):
    """Of opening a page and reading its controls. The script's server runs none of our code."""
    initialised(project, root)
    (hook := root.with_name(f"{root.name}-hook")).mkdir()
    (hook / "sitecustomize.py").write_text(_TIMING.format(log=str(log := hook / "tries")))
    cli(root, "verify", "--crawl", "--budget", 90, PYTHONPATH=str(hook))
    cli(root, "stop")
    tries, script = dict(map(json.loads, log.read_text().splitlines())), 0.0
    server = serving(root / ".venv/bin/python", "manage.py", "runserver", "--noreload", "{port}", cwd=root)
    with server as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser_to_run(None)).new_page()
        page.goto(f"{url}/admin/login/")
        page.fill("[name=username]", "ada")
        page.fill("[name=password]", "known-only-to-ada")
        page.click("[type=submit]")
        for path in tries:
            began = time.perf_counter()
            with suppress(Error):  # This page or the last has sent itself on, which only shortens the script's time.
                page.goto(url + path)
                page.evaluate(_READ_CONTROLS)
            script += time.perf_counter() - began
    own = sum(tries.values())
    print(
        f"{project.name}: {len(tries)} pages, {own / len(tries):.2f} s each, {own / script:.2f} times the script",
        flush=True,
    )


def steady(project, root, options):
    """On the suite of a crawl with half the budget."""
    cli(initialised(project, root), "verify", "--crawl", "--budget", 90)
    cli(root, "stop")
    commit_all(root)
    steadiness(root, options.runs or 20)


def run(root, options):
    for part in (suite, cost, steady):
        for project in (each for each in PROJECTS if options.only in f"{part.__name__} {each.name}"):
            if part is not cost or not project.is_held_out:
                (folder := root / f"{part.__name__}-{project.name}").mkdir()
                (folder / ".reticle").mkdir()
                part(project, folder, options)
