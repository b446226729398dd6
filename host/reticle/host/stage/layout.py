"""The folders of one stage."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Layout:
    project: Path
    """The developer's."""
    repository: Path
    """The developer's folder that is copied. It holds `project`."""
    slot: Path
    """Holds all the others but `logs`. It outlasts the stage, so that the next one copies less."""
    logs: Path

    @property
    def copy(self) -> Path:
        return self.slot / "files" / (self.repository.name or "root")

    @property
    def project_copy(self) -> Path:
        return self.copy / self.project.relative_to(self.repository)

    @property
    def home(self) -> Path:
        return self.slot / "home"

    @property
    def temporary(self) -> Path:
        return self.slot / "tmp"

    @property
    def databases(self) -> Path:
        """For the copies of SQLite files that lie outside the repository."""
        return self.slot / "databases"

    @property
    def caches(self) -> Path:
        return self.slot / "caches"

    @property
    def programs(self) -> Path:
        return self.slot / "bin"

    @property
    def writable(self) -> list[Path]:
        return [self.copy, self.home, self.temporary, self.databases, self.caches, self.logs]

    def database_file(self, path: Path) -> Path:
        """Where the stage keeps a SQLite file. `path` is a real one, of the developer's or of the stage's."""
        if any(map(path.is_relative_to, self.writable)):
            return path
        if path.is_relative_to(self.repository):
            inside = self.copy / path.relative_to(self.repository)
            if inside.resolve() == inside:
                return inside
        return self.databases.joinpath(path.drive.strip(":"), *path.parts[1:])
