"""Verdicts on apps that we did not write: healthy, then broken in one way at a time."""

import os
import shlex
import subprocess
from collections import Counter
from contextlib import contextmanager

from reticle.host.errors import ToolError
from tests.bench.outside.catalog import APPS
from tests.bench.outside.install import NO_TELEMETRY, edit, installed
from tests.support.agent import agent_in
from tests.support.back_end import RUN
from tests.support.own_browser import chromium_path
from tests.support.servers import serving

COLUMNS = ["healthy", "false no", "unknown on healthy", "breaks", "false yes", "no", "unknown on a break"]


def _offline_browser(root):
    """These apps ask for fonts and icons elsewhere. Such a request fails at once, and leaves this machine never."""
    script, rules = root / "browser.sh", "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"
    script.write_text(
        f'#!/bin/sh\nexec {shlex.quote(chromium_path())} --no-proxy-server --host-resolver-rules="{rules}" "$@"\n'
    )
    script.chmod(0o755)
    return str(script)


@contextmanager
def _running(app, folder, options, change=None):
    path = folder / change.file if change else None
    original = path and path.read_bytes()
    try:
        if change:
            edit(path, change.old, change.new)
        if app.reset:
            subprocess.run(
                app.reset.split(), cwd=folder, env=os.environ | NO_TELEMETRY, check=True, capture_output=True
            )
        with serving(*RUN * options.watched, *app.command.split(), cwd=folder, **NO_TELEMETRY) as url:
            yield url
    finally:
        if change:
            path.write_bytes(original)


def _verdict(agent, url, journey, check):
    agent.client.call("_begin_test", {"url": url}, kind="private")
    agent.lease(action="acquire", url=url + journey.start)
    try:
        if journey.shows:
            agent.assert_(action="wait", predicate=journey.shows, timeout_ms=60_000)
        for move in journey.before:
            agent.act(steps=move) if isinstance(move, list) else agent.navigate(**move)
        return agent.prove(journey.step, check, timeout_ms=journey.limit_ms)
    except ToolError as error:
        return {"verified": "error", "because": error.explained}
    finally:
        agent.lease(action="release")


def _judge(agent, app, options):
    folder, counts = agent.root, Counter()

    def note(journey, what, verdict, columns):
        counts.update(columns)
        warnings = [each["kind"] for each in verdict.get("warnings", ())]
        print(
            f"  {app.name}: {journey.name}, {what}: {verdict['verified']} ({verdict['because'][:200]}) {warnings or ''}",
            flush=True,
        )

    with _running(app, folder, options) as url:
        _verdict(agent, url, app.journeys[0], app.journeys[0].checks[0])  # A dev server compiles on first use.
        for journey in app.journeys * (options.runs or 2):
            for check in journey.checks:
                verdict = _verdict(agent, url, journey, check)
                wrong = {"yes": [], "no": ["false no"]}.get(verdict["verified"], ["unknown on healthy"])
                note(journey, check["kind"], verdict, ["healthy", *wrong])
    for journey in app.journeys:
        for change in [each for each in journey.breaks if options.watched or not each.is_server_only]:
            with _running(app, folder, options, change) as url:
                verdict = _verdict(agent, url, journey, journey.checks[0])
            column = {"yes": "false yes", "no": "no"}.get(verdict["verified"], "unknown on a break")
            note(journey, f"BROKEN by {change.name}", verdict, ["breaks", column])
    return counts


def run(root, options):
    table, browser = {}, _offline_browser(root)
    for app in [each for each in APPS if options.only in each.name and (each.is_python or not options.watched)]:
        with agent_in(installed(app.name, app.fetch), RETICLE_BROWSER=browser) as agent:
            table[f"{app.name} | {app.stack}"] = _judge(agent, app, options)
    table["All |"] = total = sum(table.values(), Counter())
    print(f"| App | Stack | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 2)}|")
    for name, counts in table.items():
        print(f"| {name} | {' | '.join(str(counts[column]) for column in COLUMNS)} |")
    return int(bool(total["false yes"] or total["false no"] or total["unknown on healthy"] > 0.02 * total["healthy"]))
