"""The Python that a change takes out, and that no flow has shown it can do without."""

import ast
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property, partial

from reticle.host.lines.declarations import Declarations, entries_of, is_route
from reticle.host.lines.evidence import Evidence, has_any
from reticle.host.lines.guards import filters_in, guards_in, is_guards_name
from reticle.host.lines.moves import Mentions
from reticle.host.lines.python_change import File, PythonChange, is_exit
from reticle.host.lines.python_code import Statement, names_in
from reticle.host.lines.refusals import Refusals
from reticle.host.lines.renames import is_registered, is_setting, is_unused

GUARD = "no flow ever tripped this guard"
NEVER_RAN = "no flow is known to have run all of it"
_BODIES = ("body", "orelse", "cases")


@dataclass(frozen=True)
class Removal:
    path: str
    line: int
    """Where it was, in the old text."""
    code: str
    why: str
    put_back: Callable[[], dict[str, bytes]] = dict
    """The new files, with this alone undone. It is empty if that cannot be done."""


def _quoted(file: File, first: int, last: int) -> str:
    return " ".join(b" ".join(file.outline.rows[first - 1 : last]).decode(errors="replace").split())[:200]


def _is_unreachable(statement: Statement) -> bool:
    for each in (statement, *statement.ancestors):
        test = getattr(each.node, "test", None) if isinstance(each.node, ast.If | ast.While) else None
        is_inside = not getattr(each.node, "orelse", None)
        if isinstance(test, ast.Constant) and not test.value and is_inside:
            return True
        if any(map(is_exit, each.siblings[: each.siblings.index(each.node)])):
            return True
    return False


def _is_early_exit(statement: Statement) -> bool:
    is_conditional = is_exit(statement.node) and bool(statement.depth)
    return is_conditional or isinstance(statement.node, ast.Raise | ast.Assert)


def _given(route: ast.AST) -> list[str]:
    return [ast.dump(each) for each in getattr(route, "args", ())]


@dataclass
class Removals:
    change: PythonChange
    evidence: Evidence
    declarations: Declarations
    mentions: Mentions

    def _before(self, statement: Statement) -> list[set[int]]:
        return self.evidence.before(self.change.file_of[statement].source)

    def _ran_before(self, statement: Statement) -> bool:
        return any(not each.isdisjoint(statement.lines) for each in self._before(statement))

    def _runs_now(self, new: Statement) -> bool:
        path = self.change.file_of[new].path
        return has_any(self.evidence.ran, path, new.lines) or has_any(self.evidence.seed, path, new.lines)

    def _within(self, statement: Statement) -> list[Statement]:
        return self.change.file_of[statement].outline.within(statement)

    def _neighbours(self, old: Statement) -> tuple[list[Statement], list[Statement]]:
        """The successors of those before it in its block, and of those after it."""
        kept = [(each, new) for each, new in self.change.successor.items() if each.siblings is old.siblings]
        kept.sort(key=lambda pair: pair[0].lines.start)
        before = [new for each, new in kept if each.lines.start < old.lines.start]
        return before, [new for _, new in kept[len(before) :]]

    def _is_place_passed(self, old: Statement) -> bool:
        before, after = self._neighbours(old)
        if after:
            return self._runs_now(after[0])
        if before:
            return self._runs_now(before[-1]) and not any(is_exit(each.node) for each in self._within(before[-1]))
        parent = old.parent and self.change.successor.get(old.parent)
        if not parent or not parent.defines:
            return False
        body = range(parent.lines.stop, getattr(parent.node, "end_lineno", 0) + 1)
        return has_any(self.evidence.ran, self.change.file_of[parent].path, body)

    def _with(self, old: Statement, new: Statement, undo: Callable[[dict[int, object]], None]) -> dict[str, bytes]:
        """`undo` edits a copy of the new tree. What the module has lost comes back too, as the old code may need it."""
        file, copies = self.change.file_of[new], dict[int, object]()
        tree = deepcopy(file.outline.tree, copies)
        undo(copies)
        bound = {name for each in file.outline.statements if not each.scope for name in each.binds}
        needed = [each for each in self.change.file_of[old].outline.statements if not each.parent and each is not old]
        imports = [at for at, each in enumerate(tree.body) if isinstance(each, ast.Import | ast.ImportFrom)]
        at = next((one + 1 for one in imports if one + 1 not in imports), 0)
        wanted = names_in(old.node) - bound
        tree.body[at:at] = [each.node for each in needed if each.binds & wanted and isinstance(each.node, ast.stmt)]
        return {file.path: ast.unparse(ast.fix_missing_locations(tree)).encode()}

    def _inserted(self, old: Statement) -> dict[str, bytes]:
        before, after = self._neighbours(old)
        kept = [new for each in self._within(old) if (new := self.change.successor.get(each))]
        if not (beside := [*kept[:1], *after[:1], *before[-1:]]) or not isinstance(old.node, ast.stmt):
            return {}

        def undo(copies: dict[int, object]) -> None:
            block = copies[id(beside[0].siblings)]
            assert isinstance(block, list)
            at = beside[0].siblings.index(beside[0].node) + (not kept and not after)
            block[at : at + sum(each.siblings is beside[0].siblings for each in kept)] = [old.node]

        return self._with(old, beside[0], undo)

    def _replaced(self, old: Statement, new: Statement, was: ast.AST, now: ast.AST) -> dict[str, bytes]:
        def undo(copies: dict[int, object]) -> None:
            for name, value in ast.iter_fields(was):
                if name not in _BODIES or not isinstance(value, list):
                    setattr(copies[id(now)], name, value)

        return self._with(old, new, undo) if type(was) is type(now) else {}

    def _removal(self, old: Statement, why: str) -> Removal:
        file, new = self.change.file_of[old], self.change.successor.get(old)
        last = old.lines[-1] if new or old.defines else getattr(old.node, "end_lineno", old.lines[-1])
        undo = partial(self._replaced, old, new, old.node, new.node) if new else partial(self._inserted, old)
        return Removal(file.path, old.lines.start, _quoted(file, old.lines.start, last), why, undo)

    def _of_routes(self, old: Statement) -> Iterator[Removal]:
        file = self.change.file_of[old]
        came = [(new, each) for new in self.change.added for each in entries_of(new) if is_route(each)]
        for route in (each for each in entries_of(old) if isinstance(each, ast.Call)):
            given = _given(route)
            if any(_given(each) == given for _, each in came):
                continue
            code = _quoted(file, route.lineno, route.end_lineno or route.lineno)
            heirs = [
                (new, each) for at in (0, 1) for new, each in came if _given(each)[at : at + 1] == given[at : at + 1]
            ]
            if not heirs and not any(route.lineno in each for each in self._before(old)):
                yield Removal(file.path, route.lineno, code, "no flow is known to have taken this route")
            elif heirs and (lost := guards_in(route) - guards_in(heirs[0][1])):
                undo = partial(self._replaced, old, heirs[0][0], route, heirs[0][1])
                yield Removal(file.path, route.lineno, code, f"{GUARD}: {min(lost)}", undo)

    @cached_property
    def _refusals(self) -> tuple[Refusals, Refusals]:
        return Refusals(self.mentions.old_texts), Refusals(self.mentions.texts)

    def _lost_callees(self, old: Statement, heirs: list[Statement]) -> set[str]:
        """The functions that it no longer calls, and that turned a caller away as nothing in their place does."""
        named, file_of = set[str]().union(*(names_in(each.head) for each in heirs)), self.change.file_of
        if not old.is_in_function or old.defines or names_in(old.head) <= named:
            return set()
        then, now = self._refusals
        lost = {
            name: each for name, each in then.by_callee(file_of[old].path, old).items() if each and name not in named
        }
        kept = now.made_by((file_of[each].path, each) for each in heirs) if lost else set()
        return {name for name, refusals in lost.items() if not refusals <= kept}

    def _lost_guards(self, old: Statement) -> set[str]:
        new = self.change.successor.get(old)
        heirs = [new] if new and old.defines else self.change.added_for(old)
        lost = guards_in(old.head).difference(*(guards_in(each.head) | names_in(each.head) for each in heirs))
        lost |= self._lost_callees(old, heirs)
        # A whole query may go like any other statement, unless it narrowed an earlier one.
        narrows = isinstance(old.node, ast.Assign) and not old.binds.isdisjoint(names_in(old.node.value))
        if new or narrows or old in self.change.rewritten:
            lost |= filters_in(old.head).difference(*(filters_in(each.head) for each in heirs))
        if new and isinstance(old.node, ast.If) and is_exit(old.node.body[-1]):
            lost |= names_in(old.node.test).difference(*(names_in(each.head) for each in heirs))
        return lost

    def _was_tripped(self, old: Statement) -> bool:
        """Of an `if`: one that turns a request away has done so, and one that lets it in has refused one."""
        inside = self._within(old)
        if not isinstance(old.node, ast.If) or not inside:
            return False
        if is_exit(old.node.body[-1]):
            return self._ran_before(inside[0])
        return any(not each.isdisjoint(old.lines) and each.isdisjoint(inside[0].lines) for each in self._before(old))

    def _of_edited(self, old: Statement, new: Statement) -> str | None:
        lost = self._lost_guards(old)
        # A condition that still turns a flow away has shown itself, unless it has lost one of several reasons to.
        if isinstance(old.node, ast.If) and isinstance(new.node, ast.If) and is_exit(old.node.body[-1]):
            reasons = [len(getattr(each.test, "values", [each])) for each in (old.node, new.node)]
            if reasons[0] <= reasons[1] and any(map(self._runs_now, self._within(new)[:1])):
                return None
        return f"{GUARD}: {min(lost)}" if lost else None

    def _of_definition(self, old: Statement, name: str) -> str | None:
        owner, path = old.parent.node if old.parent else None, self.change.file_of[old].path
        if not is_registered(old.node) and is_unused(self.mentions, path, name, old.node, owner):
            return None
        if is_guards_name(name) or name == "get_queryset":
            exits = [each for each in self._within(old) if _is_early_exit(each)]
            if not exits:
                return GUARD
        inside = [each for each in self._within(old) if each.is_in_function and not each.is_silent]
        return None if inside and all(map(self._ran_before, inside)) else NEVER_RAN

    def _of_declaration(self, old: Statement) -> str | None:
        path, names = self.change.file_of[old].path, old.binds
        if isinstance(old.node, ast.Import | ast.ImportFrom):
            return None
        if isinstance(old.node, ast.Raise | ast.Assert):
            return GUARD
        if not old.scope and names and all(is_unused(self.mentions, path, each, old.node, None) for each in names):
            return None
        configures = {each for each in names if old.scope or is_setting(path, each)}
        if lost := {*filter(is_guards_name, configures), *self._lost_guards(old)}:
            return f"{GUARD}: {min(lost)}"
        if any(map(is_route, entries_of(old))) or names == {"__all__"}:
            return None
        if unused := self.declarations.unused_of_removed(path, old):
            return f"no request used {unused}"
        file = next(new for was, new in self.change.files.values() if was is self.change.file_of[old])
        return None if file.path in self.evidence.ran or not file.source else NEVER_RAN

    def _of_import(self, old: Statement, node: ast.Import | ast.ImportFrom) -> str | None:
        """One whose name nothing read was there for what its module does, such as connecting signals."""
        read = names_in(self.change.file_of[old].outline.tree)
        for alias in (each for each in node.names if (each.asname or each.name).rpartition(".")[2] not in read):
            files = self.mentions.modules_named(alias.name.rpartition(".")[2])
            if files and files.isdisjoint(self.evidence.ran):
                return f"the app no longer loads {min(files)}"
        return None

    def _is_dead(self, old: Statement) -> bool:
        """It cannot run, or it sets a variable that nothing read to a value that costs nothing."""
        function = next((each for each in old.ancestors if each.defines), None)
        if function and isinstance(old.node, ast.Assign) and all(isinstance(e, ast.Name) for e in old.node.targets):
            nodes = list(ast.walk(function.node))
            read = {each.id for each in nodes if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load)}
            is_shared = any(isinstance(each, ast.Global | ast.Nonlocal) for each in nodes) or "locals" in read
            has_effect = any(isinstance(each, ast.Call | ast.Await | ast.Subscript) for each in ast.walk(old.node))
            if old.is_in_function and not (is_shared or has_effect or old.binds & read):
                return True
        return _is_unreachable(old)

    def _of_statement(self, old: Statement) -> str | None:
        change = self.change
        inside = self._within(old)
        went = [each for each in (old, *inside) if each not in change.successor and not self._is_dead(each)]
        went = [each for each in went if not each.is_silent and not each.is_excused]
        test = ast.dump(old.node.test) if isinstance(old.node, ast.If) else None
        is_test_kept = test is not None and any(test in each.text for each in change.added_for(old))
        if not went or self._is_dead(old):
            return None
        held_back = any(each in change.successor or _is_early_exit(each) for each in inside)
        if test and held_back and not is_test_kept and not self._was_tripped(old):
            return GUARD
        for each in went:
            if not isinstance(each.node, ast.If) and (lost := self._lost_guards(each)):
                return f"{GUARD}: {min(lost)}"
            if isinstance(each.node, ast.Assert) or (_is_early_exit(each) and not self._ran_before(each)):
                return None if is_test_kept and old in change.rewritten else GUARD
        if old in change.rewritten or is_test_kept or all(map(self._ran_before, went)):
            return None
        return None if len(went) == 1 and self._is_place_passed(old) else NEVER_RAN

    def _why(self, old: Statement) -> str | None:
        if new := self.change.successor.get(old):
            return None if any(map(is_route, entries_of(old))) else self._of_edited(old, new)
        if old.defines:
            return self._of_definition(old, old.defines)
        if isinstance(old.node, ast.Import | ast.ImportFrom):
            return self._of_import(old, old.node)
        if old.is_in_function:
            return self._of_statement(old)
        inside = [each for each in (old, *self._within(old)) if each not in self.change.successor]
        whys = (self._of_declaration(each) for each in inside if not each.is_in_function and not each.is_excused)
        return None if _is_unreachable(old) else next(filter(None, whys), None)

    def all(self) -> Iterator[tuple[Removal, bool]]:
        """Each with whether a pragma excused it. What lay within a removed statement is judged with it."""
        for old in self.change.gone:
            yield from ((each, old.is_excused) for each in self._of_routes(old))
            is_outermost = old.parent is None or old.parent in self.change.successor or old in self.change.successor
            if is_outermost and (why := self._why(old)):
                yield self._removal(old, why), old.is_excused
