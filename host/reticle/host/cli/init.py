"""The command init."""

import sys
from argparse import Namespace
from collections.abc import Callable
from functools import partial

from reticle._project import Project
from reticle.host.cli.app_settings import SettingsFile
from reticle.host.cli.clients import CLIENTS, Writer
from reticle.host.cli.detect.app import find_app
from reticle.host.cli.detect.plan import Plan
from reticle.host.cli.first_start import start_once
from reticle.host.cli.frameworks import set_up_lines, uses_vite
from reticle.host.errors import ToolError
from reticle.host.vite import write_loader

_NO_APP = """No command that starts the app was found. So that Reticle can run it on a copy of its data, add yours to
.reticle/config.toml:
    [app]
    start = "COMMAND --port {port}\""""
_OPEN = """Then open the app on a stage: reticle call navigate '{"url": "/"}'"""


def _write_app(project: Project, *, dry_run: bool) -> tuple[SettingsFile, Plan] | None:
    """None if the project is left with no `[app]`. The plan is empty if it had one."""
    try:
        file = SettingsFile.of(project)
    except ToolError as error:
        print(error.explained, file=sys.stderr)
        return None
    if file.has_app:
        print(f"{file.name} has `[app]` already.")
        return file, Plan(project.root)
    if not (plan := find_app(project.root)).start:
        print(_NO_APP)
        return None
    if not dry_run:
        file.write(plan.table())
    verb = "Would add" if dry_run else "Added"
    print(f"{verb} this to {file.name}, so that Reticle can start the app on a copy of its data:")
    print("\n".join([*(f"    {line}".rstrip() for line in file.lines_for(plan.table())), *plan.notes]))
    return file, plan


def _set_up_clients(project: Project, options: Namespace) -> int:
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
    return status


def _try_app(project: Project, file: SettingsFile, plan: Plan) -> None:
    if plan.to_install:
        commands = " and ".join(f"`{each}`" for each in plan.to_install)
        print(
            f"\nThe app was not started, because its packages are missing. Run {commands}, then `reticle init` again."
        )
        return
    print("\nStarting the app on a stage...", flush=True)
    outcome = start_once(project)
    if outcome.lacks_database and plan.migrate and not plan.seed:
        plan.seed = plan.migrate
        file.write(plan.table())
        print(f"Its database does not exist, so the stage will make one. Added `seed`: {plan.seed}", flush=True)
        outcome = start_once(project)
    print(outcome.words)
    print("Then make a first suite: reticle verify --crawl" if outcome.works else "`reticle init` tries it again.")


def init(project: Project, options: Namespace) -> int:
    """An app that does not start is no failure of this command: a script may start its database later."""
    staged = _write_app(project, dry_run=options.dry_run)
    print(f"\n{'Optional: to' if staged else 'To'} watch a server that you start yourself:")
    print("\n".join(set_up_lines(project.root)), end="\n\n")
    status = _set_up_clients(project, options)
    if options.hooks and not staged:
        print(
            "The gate replays flows on a stage, and proves nothing until .reticle/config.toml has `[app]` with `start`."
        )
    if not options.dry_run and status == 0:
        project.prepare()
    if not options.dry_run and uses_vite(project.root):
        write_loader(project)
    if not staged:
        print("Then start the dev server, and check the link: reticle doctor <url>")
    elif options.dry_run or options.no_start:
        print(_OPEN)
    else:
        _try_app(project, *staged)
    return status
