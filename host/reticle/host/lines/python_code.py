"""A Python file as blocks and statements, which comments, docstrings and layout leave as they are."""

import ast
import re
import warnings
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import cast

MODULE = ""
"""The block of all that runs at import."""
NO_COVER = re.compile(rb"pragma:?\s*no\s*cover", re.IGNORECASE)
_BODIES = ("body", "handlers", "cases", "orelse", "finalbody")
_NEVER_IN_AN_APP = re.compile(r"""__name__ == ['"]__main__['"]|(\w+\.)?TYPE_CHECKING""")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*_FUNCTIONS, ast.ClassDef)


@dataclass(frozen=True, eq=False)
class Statement:
    """Of a compound one, only its head."""

    scope: str
    depth: str
    """The kinds of block that it lies in, within its scope."""
    text: str
    lines: range
    is_excused: bool
    is_cached: bool
    is_in_function: bool
    node: ast.AST
    head: ast.AST
    """The node without its bodies."""
    parent: "Statement | None"
    siblings: list[ast.AST]

    @property
    def defines(self) -> str | None:
        return self.node.name if isinstance(self.node, DEFINITIONS) else None

    @property
    def is_silent(self) -> bool:
        """It leaves no line behind when its function runs."""
        return isinstance(self.node, ast.Global | ast.Nonlocal)

    @property
    def ancestors(self) -> "list[Statement]":
        """From the inside out."""
        return [self.parent, *self.parent.ancestors] if self.parent else []

    @property
    def binds(self) -> set[str]:
        if isinstance(self.node, ast.Import | ast.ImportFrom):
            return {(each.asname or each.name).partition(".")[0] for each in self.node.names}
        return {self.defines} if self.defines else stored_in(self.head)


@dataclass(frozen=True)
class _Place:
    block: str = MODULE
    scope: str = ""
    depth: str = ""
    is_excused: bool = False
    is_cached: bool = False
    is_in_function: bool = False


def stored_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c`, and for a call of it."""
    if isinstance(node, ast.Call):
        return last_name(node.func)
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def names_in(node: ast.AST) -> set[str]:
    return {last_name(each) for each in ast.walk(node)} - {""}


def _is_idle(node: ast.AST) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _bodies(node: ast.AST) -> list[tuple[str, list[ast.AST]]]:
    return [(name, body) for name in _BODIES if isinstance(body := getattr(node, name, None), list) and body]


def _start(node: ast.AST) -> int:
    heads = [node.pattern] if isinstance(node, ast.match_case) else [node, *getattr(node, "decorator_list", ())]
    return min(int(getattr(each, "lineno", 0)) for each in heads)


def _head(node: ast.AST) -> tuple[ast.AST, range]:
    head = copy(node)
    for name, _ in _bodies(node):
        setattr(head, name, [])
    for each in ast.walk(head):
        if isinstance(each, ast.Constant):
            each.kind = None
    parts = [each for each in ast.walk(head) if each is not head or not _bodies(node)]
    last = max([int(getattr(node, "lineno", 0)), *(getattr(each, "end_lineno", 0) for each in parts)])
    return head, range(_start(node), last + 1)


def _signature(function: ast.AST) -> str:
    """A name that is bound anywhere in a function is local to all of it, and a `yield` makes it a generator."""
    nodes = list(ast.walk(function))
    names = {each.id for each in nodes if isinstance(each, ast.Name) and not isinstance(each.ctx, ast.Load)}
    names |= {(each.asname or each.name) for each in nodes if isinstance(each, ast.alias)}
    names |= {
        each.name for each in nodes if isinstance(each, (*_FUNCTIONS, ast.ClassDef, ast.ExceptHandler)) and each.name
    }
    names |= {f"!{name}" for each in nodes if isinstance(each, ast.Global | ast.Nonlocal) for name in each.names}
    return f"{sorted(names)} {any(isinstance(each, ast.Yield | ast.YieldFrom) for each in nodes)}"


@dataclass
class Outline:
    rows: list[bytes]
    tree: ast.Module
    blocks: dict[str, list[str]] = field(default_factory=dict)
    """Each block's own statements. A block is named by the way to it, which holds while the blocks around it do."""
    block_lines: dict[str, set[int]] = field(default_factory=dict)
    statements: list[Statement] = field(default_factory=list)

    def _says_no_cover(self, lines: range) -> bool:
        return any(NO_COVER.search(row) for row in self.rows[lines.start - 1 : lines.stop - 1])

    def _inner(self, node: ast.AST, name: str, body: list[ast.AST], outer: _Place, at: int, is_excused: bool) -> _Place:
        is_function = isinstance(node, _FUNCTIONS)
        scope = f"{outer.scope}.{node.name}" if isinstance(node, (*_FUNCTIONS, ast.ClassDef)) else outer.scope
        is_cached = outer.is_cached or any(
            "cache" in ast.unparse(each).partition("(")[0] and "cached_property" not in ast.unparse(each)
            for each in getattr(node, "decorator_list", ())
        )
        # What runs at import, runs once for all flows, or leaves no line behind, belongs to the block around it.
        is_own = (is_function or outer.block != MODULE) and not is_cached and not all(map(_is_idle, body))
        block = MODULE if is_cached else f"{outer.block}/{scope}:{at}:{name}" if is_own else outer.block
        if name == "orelse" or name == "finalbody":
            before = range(max(_start(body[0]) - 1, 1), _start(body[0]))
            is_excused = outer.is_excused or (
                self._says_no_cover(before) and b":" in self.rows[before[0] - 1].partition(b"#")[0]
            )
        elif isinstance(node, ast.If) and _NEVER_IN_AN_APP.fullmatch(ast.unparse(node.test)):
            is_excused = True
        depth = "" if scope != outer.scope else f"{outer.depth}{name[0]}"
        return _Place(block, scope, depth, is_excused, is_cached, is_function or outer.is_in_function)

    def read(self, body: list[ast.AST], place: _Place, parent: Statement | None = None) -> None:
        for at, node in enumerate(each for each in body if not _is_idle(each)):
            head, lines = _head(node)
            text, statement = ast.dump(head), parent
            self.blocks.setdefault(place.block, []).append(
                f"{place.scope} {place.depth} {text} {[name for name, _ in _bodies(node)]}"
            )
            self.block_lines.setdefault(place.block, set()).update(lines)
            is_excused = place.is_excused or self._says_no_cover(lines)
            # In a class, a bare annotation may be a field.
            is_hint = isinstance(node, ast.AnnAssign) and not node.value and (place.is_in_function or not place.scope)
            if not is_hint and not isinstance(node, ast.Try | ast.TryStar):
                facts = (is_excused, place.is_cached, place.is_in_function)
                statement = Statement(place.scope, place.depth, text, lines, *facts, node, head, parent, body)
                self.statements.append(statement)
            for name, inner in _bodies(node):
                within = self._inner(node, name, inner, place, at, is_excused)
                if isinstance(node, _FUNCTIONS):
                    self.blocks.setdefault(within.block, []).append(_signature(node))
                self.read(inner, within, statement)

    @cached_property
    def _children(self) -> dict[Statement | None, list[Statement]]:
        children: dict[Statement | None, list[Statement]] = {}
        for each in self.statements:
            children.setdefault(each.parent, []).append(each)
        return children

    def within(self, outer: Statement) -> list[Statement]:
        return [each for child in self._children.get(outer, ()) for each in (child, *self.within(child))]

    def blocks_with(self, lines: set[int]) -> set[str]:
        """A block that ran has the blocks around it run too, even where their lines left no trace."""
        ran = [block for block, own in self.block_lines.items() if not own.isdisjoint(lines)]
        return {
            MODULE,
            *("/".join(parts[:end]) for parts in (each.split("/") for each in ran) for end in range(1, len(parts) + 1)),
        }


def parse(source: bytes) -> ast.Module | None:
    with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
        return ast.parse(source)
    return None


def outline_of(tree: ast.Module, source: bytes) -> Outline:
    found = Outline(source.splitlines(), tree)
    found.read(cast("list[ast.AST]", tree.body), _Place())
    return found


@lru_cache(maxsize=256)
def outline(source: bytes) -> Outline | None:
    """None if it does not parse."""
    with suppress(RecursionError):
        return outline_of(tree, source) if (tree := parse(source)) else None
    return None


def changed_blocks(old: bytes, new: bytes) -> set[str]:
    before, after = outline(old), outline(new)
    if not before or not after:
        return {MODULE}
    return {name for name in before.blocks | after.blocks if before.blocks.get(name) != after.blocks.get(name)}
