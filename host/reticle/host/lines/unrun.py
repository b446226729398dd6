"""The changed lines that can run, and did not run in a flow that passed."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from os.path import commonpath

from reticle.host.errors import Json, compact
from reticle.host.lines.code import Change
from reticle.host.lines.kinds import Kind, is_beside_the_app, is_source, kind_of
from reticle.host.lines.python_code import NO_COVER, Statement, changed_statements, outline
from reticle.host.lines.ran import Lines, Ran, union
from reticle.host.lines.text_code import changed_lines, decode

_MAKES_DATA = re.compile(r"seed|fixture|demo|populate|init_?db|management/commands/", re.IGNORECASE)
_UNSEEN = {
    "script": "no page of a flow loaded this file; lines that only Node runs are not seen",
    "foreign": "the lines of this language are not seen",
    "template": "no flow rendered this template with Django or Jinja",
    "python": "the app never imported this file",
}


def matches(path: str, globs: Iterable[str]) -> bool:
    """`*` crosses folders, and a folder's name stands for all that is in it."""
    plain = [each.replace("\\", "/").removeprefix("./").strip("/") for each in globs]
    forms = {form for each in plain for form in (each, each.replace("**/", ""), f"{each}/*")}
    return any(fnmatchcase(path, each) or fnmatchcase(path.rpartition("/")[2], each) for each in forms)


@dataclass
class Unrun:
    change: Change
    passed: list[Ran]
    ignore: list[str] = field(default_factory=list)
    tested: Lines = field(default_factory=dict)
    excused: Lines = field(default_factory=dict)
    """Changed lines that did not run, and that a pragma or a glob lets pass."""
    needed: int = 0

    def __post_init__(self) -> None:
        self.ran = union(self.tested, *(lines for each in self.passed for lines in (each.checked, each.start_up)))
        self._seed, self._ever, self._runnable = (
            union(*(getattr(each, name) for each in self.passed)) for name in ("seed", "ever", "runnable")
        )

    def _did_run(self, path: str, statement: Statement) -> bool:
        ran = [self.ran.get(path, set()), self._ever.get(path, set()) if statement.is_cached else set()]
        if not statement.scope or _MAKES_DATA.search(path + statement.scope):
            ran.append(self._seed.get(path, set()))
        return any(not each.isdisjoint(statement.lines) for each in ran)

    def _python(self, path: str, old: bytes, new: bytes) -> Iterator[tuple[int, bool, bool]]:
        if not (parsed := outline(new)):
            # A newer Python than ours may still read it.
            yield from ((line, line in self.ran.get(path, ()), False) for line in changed_lines(old, new, "foreign"))
            return
        for each in changed_statements(old, parsed):
            yield each.lines.start, self._did_run(path, each), each.is_excused

    def _text(self, path: str, old: bytes, new: bytes, kind: Kind) -> Iterator[tuple[int, bool, bool]]:
        lines, rows = changed_lines(old, new, kind), decode(new).split("\n")
        for line in lines & self._runnable.get(path, lines):
            yield line, line in self.ran.get(path, ()), bool(NO_COVER.search(rows[line - 1].encode()))

    def _kind(self, path: str, new: bytes) -> Kind:
        is_rendered = 0 in self._ever.get(path, ()) or (path.endswith(".html") and b"{%" in new)
        return "template" if is_rendered else kind_of(path)

    def _moved_from(self, path: str, new: bytes) -> bytes:
        """A file that was only moved has no new line."""
        gone = (old for other, old in self.change.before.items() if self.change.now(other) is None)
        return self.change.before.get(path) or next((old for old in gone if old == new), b"")

    def lines(self) -> Lines:
        missing = Lines()
        for path in filter(is_source, self.change.paths):
            new = self.change.now(path)
            is_served = any(path in each.own for each in self.passed)
            if not new or path in self.change.undiffed or (is_beside_the_app(path) and not is_served):
                continue
            if (kind := self._kind(path, new)) == "other":
                continue
            old = self._moved_from(path, new)
            for line, did_run, is_excused in (
                self._python(path, old, new) if kind == "python" else self._text(path, old, new, kind)
            ):
                is_excused = is_excused or matches(path, self.ignore)
                self.needed += not is_excused
                if not did_run:
                    (self.excused if is_excused else missing).setdefault(path, set()).add(line)
        return missing

    def why(self, path: str) -> str | None:
        is_known = path in self.ran or any(path in each.own for each in self.passed)
        return None if is_known or not self.passed else _UNSEEN.get(kind_of(path))


def nearest_flow(path: str, line: int, flows: Mapping[str, Mapping[str, Iterable[int]]]) -> str | None:
    """The one that ran the closest line above, or else a file nearby."""

    def distance(name: str) -> tuple[float, int]:
        own = [each for each in flows[name].get(path, ()) if each]
        gaps = [line - each if each <= line else 3 * (each - line) for each in own]
        shared = max((len(commonpath([path, each])) for each in flows[name]), default=0)
        return min(gaps, default=float("inf")), -shared

    return min(sorted(flows), key=distance, default=None)


def described(unrun: Unrun, missing: Lines, flows: Mapping[str, Mapping[str, Iterable[int]]]) -> list[Json]:
    found: list[Json] = []
    for path in sorted(missing):
        rows = decode(unrun.change.now(path) or b"").split("\n")
        for line in sorted(missing[path]):
            code = "".join(rows[line - 1 : line]).strip()[:100]
            told = compact(nearestFlow=nearest_flow(path, line, flows), why=unrun.why(path))
            found.append({"file": path, "line": line, "source": f"{path}:{line}", "code": code, **told})
    return found
