"""The commands serve, status and stop."""

import json
import os
from argparse import Namespace

from reticle._project import Project
from reticle.host.client import HostClient


def serve(project: Project, options: Namespace) -> int:
    import asyncio

    from reticle.host.daemon.server import run_host

    if options.port is not None:
        os.environ["RETICLE_PORT"] = str(options.port)
    asyncio.run(run_host(project, stays=True))
    return 0


def status(project: Project, _options: Namespace) -> int:
    client = HostClient(project)
    running = client.connect(start=False)
    print(
        json.dumps(
            {"running": running, **(client.call(kind="status").value() if running else {"project": str(project.root)})},
            indent=2,
        )
    )
    client.close()
    return 0 if running else 1


def stop(project: Project, _options: Namespace) -> int:
    client = HostClient(project)
    running = client.connect(start=False)
    if running:
        client.call(kind="stop")  # The host answers by closing, once its browser has gone.
    print("The host has stopped." if running else "No host is running.")
    return 0
