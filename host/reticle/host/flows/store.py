"""The flow files of a project."""

import itertools
import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path, PurePath
from typing import Any
from zlib import crc32

from pydantic import ValidationError

from reticle._project import Project
from reticle.host.errors import Json, ToolError
from reticle.host.files import write_atomically
from reticle.host.flows.model import NAME, NEWEST_VERSION, Flow
from reticle.host.flows.typescript import Lookup, as_ours, is_theirs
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


def _decoded(data: bytes) -> Json:
    if len(data) > MAX_BYTES:
        raise ValueError(f"a flow may have {MAX_BYTES:,} bytes")
    try:
        raw = json.loads(data, object_pairs_hook=_no_repeats)
        _check_nesting(raw)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})") from None
    except UnicodeError:
        raise ValueError("it is not saved as UTF-8") from None
    except RecursionError:
        raise ValueError(f"a flow may be nested {MAX_NESTING} deep") from None
    if not isinstance(raw, dict):
        raise ValueError("a flow is one JSON object")
    return raw


def parse_flow(data: bytes, lookup: Lookup | None = None) -> Flow:
    """Raises ValueError, in plain words."""
    raw = _decoded(data)
    try:
        raw = as_ours(raw, lookup) if is_theirs(raw) else raw
        if isinstance(raw.get("version"), int) and raw["version"] > NEWEST_VERSION:
            raise NewerFormat(
                f"it has format version {raw['version']}, and this Reticle reads up to {NEWEST_VERSION}; "
                "upgrade Reticle"
            )
        return Flow.model_validate(raw)
    except ValidationError as error:
        raise ValueError(describe_mistake(error, Flow)) from None
    except RecursionError:
        raise ValueError("its flows invoke one another too deeply") from None


def _contents(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)


def _from_typescript(path: Path) -> Json | None:
    with suppress(ValueError, OSError):
        raw = _decoded(_contents(path))
        return raw if is_theirs(raw) or "origin" in raw else None
    return None


def _name_from(path: PurePath) -> str:
    """For a flow of the TypeScript Reticle, whose name may hold what ours cannot."""
    whole = path.with_suffix("").as_posix()
    name = re.sub(r"[^A-Za-z0-9_]+", "-", whole).strip("-_")
    return (
        name if re.fullmatch(NAME, name) and whole.isascii() else f"{name[:55] or 'flow'}-{crc32(whole.encode()):08x}"
    )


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

    def _outranked(self, paths: list[Path]) -> set[Path]:
        """The TypeScript Reticle prefers the copy in a project's folder to the one outside it."""
        parts, known = [path.relative_to(self.folder).parts for path in paths], set(paths)
        pairs = ((first, self.folder.joinpath(*rest)) for first, *rest in parts if rest)
        return {
            outside
            for project, outside in pairs
            if outside in known
            and (inside := _from_typescript(self.folder / project / outside.relative_to(self.folder)))
            and inside.get("projectId", project) == project
            and _from_typescript(outside)
        }

    def files(self) -> dict[str, Path]:
        """A file whose name is taken is listed by its path, so that it is reported and not passed over."""
        found: dict[str, Path] = {}
        paths = list(_json_files(self.folder))
        outranked = self._outranked(paths)
        for path in (each for each in paths if each not in outranked):
            name, relative = path.stem, path.relative_to(self.folder)
            if (name in found or not re.fullmatch(NAME, name)) and _from_typescript(path):
                name = _name_from(relative)
            found[relative.as_posix() if name in found else name] = path
        return found

    def _listed_as(self, name: str, beside: Path | None = None) -> str | None:
        """Such a flow may also go by the end of its path. The one that is nearest to the caller is meant."""
        files = self.files()
        fitting = [key for key, path in files.items() if path.with_suffix("").as_posix().endswith(f"/{name}")]
        fitting.sort(key=lambda key: -len(os.path.commonpath([files[key], beside or self.folder])))
        return next(iter(fitting), name if name in files else None)

    def _invoked_by(self, caller: Path, name: str) -> Json:
        if not (listed := self._listed_as(name, caller)):
            raise ValueError(f"it invokes {name!r}, and no flow has that name")
        try:
            return _decoded(_contents(self.files()[listed]))
        except ValueError as error:
            raise ValueError(f"it invokes {name!r}, which cannot be read: {error}") from None

    def free_name(self, wanted: str) -> str:
        taken = {name.lower() for name in self.files()}
        names = (wanted if number == 1 else f"{wanted[:58]}-{number}" for number in itertools.count(1))
        return next(name for name in names if name.lower() not in taken)

    def _path(self, name: str) -> Path | None:
        """In any letter case, because some file systems tell none apart."""
        files = self.files()
        return files.get(name) or next((path for key, path in files.items() if key.lower() == name.lower()), None)

    def _existing(self, name: str) -> Path:
        if path := self._path(check_name(name)):
            return path
        raise ToolError(
            "flow_not_found", f"No flow is named {name!r}.", "Use one of `flows`.", flows=list(self.files())[:50]
        )

    def read(self, path: Path, name: str) -> Flow:
        try:
            if not re.fullmatch(NAME, name):
                raise ValueError("a flow's file name may hold only letters, digits, - and _")
            flow = parse_flow(_contents(path), cache(partial(self._invoked_by, path)))
            if flow.origin and flow.needs:
                flow.needs = [self._listed_as(each, path) or each for each in flow.needs]
            return flow.model_copy(update={"name": name})
        except (ValueError, OSError) as error:
            raise ToolError(
                "flow_parse_failed", f"{self._shown(path)}: {error}.", "Correct the file; it was left as it is."
            ) from error

    def read_listed(self, name: str, path: Path) -> Flow:
        """One entry of `files`."""
        if name == path.relative_to(self.folder).as_posix():
            problem = f"{self._shown(path)}: another file holds a flow named {path.stem!r}."
            raise ToolError("flow_invalid_name", problem, "Rename one; a flow's name is its own across all folders.")
        return self.read(path, name)

    def load(self, name: str) -> Flow:
        files = self.files()
        if listed := name if name in files else self._listed_as(name):
            return self.read_listed(listed, files[listed])
        path = self._existing(name)
        return self.read(path, next((key for key in files if files[key] == path), path.stem))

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
                self.read(old, flow.name)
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
