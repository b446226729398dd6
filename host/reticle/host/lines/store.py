"""What each flow ran when it last passed, with the text of those files. It is a cache: what is lost is replayed."""

import json
import logging
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from reticle._project import Project
from reticle.host.lines.code import Code, digest_of
from reticle.host.lines.ran import Lines, Ran, union

_PRUNE_FROM = 1000
_writing = threading.Lock()


class Entry(BaseModel):
    """Its large parts are kept apart, by their digests, since flows share them."""

    version: int = 1
    flow: str
    code: str
    files: str
    shared: str
    own: dict[str, list[int]]
    has_agent: bool


def _as_bytes(table: Mapping[str, object]) -> bytes:
    return json.dumps(table, sort_keys=True, default=sorted).encode()


class LineStore:
    def __init__(self, project: Project) -> None:
        self._root = project.root
        self._folder = project.folder / "lines"
        self._tables: dict[str, object] = {}

    def _put(self, data: bytes) -> str:
        file = self._folder / "kept" / (name := digest_of(data))
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
        return name

    def _put_table(self, table: Mapping[str, object]) -> str:
        return self._put(_as_bytes(table))

    def text(self, name: str) -> bytes:
        """Raises OSError."""
        data = (self._folder / "kept" / Path(name).name).read_bytes()
        if digest_of(data) != name:
            raise OSError(f"{name} is damaged")
        return data

    def digests(self, name: str) -> Code:
        if name not in self._tables:
            self._tables[name] = json.loads(self.text(name))
        table: Code = self._tables[name]  # type: ignore[assignment]
        return table

    def lines(self, name: str) -> Lines:
        if f"{name} lines" not in self._tables:
            self._tables[f"{name} lines"] = union(json.loads(self.text(name)))
        table: Lines = self._tables[f"{name} lines"]  # type: ignore[assignment]
        return table

    def _put_file(self, path: str, stamps: Mapping[str, tuple[int, int]]) -> str:
        file = self._root / path
        data, status = file.read_bytes(), file.stat()
        if stamps.get(path, (now := (status.st_mtime_ns, status.st_size))) != now:
            raise OSError(f"{path} changed under the flow")
        return self._put(data)

    def keep(self, name: str, flow: str, ran: Ran | None, code: Code, stamps: Mapping[str, tuple[int, int]]) -> None:
        with _writing:
            self.forget(name)
            if not ran or not ran.is_whole:
                return
            try:
                if not (self._folder / "kept" / digest_of(_as_bytes(code))).exists():
                    self._prune()
                shared = union(dict(ran.start_up), dict(ran.seed))
                files = {path: self._put_file(path, stamps) for path in {*shared, *ran.own, *ran.routes}}
                tables = {"code": code, "files": files, "shared": shared}
                names = {key: self._put_table(table) for key, table in tables.items()}  # type: ignore[arg-type]
                own = {path: sorted(each for each in lines if each >= 0) for path, lines in ran.own.items()}
                entry = Entry.model_validate({"flow": flow, "own": own, "has_agent": ran.has_agent, **names})
                (self._folder / f"{name}.json").write_text(entry.model_dump_json(), encoding="utf-8")
                for path, lines in union(ran.checked, ran.routes).items():
                    self._remember(name, files[path], lines)
            except (OSError, RuntimeError) as error:
                logging.warning("The lines of %s were not kept: %s", name, error)

    def _history(self, digest: str) -> Lines:
        with suppress(OSError, ValueError, TypeError, AttributeError):
            return union(json.loads((self._folder / "ran" / digest).read_bytes()))
        return {}

    def _remember(self, name: str, digest: str, lines: set[int]) -> None:
        """An entry gives way to the next replay's, and what a removed line did must outlast that."""
        if (history := self._history(digest)).get(name) != lines:
            (self._folder / "ran").mkdir(exist_ok=True)
            (self._folder / "ran" / digest).write_bytes(_as_bytes(history | {name: lines}))

    def ran_in(self, text: bytes) -> Lines:
        """By flow, the lines that it ran when a file last had this text. Git may have changed its line endings."""
        return self._history(digest_of(text)) or self._history(digest_of(text.replace(b"\n", b"\r\n")))

    def forget(self, name: str) -> None:
        with suppress(OSError):
            (self._folder / f"{name}.json").unlink()

    def load(self, name: str) -> Entry | None:
        with suppress(OSError, ValueError):
            entry = Entry.model_validate_json((self._folder / f"{name}.json").read_bytes())
            self.digests(entry.code), self.digests(entry.files), self.lines(entry.shared)
            return entry if entry.version == 1 else None
        return None

    def _prune(self) -> None:
        kept = list(self._folder.glob("kept/*"))
        if len(kept) > _PRUNE_FROM:
            entries = list(filter(None, (self.load(each.stem) for each in self._folder.glob("*.json"))))
            used = {
                name
                for each in entries
                for name in (each.code, each.files, each.shared, *self.digests(each.files).values())
            }
            for file in (each for each in kept if each.name not in used):
                file.unlink()
            for file in sorted(self._folder.glob("ran/*"), key=lambda each: each.stat().st_mtime)[:-_PRUNE_FROM]:
                if file.name not in used:
                    file.unlink()
