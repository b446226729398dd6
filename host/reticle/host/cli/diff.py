"""The command diff."""

import asyncio
import os
import sys
from argparse import Namespace
from pathlib import Path

from reticle._project import Project
from reticle.host.cli.output import print_json
from reticle.host.client import HostClient
from reticle.host.errors import Json, ToolError
from reticle.host.files import write_atomically
from reticle.host.git import git
from reticle.host.reports.diff import diff_annotations, diff_lines, diff_summary
from reticle.host.reports.terminal import Terminal


def _compare(project: Project, options: Namespace, terminal: Terminal) -> Json:
    """An error is a result too, or CI would show the reports of an earlier run."""
    args = {
        "since": options.since, "login": options.login, "budget": options.budget, "save": options.save,
        "confirmDangerous": options.confirm_dangerous,
    }  # fmt: skip
    with HostClient(project) as client:
        try:
            return client.call("_diff", args, terminal.progress, kind="private").value()
        except ToolError as error:
            return {
                "status": "unknown",
                "verified": "unknown",
                "because": error.explained,
                "code": error.code,
                "differences": [],
            }


def _tell_github(project: Project, result: Json, terminal: Terminal) -> None:
    prefix = asyncio.run(git(project, "rev-parse", "--show-prefix")).strip() if "folder" in result else ""
    for line in diff_annotations(result, prefix):
        terminal.note(line)
    if not (file := os.environ.get("GITHUB_STEP_SUMMARY")):
        terminal.note(f"\n{diff_summary(result)}")
        return
    try:
        with Path(file).open("a", encoding="utf-8", errors="replace") as summary:
            summary.write(diff_summary(result))
    except OSError as error:
        raise ToolError(
            "write_failed", f"{file} could not be written: {error.strerror}.", "Check GITHUB_STEP_SUMMARY."
        ) from error


def diff(project: Project, options: Namespace) -> int:
    terminal = Terminal(sys.stderr if options.json else sys.stdout)
    result = _compare(project, options, terminal)
    for line in diff_lines(result):
        terminal.note(line)
    terminal.stage(result)
    terminal.verdict(result["status"], result["because"])
    for line in filter(None, [result.get("next"), result["differences"] and "To see both sides: reticle show"]):
        terminal.note(line)
    if options.github or os.environ.get("GITHUB_ACTIONS") == "true":
        _tell_github(project, result, terminal)
    if options.json:
        print_json(result)
    if options.html:
        from reticle.host.reports.html import viewer_page
        from reticle.host.reports.view import diff_view

        write_atomically(options.html, viewer_page(diff_view(result, project.root)))
    return 0 if result["status"] == "same" else 1
