"""The command show."""

import signal
import sys
import time
import webbrowser
from argparse import Namespace
from contextlib import suppress

from reticle._project import Project
from reticle.host.client import HostClient
from reticle.host.errors import ToolError
from reticle.host.files import write_atomically
from reticle.host.run_folders import folders


def _write(project: Project, options: Namespace) -> int:
    from reticle.host.reports.html import viewer_page
    from reticle.host.reports.view import stored_view

    view = next(filter(None, (stored_view(each, project.root) for each in reversed(folders(project)))), None)
    if view is None:
        raise ToolError("usage", "This project has no run yet.", "Run `reticle verify` or `reticle gate` first.")
    write_atomically(options.html, viewer_page(view))
    return 0


def show(project: Project, options: Namespace) -> int:
    if options.html:
        return _write(project, options)
    client = HostClient(project)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        print(url := client.call(kind="viewer").value()["url"], flush=True)
        print("It shows the last run, and each verdict as it comes. Ctrl+C ends it.", file=sys.stderr)
        if not options.no_open:
            webbrowser.open(url)
        while client.is_connected:
            time.sleep(0.5)
        raise ToolError("host_lost", "The host has ended.", "Run `reticle show` again.")
    return 0
