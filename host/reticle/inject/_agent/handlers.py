"""Reads from a source file which `except` or `suppress` takes an exception, so that no frame has to be kept to see."""

import ast
import builtins
import inspect
import re
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

_MISSING: Any = object()
_BLANKETS = (Exception, BaseException)
_TAKES_MISTAKES = re.compile(r"(Base)?Exception|(Database|Operational|Programming|SQLAlchemy|Postgres)?Error")
# Code that only calls these is asking a question or tidying up, and a failure is one of its answers.
_ASKS = re.compile(
    r"int|float|str|bool|len|list|dict|set|tuple|next|iter|min|max|round|abs|getattr|isinstance|Decimal|UUID|Path|_"
    r"|loads?|[lr]?(split|strip|partition)|lower|upper|replace|index|group|(en|de)code|strp?f?time|fromisoformat|\w*decode"
    r"|first|last|latest|filter|one|cast|resolve|import_module|version|(?!get_or_)(get|parse)\w*|(is|has|to)_\w+"
    r"|close|quit|remove|unlink|rmtree|rmdir|mkdir|makedirs|rollback|seek"
)


class Handler(NamedTuple):
    line: int
    types: list[ast.expr]
    """Empty for a bare `except`."""
    ending: ast.stmt | None


class Block(NamedTuple):
    lines: range
    handlers: list[Handler]
    only_asks: bool


class Catch(NamedTuple):
    line: int
    is_blanket: bool
    only_asks: bool


def _name_of(node: ast.expr) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _only_asks(body: list[ast.stmt]) -> bool:
    for node in (each for statement in body for each in ast.walk(statement)):
        is_stored = isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load)
        if is_stored or (isinstance(node, ast.Call) and not _ASKS.fullmatch(_name_of(node.func))):
            return False
    return True


def _handlers_of(node: ast.AST) -> list[Handler]:
    if isinstance(node, ast.With):
        calls = (each.context_expr for each in node.items if isinstance(each.context_expr, ast.Call))
        return [
            Handler(node.lineno, each.args, None) for each in calls if _name_of(each.func) == "suppress" and each.args
        ]
    return [
        Handler(
            each.lineno,
            each.type.elts if isinstance(each.type, ast.Tuple) else [each.type] if each.type else [],
            each.body[-1],
        )
        for each in getattr(node, "handlers", ())
    ]


class Source:
    def __init__(self, tree: ast.AST) -> None:
        self.raises: set[int] = set()
        """The lines of its `raise` statements."""
        self._blocks: list[Block] = []
        for node in ast.walk(tree):
            if isinstance(node, ast.Raise):
                self.raises.update(range(node.lineno, (node.end_lineno or node.lineno) + 1))
            elif handlers := _handlers_of(node):
                body: list[ast.stmt] = node.body  # type: ignore[attr-defined]
                lines = range(body[0].lineno, (body[-1].end_lineno or body[-1].lineno) + 1)
                self._blocks.append(Block(lines, handlers, _only_asks(body)))
        self._blocks.sort(key=lambda each: len(each.lines))  # The innermost first.

    def wide_handler_around(self, lines: set[int]) -> int | None:
        """The line of one that could swallow a mistake, or a bad statement, in the function that has these lines."""
        for handler in (each for block in self._blocks if not lines.isdisjoint(block.lines) for each in block.handlers):
            is_wide = not handler.types or any(_TAKES_MISTAKES.fullmatch(_name_of(each)) for each in handler.types)
            if is_wide and handler.line in lines and not isinstance(handler.ending, ast.Raise):
                return handler.line
        return None

    def catch_of(self, error: BaseException, line: int, function_line: int, names: dict[str, Any]) -> Catch | None:
        """In the function that begins at `function_line`. None if the exception leaves it, or becomes another."""
        for block in (each for each in self._blocks if line in each.lines and each.lines.start > function_line):
            for handler in block.handlers:
                meanings = [_meaning(each, names) for each in handler.types]
                if handler.types and not any(map(_takes, [error] * len(meanings), handler.types, meanings)):
                    continue
                if not isinstance(handler.ending, ast.Raise):
                    is_blanket = not meanings or any(each is blanket for each in meanings for blanket in _BLANKETS)
                    return Catch(handler.line, is_blanket, block.only_asks)
                if handler.ending.exc:
                    return None
                break
        return None


def _meaning(node: ast.expr, names: dict[str, Any]) -> Any:
    """None of the app's code is run to find it."""
    if isinstance(node, ast.Name):
        return names.get(node.id, vars(builtins).get(node.id, _MISSING))
    if isinstance(node, ast.Attribute) and (owner := _meaning(node.value, names)) is not _MISSING:
        return inspect.getattr_static(owner, node.attr, _MISSING)
    return _MISSING


def _takes(error: BaseException, node: ast.expr, meaning: Any) -> bool:
    if issubclass(type(meaning), type | tuple):
        return isinstance(error, meaning)
    # What is neither known nor named like a class may be any list of them.
    name = _name_of(node)
    return not name[:1].isupper() or name.isupper() or any(each.__name__ == name for each in type(error).__mro__)


@lru_cache(maxsize=512)
def source_of(filename: str) -> Source:
    try:
        return Source(ast.parse(Path(filename).read_bytes()))
    except (OSError, SyntaxError, ValueError):
        return Source(ast.Module([], []))
