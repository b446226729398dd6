"""Python's definitions and edits."""

import ast
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from reticle.host.diff.languages.model import Branch, Definition, Edit, SideName, in_order, tokens_of
from reticle.host.diff.languages.python_terms import alteration, terms_in
from reticle.host.lines.declarations import entries_of, is_route
from reticle.host.lines.moves import Mentions
from reticle.host.lines.python_change import PythonChange, Versions, is_exit, python_change
from reticle.host.lines.python_code import Statement, last_name, names_in, outline, stored_in

_QUERY = "query"
_HOLDS_A_QUERY = re.compile(r"(GET|args|values|params|query)$")
_HOLDS_INPUTS = re.compile(rf"{_HOLDS_A_QUERY.pattern}|(POST|FILES|form|files|json|body|payload|data)$")
_PLAIN_TYPES = frozenset("str int float bool list date datetime Annotated Optional Query Literal".split())
# So many libraries have these methods that a call by the name says nothing about whose it is.
_COMMON_METHODS = frozenset(
    "get post put create update delete save clean filter add send list run render dispatch".split()
)
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_IMPORTS = (ast.Import, ast.ImportFrom)
_LONGEST_CONSTANT = 400


def _text(node: ast.AST) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _constants(heads: Iterable[ast.AST]) -> tuple[str, ...]:
    nodes = sorted(
        (each for head in heads for each in ast.walk(head) if isinstance(each, ast.Constant)),
        key=lambda each: (each.lineno, each.col_offset),
    )
    values = (str(each.value) for each in nodes if type(each.value) in (str, int, float))
    return in_order(each for each in values if each.strip() and len(each) <= _LONGEST_CONSTANT)


def _input_read_by(node: ast.AST) -> tuple[str, str] | None:
    """Its name, and that of what holds it."""
    match node:
        case ast.Call(func=ast.Attribute(value=holder, attr="get" | "getlist" | "pop"), args=[key, *_]):
            pass
        case ast.Subscript(value=holder, slice=key, ctx=ast.Load()) | ast.Compare(left=key, comparators=[holder]):
            pass
        case ast.Call(args=[ast.Name(id="request"), key]) if name := _text(key):
            return name, _QUERY
        case _:
            return None
    return (name, last_name(holder)) if (name := _text(key)) and _HOLDS_INPUTS.search(last_name(holder)) else None


def _inputs_of(statement: Statement) -> Iterator[tuple[str, str]]:
    node = statement.node
    yield from filter(None, map(_input_read_by, ast.walk(statement.head)))
    if isinstance(node, _FUNCTIONS) and node.decorator_list:  # FastAPI fills them from the request.
        typed = (each for each in node.args.args if each.annotation and each.arg != "request")
        yield from ((each.arg, _QUERY) for each in typed if names_in(each) <= _PLAIN_TYPES)
    elif statement.scope and not statement.is_in_function and not statement.defines:
        is_field = isinstance(node, ast.AnnAssign) or "Field" in last_name(getattr(node, "value", node))
        declared = sorted(statement.binds) if is_field and "ClassVar" not in names_in(node) else []
        yield from ((name, "form") for name in (_constants([node]) if statement.binds == {"fields"} else declared))


def _inputs(statements: list[Statement]) -> tuple[dict[str, set[str]], frozenset[str]]:
    """And those of them that an address may hold."""
    inputs, query = dict[str, set[str]](), set[str]()
    for each in statements:
        for name, holder in (pair for pair in _inputs_of(each) if re.fullmatch(r"[\w-]+", pair[0])):
            inputs.setdefault(name, {name}).update(stored_in(each.head))
            query |= {name} if _HOLDS_A_QUERY.search(holder) else set()
    return inputs, frozenset(query)


def _mentions(heads: Iterable[ast.AST]) -> frozenset[str]:
    nodes = [each for head in heads for each in ast.walk(head)]
    texts = (tokens_of(text) for each in nodes if (text := _text(each)))
    return frozenset(chain(map(last_name, nodes), *texts)) - {""}


def _definition(path: str, name: str, statements: list[Statement], entries: list[ast.AST]) -> Definition:
    first, heads = statements[0], [each.head for each in statements]
    is_function, mentions = isinstance(first.node, _FUNCTIONS), frozenset() if entries else _mentions(heads)
    inputs, query = _inputs(statements)
    return Definition(
        path, name, "function" if is_function else "import" if isinstance(first.node, _IMPORTS) else "declaration",
        lines=frozenset(line for each in statements for line in each.lines).difference(*map(_span, entries)),
        names=frozenset(first.binds) - (_COMMON_METHODS if first.scope else set()),
        mentions=mentions,
        quoted=mentions.difference(*map(names_in, heads)),
        terms=frozenset[str]().union(*map(terms_in, heads)),
        constants=_constants(heads),
        inputs=inputs,
        query=query,
        owner=first.scope[1:],
        is_registered=bool(first.scope or getattr(first.node, "decorator_list", None)) or not first.binds,
    )  # fmt: skip


def _span(node: ast.AST) -> range:
    return range(getattr(node, "lineno", 0), getattr(node, "end_lineno", 0) + 1)


def _route_entry(path: str, entry: ast.Call) -> Definition:
    names = frozenset(text for each in entry.keywords if each.arg == "name" and (text := _text(each.value)))
    address = "".join(_constants(entry.args[:1]))
    lines, mentions = frozenset(_span(entry)), _mentions([*entry.args[1:], *entry.keywords]) - names | names_in(entry)
    return Definition(
        path, f"<route {address}>", "declaration", lines, names, mentions, path=address, is_registered=True
    )


def _conditions_before(statement: Statement, others: list[Statement]) -> list[Statement]:
    """The nearest first: those around it, and those that may leave its function before it."""
    around = [each for each in statement.ancestors if each.scope == statement.scope and not each.defines]
    exits = [
        each
        for each in others
        if each.scope == statement.scope
        and each.lines.start < statement.lines.start
        and isinstance(each.node, ast.If)
        and is_exit(each.node.body[-1])
    ]
    return [*around, *reversed(exits)]


def _readers(statement: Statement, others: list[Statement]) -> list[Statement]:
    later = (each for each in others if each.scope == statement.scope and each.lines.start > statement.lines.start)
    return [each for each in later if statement.is_in_function and statement.binds & names_in(each.head)][:2]


def _branch(statement: Statement) -> Branch | None:
    node = statement.node
    if not (isinstance(node, ast.If) and statement.is_in_function) or node.body[0].lineno in statement.lines:
        return None
    after = statement.siblings[statement.siblings.index(node) + 1 :] if is_exit(node.body[-1]) else []
    taken, passed = (
        frozenset(line for each in body for line in _span(each)) for body in (node.body, node.orelse or after)
    )
    is_in_loop = any(isinstance(each.node, ast.For | ast.AsyncFor | ast.While) for each in statement.ancestors)
    return Branch(taken, passed, is_in_loop)


def _variables(statement: Statement) -> set[str]:
    function = next((each.node for each in statement.ancestors if each.defines), statement.node)
    return stored_in(function) | {each.arg for each in ast.walk(function) if isinstance(each, ast.arg)}


class _Edits:
    def __init__(self, change: PythonChange) -> None:
        self._change = change
        self._predecessor = {new: old for old, new in change.successor.items()}
        self._texts = {"base": {each.text for each in change.added}, "work": {each.text for each in change.gone}}
        self._new_path = {old.path: path for path, (old, _) in change.files.items()}

    def _place_of_removed(self, old: Statement) -> str:
        change, file = self._change, self._change.file_of[old]
        kept = [each for each in file.outline.statements if each in change.successor]
        alike = [each for each in kept if each.scope == old.scope] or kept
        nearest = min(alike, key=lambda each: abs(each.lines.start - old.lines.start - 0.5), default=None)
        if not nearest:
            return f"{self._new_path.get(file.path, file.path)}:{old.lines.start}"
        new = change.successor[nearest]
        return f"{change.file_of[new].path}:{new.lines.start}"

    def _altered(self, new: Statement) -> str:
        old = self._predecessor.get(new)
        if not old or old.text == new.text:
            return ""
        was, now = (getattr(each.node, "body", [])[:1] for each in (old, new))
        if isinstance(new.node, ast.If) and list(map(ast.dump, was)) != list(map(ast.dump, now)):
            return ""  # Its branches may have been turned around with it.
        return alteration(old.head, new.head, _variables(old) & _variables(new))

    def _terms(self, statement: Statement) -> frozenset[str]:
        node = statement.node
        if isinstance(node, ast.ImportFrom):  # A name that now comes from another library may be another thing.
            return frozenset(
                f"{each.asname or each.name} from {(node.module or '').partition('.')[0]}" for each in node.names
            )
        return frozenset() if isinstance(node, ast.Import) else terms_in(statement.head)

    def of(self, statement: Statement, side: SideName) -> Edit:
        file, is_new = self._change.file_of[statement], side == "work"
        conditions = [each.head for each in _conditions_before(statement, file.outline.statements)]
        readers = [each.head for each in _readers(statement, file.outline.statements)]
        rows = file.outline.rows[statement.lines.start - 1 : statement.lines.stop - 1]
        return Edit(
            side, file.path, statement.lines, " ".join(b" ".join(rows).decode(errors="replace").split()),
            source=f"{file.path}:{statement.lines.start}" if is_new else self._place_of_removed(statement),
            terms=self._terms(statement),
            constants=_constants([statement.head]),
            guards=in_order(value for head in conditions for value in _constants([head])),
            conditions=" ".join(sorted({name for head in (*conditions, *readers) for name in _mentions([head])})),
            branch=None if statement.text in self._texts[side] else _branch(statement),
            altered=self._altered(statement) if is_new else "",
            has_successor=statement in self._change.successor,
        )  # fmt: skip


class Python:
    def _definitions(self, path: str, statements: list[Statement]) -> Iterator[Definition]:
        groups: dict[str, list[Statement]] = {}
        for each in statements:
            at_top = f"{'/'.join(sorted(each.binds))}<{each.lines.start}>"
            name = f"{each.scope}.{each.defines}"[1:] if each.defines else each.scope[1:] or at_top
            groups.setdefault(name, []).append(each)
        for name, own in groups.items():
            entries = [entry for each in own for entry in entries_of(each) if is_route(entry)]
            yield _definition(path, name, own, entries)
            yield from (_route_entry(path, each) for each in entries if isinstance(each, ast.Call))

    def definitions(self, path: str, text: bytes) -> list[Definition]:
        return list(self._definitions(path, found.statements)) if (found := outline(text)) else []

    def edits(self, versions: dict[str, Versions], mentions: Mentions) -> list[Edit]:
        edits = _Edits(change := python_change(versions, mentions))
        return [*(edits.of(each, "work") for each in change.added), *(edits.of(each, "base") for each in change.gone)]
