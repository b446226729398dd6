"""The variables that Codex and Gemini must be told to pass on, since they keep most from an MCP server."""

import os
import re
from contextlib import suppress

from reticle._config import settings_file
from reticle._project import Project

_USUAL = ("DATABASE_URL", "PGPASSWORD", "PGUSER", "PGHOST", "PGPORT", "REDIS_URL", "RETICLE_SECRET_PASSWORD")
_FOLDERS = ("XDG_CACHE_HOME", "XDG_STATE_HOME")
_NAMED = re.compile(r"\$\{(\w+)\}|\{\{env\.(RETICLE_\w+)\}\}")


def names_to_pass(project: Project) -> list[str]:
    """The usual ones, and those that the settings and the flows read."""
    named: set[str] = set()
    for path in (settings_file(project), *(project.folder / "flows").rglob("*.json")):
        with suppress(OSError):
            named |= set(map("".join, _NAMED.findall(path.read_text(encoding="utf-8", errors="replace"))))
    return list(dict.fromkeys([*_USUAL, *_FOLDERS, *sorted(named)]))


def drop_unset(project: Project) -> None:
    """Gemini passes one that is not set as empty, or as its own name. Either would hide the value in `.env`."""
    for name in names_to_pass(project):
        if os.environ.get(name) in ("", f"${name}"):
            del os.environ[name]
