"""Seeded faults in the lines that flows run, and edits that change nothing."""

import ast
import random
import re
from copy import deepcopy
from typing import NamedTuple

SWAPS = {
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Is: ast.IsNot, ast.IsNot: ast.Is, ast.In: ast.NotIn, ast.NotIn: ast.In,
    ast.Lt: ast.GtE, ast.Gt: ast.LtE, ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.FloorDiv: ast.Mult,
    ast.BitOr: ast.BitAnd, ast.And: ast.Or, ast.Or: ast.And,
}  # fmt: skip


class Mutant(NamedTuple):
    file: str
    line: int
    what: str
    text: str


def _with(node, **fields):
    copy = deepcopy(node)
    vars(copy).update(fields)
    return copy


def _faults(node):
    """Pairs of a node and what takes its place."""
    match node:
        case ast.If(test=test) | ast.IfExp(test=test):
            yield test, ast.UnaryOp(ast.Not(), test)
        case ast.Compare(ops=[op]) if type(op) in SWAPS:
            yield node, _with(node, ops=[SWAPS[type(op)]()])
        case ast.BinOp(op=op) | ast.BoolOp(op=op) if type(op) in SWAPS:
            yield node, _with(node, op=SWAPS[type(op)]())
        case ast.Constant(value=bool(value)):
            yield node, ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield node, ast.Constant(value + 1)
        case ast.Constant(value=str(value)):
            yield node, ast.Constant(f"{value}X")
        case ast.Expr(value=ast.Call()) | ast.AugAssign() | ast.Assign(targets=[ast.Attribute() | ast.Subscript()]):
            yield node, ast.Pass()
        case ast.Call(keywords=keywords):
            for at in range(len(keywords)):
                yield node, _with(node, keywords=keywords[:at] + keywords[at + 1 :])


def _spliced(source, node, text):
    rows = source.encode().splitlines(keepends=True)
    start, end = (
        sum(map(len, rows[: line - 1])) + column
        for line, column in ((node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset))
    )
    return (source.encode()[:start] + text.encode() + source.encode()[end:]).decode()


def _in_python(file, source, lines):
    tree = ast.parse(source)
    # The parts of an f-string have no places of their own before Python 3.12.
    skipped = {id(part) for each in ast.walk(tree) if isinstance(each, ast.JoinedStr) for part in ast.walk(each)}
    skipped |= {
        id(each.value) for each in ast.walk(tree) if isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant)
    }
    for node in ast.walk(tree):
        for old, new in _faults(node) if id(node) not in skipped and getattr(node, "lineno", 0) in lines else ():
            text = ast.unparse(new) if isinstance(new, ast.stmt) else f"({ast.unparse(new)})"
            yield Mutant(file, old.lineno, f"{ast.unparse(old)}  =>  {text}", _spliced(source, old, text))


def _in_template(file, source, lines, is_django):
    faults = {
        r"\{\{.*?\}\}": "",
        r"\{% if (?!not )": "{% if not ",
        r"(\{% for .*? in \S+) %\}": r'\1|slice:":1" %}' if is_django else r"\1[:1] %}",
        r"(>\s*[A-Z][a-z]+)(?=[\w\s,.!]*<)": r"\1X",
    }
    for pattern, replacement in faults.items():
        for found in re.finditer(pattern, source):
            if (line := source.count("\n", 0, found.end()) + 1) in lines:
                new = found.expand(replacement)
                yield Mutant(
                    file, line, f"{found[0]}  =>  {new}", source[: found.start()] + new + source[found.end() :]
                )


def mutants(root, lines, count, seed):
    """A sample of all that the operators give."""
    found = []
    for file in sorted(lines):
        source = (root / file).read_text()
        if file.endswith(".py"):
            found += _in_python(file, source, lines[file])
        elif "templates/" in file:
            found += _in_template(file, source, lines[file], (root / "manage.py").exists())
    return random.Random(seed).sample(found, min(count, len(found))), len(found)


def _rewritten(change):
    def rewrite(source):
        for node in list(ast.walk(tree := ast.parse(source))):
            change(node)
        return ast.unparse(ast.fix_missing_locations(tree))

    return rewrite


def _rename_locals(node):
    if isinstance(node, ast.FunctionDef):
        names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
        given = {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
        own = {each.id for each in names if isinstance(each.ctx, ast.Store)} - given
        for each in names:
            each.id += "_renamed" * (each.id in own)


def _turn_branches(node):
    if isinstance(node, ast.If) and node.orelse:
        node.test, node.body, node.orelse = ast.UnaryOp(ast.Not(), node.test), node.orelse, node.body


def _reword_sql(source):
    source = re.sub(r"\b(SELECT|FROM|WHERE|INSERT INTO|VALUES|UPDATE|ORDER BY)\b", lambda word: word[0].lower(), source)
    return source.replace(" JOIN ", " inner join ").replace(".objects.filter(", ".objects.exclude(pk=-1).filter(")


def _wrap_content(source):
    wrapped = r'\1<main class="wide"><section><div class="card">\3</div></section></main>\4'
    return re.sub(r"(\{% block (content|main) %\})(.*?)(\{% endblock)", wrapped, source, flags=re.DOTALL)


HARMLESS = {
    "lines moved": (".py", lambda source: f"# A comment.\n\n\n{source}"),
    "code formatted anew": (".py", lambda source: ast.unparse(ast.parse(source))),
    "variables renamed": (".py", _rewritten(_rename_locals)),
    "branches turned around": (".py", _rewritten(_turn_branches)),
    "SQL reworded": (".py", _reword_sql),
    "new wrappers": (".html", _wrap_content),
    "new classes and inline tags": (
        ".html",
        lambda source: re.sub(
            r"<(p|li|td|h[1-4])>([^<{]*(?:\{\{[^}]*\}\}[^<{]*)*)</", r'<\1 class="new"><span>\2</span></', source
        ),
    ),
    "paragraphs as divs": (".html", lambda source: re.sub(r"<(/?)p\b", r"<\1div", source)),
}
