"""The parts of a statement that may be passed over while its line runs, and the instructions that begin them."""

import ast
import dis
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType
from typing import NamedTuple

UNSEEN = -1
"""Among a file's lines, it says that its parts were not recorded. Each number below it stands for one part."""
ARE_SEEN = hasattr(CodeType, "co_positions")
_JUMPS = frozenset(dis.hasjrel + dis.hasjabs)
_Span = tuple[tuple[int, int], tuple[int, int], int]


class Part(NamedTuple):
    number: int
    role: str
    node: ast.expr


def _own_parts(node: ast.AST) -> list[tuple[str, ast.expr]]:
    if isinstance(node, ast.IfExp):
        return [("then", node.body), ("else", node.orelse)]
    if isinstance(node, ast.BoolOp):
        return [(type(node.op).__name__, each) for each in node.values[1:]]
    if isinstance(node, ast.Lambda):
        return [("lambda", node.body)]
    if isinstance(node, ast.comprehension):
        return [("if", each) for each in node.ifs]
    if isinstance(node, ast.DictComp):
        return [("key", node.key), ("each", node.value)]
    return [("each", node.elt)] if isinstance(node, (ast.ListComp, ast.SetComp, ast.GeneratorExp)) else []


def parts_of(tree: ast.AST) -> list[Part]:
    """They are numbered by their order, since the host's Python may count columns otherwise than the app's."""
    found = (each for node in ast.walk(tree) for each in _own_parts(node))
    return [Part(UNSEEN - nth, role, node) for nth, (role, node) in enumerate(found, 1)]


@cache
def _spans_by_line(filename: str) -> dict[int, list[_Span]]:
    spans: dict[int, list[_Span]] = {}
    for number, _, node in parts_of(ast.parse(Path(filename).read_bytes())):
        start, end = (node.lineno, node.col_offset), (node.end_lineno or 0, node.end_col_offset or 0)
        for line in range(start[0], end[0] + 1):
            spans.setdefault(line, []).append((start, end, number))
    return spans


class BranchEntries:
    """Where one code object enters the parts of its statements."""

    def __init__(self, code: CodeType) -> None:
        self.code = code
        """Kept, so that its id stays its own."""
        self.by_offset: dict[int, set[tuple[str, int]]] = {}
        self.by_line: dict[int, set[tuple[str, int]]] = {}
        # Most class bodies and small functions have no jump, which saves parsing their files.
        if ARE_SEEN and (code.co_name == "<lambda>" or not _JUMPS.isdisjoint(code.co_code[::2])):
            with suppress(Exception):
                self._find(code)

    def _find(self, code: CodeType) -> None:
        spans, before = _spans_by_line(code.co_filename), set[int]()
        targets = dis.findlabels(code.co_code)  # type: ignore[arg-type]
        for at, (line, last, column, end_column) in enumerate(code.co_positions()):
            inside = set[int]()
            if line in spans and last and column is not None and end_column is not None:
                inside = {n for start, end, n in spans[line] if start <= (line, column) and (last, end_column) <= end}
            if line and inside and (inside - before or 2 * at in targets):
                self.by_offset[2 * at] = marks = {(code.co_filename, each) for each in inside}
                self.by_line.setdefault(line, set()).update(marks)
            before = inside
