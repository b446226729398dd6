"""Where a project's kept data lies: as it was, for this machine, or without its secrets, to be committed."""

import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from reticle._project import Project
from reticle.host.errors import ToolError
from reticle.host.protocol.model import describe_mistake
from reticle.host.stage.files.tree import Entries, entry_at, remove, scan

FORMAT = 1
PRIVATE, SHARED = "data", "seed"
"""Folders in `.reticle`."""
INDEX = "index.json"
_Model = TypeVar("_Model", bound=BaseModel)
_FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class Index(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: int
    sqlite: dict[str, _FileName | None] = {}
    """By each database's path, the file that holds it. None if the developer had none."""
    postgres: dict[str, _FileName] = {}
    """The same, by its name."""
    paths: list[str] = []
    """`app.data` as it was."""
    has_files: bool = True
    """False if they were too large to keep."""

    @property
    def database_files(self) -> list[str]:
        return [*filter(None, self.sqlite.values()), *self.postgres.values()]

    def file_for(self, name: str) -> str:
        """One that no other database has."""
        stem = "".join(each if each.isascii() and each.isalnum() else "_" for each in Path(name).stem)
        return f"{len(self.sqlite) + len(self.postgres) + 1}-{stem[:60]}"


def _shown(file: Path) -> str:
    return ".reticle" + file.as_posix().rpartition("/.reticle")[2]


def damaged(file: Path, why: object) -> ToolError:
    why = "it is not saved as UTF-8" if isinstance(why, UnicodeError) else why
    advice = "Correct the file or restore it from git, or take the data anew with `reticle seed`."
    return ToolError("data_invalid", f"{_shown(file)}: {why}.", advice)


def refuse_newer(file: Path, newest: int) -> None:
    """What a newer Reticle wrote is neither read nor written over."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        if (given := json.loads(file.read_bytes())["format"]) > newest:
            problem = f"{_shown(file)} has format {given}, and this Reticle reads up to {newest}."
            raise ToolError("data_invalid", problem, "Upgrade Reticle. The file was left as it is.")


def read_model(file: Path, model: type[_Model], newest: int) -> _Model:
    refuse_newer(file, newest)
    try:
        return model.model_validate(json.loads(file.read_bytes().decode("utf-8-sig")))
    except ValidationError as error:
        raise damaged(file, describe_mistake(error, model)) from error
    except OSError as error:
        raise damaged(file, error.strerror) from error
    except ValueError as error:
        raise damaged(file, error) from error


@dataclass(frozen=True)
class KeptData:
    folder: Path
    index: Index

    @property
    def is_shared(self) -> bool:
        return self.folder.name == SHARED

    @property
    def files_folder(self) -> Path:
        return self.folder / "files"

    def files(self) -> Entries:
        """By their names from the project's folder."""
        return {name: entry for name, entry in scan(str(self.files_folder)).items() if entry.kind == "file"}


class DataStore:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.private, self.shared = project.folder / PRIVATE, project.folder / SHARED

    @property
    def in_use(self) -> Path | None:
        """The shared data comes first, so that this machine replays what CI does."""
        return next((each for each in (self.shared, self.private) if any(each.glob("[!.]*"))), None)

    def stamp(self) -> object:
        """It changes when the data does."""
        folder = self.in_use
        return folder and {each: entry_at(str(folder), each.name) for each in folder.glob("*")}

    def load(self, folder: Path | None = None) -> KeptData | None:
        if not (folder := folder or self.in_use):
            return None
        file = folder / INDEX
        index = read_model(file, Index, FORMAT)
        for name in index.database_files:
            if not (folder / name).is_file():
                raise damaged(folder / name, "it is missing")
        return KeptData(folder, index)

    @contextmanager
    def writing(self, folder: Path, index: Index) -> Iterator[KeptData]:
        """The folder changes only once all is written. What it held goes to `.reticle/replaced`."""
        scratch, old = folder.with_name(f".{folder.name}.{secrets.token_hex(4)}"), folder.parent / "replaced"
        try:
            self._project.prepare()
            scratch.mkdir(mode=0o700)
            # Whatever the project's own rules say, git must not see what has secrets in it.
            (scratch / ".gitignore").write_text("*\n")
            yield KeptData(scratch, index)
            (scratch / INDEX).write_text(index.model_dump_json(indent=2) + "\n", encoding="utf-8")
            if folder == self.shared:
                (scratch / ".gitattributes").write_text("files/** -text\n")
                (scratch / ".gitignore").unlink()
                self._project.prepare_for_seed()
            if folder.exists():
                old.mkdir(exist_ok=True)
                remove(str(old / folder.name))
                folder.rename(old / folder.name)
            scratch.rename(folder)
        except OSError as error:
            advice = "Fix that and try again; nothing was lost."
            raise ToolError("write_failed", f"Could not write {folder}: {error}.", advice) from error
        finally:
            remove(str(scratch))
