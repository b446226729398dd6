"""The flow files of a project."""

import itertools
import json
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from reticle._project import Project
from reticle.host.errors import Json, ToolError
from reticle.host.files import write_atomically
from reticle.host.flows.model import NAME, VERSION, Flow
from reticle.host.protocol.model import describe_mistake

MAX_BYTES = 1_000_000
MAX_NESTING = 64
_SCHEMA = "flow.schema.json"


class NewerFormat(ValueError):
    pass


def check_name(name: str) -> str:
    if not re.fullmatch(NAME, name):
        advice = "Use 1 to 64 letters, digits, - or _, starting with a letter or digit."
        raise ToolError("flow_invalid_name", f"{name[:80]!r} cannot be a flow's name.", advice)
    return name


def _no_repeats(pairs: list[tuple[str, Any]]) -> Json:
    fields: Json = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"the key `{key}` is given twice in one object")
        fields[key] = value
    return fields


def _check_nesting(raw: Any) -> None:
    level = [raw]
    for _ in range(MAX_NESTING):
        level = [
            item
            for each in level
            if isinstance(each, dict | list)
            for item in (each.values() if isinstance(each, dict) else each)
        ]
    if level:
        raise RecursionError


def parse_flow(data: bytes) -> Flow:
    """Raises ValueError, in plain words."""
    if len(data) > MAX_BYTES:
        raise ValueError(f"a flow may have {MAX_BYTES:,} bytes")
    try:
        raw = json.loads(data, object_pairs_hook=_no_repeats)
        _check_nesting(raw)
        if not isinstance(raw, dict):
            raise ValueError("a flow is one JSON object")
        if isinstance(raw.get("version"), int) and raw["version"] > VERSION:
            raise NewerFormat(
                f"it has format version {raw['version']}, and this Reticle reads up to {VERSION}; upgrade Reticle"
            )
        return Flow.model_validate(raw)
    except ValidationError as error:
        raise ValueError(describe_mistake(error, Flow)) from None
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})") from None
    except UnicodeError:
        raise ValueError("it is not saved as UTF-8") from None
    except RecursionError:
        raise ValueError(f"a flow may be nested {MAX_NESTING} deep") from None


def as_text(value: Json) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _json_files(folder: Path) -> Iterator[Path]:
    seen = set()
    for here, folders, files in os.walk(folder, followlinks=True):
        # A link may lead back to a folder that was walked already.
        if (real := Path(here).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(here, name) for name in sorted(files) if name[0] != "." and name.lower().endswith(".json"))


class FlowStore:
    """A flow goes by its file's name, in whichever folder, so a copied file is a second flow."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.folder = project.folder / "flows"

    def files(self) -> dict[str, Path]:
        """A file whose name is taken is listed by its path, so that it is reported and not passed over."""
        found: dict[str, Path] = {}
        for path in _json_files(self.folder):
            found[path.relative_to(self.folder).as_posix() if path.stem in found else path.stem] = path
        return found

    def free_name(self, wanted: str) -> str:
        taken = {name.lower() for name in self.files()}
        names = (wanted if number == 1 else f"{wanted[:58]}-{number}" for number in itertools.count(1))
        return next(name for name in names if name.lower() not in taken)

    def _path(self, name: str) -> Path | None:
        """In any letter case, because some file systems tell none apart."""
        exact = self.folder / f"{name}.json"
        return (
            exact
            if exact.is_file()
            else next((path for stem, path in self.files().items() if stem.lower() == name.lower()), None)
        )

    def _existing(self, name: str) -> Path:
        if path := self._path(check_name(name)):
            return path
        raise ToolError(
            "flow_not_found", f"No flow is named {name!r}.", "Use one of `flows`.", flows=list(self.files())[:50]
        )

    def read(self, path: Path) -> Flow:
        try:
            if not re.fullmatch(NAME, path.stem):
                raise ValueError("a flow's file name may hold only letters, digits, - and _")
            with path.open("rb") as file:
                return parse_flow(file.read(MAX_BYTES + 1)).model_copy(update={"name": path.stem})
        except (ValueError, OSError) as error:
            raise ToolError(
                "flow_parse_failed", f"{self._shown(path)}: {error}.", "Correct the file; it was left as it is."
            ) from error

    def read_listed(self, name: str, path: Path) -> Flow:
        """One entry of `files`."""
        if name != path.stem:
            problem = f"{self._shown(path)}: another file holds a flow named {path.stem!r}."
            raise ToolError("flow_invalid_name", problem, "Rename one; a flow's name is its own across all folders.")
        return self.read(path)

    def load(self, name: str) -> Flow:
        return self.read_listed(name, path) if (path := self.files().get(name)) else self.read(self._existing(name))

    def _shown(self, path: Path) -> str:
        return path.relative_to(self._project.root).as_posix()

    def _set_aside(self, path: Path) -> str:
        copy = self._project.folder / "replaced" / f"{path.stem}.{time.time_ns()}.json"
        write_atomically(copy, path.read_bytes())
        return self._shown(copy)

    def save(self, flow: Flow, *, keep_old: bool = True) -> str | None:
        """Returns where the flow that it replaced was put."""
        self._project.prepare()
        old = self._path(flow.name)
        path = old or self.folder / f"{flow.name}.json"
        up = "../" * len(path.relative_to(self.folder).parts)
        text = as_text({"$schema": up + _SCHEMA, **flow.to_json()})
        try:
            parse_flow(text.encode())
        except ValueError as error:
            raise ToolError(
                "flow_parse_failed", f"The flow cannot be saved: {error}.", "Record it in smaller parts."
            ) from None
        if old:
            try:
                self.read(old)
            except ToolError as error:
                if isinstance(error.__cause__, NewerFormat):
                    raise
        kept_as = self._set_aside(old) if old and keep_old else None
        write_atomically(path, text)
        write_atomically(self._project.folder / _SCHEMA, as_text(Flow.model_json_schema()))
        return kept_as

    def delete(self, name: str) -> str:
        path = self._existing(name)
        kept_as = self._set_aside(path)
        path.unlink()
        return kept_as
