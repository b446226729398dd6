"""The host that a client starts. It ends when no one needs it."""

import asyncio
import gc
import os
import socket
import sys

from reticle._project import Project
from reticle.host.browser.process import BrowserProcess
from reticle.host.errors import ToolError

gc.disable()  # Loading makes no garbage, and each collection would walk all that is loaded.
listener = None
if "--warm" in sys.argv and not os.environ.get("RETICLE_PORT"):
    listener = socket.create_server(("127.0.0.1", 0))  # The browser's command line names the host's port.
    BrowserProcess.start_early(listener.getsockname()[1])

from reticle.host.daemon.server import run_host  # noqa: E402

gc.freeze()
gc.enable()
try:
    asyncio.run(run_host(Project.find(), stays=False, listener=listener))
except ToolError as error:
    sys.exit(error.explained)
