"""The command accept."""

import sys
from argparse import Namespace

from reticle._project import Project
from reticle.host.cli.output import print_json
from reticle.host.client import HostClient
from reticle.host.reports.terminal import Terminal


def accept(project: Project, options: Namespace) -> int:
    client, terminal = HostClient(project), Terminal(sys.stderr if options.json else sys.stdout)
    args = {
        "action": "accept",
        "names": options.flows,
        "labels": options.select,
        "parallel": options.parallel,
        "confirmDangerous": options.confirm_dangerous,
    }
    with client:
        result = client.call("reticle_verify", args, terminal.progress).value()
    terminal.accepted(result)
    if options.json:
        print_json(result)
    return 0 if result["status"] == "pass" else 1
