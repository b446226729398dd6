"""Where a project keeps Reticle's files. The middleware imports this, so it stays light."""

import os
from dataclasses import dataclass
from pathlib import Path

_UNVERSIONED = "*\n!.gitignore\n!config.toml\n!flows/\n!flows/*.json\n!flow.schema.json\n!visual/\n!visual/*.png\n"


@dataclass(frozen=True)
class Project:
    root: Path

    @classmethod
    def find(cls, start: Path | None = None) -> "Project":
        if chosen := os.environ.get("RETICLE_PROJECT"):
            return cls(Path(chosen).resolve())
        here = (start or Path.cwd()).resolve()
        for marker in (".reticle", ".git"):
            for folder in (here, *here.parents):
                if (folder / marker).exists():
                    return cls(folder)
        return cls(here)

    @property
    def folder(self) -> Path:
        return self.root / ".reticle"

    @property
    def host_file(self) -> Path:
        return self.folder / "host.json"

    @property
    def waiting_file(self) -> Path:
        """The middleware touches it when a page asks for a host. Its content never changes, nor does a watcher care."""
        return self.folder / "waiting"

    def prepare(self) -> Path:
        self.folder.mkdir(exist_ok=True)
        if not (self.folder / ".gitignore").exists():
            (self.folder / ".gitignore").write_text(_UNVERSIONED, encoding="utf-8")
        return self.folder

    def relative(self, path: str | Path) -> str | None:
        """A file's path within the project, unless it is outside or belongs to a library."""
        full = Path(os.path.normpath(self.root / path))
        if not full.is_relative_to(self.root) or {"site-packages", "node_modules"} & set(
            full.relative_to(self.root).parts
        ):
            return None
        return full.relative_to(self.root).as_posix()
