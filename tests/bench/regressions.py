"""What footprints catch beside a script and beside checks alone, what they let pass, and what they cost."""

import asyncio
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tomllib
from collections import Counter
from contextlib import ExitStack, closing, contextmanager

from playwright.sync_api import sync_playwright

from reticle._project import Project
from reticle.host.browser.switches import FEATURES
from reticle.host.lines.mutants import mutants_in
from reticle.host.lines.ran import union
from reticle.host.lines.store import LineStore
from tests.bench.harmless import HARMLESS
from tests.bench.measuring import heading, medians, row, timed
from tests.bench.moved_clock import days_later
from tests.bench.outside.sites import SITES
from tests.bench.script import first_failure
from tests.support.agent import agent_in, cli
from tests.support.journeys import SECRETS, record_on_stage
from tests.support.kiosk import commit_all, edited
from tests.support.own_browser import chromium_path
from tests.support.servers import serving

SEED = 1


@contextmanager
def recorded(site, root):
    """An agent in a git repository whose flows have footprints."""
    with agent_in(site.set_up(root)) as agent:
        commit_all(root)
        for name, journey in site.journeys.items():
            saved = record_on_stage(agent, name, journey)
            assert saved.get("footprint", {}).get("status") == "new", saved
        commit_all(root)
        assert (result := agent.verify(action="flows"))["status"] == "pass", result
        yield agent


def _by_script(browser, site, root):
    """On a server of its own, which has the project's own database."""
    start = tomllib.loads((root / ".reticle/config.toml").read_text())["app"]["start"]
    pristine, database = root.parent / f"{site.name}.pristine", root / site.database
    if not pristine.exists():
        shutil.copy(database, pristine)
    try:
        with serving("env/bin/python", *start.split()[1:], cwd=root, PYTHONDONTWRITEBYTECODE="1") as url:
            return first_failure(browser, url, site.journeys, database, pristine)
    finally:
        with closing(sqlite3.connect(pristine)) as source, closing(sqlite3.connect(database)) as target:
            source.backup(target)


def _judge(agent, browser, site, mutant):
    root, kept = agent.root, agent.root.parent / f"{site.name}.lines"
    shutil.copytree(kept, root / ".reticle/lines", dirs_exist_ok=True)
    with edited(root, (mutant.file, None, mutant.text.decode())):
        chosen = agent.verify(action="affected")["affected"]
        flows = agent.client.call("_suite", {}, kind="private").value()["flows"]
        script = _by_script(browser, site, root)
    failed = {each["name"]: each["status"] for each in flows if not each["passed"]}
    return Counter(
        mutants=1,
        script=bool(script),
        checks=bool(set(failed.values()) - {"changed"}),
        footprints=bool(failed),
        skipped=bool(failed.keys() - chosen),
        chosen=len(chosen),
        flows=len(flows),
    )


def chosen_mutants(site, root, count):
    store = LineStore(Project(root))
    lines = union(*(store.load(name).own for name in site.journeys))
    # The shop's switch for planted bugs is no part of a shop.
    own = {file: each for file, each in lines.items() if file.startswith(f"{site.code}/") and file != "shop/bugs.py"}
    for file, each in own.items():
        each -= {at for at, text in enumerate((root / file).read_text().splitlines(), 1) if "bugs" in text}
    found = [each for file in sorted(own) for each in mutants_in(file, (root / file).read_bytes(), own[file])]
    return random.Random(SEED).sample(found, min(count, len(found))), len(found)


def faults(site, root, options):
    with recorded(site, root) as agent, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=[FEATURES])
        assert not (failure := _by_script(browser, site, root)), failure
        shutil.copytree(root / ".reticle/lines", root.parent / f"{site.name}.lines")
        chosen, possible = chosen_mutants(site, root, options.runs or 30)
        total = Counter()
        for mutant in chosen:
            total.update(result := _judge(agent, browser, site, mutant))
            by = " ".join(name for name in ("script", "checks", "footprints", "skipped") if result[name]) or "SURVIVED"
            print(f"{by:28} {mutant.file}:{mutant.line}  {mutant.change}", flush=True)
    print(f"{site.name}, of {possible} possible: {dict(total)}")


def _alarms(run):
    """How many flows ran, how many did not pass, and how many passed only at a second try."""
    flows = [line for line in run.stdout.splitlines() if line.endswith("]")]
    if run.returncode or "footprint-unsteady" in run.stdout:
        print(run.stdout[-3000:], run.stderr)
    return Counter(
        replays=len(flows),
        alarms=sum(not each.startswith("OK") for each in flows) or run.returncode,
        second=run.stdout.count("footprint-unsteady"),
    )


def steadiness(site, root, _options):
    moved = days_later(227, root.parent)
    with recorded(site, root):
        sizes = sorted(len(each.read_text().splitlines()) for each in root.glob(".reticle/footprints/*"))
        print(f"{site.name}: footprints of {sizes} lines")
        for name, (suffix, change) in HARMLESS.items():
            files = {
                each.relative_to(root).as_posix(): each.read_text() for each in (root / site.code).rglob(f"*{suffix}")
            }
            edits = [
                (file, None, change(text))
                for file, text in files.items()
                if change(text) != text and "migrations" not in file
            ]
            with edited(root, *edits):
                print(
                    f"{site.name}, {name} in {len(edits)} files: {dict(_alarms(cli(root, 'verify', **SECRETS))) if edits else ''}",
                    flush=True,
                )
    elsewhere = shutil.copytree(root, root.with_name(f"{root.name}-moved"), symlinks=True)
    ways = {
        "under load": ([], {}),
        "in parallel": (["--parallel", 3], {}),
        "in another folder and time zone": ([], {"TZ": "Pacific/Kiritimati"}),
        "227 days later": ([], moved | {"TZ": "America/Los_Angeles"}),
    }
    for name, (flags, env) in ways.items():
        with ExitStack() as stack:
            for _ in range(4 * (name == "under load")):
                stack.callback(subprocess.Popen([sys.executable, "-c", "while True: pass"]).kill)
            print(
                f"{site.name}, {name}: {dict(_alarms(cli(elsewhere, 'verify', *flags, **env, **SECRETS)))}", flush=True
            )
        cli(elsewhere, "stop")


def cost(site, root, options):
    """Each way has a stage of its own, which is kept between the rounds."""
    with recorded(site, root) as plain:
        folder, away = root / ".reticle/footprints", root / ".reticle/away"
        os.environ["RETICLE_STAGE_LINES"] = "off"
        bare = type(plain)(root, **SECRETS)
        bare.verify(action="flows")
        del os.environ["RETICLE_STAGE_LINES"]

        def replay(agent, has_footprints):
            async def prepare():
                source, target = (away, folder) if has_footprints else (folder, away)
                source.exists() and source.rename(target)

            async def work():
                assert agent.verify(action="flows")["status"] == "pass"

            return timed(work, prepare)

        traced, lined, neither = asyncio.run(
            medians(options.runs or 5, replay(plain, True), replay(plain, False), replay(bare, False))
        )
    row(f"{site.name}: a replay with footprints, beside one without", traced, lined, 1.1)
    row(f"{site.name}: a replay that records lines, beside one that does not", lined, neither, 1.15)


def run(root, options):
    heading()
    for part in (faults, steadiness, cost):
        for site in (each for each in SITES if options.only in f"{part.__name__} {each.name}"):
            part(site, root / f"{part.__name__}-{site.name}", options)
