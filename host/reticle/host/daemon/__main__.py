"""The host that a client starts. It ends when no one needs it."""

import asyncio
import sys

from reticle._project import Project
from reticle.host.daemon.server import run_host
from reticle.host.errors import ToolError

try:
    asyncio.run(run_host(Project.find(), stays=False))
except ToolError as error:
    sys.exit(error.explained)
