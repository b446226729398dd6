"""Finds and reads the settings file, without judging what is in it."""

from pathlib import Path
from typing import Any

from reticle._project import Project


def settings_file(project: Project) -> Path:
    own = project.folder / "config.toml"
    return own if own.exists() else project.root / "pyproject.toml"


def read_settings(project: Project) -> dict[str, Any]:
    """Raises ValueError or OSError if the file cannot be read."""
    file = settings_file(project)
    return parse_settings(file.name, file.read_bytes()) if file.exists() else {}


def parse_settings(name: str, data: bytes) -> dict[str, Any]:
    import tomllib  # The agent also runs on Python 3.10, which has none.

    table = tomllib.loads(data.decode("utf-8-sig"))
    if name == "pyproject.toml" or list(table) == ["tool"]:
        return dict(table.get("tool", {}).get("reticle", {}))
    return table
