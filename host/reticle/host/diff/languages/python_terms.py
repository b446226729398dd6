"""What decides the effect of a Python statement, as opposed to how it is spelt."""

import ast
import re
from collections.abc import Iterator

from reticle.host.diff.languages.model import terms_of_text
from reticle.host.lines.python_code import last_name

_ONLY_SPELLING = frozenset(
    """format join append extend add update get pop setdefault items keys values copy list dict tuple str len map zip
    range enumerate isinstance hasattr getattr super bool any all sum next iter partial suppress cast objects pk id
    select_related prefetch_related count exists staticmethod classmethod property KeyError self cls GET""".split()
)
_ARITHMETIC = {ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Pow: "**", ast.USub: "-"}
_TESTS = {
    ast.Eq: "==", ast.NotEq: "==", ast.Is: "is", ast.IsNot: "is", ast.In: "in", ast.NotIn: "in",
    ast.Lt: "<", ast.LtE: "<", ast.Gt: "<", ast.GtE: "<",
}  # fmt: skip
_SAYS_NOTHING = re.compile(r"_?log(ger|ging)?\.(debug|info)|print|super", re.IGNORECASE)
_HINTS = ("annotation", "returns", "type_params", "format_spec")
CONDITION = "a condition with "


def _nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Without type hints, log lines and the arguments of `super`."""
    if isinstance(node, ast.Call) and _SAYS_NOTHING.fullmatch(ast.unparse(node.func)):
        return
    yield node
    for name, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and name not in _HINTS:
                yield from _nodes(child)


def _atoms(test: ast.expr) -> Iterator[str]:
    """The same for a condition and for its negation."""
    if isinstance(test, ast.BoolOp):
        yield from (atom for each in test.values for atom in _atoms(each))
    elif isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        yield from _atoms(test.operand)
    elif isinstance(test, ast.Compare):
        yield from (CONDITION + _TESTS[type(each)] for each in test.ops)
    elif not isinstance(test, ast.Call | ast.Constant):
        yield CONDITION + (last_name(test) or "a value")


def _own_terms(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Constant(value=str(text)):
            yield from terms_of_text(text)
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            yield str(number)
        case ast.Attribute(attr=name) | ast.Call(func=ast.Name(id=name)) if not name.startswith("_"):
            yield name
        case ast.keyword(arg=str(name)):
            yield name
        case ast.Name(id=name, ctx=ast.Load()) if name[0].isupper():
            yield name
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield from map(last_name, node.decorator_list)
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.UnaryOp(op=op) if type(op) in _ARITHMETIC:
            yield _ARITHMETIC[type(op)]
        case ast.Raise():
            yield "raise"
        case ast.Await():
            yield "await"


def _tests_in(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.If | ast.IfExp | ast.While | ast.Assert):
        return [node.test]
    if isinstance(node, ast.comprehension):
        return node.ifs
    return node.values[:-1] if isinstance(node, ast.BoolOp) else [node] if isinstance(node, ast.Compare) else []


def terms_in(head: ast.AST) -> frozenset[str]:
    nodes = list(_nodes(head))
    atoms = {atom for node in nodes for test in _tests_in(node) for atom in _atoms(test)}
    return frozenset({term for node in nodes for term in _own_terms(node)} - _ONLY_SPELLING - {""} | atoms)


def _is_reworded(was: object, now: object) -> bool:
    return isinstance(was, str) and isinstance(now, str) and " " in was and terms_of_text(was) == terms_of_text(now)


def _other_arguments(before: list[ast.AST], after: list[ast.AST]) -> str:
    """Of a call that both have once. An argument may be a default, or a variable, and so be no term."""

    def counts(nodes: list[ast.AST]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for call in (each for each in nodes if isinstance(each, ast.Call)):
            found.setdefault(last_name(call), []).append(len(call.args) + len(call.keywords))
        return found

    was, now = counts(before), counts(after)
    differing = (name for name in was if len(was[name]) == len(now.get(name, ())) == 1 and was[name] != now[name])
    return next(
        (f"`{name}` is given {now[name][0]} of its arguments, and was given {was[name][0]}" for name in differing), ""
    )


def alteration(old: ast.AST, new: ast.AST, variables: set[str]) -> str:
    """Of two statements of one shape, the part that differs. `variables` are those that both functions have."""
    operators = (ast.cmpop, ast.boolop, ast.operator, ast.unaryop)
    before, after = ([each for each in _nodes(head) if not isinstance(each, operators)] for head in (old, new))
    if list(map(type, before)) != list(map(type, after)):
        return _other_arguments(before, after)
    for was, now in zip(before, after, strict=True):
        if isinstance(was, ast.Constant) and isinstance(now, ast.Constant):
            differs = repr(was.value) != repr(now.value) and not _is_reworded(was.value, now.value)
        elif isinstance(was, ast.Name) and isinstance(now, ast.Name):
            differs = was.id != now.id and {was.id, now.id} <= variables
        else:
            ops = (
                [type(each) for each in ast.iter_child_nodes(node) if isinstance(each, operators)]
                for node in (was, now)
            )
            differs = next(ops) != next(ops)
        if differs:
            return f"`{ast.unparse(was)[:60]}` became `{ast.unparse(now)[:60]}`"
    return ""
