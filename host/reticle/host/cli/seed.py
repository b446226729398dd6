"""The command seed."""

from argparse import Namespace

from reticle._project import Project
from reticle.host.cli.output import print_json
from reticle.host.client import HostClient


def seed(project: Project, options: Namespace) -> int:
    with (client := HostClient(project)):
        result = client.call("_seed", {"share": options.share}, kind="private").value()
    if options.json:
        print_json(result)
    else:
        print("\n".join(result["said"]))
    return 0
