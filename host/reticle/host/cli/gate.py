"""The command gate, for people, CI and an agent's Stop hook."""

import asyncio
import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from reticle._project import Project
from reticle.host.cli.output import print_json
from reticle.host.cli.stop_hook import stop_hook
from reticle.host.errors import Json, ToolError
from reticle.host.gate.memory import Memory, fingerprint, paths_that_matter
from reticle.host.gate.scope import narrowed, nothing_to_judge
from reticle.host.git import git
from reticle.host.lines.code import change_since
from reticle.host.run_folders import GATE, folders


def _last_run_was_a_failed_gate(project: Project) -> bool:
    """A hook runs at each stop, and must not push real runs out of the store with passes that judged nothing."""
    with suppress(OSError, ValueError, LookupError):
        return bool(json.loads((folders(project)[-1] / GATE).read_bytes())["status"] != "pass")
    return False


def _judge(project: Project, options: Namespace, progress: Callable[[Json], None] | None) -> Json:
    """With no change, no host is started."""
    files = [str(Path(each).resolve()) for each in options.files]
    change = narrowed(asyncio.run(change_since(project, options.since)), files, "usage")
    is_known = options.hook and not options.mutate and fingerprint(change) == Memory(project).passed
    if is_known or not paths_that_matter(change):
        result = nothing_to_judge(change, options.since)
        if project.folder.is_dir() and (not options.hook or _last_run_was_a_failed_gate(project)):
            from reticle.host.flows.runs import keep_gate
            from reticle.host.redaction import Redactor

            keep_gate(project, Redactor(), result, None)
        return result
    from reticle.host.client import HostClient

    client = HostClient(project)
    args = {
        "since": options.since,
        "files": files,
        "coverage": options.coverage and str(options.coverage.resolve()),
        "parallel": options.parallel,
        "confirmDangerous": options.confirm_dangerous,
        "approve": options.approve,
        "mutate": options.mutate,
        "acceptCoverage": options.accept_coverage,
    }
    with client:
        try:
            return client.call("_gate", args, progress, kind="private").value()
        except ToolError as error:
            if error.code != "usage":
                from reticle.host.flows.runs import failure, keep_outcome

                keep_outcome(project, failure(error))
            raise


def _in_the_originals_words(project: Project, result: Json) -> Json:
    """For scripts that were written for the TypeScript Reticle."""
    from reticle.host.flows.store import FlowStore
    from reticle.host.flows.suite import select

    suite, left_out = result.get("suite", {}), select(FlowStore(project)).left_out
    return {
        "event": "reticle_gate",
        "pass": result["status"] == "pass",
        "uncovered": [each["flow"] for each in (*suite.get("failures", []), *suite.get("unverifiable", []))],
        "quarantined": [each["flow"] for each in left_out if each["reason"] == "quarantined"],
    }


def gate(project: Project, options: Namespace) -> int:
    if options.hook:
        return stop_hook(project, lambda found: _judge(found, options, None))
    from reticle.host.reports.gate import annotations, gate_lines
    from reticle.host.reports.terminal import Terminal

    stream = sys.stderr if options.json else sys.stdout
    terminal = Terminal(stream)
    result = _judge(project, options, terminal.progress)
    for line in gate_lines(result):
        terminal.note(line)
    if options.github or os.environ.get("GITHUB_ACTIONS") == "true":
        for line in annotations(result, asyncio.run(git(project, "rev-parse", "--show-prefix")).strip()):
            print(line, file=stream)
    terminal.stage(result)
    terminal.verdict(result["status"], result["because"])
    if options.json:
        print_json(result | _in_the_originals_words(project, result))
    return 0 if result["status"] == "pass" else 1
