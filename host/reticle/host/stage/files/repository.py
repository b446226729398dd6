"""The stage's copy of the repository. It is kept between starts, so that only what differs is copied again."""

import os
import re
import shutil
import stat
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from reticle.host.errors import ToolError
from reticle.host.stage.files import kinds
from reticle.host.stage.files.built import copy_built, link_built
from reticle.host.stage.files.history import FileState, History, Version
from reticle.host.stage.files.sqlite_files import copy_database
from reticle.host.stage.files.tree import FOLDER, Entry, differences, link_entries, place, remove, scan
from reticle.host.stage.files.watcher import Watcher
from reticle.host.stage.layout import Layout

MAX_FILES = 500_000
_SETTINGS_SUFFIXES = (".py", ".conf", ".cfg", ".ini", ".toml", ".yaml", ".yml", ".json")
_MAX_SETTINGS_BYTES = 200_000


def repository_of(project_root: Path) -> Path:
    """A home folder that is under git is not the project's repository."""
    folders = (each for each in (project_root, *project_root.parents) if (each / ".git").exists())
    found = next(folders, project_root)
    return project_root if Path.home().resolve().is_relative_to(found) else found


def is_env_file(name: str) -> bool:
    base = name.rpartition("/")[2]
    return base in (".env", ".flaskenv") or base.startswith(".env.") or base.endswith(".env")


class RepositoryCopy:
    def __init__(self, layout: Layout, *, copies_packages: bool) -> None:
        self.original, self.folder = str(layout.repository), str(layout.copy)
        self.history: History | None = None
        self._slot, self._copies_packages = layout.slot, copies_packages
        self._source: Watcher | None = None
        self._built: set[str] = set()
        self._unsynced: set[str] = set()
        self.replaced: dict[str, bytes | None] = {}
        """What the copy has in place of the developer's files. None stands for no file."""
        self._rewritten: set[str] = set()

    @property
    def entries(self) -> dict[str, Entry]:
        """The developer's, as of the last look."""
        return self._source.entries if self._source else {}

    def _as_in_copy(self, name: str, path: str, entry: Entry) -> Entry | None:
        kind = kinds.folder_kind(path) if entry is FOLDER or name.endswith("node_modules") else "copied"
        if kind == "built":
            self._built.add(name)
        if kind in ("built", "left out"):
            return None
        if kind == "linked" or self.folder.startswith(path + "/"):
            return Entry("link", target=path)
        if entry is FOLDER:
            return entry
        target = os.path.realpath(path)
        is_inside = f"{target}/".startswith(f"{self.original}/")
        return Entry("link", target=self.folder + target.removeprefix(self.original) if is_inside else target)

    @staticmethod
    def _watched(_name: str, path: str, entry: Entry) -> Entry | None:
        return None if entry is FOLDER and kinds.folder_kind(path) in ("built", "left out") else entry

    def _is_database(self, name: str) -> bool:
        main = kinds.database_of(name)
        is_likely = kinds.has_sqlite_name(main) or any(main + each in self.entries for each in kinds.SQLITE_SIDECARS)
        return is_likely and kinds.is_sqlite(f"{self.original}/{main}")

    def _copy(self, name: str) -> None:
        place(self.folder, name, self.entries.get(name), f"{self.original}/{name}")
        if name.endswith(".py"):  # Python tells an edit by whole seconds.
            for cached in (file := Path(self.folder, name)).parent.glob(f"__pycache__/{file.stem}.*.pyc"):
                cached.unlink()

    def _require_room(self, names: list[str]) -> None:
        size = sum(self.entries[name].size for name in names if name in self.entries)
        free = shutil.disk_usage(self._slot).free
        if size > free or len(self.entries) > MAX_FILES:
            problem = f"{self.original} has {len(self.entries):,} files, of which {size // 10**6:,} MB must be copied"
            raise ToolError(
                "stage_failed",
                f"{problem}. A stage takes {MAX_FILES:,}, and {self._slot} has room for {free // 10**6:,} MB.",
                "Make room, or move large data out of the repository and link to it.",
            )

    def _copy_built(self) -> None:
        for name in sorted(self._built):
            source, target = f"{self.original}/{name}", f"{self.folder}/{name}"
            if not os.path.isdir(source):
                remove(target)
            elif name.endswith("node_modules") and (os.path.islink(source) or not self._copies_packages):
                link_built(os.path.realpath(source), target)
            else:
                copy_built(source, target, self._slot / "notes")

    def make(self, rewrite_env: Callable[[str], str]) -> None:
        """Brings all of it back to what the developer has."""
        if self.history:
            self.history.close()
        place(str(self._slot), os.path.relpath(self.folder, self._slot).replace(os.sep, "/"), FOLDER, self.original)
        # So that `../shared` can be read from a project that is in no repository.
        link_entries(os.path.dirname(self.original), os.path.dirname(self.folder))
        self._source = self._source or Watcher(self.original, self._as_in_copy)
        self._source.changes()
        self._unsynced.clear()
        self.history = History(self.folder, self._watched, str(self._slot / "versions"), self._original_of)
        names = differences(self.history.entries, self.entries)
        self._require_room(names)
        databases = {kinds.database_of(name) for name in names if self._is_database(name)}
        for name in (each for each in names if kinds.database_of(each) not in databases):
            self._copy(name)
        for name in databases:
            copy_database(f"{self.original}/{name}", f"{self.folder}/{name}")
        self._finish([*names, *(name for name in self.entries if "env" in name)], rewrite_env)

    def _lead_paths_to_copy(self, name: str) -> None:
        """For settings that name a folder of the project by its whole path."""
        entry = self.entries.get(name)
        self._rewritten.discard(name)
        # A short path, such as /app, may as well be a URL's.
        if not entry or entry.kind != "file" or entry.size > _MAX_SETTINGS_BYTES or self.original.count("/") < 2:
            return
        with suppress(OSError):
            text, original = (file := Path(self.folder, name)).read_bytes(), os.fsencode(self.original)
            if original in text:
                whole = rb"(?<![\w.-])" + re.escape(original) + rb"(?![\w.-])"
                file.write_bytes(re.sub(whole, lambda _: os.fsencode(self.folder), text))
                self._rewritten.add(name)

    def write(self, name: str, data: bytes | None) -> None:
        """In the copy alone. None removes the file."""
        self._copy(name)
        file, entry = Path(self.folder, name), self.entries.get(name)
        # A link may lead out of the copy, to the developer's own folder.
        if file.parent.resolve().is_relative_to(Path(self.folder).resolve()):
            remove(str(file))
            if data is not None:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data)
                if entry and entry.kind == "file":
                    file.chmod(stat.S_IMODE(entry.mode) | stat.S_IWUSR)

    def replace(self, texts: dict[str, bytes | None]) -> None:
        """What that changes counts as an edit."""
        self._unsynced |= {name for name, _ in self.replaced.items() ^ texts.items()}
        self.replaced = texts

    def _finish(self, names: list[str], rewrite_env: Callable[[str], str]) -> None:
        assert self.history
        for name in filter(is_env_file, set(names)):
            source = os.path.realpath(f"{self.original}/{name}")
            with suppress(FileNotFoundError, IsADirectoryError, PermissionError):
                text = Path(source).read_bytes().decode(errors="surrogateescape")
                remove(target := f"{self.folder}/{name}")
                Path(target).write_bytes(rewrite_env(text).encode(errors="surrogateescape"))
        for name, data in self.replaced.items():
            self.write(name, data)
        for name in {each for each in (*names, *self.replaced) if each.lower().endswith(_SETTINGS_SUFFIXES)}:
            self._lead_paths_to_copy(name)
        self._copy_built()
        self.history.as_ours(lambda _name: True)

    def _original_of(self, name: str) -> Version:
        assert self.history
        # The developer's own leads to their services or files.
        if name in self.replaced or ((is_env_file(name) or name in self._rewritten) and name in self.entries):
            return Version(self.history.entries.get(name), "")
        return Version(self.entries.get(name), f"{self.original}/{name}")

    def _ignored_by_git(self, names: list[str]) -> set[str]:
        with suppress(OSError):
            listed = subprocess.run(
                ["git", "check-ignore", "-z", "--stdin"],
                cwd=self.original,
                env={name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
                input=os.fsencode("\0".join(names)),
                capture_output=True,
            )
            return set(os.fsdecode(listed.stdout).split("\0"))
        return set()

    def edits(self, kept_among: Callable[[list[str]], set[str]]) -> list[str]:
        """The developer's edits that need a restart. Their assets are copied at once, and their data is left alone."""
        assert self._source and self.history
        changed = self._source.changes()
        if changed:
            self.history.look()
            files = [name for name, old in changed.items() if {old, self.entries.get(name)} - {None, FOLDER}]
            files = sorted(set(files) - kept_among(files))
            others = [
                name
                for name in files
                if not (kinds.is_code(name) or kinds.is_runtime_file(name) or name in self.history.touched)
                and not (kinds.has_sqlite_name(main := kinds.database_of(name)) or main in self.history.databases)
                and not self._is_database(name)
            ]
            unsure = [name for name in others if not (changed[name] and name.endswith(".json"))]  # Maybe settings.
            ignored = self._ignored_by_git(unsure) if unsure else set()
            # What git ignores is the developer's data or a build's output. It is added to the copy, and never taken.
            at_once = {name for name in others if (name in self.entries if name in ignored else kinds.is_asset(name))}
            for name in sorted(at_once):
                self._copy(name)
            self.history.as_ours(lambda name: name in at_once or self.entries.get(name) is FOLDER)
            self._unsynced |= {*filter(kinds.is_code, files), *others} - at_once - ignored
            self._unsynced |= {name for name, old in changed.items() if old is FOLDER and self._held_only_edits(name)}
        return sorted(name for name in self._unsynced if self.history.entries.get(name) is not FOLDER)

    def _held_only_edits(self, folder: str) -> bool:
        """An empty folder that stayed behind could still be imported."""
        assert self.history
        inside = [name for name, each in scan(self.folder, self._watched, folder).items() if each is not FOLDER]
        return bool(inside) and self._unsynced.issuperset(inside)

    def take_edits(self, states: list[FileState], rewrite_env: Callable[[str], str]) -> None:
        """While the app is stopped. No saved state may bring an older version back."""
        assert self.history
        self.history.look()
        names, self._unsynced = sorted(self._unsynced), set()
        for name in names:
            self._copy(name)
            self.history.touched.discard(name)
            for state in states:
                state.pop(name, None)
        self._finish(names, rewrite_env)

    def close(self) -> None:
        if self._source:
            self._source.close()
        if self.history:
            self.history.close()
        self._source = self.history = None
