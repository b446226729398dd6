"""What became of each statement in a change to Python files. Moves and renames leave a statement as it was."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from reticle.host.lines.moves import Mentions
from reticle.host.lines.python_code import Outline, Statement, last_name, outline_of, parse
from reticle.host.lines.renames import rename, rename_variables, renamed_members

_ALIKE = 0.6
_MOST_COMPARED = 30
_Scope = tuple[str, str]


@dataclass(frozen=True)
class File:
    path: str
    source: bytes
    outline: Outline


@dataclass(frozen=True)
class Versions:
    """Of one file. It is empty where it was not there."""

    old_path: str
    old: bytes
    new: bytes


def is_exit(node: ast.AST) -> bool:
    is_abort = isinstance(node, ast.Expr) and last_name(node.value) in ("abort", "exit")
    return is_abort or isinstance(node, ast.Raise | ast.Return | ast.Break | ast.Continue)


def _top_name(statement: Statement) -> str | None:
    return statement.scope.split(".")[1] if statement.scope else statement.defines


def _globals(file: File) -> set[str]:
    return {name for each in file.outline.statements if not each.scope for name in each.binds}


@dataclass
class PythonChange:
    file_of: dict[Statement, File] = field(default_factory=dict)
    files: dict[str, tuple[File, File]] = field(default_factory=dict)
    """The old and the new, by the new path."""
    successor: dict[Statement, Statement] = field(default_factory=dict)
    """Of each old statement that is still there, as it was or edited."""
    added: list[Statement] = field(default_factory=list)
    """New, edited, or in another place of its function."""
    gone: list[Statement] = field(default_factory=list)
    """The old ones that are not there as they were."""
    moved: list[Statement] = field(default_factory=list)
    """To another file, which must now be imported."""
    rewritten: set[Statement] = field(default_factory=set)
    """Gone, with new statements in their place."""
    _scope_of: dict[Statement, _Scope] = field(default_factory=dict)
    _old_scopes: set[_Scope] = field(default_factory=set)

    def added_for(self, old: Statement) -> list[Statement]:
        """Where its work may have gone: to its own scope, or to a new one."""
        scopes = ((each, self._scope_of[each]) for each in self.added)
        return [each for each, scope in scopes if scope == self._scope_of[old] or scope not in self._old_scopes]

    def gone_for(self, new: Statement) -> list[Statement]:
        return [each for each in self.gone if self._scope_of[each] == self._scope_of[new]]

    def _by_scope(self) -> Iterator[tuple[list[Statement], list[Statement]]]:
        """A function or class that has left one file, and come to another, is compared with itself."""
        tops = {
            path: [{_top_name(each) for each in file.outline.statements} for file in both]
            for path, both in self.files.items()
        }
        arrivals = {name: path for path, (old, new) in tops.items() for name in new - old if name}
        scopes: dict[_Scope, tuple[list[Statement], list[Statement]]] = {}
        for path, both in self.files.items():
            for side, file in enumerate(both):
                for each in file.outline.statements:
                    name = _top_name(each)
                    home = arrivals.get(name, path) if name and name not in tops[path][1] else path
                    # A definition is compared with its namesake, wherever that now stands.
                    scope = (home, f"{each.scope}:{each.defines}" if each.defines else each.scope)
                    self.file_of[each], self._scope_of[each] = file, scope
                    scopes.setdefault(scope, ([], []))[side].append(each)
        self._old_scopes = {scope for scope, (old, _) in scopes.items() if old or not scope[1]}
        yield from scopes.values()

    def _likeness(self, old: Statement, new: Statement) -> float:
        if old.defines or (old.binds and old.binds == new.binds and type(old.node) is type(new.node)):
            return 1
        if is_exit(old.node) or is_exit(new.node):
            has_same_parent = old.parent is not None and self.successor.get(old.parent) is new.parent
            return is_exit(old.node) and is_exit(new.node) and has_same_parent
        if type(old.node) is not type(new.node):
            return 0
        was, now = (ast.unparse(each.head)[:300] for each in (old, new))
        return SequenceMatcher(None, was, now, autojunk=False).ratio()

    def _pair(self, went: list[Statement], came: list[Statement], likeness: Callable[..., float]) -> None:
        taken = set(self.successor.values())
        left = [each for each in came if each not in taken]
        for old in (each for each in went if each not in self.successor and left):
            best = max(left[:_MOST_COMPARED], key=lambda new: likeness(old, new))
            if likeness(old, best) >= _ALIKE:
                self.successor[old] = best
                left.remove(best)

    def compare(self) -> None:
        hunks: list[tuple[list[Statement], list[Statement]]] = []
        for old, new in self._by_scope():
            was, now = ([f"{each.depth} {each.text}" for each in side] for side in (old, new))
            for tag, a, b, c, d in SequenceMatcher(None, was, now, autojunk=False).get_opcodes():
                if tag == "equal":
                    self.successor.update(zip(old[a:b], new[c:d], strict=True))
                else:
                    hunks.append((old[a:b], new[c:d]))
        self.gone, self.added = ([each for hunk in hunks for each in hunk[side]] for side in (0, 1))
        for old_one in self.gone:
            is_global = not old_one.scope and not old_one.depth
            places = [each for each in self.added if not each.scope] if is_global else []
            alike = [each for each in (*self.added_for(old_one), *places) if each.text == old_one.text]
            self._pair([old_one], alike, lambda *_: 1)
        for went, came in sorted(hunks, key=lambda hunk: not (hunk[0] and hunk[0][0].defines)):
            self._pair(went, came, self._likeness)
        taken = set(self.successor.values())
        self.rewritten = {each for went, came in hunks if not taken.issuperset(came) for each in went}
        self._follow_moves()

    def _follow_moves(self) -> None:
        lost: dict[tuple[str, str], set[str]] = {}
        for old, new in self.successor.items():
            was, now = self.file_of[old], self.file_of[new]
            if self.files[now.path][0] is not was and not (new.scope or old.scope or new.depth):
                if new in self.added and new.text == old.text:
                    self.added.remove(new)
                self.moved += [new] if new not in self.added else []
            if (key := (was.path, now.path)) not in lost:
                bound = {name for each in now.outline.statements for name in each.binds}
                bound |= {each.arg for each in ast.walk(now.outline.tree) if isinstance(each, ast.arg)}
                lost[key] = set() if "*" in bound else _globals(was) - bound
            # Its text is the same, but a name in it has lost its import or its definition.
            names = (each.id for each in ast.walk(new.head) if isinstance(each, ast.Name))
            if lost[key] and not lost[key].isdisjoint(names) and new not in self.added:
                self.added.append(new)


def python_change(versions: dict[str, Versions], mentions: Mentions) -> PythonChange:
    """A file whose new text does not parse is left out."""
    nothing, change = ast.Module([], []), PythonChange()
    trees = {path: (parse(each.old) or nothing, new) for path, each in versions.items() if (new := parse(each.new))}
    names = dict(pair for path, both in trees.items() for pair in renamed_members(mentions, path, *both))
    for path, (old, new) in trees.items():
        rename(old, names)
        rename_variables(old, new)
        each = versions[path]
        change.files[path] = (
            File(each.old_path, each.old, outline_of(old, each.old)),
            File(path, each.new, outline_of(new, each.new)),
        )
    change.compare()
    return change
