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
from reticle.host.errors import Json, ToolError
from reticle.host.gate.memory import Memory, fingerprint, matters
from reticle.host.git import git
from reticle.host.lines.code import change_since

# The change itself can cause these. Any other error is ours, or the machine's.
_THE_CHANGES_FAULT = ("stage_failed", "stage_refused", "settings_invalid")
_NOT_THE_APP = ("browser_failed", "no_browser", "internal_error", "write_failed")
_BLOCK = 2


def _judge(project: Project, options: Namespace, progress: Callable[[Json], None] | None) -> Json:
    """With no change, no host is started."""
    change = asyncio.run(change_since(project, options.since))
    is_known = options.hook and fingerprint(change) == Memory(project).passed
    if is_known or not any(map(matters, change.paths)):
        because = "nothing has changed that could matter"
        head = {"status": "pass", "verified": "yes", "because": because, "since": options.since or "HEAD"}
        return head | {"changedFiles": change.paths, "flowsRun": []}
    from reticle.host.client import HostClient

    client = HostClient(project)
    args = {
        "since": options.since,
        "files": [str(Path(each).resolve()) for each in options.files],
        "coverage": options.coverage and str(options.coverage.resolve()),
        "parallel": options.parallel,
        "confirmDangerous": options.confirm_dangerous,
        "approve": options.approve,
        "acceptCoverage": options.accept_coverage,
    }
    with client:
        return client.call("_gate", args, progress, kind="private").value()


def _event() -> Json:
    with suppress(ValueError, RecursionError):
        event = {} if sys.stdin.isatty() else json.loads(sys.stdin.buffer.read())
        return event if isinstance(event, dict) else {}
    return {}


def _reason_to_block(project: Project, options: Namespace, event: Json) -> str | None:
    # An agent may work in another worktree than the one that its hooks were started in.
    if isinstance(folder := event.get("cwd"), str) and (found := Project.find(Path(folder))).folder.is_dir():
        project = found
    if not project.folder.is_dir():
        return None
    try:
        result = _judge(project, options, None)
    except ToolError as error:
        if error.code not in _THE_CHANGES_FAULT:
            raise
        return f"Reticle's gate: not done. {error.explained[-1500:]}"
    for failure in result.get("suite", {}).get("failures", []):
        if failure.get("code") in _NOT_THE_APP:
            raise ToolError(failure["code"], failure["whatChanged"], failure["nextAction"])
    if result["status"] == "pass":
        return None
    from reticle.host.reports.gate import short_reason

    return short_reason(result)


def _hook(project: Project, options: Namespace) -> int:
    event = _event()
    is_cursor = "loop_count" in event
    has_said_so = event.get("stop_hook_active") or event.get("loop_count")
    is_skipped = os.environ.get("RETICLE_SKIP_GATE", "").strip().lower() not in ("", "0", "false", "no")
    reason = None
    if not (has_said_so or is_skipped or event.get("status") in ("aborted", "error")):
        try:
            reason = _reason_to_block(project, options, event)
        except Exception as error:
            said = error.explained if isinstance(error, ToolError) else repr(error)
            print(f"Reticle's gate could not run, so nothing is proved: {said}", file=sys.stderr)
    if is_cursor:
        print(json.dumps({"followup_message": reason} if reason else {}))
    elif reason:
        print(reason, file=sys.stderr)
    return _BLOCK if reason and not is_cursor else 0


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
        return _hook(project, options)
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
