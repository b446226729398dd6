"""The parts of a changed statement that must run too: a side of `a if b else c`, the right of `and`, a lambda."""

import ast
from collections.abc import Iterator
from functools import lru_cache

from reticle.host.lines.python_code import Statement
from reticle.inject._agent.parts import Part, parts_of


@lru_cache(maxsize=16)
def _by_node(tree: ast.AST) -> dict[ast.AST, Part]:
    return {each.node: each for each in parts_of(tree)}


def changed_parts(tree: ast.AST, new: Statement, gone: list[Statement]) -> Iterator[Part]:
    """From the outside in."""
    known = {(each.role, ast.dump(each.node)) for old in gone for each in parts_of(old.head)}
    for each in parts_of(new.head):
        if (each.role, ast.dump(each.node)) not in known:
            yield _by_node(tree)[each.node]


def lines_of_its_own(statement: Statement, part: Part) -> set[int]:
    """Those that run only if it does. They are all that coverage.py and Python 3.10 can tell of it."""
    inside = set(ast.walk(part.node))
    others = [each for each in ast.walk(statement.head) if each not in inside]
    shared = {getattr(each, "lineno", 0) for each in others}
    shared |= {each.end_lineno for each in others if isinstance(each, ast.Attribute)}
    return set(range(part.node.lineno, (part.node.end_lineno or 0) + 1)) - shared
