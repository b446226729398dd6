"""The host that a client starts. It ends when no one needs it."""

import asyncio
import sys

from reticle._project import Project
from reticle.host.browser.driver_process import start_early
from reticle.host.errors import ToolError

with asyncio.Runner() as runner:
    if "--warm" in sys.argv:
        runner.run(start_early())
    from reticle.host.daemon.server import run_host

    try:
        runner.run(run_host(Project.find(), stays=False))
    except ToolError as error:
        sys.exit(error.explained)
