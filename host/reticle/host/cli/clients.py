"""What each coding agent's files need: the MCP server, the Stop hook and the skill. None holds an absolute path."""

import json
import os
import shutil
import sys
import sysconfig
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from reticle._project import Project
from reticle.host.cli.passed_variables import names_to_pass
from reticle.host.errors import Json, ToolError
from reticle.host.files import write_atomically

SKILL = ".claude/skills/reticle/SKILL.md"
HOOK_SECONDS = 600


@dataclass(frozen=True)
class Client:
    file: str
    servers: str
    signs: tuple[str, ...]
    """That a project uses it."""
    root: str = "."
    """How its MCP file names the project's folder."""


CLIENTS = {
    "claude": Client(".mcp.json", "mcpServers", (".mcp.json", ".claude", "CLAUDE.md"), "${CLAUDE_PROJECT_DIR:-.}"),
    "cursor": Client(".cursor/mcp.json", "mcpServers", (".cursor",), "${workspaceFolder}"),
    "vscode": Client(".vscode/mcp.json", "servers", (".vscode",), "${workspaceFolder}"),
    "codex": Client(".codex/config.toml", "mcp_servers", (".codex",)),
    "gemini": Client(".gemini/settings.json", "mcpServers", (".gemini", "GEMINI.md")),
}


def _within(config: Json, key: str, kind: type) -> Json:
    """Raises ValueError."""
    if not isinstance(config, dict) or not isinstance(config.setdefault(key, kind()), kind):
        raise ValueError(f"`{key}` is no {'object' if kind is dict else 'list'}")
    return config


@dataclass
class Writer:
    root: Path
    dry_run: bool

    def _program(self, root: str) -> str:
        """The script, and not `python -m`, under which a file of the project's could stand in for one of ours."""
        own = Path(sysconfig.get_path("scripts"), "reticle.exe" if os.name == "nt" else "reticle")
        return f"{root}/{own.relative_to(self.root).as_posix()}" if own.is_relative_to(self.root) else "reticle"

    def path_warning(self) -> str | None:
        if self._program(".") != "reticle":
            return None
        found = shutil.which("reticle")
        if found and not (os.environ.get("VIRTUAL_ENV") == sys.prefix and Path(found).is_relative_to(sys.prefix)):
            return None
        return "These files start `reticle` by name. Put it on your agent's PATH: install it with uv tool or pipx."

    def _write(self, name: str, text: str, what: str) -> str:
        if not self.dry_run:
            write_atomically((self.root / name).resolve(), text)
        return f"{'Would add' if self.dry_run else 'Added'} {what} to {name}."

    def _text(self, name: str) -> str:
        return (self.root / name).read_bytes().decode("utf-8-sig") if (self.root / name).exists() else ""

    def _edit_json(self, name: str, what: str, edit: Callable[[Json], bool]) -> str:
        try:
            config = json.loads(self._text(name).strip() or "{}")
            is_changed = edit(config)
        except (ValueError, OSError, RecursionError) as error:
            edit(needed := Json())
            advice = f"It was left as it is. Add this yourself:\n{json.dumps(needed)}"
            problem = f"{name} is not plain JSON in UTF-8 ({error}); a comment would be lost."
            raise ToolError("config_invalid", problem, advice) from None
        if not is_changed:
            return f"{name} lists {what} already."
        return self._write(name, json.dumps(config, indent=2, ensure_ascii=False) + "\n", what)

    def _codex(self, client: Client) -> str:
        table = (
            f'[mcp_servers.reticle]\ncommand = "{self._program(client.root)}"\nargs = ["mcp"]\n'
            f"startup_timeout_sec = 30\ntool_timeout_sec = {HOOK_SECONDS}\n"
            f"env_vars = {json.dumps(names_to_pass(Project(self.root)))}\n"
        )
        try:
            text = self._text(client.file)
            if "reticle" in _within(tomllib.loads(text), client.servers, dict)[client.servers]:
                return f"{client.file} lists Reticle already."
            whole = text + (("\n\n" if text.strip() else "") + table).replace("\n", "\r\n" if "\r\n" in text else "\n")
            tomllib.loads(whole)
        except (ValueError, OSError) as error:
            advice = f"It was left as it is. Add this yourself:\n{table}"
            raise ToolError("config_invalid", f"{client.file} cannot be added to ({error}).", advice) from None
        return self._write(client.file, whole, "Reticle")

    def server(self, name: str) -> str:
        client = CLIENTS[name]
        if name == "codex":
            return self._codex(client)
        start = {"command": self._program(client.root), "args": ["mcp"]}
        entry: Json = {**start, "timeout": 1000 * HOOK_SECONDS} if name == "gemini" else {"type": "stdio", **start}
        if name == "gemini":
            entry["env"] = {each: f"${each}" for each in names_to_pass(Project(self.root))}
        # An editor may start the server outside the project.
        entry |= {"env": {"RETICLE_PROJECT": client.root}} if name in ("cursor", "vscode") else {}

        def edit(config: Json) -> bool:
            servers = _within(config, client.servers, dict)[client.servers]
            is_new = servers.get("reticle") is None
            if is_new:
                servers["reticle"] = entry
            return is_new

        return self._edit_json(client.file, "Reticle", edit)

    def hook(self, name: str) -> str:
        if name not in ("claude", "cursor"):
            return (
                f"No Stop hook is written for {name}. Tell it in AGENTS.md to run `reticle gate` before it says done."
            )
        program = self._program('"$CLAUDE_PROJECT_DIR"' if name == "claude" else ".")
        hook = {"command": f"{program} gate --hook", "timeout": HOOK_SECONDS}
        event, entry = ("Stop", {"hooks": [{"type": "command", **hook}]}) if name == "claude" else ("stop", hook)

        def edit(config: Json) -> bool:
            hooks = _within(_within(config, "hooks", dict)["hooks"], event, list)[event]
            is_there = any("reticle" in text and "gate" in text for text in map(json.dumps, hooks))
            hooks += [entry] * (not is_there)
            config |= {"version": config.get("version", 1)} if name == "cursor" else {}
            return not is_there

        return self._edit_json(".claude/settings.json" if name == "claude" else ".cursor/hooks.json", "the gate", edit)

    def skill(self) -> str:
        if (self.root / SKILL).exists():
            return f"{SKILL} is there already, and was left as it is."
        return self._write(SKILL, Path(__file__).with_name("skill.md").read_text(encoding="utf-8"), "the skill")
