"""The command init."""

import json
import sys
from argparse import Namespace
from pathlib import Path

from reticle._project import Project
from reticle.host.cli.app_settings import write_app
from reticle.host.cli.frameworks import set_up_lines
from reticle.host.errors import Json, ToolError
from reticle.host.files import write_atomically

# Each client's file, the key of its servers, and the signs that a project uses it.
_CLIENTS = {
    "claude": (".mcp.json", "mcpServers", (".mcp.json", ".claude", "CLAUDE.md")),
    "cursor": (".cursor/mcp.json", "mcpServers", (".cursor",)),
    "vscode": (".vscode/mcp.json", "servers", (".vscode",)),
}


def _entry(client: str) -> Json:
    entry = {"type": "stdio", "command": sys.executable, "args": ["-m", "reticle.host", "mcp"]}
    # An editor may start the server outside the project.
    return entry if client == "claude" else {**entry, "env": {"RETICLE_PROJECT": "${workspaceFolder}"}}


def _read(file: Path, key: str) -> Json:
    """Raises ValueError or OSError."""
    text = file.read_text(encoding="utf-8-sig") if file.exists() else ""
    config = json.loads(text.strip() or "{}")
    if not isinstance(config, dict) or not isinstance(config.setdefault(key, {}), dict):
        raise ValueError(f"`{key}` is no object")
    return config


def _configure(root: Path, client: str, dry_run: bool) -> str:
    name, key, _ = _CLIENTS[client]
    try:
        config = _read(root / name, key)
    except (ValueError, OSError, RecursionError) as error:
        advice = f'It was left as it is. Add this under "{key}" yourself:\n"reticle": {json.dumps(_entry(client))}'
        raise ToolError(
            "config_invalid", f"{name} is not plain JSON in UTF-8 ({error}); a comment would be lost.", advice
        ) from None
    if "reticle" in config[key]:
        return f"{name} lists Reticle already."
    config[key]["reticle"] = _entry(client)
    if not dry_run:
        write_atomically((root / name).resolve(), json.dumps(config, indent=2, ensure_ascii=False) + "\n")
    return f"{'Would add' if dry_run else 'Added'} Reticle to {name}."


def init(project: Project, options: Namespace) -> int:
    if staged := write_app(project, dry_run=options.dry_run):
        print("\n".join(staged), end="\n\nTo watch a server that you start yourself:\n")
    print("\n".join(set_up_lines(project.root)), end="\n\n")
    in_use = [
        client for client, (_, _, signs) in _CLIENTS.items() if any((project.root / sign).exists() for sign in signs)
    ]
    status = 0
    for client in dict.fromkeys(options.client or in_use or ["claude"]):
        try:
            print(_configure(project.root, client, options.dry_run))
        except ToolError as error:
            print(error.explained, file=sys.stderr)
            status = 1
    if not options.dry_run and status == 0:
        project.prepare()
    unstaged = "Then start the dev server, and check the link: reticle doctor <url>"
    print("""Then open the app on a stage: reticle call navigate '{"url": "/"}'""" if staged else unstaged)
    return status
