"""Where a project keeps Reticle's files. The middleware imports this, so it stays light."""

import os
from dataclasses import dataclass
from pathlib import Path

_UNVERSIONED = (
    b"*", b"!.gitignore", b"!config.toml", b"!flows/", b"!flows/**/", b"!flows/**/*.json", b"!flow.schema.json",
    b"!visual/", b"!visual/*.png", b"!footprints/", b"!footprints/*.txt",
)  # fmt: skip


def _keep_folder(ignore_file: Path, name: bytes, rules: tuple[bytes, ...]) -> None:
    """The file hides all that it does not name."""
    text = ignore_file.read_bytes()
    if name not in text and b"*" in text.removeprefix(b"\xef\xbb\xbf").split():
        ending = b"\r\n" if b"\r\n" in text else b"\n"
        ignore_file.write_bytes(text + ending * (not text.endswith(b"\n")) + ending.join(rules) + ending)


@dataclass(frozen=True)
class Project:
    root: Path
    """The developer's checkout. The code that runs, and its data, are an environment's."""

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
        """Reticle's own state."""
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
        ignore_file = self.folder / ".gitignore"
        if not ignore_file.exists():
            ignore_file.write_bytes(b"\n".join(_UNVERSIONED) + b"\n")
        return self.folder

    def prepare_for_uploads(self) -> None:
        _keep_folder(self.prepare() / ".gitignore", b"uploads", (b"!uploads/", b"!uploads/**"))

    def prepare_for_seed(self) -> None:
        _keep_folder(self.prepare() / ".gitignore", b"seed/", (b"!seed/", b"!seed/**"))

    def prepare_for_clock(self) -> None:
        _keep_folder(self.prepare() / ".gitignore", b"clock.json", (b"!clock.json",))

    def prepare_for_vite(self) -> None:
        _keep_folder(self.prepare() / ".gitignore", b"vite.mjs", (b"!vite.mjs", b"!vite.d.mts"))

    def relative(self, path: str | Path) -> str | None:
        """A file's path within the project, unless it is outside or belongs to a library."""
        full = Path(os.path.normpath(self.root / path))
        if not full.is_relative_to(self.root) or {"site-packages", "node_modules"} & set(
            full.relative_to(self.root).parts
        ):
            return None
        return full.relative_to(self.root).as_posix()
