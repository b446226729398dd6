"""What a change adds or takes out that no flow which passed has run."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property

from reticle.host.lines.changed_parts import changed_parts, lines_of_its_own
from reticle.host.lines.code import Change
from reticle.host.lines.declarations import Declarations, entries_of, is_imported, is_route
from reticle.host.lines.evidence import Evidence, has_any
from reticle.host.lines.kinds import FLOW_FILES, Kind, is_beside_the_app, is_migration, is_outside, is_source, kind_of
from reticle.host.lines.moves import Mentions, origins
from reticle.host.lines.python_change import PythonChange, Versions, python_change
from reticle.host.lines.python_code import NO_COVER, Statement
from reticle.host.lines.ran import Lines
from reticle.host.lines.removals import Removal, Removals
from reticle.host.lines.text_code import (
    changed_declarations,
    changed_lines,
    decode,
    left_out_by_bundler,
    only_declares_types,
)
from reticle.host.lines.text_parts import unrun_stretch, unrun_words
from reticle.host.lines.text_removals import text_removals
from reticle.inject._agent.parts import UNSEEN

_MAKES_DATA = re.compile(r"seed|fixture|demo|populate|init_?db|management/commands/", re.IGNORECASE)
_UNSEEN = {
    "script": "neither the server nor a page of a flow loaded this file",
    "foreign": "the lines of this language are not seen",
    "template": "no flow rendered this template with Django or Jinja",
    "python": "the app never imported this file",
}
_NEAR_LINES = 20


def matches(path: str, globs: Iterable[str]) -> bool:
    """`*` crosses folders, and a folder's name stands for all that is in it."""
    plain = [each.replace("\\", "/").removeprefix("./").strip("/") for each in globs]
    forms = {form for each in plain for form in (each, each.replace("**/", ""), f"{each}/*")}
    return any(fnmatchcase(path, each) or fnmatchcase(path.rpartition("/")[2], each) for each in forms)


@dataclass(frozen=True)
class _Need:
    path: str
    line: int
    is_met: bool
    is_excused: bool = False
    why: str | None = None
    last_line: int = 0


@dataclass
class Unrun:
    change: Change
    evidence: Evidence
    ignore: list[str] = field(default_factory=list)
    missing: Lines = field(default_factory=dict)
    """The changed lines that never ran, and are not excused."""
    removed: list[Removal] = field(default_factory=list)
    excused: Lines = field(default_factory=dict)
    """Changed lines that did not run, and that a pragma or a glob lets pass."""
    passed_over: list[str] = field(default_factory=list)
    """The changed files of code that are not the app's."""
    needed: int = 0
    proved: dict[str, list[range]] = field(default_factory=dict)
    """The lines of each changed statement that did run."""
    python: PythonChange | None = None
    """What became of each statement. One who judges the same change again may give it, to save the work."""
    _whys: dict[tuple[str, int], str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._mentions, self._declarations = Mentions(self.change), Declarations(self.evidence, self.change.now)

    def _did_run(self, path: str, statement: Statement, lines: Iterable[int]) -> bool:
        ran = [self.evidence.ran, self.evidence.ever if statement.is_cached else {}]
        if not statement.is_in_function or _MAKES_DATA.search(path + statement.scope):
            ran.append(self.evidence.seed)
        return any(has_any(each, path, lines) for each in ran)

    def _shortfalls(self, path: str, new: Statement, change: PythonChange) -> Iterator[tuple[int, str]]:
        """Of a statement whose line ran."""
        gone = change.gone_for(new)
        if has_any(self.evidence.ran, path, new.lines):
            if unused := self._declarations.unused(path, new):
                yield new.lines.start, f"it ran only at start-up, and no request used {unused}"
            known = {ast.dump(each) for old in gone for each in entries_of(old)}
            for entry in (each for each in entries_of(new) if ast.dump(each) not in known):
                if not self._declarations.is_entry_used(path, new, entry):
                    what = "took this route" if is_route(entry) else "read this setting"
                    yield getattr(entry, "lineno", 0), f"it ran only at start-up, and no request {what}"
        for part in changed_parts(change.file_of[new].outline.tree, new, gone):
            if not self._did_run(path, new, {part.number, *lines_of_its_own(new, part)}):
                code = f"`{ast.unparse(part.node)[:80]}`"
                if has_any(self.evidence.start_up, path, [UNSEEN]) or (
                    not has_any(self.evidence.own, path, new.lines) and has_any(self.evidence.tested, path, new.lines)
                ):
                    yield part.node.lineno, f"only whole lines were recorded, so put {code} on a line of its own"
                else:
                    yield part.node.lineno, f"the line ran, but its part {code} did not"

    def _python(self, change: PythonChange) -> Iterator[_Need]:
        for each in change.moved:
            if not self._did_run(path := change.file_of[each].path, each, each.lines):
                yield _Need(path, each.lines.start, False, each.is_excused)
        for each in change.added:
            path, last = change.file_of[each].path, getattr(each.siblings[-1], "end_lineno", 0)
            did_run = self._did_run(path, each, range(each.lines.start, last + 1) if each.is_silent else each.lines)
            # A new function's own lines say all that there is to say.
            is_told = each.defines and not change.gone_for(each) and not isinstance(each.node, ast.ClassDef)
            shortfalls = (
                list(self._shortfalls(path, each, change)) if did_run and not (is_told or each.is_silent) else []
            )
            yield from (_Need(path, line, False, each.is_excused, why) for line, why in shortfalls)
            if not shortfalls:
                yield _Need(path, each.lines.start, did_run, each.is_excused, last_line=each.lines[-1])

    def _text(self, path: str, versions: Versions, kind: Kind) -> Iterator[_Need]:
        lines, rows = changed_lines(versions.old, versions.new, kind), decode(versions.new).split("\n")
        ran, compiled = self.evidence.ran.get(path, set()), self.evidence.runnable.get(path)
        if kind == "script" and compiled is None and only_declares_types(versions.new):
            return
        if _MAKES_DATA.search(path):
            ran = ran | self.evidence.seed.get(path, set())
        gone = sorted(set(decode(versions.old).split("\n")).difference(rows))
        is_whole = compiled is None or path in self.evidence.on_server
        left_out = set() if is_whole else left_out_by_bundler(versions.new, compiled or set())
        for line in lines if compiled is None else lines & (compiled | left_out):
            is_excused = bool(NO_COVER.search(rows[line - 1].encode()))
            row, why = rows[line - 1], None
            if line in left_out:
                why = "the page's script was built without it, and the server never loaded this file"
            elif line in ran and (
                part := unrun_stretch(line, row, gone, ran)
                if kind == "template"
                else unrun_words(line, row, gone, ran, compiled or set())
            ):
                why = f"the line ran, but its part `{part[:80]}` did not"
            yield _Need(path, line, line in ran and not why, is_excused, why)
        if kind == "template" and versions.new and not lines:
            for line in changed_declarations(versions.old, versions.new):
                is_met = bool(ran & {line + 1}) if "elif" in rows[line - 1] else bool(ran)
                yield _Need(path, line, is_met, bool(NO_COVER.search(rows[line - 1].encode())))

    def _kind(self, path: str, text: bytes) -> Kind:
        is_rendered = 0 in self.evidence.ever.get(path, ()) or (path.endswith(".html") and b"{%" in text)
        return "template" if is_rendered else kind_of(path)

    @cached_property
    def _loaded_texts(self) -> list[bytes]:
        return [self.change.now(each) or b"" for each in self.evidence.loaded if each.endswith(".py")]

    def _is_the_apps(self, path: str, old: bytes) -> bool:
        """What the app loads is its code, whatever its name. Django loads migrations only to look at them."""
        if path in self.evidence.own or not (is_beside_the_app(path) or is_outside(path)):
            return True
        if is_migration(path):
            return False
        is_known = path in self.evidence.loaded or bool(self.evidence.before(old))
        return is_known or (path.endswith(".py") and is_imported(path, self._loaded_texts))

    def _versions(self) -> Iterator[tuple[str, Versions, Kind]]:
        change, moved = self.change, origins(self.change)
        for path in change.paths:
            if path in change.undiffed or path in moved.values() or path.startswith(FLOW_FILES):
                continue
            was = moved.get(path, path)
            versions = Versions(was, change.before.get(was, b""), change.now(path) or b"")
            kind = self._kind(path, versions.new or versions.old)
            if kind != "other" and (is_source(path) or path in self.evidence.own):
                if self._is_the_apps(path, versions.old):
                    yield path, versions, kind
                else:
                    self.passed_over.append(path)

    def _note(self, need: _Need) -> None:
        is_excused = need.is_excused or matches(need.path, self.ignore)
        self.needed += not is_excused
        if not need.is_met:
            (self.excused if is_excused else self.missing).setdefault(need.path, set()).add(need.line)
        elif not is_excused:
            self.proved.setdefault(need.path, []).append(range(need.line, max(need.line, need.last_line) + 1))
        if need.why:
            self._whys.setdefault((need.path, need.line), need.why)

    def find(self, *, with_removals: bool = True) -> "Unrun":
        files = list(self._versions())
        in_python = {path: each for path, each, kind in files if kind == "python"}
        if not (python := self.python) or python.files.keys() != in_python.keys():
            python = self.python = python_change(in_python, self._mentions)
        needs = list(self._python(python))
        removals = list(
            Removals(python, self.evidence, self._declarations, self._mentions).all() if with_removals else ()
        )
        # A newer Python than ours may still read what we could not.
        texts = [
            (path, each, "foreign" if kind == "python" else kind)
            for path, each, kind in files
            if path not in python.files
        ]
        came = {path: _stripped(each.new) - _stripped(each.old) for path, each, _ in texts}
        for path, versions, kind in texts:
            needs += self._text(path, versions, kind)
            elsewhere = set[str]().union(*(rows for other, rows in came.items() if other != path))
            found = (
                text_removals(path, versions, kind, self.evidence, self._mentions, elsewhere) if with_removals else ()
            )
            removals += [(each, bool(NO_COVER.search(each.code.encode()))) for each in found]
        for need in needs:
            self._note(need)
        for removal, is_excused in removals:
            if is_excused or matches(removal.path, self.ignore):
                self.excused.setdefault(removal.path, set()).add(removal.line)
            else:
                self.removed.append(removal)
        return self

    def why(self, path: str, line: int) -> str | None:
        evidence = self.evidence
        if known := self._whys.get((path, line)):
            return known
        if has_any(evidence.own, path, [line]):
            return "it ran only after a flow's last check"
        return (
            None if path in evidence.ran or path in evidence.own or not evidence.passed else _UNSEEN.get(kind_of(path))
        )


def _stripped(text: bytes) -> set[str]:
    return set(map(str.strip, decode(text).split("\n")))


def nearest_flow(path: str, line: int, flows: Mapping[str, Mapping[str, Iterable[int]]]) -> str | None:
    """The one that ran the closest line above. None if no flow came near, since extending one would then not help."""

    def distance(name: str) -> float:
        own = (each for each in flows[name].get(path, ()) if each > 0)
        return min((line - each if each <= line else 3 * (each - line) for each in own), default=float("inf"))

    return min((name for name in sorted(flows) if distance(name) <= _NEAR_LINES), key=distance, default=None)
