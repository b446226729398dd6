"""What a diff must reach, and how far it has come. Only what ran while both sides were compared counts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from reticle.host.diff.base_commit import ReverseChange, code_paths
from reticle.host.diff.code_map import CodeMap
from reticle.host.diff.languages import is_library, language_of
from reticle.host.diff.languages.model import Definition, Edit, Language, SideName
from reticle.host.lines.code import Change
from reticle.host.lines.evidence import Evidence, has_any
from reticle.host.lines.kinds import is_beside_the_app, is_migration, is_test
from reticle.host.lines.moves import Mentions, origins
from reticle.host.lines.python_change import PythonChange, Versions
from reticle.host.lines.python_code import NO_COVER
from reticle.host.lines.ran import Lines, Ran, add
from reticle.host.lines.text_code import decode
from reticle.host.lines.touched import is_only_reworded
from reticle.host.lines.unrun import Unrun, matches
from reticle.host.settings import Settings

SIDES: tuple[SideName, ...] = ("work", "base")


@dataclass(frozen=True)
class UnreachedLine:
    side: SideName
    file: str
    line: int
    code: str
    why: str | None


@dataclass
class SideGoals:
    name: SideName
    change: Change
    """The one that leads to this side from the other."""
    ran: Ran = field(default_factory=Ran)
    unreached: list[UnreachedLine] = field(default_factory=list)
    python: PythonChange | None = None

    def __post_init__(self) -> None:
        self.mentions = Mentions(self.change)

    @cached_property
    def code(self) -> CodeMap:
        own = {path: text for path, text in self.mentions.texts.items() if not is_library(path, text)}
        return CodeMap(own | {path: self.change.now(path) or b"" for path in self.change.paths})

    def take(self, ran: Ran) -> None:
        own = self.ran
        for name in ("own", "checked", "start_up", "seed", "ever", "runnable"):
            add(getattr(own, name), getattr(ran, name))
        own.used |= ran.used
        own.settings |= ran.settings


class Goals:
    def __init__(self, change: Change, settings: Settings) -> None:
        self.change, self._ignore = change, settings.gate.ignore
        paths = code_paths(change, settings.app.data if settings.app else [])
        self.excused = [each for each in paths if matches(each, self._ignore)]
        self.paths = [each for each in paths if each not in self.excused and not is_only_reworded(change, each)]
        self.sides: dict[SideName, SideGoals] = {
            "work": SideGoals("work", change),
            "base": SideGoals("base", ReverseChange.of(change)),
        }
        self.edits = list(self._edits())
        self.passed_over = [each for each in self.paths if is_beside_the_app(each)]
        """The changed files that the app is not known to load."""
        self._ways: dict[Edit, set[bool]] = {each: set() for each in self.edits if each.branch}
        self._failures: dict[Edit, str] = {}
        """Of each that has run: empty once a move has come through."""

    def _edits(self) -> Iterator[Edit]:
        change, moved, by_language = self.change, origins(self.change), dict[Language, dict[str, Versions]]()
        for path in (each for each in self.paths if each not in moved.values() and not is_migration(each)):
            if language := language_of(path):
                was = moved.get(path, path)
                by_language.setdefault(language, {})[path] = Versions(
                    was, change.before.get(was, b""), change.now(path) or b""
                )
        for language, versions in by_language.items():
            yield from language.edits(versions, self.sides["work"].mentions)

    @property
    def is_empty(self) -> bool:
        return all(map(is_test, self.paths))

    @property
    def of_the_app(self) -> list[Edit]:
        return [each for each in self.edits if each.file not in self.passed_over]

    @property
    def files_without_lines(self) -> list[str]:
        """Such as a style sheet or a settings file. No journey can show that all of its change was put to use."""
        others = (each for each in self.paths if not is_test(each) and not is_migration(each))
        return [each for each in others if not language_of(each) or each in self.passed_over]

    @property
    def declared(self) -> list[Edit]:
        """The edits that run at start-up, so that any request may show their effect. An import is left out."""

        def is_declared(edit: Edit) -> bool:
            kinds = {each.kind for each in self.sides[edit.side].code.at(edit.file, edit.lines)}
            return "import" not in kinds and has_any(self.sides[edit.side].ran.start_up, edit.file, edit.lines)

        return list(filter(is_declared, self.of_the_app))

    def definitions(self, side: SideName, edits: list[Edit]) -> list[Definition]:
        """Those of this side that hold the edits, or held them."""
        code, found = self.sides[side].code, list[Definition]()
        for edit in edits:
            own = self.sides[edit.side].code.at(edit.file, edit.lines)
            own = [each for each in own if each.path] if any(each.path for each in own) else own
            if edit.side != side:
                there = code.in_file(edit.source.rpartition(":")[0] if side == "work" else edit.file)
                alike = [each for each in there if each.name in {one.name for one in own}]
                own = alike or [each for each in there if each.name in {one.owner for one in own}]
            found += own
        return list(dict.fromkeys(found))

    def run_in(self, side: SideName, lines: Lines) -> list[Edit]:
        return [each for each in self.edits if each.side == side and has_any(lines, each.file, each.lines)]

    def _note_ways(self, side: SideName, lines: Lines) -> None:
        for edit in (each for each in self.run_in(side, lines) if each.branch):
            assert edit.branch
            held = has_any(lines, edit.file, edit.branch.taken)
            # The lines of a loop do not tell whether one of its rounds went past a lone `if`.
            is_untold = edit.branch.is_in_loop and not edit.branch.passed
            self._ways[edit].add(held)
            if is_untold or has_any(lines, edit.file, edit.branch.passed):
                self._ways[edit].add(False)

    def take(self, side: SideName, ran: Ran, failure: str = "") -> bool:
        """Returns whether `judge` may now find less to be missing. `failure` is a request that ended in a crash."""
        self._failures |= {edit: failure and self._failures.get(edit, failure) for edit in self.run_in(side, ran.own)}
        own, ways = self.sides[side], sum(map(len, self._ways.values()))
        new = {file: lines - own.ran.own.get(file, set()) for file, lines in ran.own.items()}
        sought = [each for each in self.edits if each.side == side and self.is_unreached(each)]
        # A part of a line has a negative number, which does not tell its line.
        is_new = any(
            min(new.get(each.file) or [0]) < 0 or has_any(new, each.file, each.lines)
            for each in self.run_in(side, ran.own)
            if each in sought
        )
        if any("start-up" in (each.why or "") for each in own.unreached):
            is_new |= any(new.values()) or not (ran.used <= own.ran.used and ran.settings <= own.ran.settings)
        for file in {each.file for each in own.unreached}:
            is_new |= not ran.start_up.get(file, set()) <= own.ran.start_up.get(file, set())
        own.take(ran)
        self._note_ways(side, ran.own)
        return is_new or sum(map(len, self._ways.values())) > ways

    def _unreached(self, side: SideGoals, unrun: Unrun) -> Iterator[UnreachedLine]:
        # A pragma says that unit tests need not run a line. It does not say that the line is unchanged.
        excused = {
            path: lines
            for path, lines in unrun.excused.items()
            if path not in self.excused and NO_COVER.search(side.change.now(path) or b"")
        }
        for path in sorted({*unrun.missing, *excused}):
            rows = decode(side.change.now(path) or b"").split("\n")
            for line in sorted({*unrun.missing.get(path, ()), *excused.get(path, ())}):
                if side.name == "work" or not all(map(side.code.is_dead, side.code.at(path, [line]))):
                    yield UnreachedLine(
                        side.name, path, line, "".join(rows[line - 1 : line]).strip()[:100], unrun.why(path, line)
                    )

    def judge(self) -> None:
        for side in self.sides.values():
            if side.unreached or not side.ran.own:
                unrun = Unrun(side.change, Evidence([side.ran]), self._ignore, python=side.python).find(
                    with_removals=False
                )
                side.python = unrun.python
                side.unreached = list(self._unreached(side, unrun))
                if side.name == "work":
                    self.passed_over = unrun.passed_over

    def is_unreached(self, edit: Edit) -> bool:
        return any(each.file == edit.file and each.line in edit.lines for each in self.sides[edit.side].unreached)

    @property
    def unreached(self) -> list[UnreachedLine]:
        """An edited line is listed once, as it is now."""
        listed = {f"{each.file}:{each.line}" for each in self.sides["work"].unreached}
        told = [each for each in self.edits if each.side == "base" and each.source in listed]
        removed = self.sides["base"].unreached
        return self.sides["work"].unreached + [
            line for line in removed if not any(line.file == each.file and line.line in each.lines for each in told)
        ]

    @property
    def one_sided(self) -> dict[Edit, bool]:
        """The changed conditions that ran and always went one way, with that way."""
        found = {edit: min(ways) for edit, ways in self._ways.items() if len(ways) == 1}
        told = {each.source for each in found if each.side == "work"}
        return {edit: way for edit, way in found.items() if edit.side == "work" or edit.source not in told}

    @property
    def failing(self) -> dict[Edit, str]:
        """The edits that ran only in moves that crashed. Two sides that crash alike hide what an edit would do."""
        return dict({edit.source: (edit, each) for edit, each in self._failures.items() if each}.values())

    @property
    def open_edits(self) -> list[Edit]:
        one_sided = self.one_sided
        return [each for each in self.of_the_app if self.is_unreached(each) or each in one_sided]

    @property
    def are_met(self) -> bool:
        return not (self.unreached or self.one_sided)
