"""Small faults for lines of Python, templates and scripts. A good one changes an outcome and crashes nothing."""

import ast
import re
from collections.abc import Collection, Iterator
from copy import copy
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from reticle.host.lines.kinds import kind_of
from reticle.host.lines.python_code import last_name, parse

_SWAPS: dict[type[ast.AST], type[ast.AST]] = {
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Is: ast.IsNot, ast.IsNot: ast.Is, ast.In: ast.NotIn, ast.NotIn: ast.In,
    ast.Lt: ast.LtE, ast.Gt: ast.GtE, ast.LtE: ast.Lt, ast.GtE: ast.Gt, ast.Add: ast.Sub, ast.Sub: ast.Add,
    ast.Mult: ast.Add, ast.Div: ast.Mult, ast.FloorDiv: ast.Mult, ast.BitOr: ast.BitAnd,
    ast.And: ast.Or, ast.Or: ast.And,
}  # fmt: skip
_ONLY_LOGS = re.compile(r"_?log(ger|ging)?\.\w+|print", re.IGNORECASE)
_MOST_CHARS = 70


class MutantValue(IntEnum):
    """How much a flow's failure says about its checks, the most first."""

    EFFECT = 0
    """Something is no longer done, or another branch is taken."""
    VALUE = 1
    TEXT = 2
    LIKELY_CRASH = 3
    """Any flow fails at a crash, whatever it checks."""


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    worth: MutantValue
    source: bytes
    span: tuple[int, int]
    replacement: bytes

    @cached_property
    def text(self) -> bytes:
        """Of the whole file."""
        return self.source[: self.span[0]] + self.replacement + self.source[self.span[1] :]

    @property
    def change(self) -> str:
        was, now = (
            " ".join(each.decode(errors="replace").split())
            for each in (self.source[slice(*self.span)], self.replacement)
        )
        was, now = (each if len(each) <= _MOST_CHARS else f"{each[:_MOST_CHARS]}…" for each in (was, now))
        return f"`{was}` is left out" if now in ("", "pass", ";") else f"`{was}` becomes `{now}`"


def _with(node: ast.AST, **fields: object) -> ast.AST:
    vars(changed := copy(node)).update(fields)
    return changed


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


def _faults(node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST, MutantValue]]:
    """A node, and what takes its place."""
    match node:
        case ast.If(test=test) | ast.IfExp(test=test):
            yield test, ast.UnaryOp(ast.Not(), test), MutantValue.EFFECT
        case ast.Expr(value=ast.Call() | ast.Await()) | ast.Assign(targets=[ast.Attribute() | ast.Subscript()]):
            yield node, ast.Pass(), MutantValue.EFFECT
        case ast.AugAssign():
            yield node, ast.Pass(), MutantValue.EFFECT
        case ast.Compare(ops=[op]):
            yield node, _with(node, ops=[_SWAPS[type(op)]()]), MutantValue.VALUE
        case ast.BinOp(op=op, left=left, right=right) if type(op) in _SWAPS:
            is_joined = _is_text(left) or _is_text(right) or isinstance(right, ast.List)
            yield node, _with(node, op=_SWAPS[type(op)]()), MutantValue.LIKELY_CRASH if is_joined else MutantValue.VALUE
        case ast.BoolOp(op=op):
            yield node, _with(node, op=_SWAPS[type(op)]()), MutantValue.VALUE
        case ast.Constant(value=bool(truth)):
            yield node, ast.Constant(not truth), MutantValue.VALUE
        case ast.Constant(value=int(number) | float(number)):
            yield node, ast.Constant(number + 1), MutantValue.VALUE
        case ast.Constant(value=str(text)):
            # A word alone is mostly the name of a key, a field or a template, and SQL would no longer parse.
            is_prose = " " in text.strip() and not re.match(r"\s*(select|insert|update|delete)\b", text, re.IGNORECASE)
            yield node, ast.Constant(f"{text}X"), MutantValue.TEXT if is_prose else MutantValue.LIKELY_CRASH
        case ast.Call(keywords=keywords):
            worth = (
                MutantValue.VALUE
                if last_name(node) in ("filter", "exclude", "filter_by", "update")
                else MutantValue.TEXT
            )
            for at in range(len(keywords)):
                yield node, _with(node, keywords=keywords[:at] + keywords[at + 1 :]), worth


def _mutable(node: ast.AST) -> Iterator[ast.AST]:
    """Not a docstring, a log line, a type hint, or a part of an f-string, which has no place of its own before 3.12."""
    inner = node.value if isinstance(node, ast.Expr) else node
    is_log = isinstance(inner, ast.Call) and _ONLY_LOGS.fullmatch(ast.unparse(inner.func))
    if is_log or isinstance(node, ast.JoinedStr | ast.arg) or (inner is not node and isinstance(inner, ast.Constant)):
        return
    yield node
    for child in ast.iter_child_nodes(node):
        yield from _mutable(child)


def _in_python(file: str, source: bytes, lines: Collection[int]) -> Iterator[Mutant]:
    starts = [len(b"\xef\xbb\xbf") * source.startswith(b"\xef\xbb\xbf")]
    for row in source[starts[0] :].splitlines(keepends=True):
        starts.append(starts[-1] + len(row))
    for node in _mutable(tree) if (tree := parse(source)) else ():
        for old, new, worth in _faults(node) if getattr(node, "lineno", 0) in lines else ():
            assert isinstance(old, ast.expr | ast.stmt) and old.end_lineno and old.end_col_offset
            span = starts[old.lineno - 1] + old.col_offset, starts[old.end_lineno - 1] + old.end_col_offset
            needs_brackets = not isinstance(new, ast.stmt | ast.Constant | ast.Call) and old is node
            text = f"({ast.unparse(new)})" if needs_brackets else ast.unparse(new)
            yield Mutant(file, old.lineno, worth, source, span, text.encode())


_IN_TEMPLATES = [
    (rb"\{%[-+]? if (?!not )", rb"\g<0>not ", MutantValue.EFFECT),
    (rb"(\{%[-+]? if )not ", rb"\1", MutantValue.EFFECT),
    (rb"\{\{.*?\}\}", b"", MutantValue.VALUE),
    (rb"(?<=>)[ \t]*[A-Z][a-z]+(?=[\w \t,.!]*<)", rb"\g<0>X", MutantValue.TEXT),
]
_IN_SCRIPTS = [
    (rb"\bif \((?=[^!])(.*)\)(?= *\{\s*$)", rb"if (!(\1))", MutantValue.EFFECT),
    (rb"(?<![^\n])[ \t]*(await )?(?!console\.)[\w$]+(\.[\w$]+)*\(.*\);(?=\r?$)", b";", MutantValue.EFFECT),
    (rb" === ", b" !== ", MutantValue.VALUE),
    (rb" !== ", b" === ", MutantValue.VALUE),
    (rb" && ", b" || ", MutantValue.VALUE),
    (rb"(?<=[\w)]) ([<>])= (?=[\w(])", rb" \1 ", MutantValue.VALUE),
    (rb"(?<=[\w)]) \* (?!as )(?=[\w(])", b" + ", MutantValue.VALUE),
    (rb"(?<=[\w)]) - (?=[\w(])", b" + ", MutantValue.VALUE),
    (rb"\btrue\b", b"false", MutantValue.VALUE),
]


def _by_patterns(
    file: str, source: bytes, lines: Collection[int], faults: list[tuple[bytes, bytes, MutantValue]]
) -> Iterator[Mutant]:
    for pattern, replacement, worth in faults:
        for found in re.finditer(pattern, source, re.MULTILINE):
            if (line := source.count(b"\n", 0, found.end()) + 1) in lines:
                yield Mutant(file, line, worth, source, found.span(), found.expand(replacement))


def mutants_in(file: str, source: bytes, lines: Collection[int]) -> list[Mutant]:
    """All that there are for these lines, those that are worth most first."""
    kind = kind_of(file)
    patterns = (
        _IN_SCRIPTS if kind == "script" else _IN_TEMPLATES if kind == "template" or file.endswith(".html") else []
    )
    found = _in_python(file, source, lines) if kind == "python" else _by_patterns(file, source, lines, patterns)
    return sorted({each.text: each for each in found}.values(), key=lambda each: (each.worth, each.line))


def chosen(mutants: list[Mutant], per_line: int) -> list[Mutant]:
    """Each line's best, then each line's second best, and so on. One that likely crashes is left out."""
    by_line: dict[tuple[str, int], list[Mutant]] = {}
    for each in (one for one in mutants if one.worth < MutantValue.LIKELY_CRASH):
        by_line.setdefault((each.file, each.line), []).append(each)
    return [own[nth] for nth in range(per_line) for own in by_line.values() if nth < len(own)]
