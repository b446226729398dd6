"""The command init."""

import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial

from reticle._project import Project
from reticle.host.cli.app_settings import write_app
from reticle.host.cli.clients import CLIENTS, Writer
from reticle.host.cli.frameworks import set_up_lines, uses_vite
from reticle.host.errors import ToolError
from reticle.host.vite import write_loader

_NO_APP = """No command that starts the app was found. So that Reticle can run it on a copy of its data, add yours to
.reticle/config.toml:
    [app]
    start = "COMMAND --port {port}"

To watch a server that you start yourself:"""


def init(project: Project, options: Namespace) -> int:
    if staged := write_app(project, dry_run=options.dry_run):
        print("\n".join(staged), end="\n\nTo watch a server that you start yourself:\n")
    else:
        print(_NO_APP, end="\n\n")
    print("\n".join(set_up_lines(project.root)), end="\n\n")
    in_use = [name for name, client in CLIENTS.items() if any((project.root / sign).exists() for sign in client.signs)]
    writer, clients = Writer(project.root, options.dry_run), list(dict.fromkeys(options.client or in_use or ["claude"]))
    steps: list[Callable[[], str | None]] = [partial(writer.server, each) for each in clients]
    steps += [*(partial(writer.hook, each) for each in clients), writer.skill] if options.hooks else []
    status = 0
    for step in (*steps, writer.path_warning):
        try:
            if said := step():
                print(said)
        except ToolError as error:
            print(error.explained, file=sys.stderr)
            status = 1
    if options.hooks and not staged:
        print(
            "The gate replays flows on a stage, and proves nothing until .reticle/config.toml has `[app]` with `start`."
        )
    if not options.dry_run and status == 0:
        project.prepare()
    if not options.dry_run and uses_vite(project.root):
        write_loader(project)
    unstaged = "Then start the dev server, and check the link: reticle doctor <url>"
    print("""Then open the app on a stage: reticle call navigate '{"url": "/"}'""" if staged else unstaged)
    return status
