"""What has been found out about an app so far."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path

from reticle.host.errors import Json, compact


@dataclass
class Plan:
    root: Path
    start: str = ""
    workers: list[str] = field(default_factory=list)
    database: str | None = None
    seed: str | None = None
    env_file: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    usual_ports: list[int] = field(default_factory=list)
    migrate: str | None = None
    """The seed to use if the database turns out not to exist."""
    notes: list[str] = field(default_factory=list)
    to_install: list[str] = field(default_factory=list)
    """The commands that must be run before the app can start."""

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else str(path)

    def within(self, folder: Path, command: str) -> str:
        return command if folder == self.root else f"cd {shlex.quote(self.name_of(folder))} && {command}"

    def table(self) -> Json:
        keys = ("start", "workers", "database", "seed", "usual_ports", "env_file", "env")
        return compact(**{key: getattr(self, key) for key in keys})
