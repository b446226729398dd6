"""The command record."""

import sys
from argparse import Namespace

from reticle._project import Project
from reticle.host.client import HostClient
from reticle.host.reports.terminal import Terminal


def record(project: Project, options: Namespace) -> int:
    name, url = options.name, options.url
    if name and "/" in name and not (url and "/" in url):
        name, url = url, name
    client, terminal = HostClient(project), Terminal(sys.stdout)
    client.env |= {"RETICLE_HEADED": "1"}
    args = {"name": name, "url": url, "needs": options.needs, "actors": options.actors}
    args |= {"confirmDangerous": options.confirm_dangerous}
    with client:
        saved = client.call("_record", args, lambda report: terminal.note(report["message"]), kind="private").value()
    if not saved.get("replayed"):
        kept = f"Its steps are kept as the draft {saved['name']}, which was never replayed." if saved else ""
        terminal.note(f"The window was closed, and nothing was saved. {kept}".strip())
        return 1
    if variables := saved.get("variables"):
        terminal.note(f"No secret is in the flow. {saved.get('note') or 'It reads ' + ', '.join(variables)}")
    if previous := saved.get("previous"):
        terminal.note(f"The flow that it replaces is in {previous}.")
    for note in filter(None, map(saved.get("footprint", {}).get, ("because", "note"))):
        terminal.note(f"Its footprint: {note}")
    terminal.verdict("pass", f"{saved['name']} was replayed, and is saved with {saved['stepCount']} steps")
    return 0
