"""Adds the `[app]` table to a project's settings. The rest of the file stays as it is."""

import json
from dataclasses import dataclass
from pathlib import Path

from reticle._config import read_settings, settings_file
from reticle._project import Project
from reticle.host.errors import Json, ToolError
from reticle.host.files import write_atomically


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


@dataclass(frozen=True)
class SettingsFile:
    project: Project
    path: Path
    text: str
    """As it was found."""
    has_app: bool

    @classmethod
    def of(cls, project: Project) -> "SettingsFile":
        path = settings_file(project)
        try:
            settings, text = read_settings(project), path.read_bytes().decode() if path.exists() else ""
        except (ValueError, OSError, TypeError) as error:
            problem = f"{path} cannot be read ({error}), so no `[app]` was added."
            raise ToolError("settings_invalid", problem, "Correct the file and try again.") from error
        if path.name == "pyproject.toml" and not settings:
            path, text = project.folder / "config.toml", ""
        return cls(project, path, text, "app" in settings)

    @property
    def name(self) -> str:
        return self.path.relative_to(self.project.root).as_posix()

    def lines_for(self, table: Json) -> list[str]:
        heading = "tool.reticle.app" if "[tool.reticle" in self.text else "app"
        lines = [f"[{heading}]", *(f"{key} = {_toml(value)}" for key, value in table.items() if key != "env")]
        if env := table.get("env"):
            lines += ["", f"[{heading}.env]"]
            lines += [f"{key if key.isidentifier() else _toml(key)} = {_toml(value)}" for key, value in env.items()]
        return lines

    def write(self, table: Json) -> None:
        self.project.prepare()
        ending = "\r\n" if "\r\n" in self.text else "\n"
        before = self.text.rstrip() + ending * 2 if self.text.strip() else ""
        write_atomically(self.path, (before + ending.join([*self.lines_for(table), ""])).encode())
