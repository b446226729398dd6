"""The command audit."""

import sys
from argparse import Namespace
from pathlib import Path

from reticle._project import Project
from reticle.host.cli.output import print_json
from reticle.host.client import HostClient
from reticle.host.files import write_atomically
from reticle.host.reports.audit import audit_lines
from reticle.host.reports.terminal import Terminal

_NEXT = (
    "To see each: reticle show. To accept one that is meant, add its name to `accept` under `[audit]` in the settings."
)


def audit(project: Project, options: Namespace) -> int:
    terminal = Terminal(sys.stderr if options.json else sys.stdout)
    args = {
        "names": options.flows,
        "only": options.only,
        "since": options.since,
        "budget": options.budget,
        "save": options.save,
    }
    with HostClient(project) as client:
        result = client.call("_audit", args, terminal.progress, kind="private").value()
    for line in audit_lines(result):
        terminal.note(line)
    terminal.stage(result)
    terminal.verdict(result["status"], result["because"])
    if result["findings"]:
        terminal.note(_NEXT)
    if options.json:
        print_json(result)
    if options.html:
        from reticle.host.reports.html import viewer_page
        from reticle.host.reports.view import view_of_audit

        view = view_of_audit(result, Path(result["run"]) if "run" in result else None, project.root)
        write_atomically(options.html, viewer_page(view))
    return 0 if result["status"] == "pass" else 1
