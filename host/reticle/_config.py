"""Finds and reads the settings file, without judging what is in it."""

from pathlib import Path
from typing import Any

from reticle._project import Project


def settings_file(project: Project) -> Path:
    own = project.folder / "config.toml"
    return own if own.exists() else project.root / "pyproject.toml"


def read_settings(project: Project) -> dict[str, Any]:
    """Raises ValueError or OSError if the file cannot be read."""
    import tomllib  # The agent also runs on Python 3.10, which has none.

    file = settings_file(project)
    if not file.exists():
        return {}
    table = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    if file.name == "pyproject.toml" or list(table) == ["tool"]:
        return dict(table.get("tool", {}).get("reticle", {}))
    return table
