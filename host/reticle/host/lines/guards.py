"""What in a Python statement keeps someone or something out. A flow that gets past a guard shows nothing of it."""

import ast
import re
from collections.abc import Iterator

from reticle.host.lines.declarations import is_route
from reticle.host.lines.python_code import last_name, names_in
from reticle.host.lines.renames import PASSIVE_DECORATORS

_GUARD = re.compile(
    r"(^|_)(login|can|perm(ission)?|auth|authenticat\w+|authori[sz]\w+|csrf|staff|superuser|required?|ensure|check|verify"
    r"|validat(e|or)|guard|protect|forbid|deny|allowed|passes|throttle|secur(e|ity)|escape|sanitize|assert|raise_(for|if|unless|exception)|full_clean)s?(_|$)"
)
_FILTERS = ("filter", "exclude", "filter_by", "where", "get_object_or_404", "get_list_or_404")
_ROUTING = re.compile(r"route|api_route|get|post|put|patch|delete|csrf_exempt|as_view|include|cache_page")
_SQL_CONDITION = re.compile(r"\b(?:where|and)\s+\(?(?:\w+\.)?(\w+)\s*(?:[=<>!]|in\b|is\b)", re.IGNORECASE)
_SQL = re.compile(r"\b(select|update|delete)\b", re.IGNORECASE)


def is_guards_name(name: str) -> bool:
    return bool(_GUARD.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()))


def _spelt(node: ast.AST) -> str:
    is_text = isinstance(node, ast.Constant) and re.fullmatch(r"[\w.]+\.\w+", str(node.value))
    return str(getattr(node, "value", "")).rpartition(".")[2] if is_text else last_name(node)


def _wrappers(node: ast.AST) -> Iterator[str]:
    """Decorators, and the calls around a route's view."""
    around = list(getattr(node, "decorator_list", ()))
    if isinstance(node, ast.Call) and is_route(node):
        view = node.args[1] if len(node.args) > 1 else None
        while isinstance(view, ast.Call):
            around.append(view)
            view = view.args[0] if view.args else None
    for each in around:
        if not _ROUTING.fullmatch(name := last_name(each)) and not PASSIVE_DECORATORS.fullmatch(name):
            yield name
            yield from filter(is_guards_name, names_in(each))


def guards_in(head: ast.AST) -> set[str]:
    """By name."""
    found = set(_wrappers(head))
    if isinstance(head, ast.Expr) and last_name(head.value).endswith("_or_404"):
        found.add(last_name(head.value))
    for node in ast.walk(head):
        listed = [*getattr(node, "elts", ()), *getattr(node, "bases", ())]
        found.update(filter(is_guards_name, map(_spelt, [*listed, node] if isinstance(node, ast.Call) else listed)))
        if isinstance(node, ast.Call) and last_name(node) in ("Depends", "Security"):
            found.update(name for name in map(last_name, node.args) if is_guards_name(name) or "user" in name)
        if isinstance(node, ast.keyword) and is_guards_name(node.arg or ""):
            found.add(node.arg or "")
        if isinstance(node, ast.If | ast.IfExp):
            found.update(filter(is_guards_name, names_in(node.test)))
    return found


def _conditions(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Call) and (last_name(node) in _FILTERS or ast.unparse(node.func).endswith("objects.get")):
        for part in (each for given in (*node.args, *node.keywords) for each in ast.walk(given)):
            if isinstance(part, ast.keyword) and part.arg:
                yield part.arg
            elif isinstance(part, ast.Compare):
                yield last_name(part.left)
    elif isinstance(node, ast.comprehension):
        yield from (each.attr for test in node.ifs for each in ast.walk(test) if isinstance(each, ast.Attribute))
    elif isinstance(node, ast.Constant) and isinstance(node.value, str) and _SQL.search(node.value):
        yield from _SQL_CONDITION.findall(node.value)


def filters_in(head: ast.AST) -> set[str]:
    """The fields that it narrows a query or a list by."""
    fields = (each.lower().partition("__")[0] for node in ast.walk(head) for each in _conditions(node))
    return {each.removesuffix("_id") for each in fields} - {"", "id", "pk"}
