"""The footprint files of a project."""

import time
from contextlib import suppress
from pathlib import Path

from reticle._project import Project
from reticle.host.errors import ToolError
from reticle.host.files import write_atomically
from reticle.host.footprints.model import Footprint, NewerFormat, as_text, parse

MAX_BYTES = 2_000_000


class FootprintStore:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._folder = project.folder / "footprints"

    def path(self, name: str) -> Path:
        """In any letter case, as a flow's is."""
        exact = self._folder / f"{name}.txt"
        others = () if exact.exists() or not self._folder.is_dir() else self._folder.iterdir()
        return next((each for each in others if each.name.lower() == exact.name.lower()), exact)

    def shown(self, name: str) -> str:
        return self.path(name).relative_to(self._project.root).as_posix()

    def load(self, name: str) -> Footprint | None:
        try:
            with self.path(name).open("rb") as file:
                data = file.read(MAX_BYTES + 1)
            if len(data) > MAX_BYTES:
                raise ValueError(f"a footprint may have {MAX_BYTES:,} bytes")
            return parse(data.decode("utf-8-sig"))
        except FileNotFoundError:
            return None
        except (ValueError, OSError) as error:
            why = "it is not saved as UTF-8" if isinstance(error, UnicodeError) else error
            advice = f"Correct the file, or write it anew with `reticle accept {name}`."
            raise ToolError(
                "footprint_invalid",
                f"{self.shown(name)}: {why}.",
                "It was left as it is." if isinstance(error, NewerFormat) else advice,
            ) from error

    def save(self, name: str, footprint: Footprint) -> None:
        with suppress(OSError):
            self._project.prepare()
        write_atomically(self.path(name), as_text(footprint))

    def set_aside(self, name: str) -> None:
        if (path := self.path(name)).is_file():
            write_atomically(self._project.folder / "replaced" / f"{name}.{time.time_ns()}.txt", path.read_bytes())
            path.unlink()
