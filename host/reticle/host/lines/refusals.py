"""How the project's own functions turn a caller away. A call of one is a guard, whatever it is named."""

import ast
import builtins
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache

from reticle.host.lines.guards import filters_in, is_guards_name
from reticle.host.lines.moves import module_of
from reticle.host.lines.python_code import Statement, last_name, parse

Refusal = tuple[str, frozenset[str]]
"""What is raised or called, with the attributes that its condition reads. It outlasts a move to another function."""
_Function = ast.FunctionDef | ast.AsyncFunctionDef
_DEEPEST = 3
_OWNER = re.compile(r"user|owner|author|tenant|org|account|member|team")
# Libraries have these too, so a method of the project's with such a name is seldom the one that is called.
_COMMON = frozenset("get post put patch delete save create update add remove send read write run close".split())


def _is_a_complaint(refusal: Refusal) -> bool:
    """Such as a ValueError, with which any helper meets input that it cannot work on."""
    return hasattr(builtins, refusal[0]) and refusal[0] != "PermissionError"


def _attributes(test: ast.AST | None) -> frozenset[str]:
    return frozenset(each.attr for each in (ast.walk(test) if test else ()) if isinstance(each, ast.Attribute))


def _refusals_in(node: ast.AST, test: ast.AST | None = None) -> Iterator[Refusal]:
    """`test` is the condition that it stands under."""
    if isinstance(node, ast.Raise) and node.exc and last_name(node.exc) != "NotImplementedError":
        yield last_name(node.exc), _attributes(test)
    elif isinstance(node, ast.Assert):
        yield "AssertionError", _attributes(node.test)
    elif isinstance(node, ast.Expr) and isinstance(call := getattr(node.value, "value", node.value), ast.Call):
        if last_name(call) == "abort" or is_guards_name(last_name(call)):
            yield last_name(call), _attributes(test)
    elif isinstance(node, ast.Call):
        yield from (("a filter", frozenset([each])) for each in filters_in(node) if _OWNER.search(each))
    for child in ast.iter_child_nodes(node):
        yield from _refusals_in(child, node.test if isinstance(node, ast.If) else test)


def _calls(node: ast.AST) -> list[ast.Call]:
    return [each for each in ast.walk(node) if isinstance(each, ast.Call)]


class Refusals:
    """Of one version of the project's Python."""

    def __init__(self, texts: Mapping[str, bytes]) -> None:
        self._texts = {path: text for path, text in texts.items() if path.endswith(".py")}
        self._functions_of, self._named = cache(self._read_functions), cache(self._find)
        self._behind = cache(self._follow)

    def _read_functions(self, path: str) -> list[tuple[_Function, bool]]:
        """Each with whether it is a method."""
        parents = ast.walk(parse(self._texts[path]) or ast.Module([], []))
        pairs = ((each, parent) for parent in parents for each in ast.iter_child_nodes(parent))
        return [(each, isinstance(parent, ast.ClassDef)) for each, parent in pairs if isinstance(each, _Function)]

    def _find(self, name: str) -> list[tuple[str, _Function, bool]]:
        paths = (path for path, text in self._texts.items() if f"def {name}(".encode() in text)
        return [(path, *each) for path in paths for each in self._functions_of(path) if each[0].name == name]

    def _callees(self, path: str, call: ast.Call) -> list[tuple[str, _Function]]:
        name, owner = last_name(call), last_name(call.func.value) if isinstance(call.func, ast.Attribute) else None
        found = [
            (file, function)
            for file, function, is_method in (self._named(name) if name else ())
            if (owner is not None and name not in _COMMON if is_method else owner in (None, module_of(file)))
        ]
        return [each for each in found if each[0] == path and owner in (None, "self")] or found

    def _follow(self, path: str, call: ast.Call, depth: int = _DEEPEST) -> set[Refusal]:
        found = set[Refusal]()
        for file, function in self._callees(path, call) if depth else ():
            found.update(_refusals_in(function))
            deeper = (each for inner in _calls(function) for each in self._behind(file, inner, depth - 1))
            found.update(each for each in deeper if not _is_a_complaint(each))
        return found

    def by_callee(self, path: str, statement: Statement) -> dict[str, set[Refusal]]:
        """A call that stands alone may be there for any error that it raises."""
        alone = statement.node.value if isinstance(statement.node, ast.Expr) else None
        alone = alone.value if isinstance(alone, ast.Await) else alone
        return {
            last_name(call): {each for each in self._behind(path, call) if call is alone or not _is_a_complaint(each)}
            for call in _calls(statement.head)
        }

    def made_by(self, statements: Iterable[tuple[str, Statement]]) -> set[Refusal]:
        """By these statements themselves, or by what they call."""
        found = set[Refusal]()
        for path, each in statements:
            found.update(_refusals_in(each.head, getattr(each.parent and each.parent.node, "test", None)))
            found.update(refusal for call in _calls(each.head) for refusal in self._behind(path, call, _DEEPEST + 1))
        return found
