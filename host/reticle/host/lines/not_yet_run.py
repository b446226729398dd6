"""The functions of the server's code that have lines which nothing has run."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from reticle._project import Project
from reticle.host.lines.code import digests
from reticle.host.lines.kinds import is_beside_the_app, kind_of
from reticle.host.lines.python_code import outline
from reticle.host.lines.ran import Lines, Ran, union
from reticle.host.lines.script_code import function_at, functions_of
from reticle.host.lines.store import LineStore
from reticle.host.lines.text_code import decode
from reticle.host.protocol.server import Handler

_RUNS_IN_THE_PAGE = re.compile(r"""\A.*\.(svelte|vue)$|^["']use client["']""", re.MULTILINE)
"""The server renders these too, but their handlers never run there."""


@dataclass(frozen=True)
class Unreached:
    file: str
    function: str
    lines: list[int]
    total: int
    """Of its statements."""
    code: str
    """Of the first."""

    def __str__(self) -> str:
        more = f" (and {len(self.lines) - 1} more)" if self.lines[1:] else ""
        # With no brackets, `reset_password: user_id` would be masked as a secret after its label.
        return f"{self.file}:{self.lines[0]} in {self.function}(): {self.code}{more}"


def run_by_flows(project: Project, names: list[str]) -> Lines:
    """In the files that are as they were when each last passed."""
    store, found = LineStore(project), []
    for entry in filter(None, map(store.load, names)):
        then, now = store.digests(entry.files), digests(project.root, list(entry.own))
        found.append({file: lines for file, lines in entry.own.items() if then.get(file) == now.get(file)})
    return union(*found)


def _source_of(root: Path, file: str) -> bytes:
    with suppress(OSError):
        return b"" if is_beside_the_app(file) else (root / file).read_bytes()
    return b""


def _by_function(file: str, source: bytes) -> dict[str, list[range]]:
    by_scope: dict[str, list[range]] = {}
    is_servers_script = kind_of(file) == "script" and not _RUNS_IN_THE_PAGE.search(f"{file}\n{decode(source[:1000])}")
    for function in functions_of(decode(source).split("\n")) if is_servers_script else ():
        for line in function.statements:
            by_scope.setdefault(function.name, []).append(range(line, line + 1))
    found = outline(source) if kind_of(file) == "python" else None
    for each in found.statements if found else ():
        if each.is_in_function and not each.is_excused and not each.is_silent:
            by_scope.setdefault(each.scope[1:], []).append(each.lines)
    return by_scope


def statements_in(root: Path, file: str) -> dict[str, list[range]]:
    """The lines of each statement, by function."""
    return _by_function(file, _source_of(root, file))


def function_of(root: Path, handler: Handler) -> str:
    """Its name among those. A script's handlers often have none, and are known by their lines."""
    if handler.file and handler.line and kind_of(handler.file) == "script":
        return function_at(decode(_source_of(root, handler.file)).split("\n"), handler.line) or handler.name
    return handler.name.replace(".<locals>", "")


def functions_in(root: Path, file: str, ran: set[int]) -> list[Unreached]:
    """Each of them, also if all of it ran."""
    source, functions = _source_of(root, file), []
    for name, statements in _by_function(file, source).items():
        missed = [each[0] for each in statements if ran.isdisjoint(each)]
        code = source.splitlines()[missed[0] - 1].decode(errors="replace").strip()[:100] if missed else ""
        functions.append(Unreached(file, name, missed, len(statements), code))
    return functions


def not_yet_run(root: Path, ran: Ran, also: Lines) -> list[Unreached]:
    """In the files that the server has loaded, those with the most first."""
    loaded = union(ran.ever, ran.start_up, also)
    whole = {file: lines for file, lines in loaded.items() if kind_of(file) != "script" or file in ran.on_server}
    found = (
        each for file, lines in whole.items() for each in functions_in(root, file, lines | ran.seed.get(file, set()))
    )
    return sorted((each for each in found if each.lines), key=lambda each: (-len(each.lines), each.file, each.lines))
