"""The command up."""

import signal
import sys
import time
from argparse import Namespace
from contextlib import suppress

from reticle._project import Project
from reticle.host.client import HostClient
from reticle.host.errors import ToolError
from reticle.host.reports.words import stage_line

_LOOK_SECONDS = 1


def _keep(client: HostClient) -> None:
    """Each call restarts the app if its code has changed."""
    said = ""
    while client.is_connected:
        answer = client.call("_up", kind="private")
        if (problem := answer.result["error"] if answer.failed else "") != said:
            print(said := problem, file=sys.stderr, flush=True)
        time.sleep(_LOOK_SECONDS)
    raise ToolError("host_lost", "The host has ended, and the stage with it.", "Run `reticle up` again.")


def up(project: Project, _options: Namespace) -> int:
    client = HostClient(project)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            stage = client.call("_up", kind="private").value()
            print(stage["url"], flush=True)
            print(
                f"The app runs there on data that is thrown away. Its output is in {stage['folder']}. Ctrl+C ends it.",
                file=sys.stderr,
            )
            if "day" in stage:
                print(f"It has the suite's data, and its clock began on {stage['day']}.", file=sys.stderr)
            print(stage_line(stage), file=sys.stderr, flush=True)
            _keep(client)
    finally:
        client.leave()
    return 0
