"""Whether a request has used what a line declared at start-up: a route, a function, a class or a setting.

The agent reports what a framework used. From there, and from each line that a request ran, use spreads by name.
"""

import ast
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import PurePosixPath

from reticle.host.lines.evidence import Evidence, has_any
from reticle.host.lines.moves import module_of
from reticle.host.lines.python_code import Outline, Statement, last_name, outline

Name = tuple[str, str]
"""A file, and a name that it declares."""
_DJANGOS_ROUTES = ("path", "re_path", "url")
_ROUTES = (*_DJANGOS_ROUTES, "Route", "WebSocketRoute", "Mount")
_REGISTERS = re.compile(r"register\w*|include_\w+|mount|add_(\w+_)?(rule|route|resource|view|handler)s?|connect")
_FOR_EVERY_REQUEST = re.compile(r"__\w+__|urlpatterns|app_name|application|app")
_DOTTED = re.compile(r"([\w.]+[.:])?(\w+)")


def is_route(node: ast.AST) -> bool:
    """A route takes an address and a view, unlike other functions that are named `path` or `url`."""
    return isinstance(node, ast.Call) and last_name(node) in _ROUTES and len(node.args) + len(node.keywords) > 1


def _is_entry(node: ast.AST) -> bool:
    return is_route(node) or (isinstance(node, ast.keyword) and (node.arg or "").isupper())


def entries_of(statement: Statement) -> list[ast.AST]:
    """The routes and settings of a statement that declares several. Each is used on its own."""
    return list(filter(_is_entry, ast.walk(statement.head)))


def _outside_entries(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        yield from () if _is_entry(child) else _outside_entries(child)


def _root(node: ast.AST) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return last_name(node)


def _class_of(statement: Statement) -> Statement | None:
    """The outermost class whose body it is part of."""
    found = None
    for each in (statement, *statement.ancestors):
        if isinstance(each.node, ast.ClassDef):
            found = each
        elif each.defines:
            break
    return found


def _variables(statement: Statement) -> set[str]:
    """Those that it sets or changes at the top of a module."""
    node = statement.node
    if statement.scope or not isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr):
        return set()
    changed = [node.value] if isinstance(node, ast.Expr) else node.targets if isinstance(node, ast.Assign) else []
    return statement.binds | {name for name in map(_root, changed) if name.isupper()}


def _config_key(node: ast.AST) -> str | None:
    target = node.targets[0] if isinstance(node, ast.Assign) else None
    if isinstance(target, ast.Subscript) and last_name(target.value) == "config":
        return str(target.slice.value) if isinstance(target.slice, ast.Constant) else None
    return None


class Declarations:
    def __init__(self, evidence: Evidence, read: Callable[[str], bytes | None]) -> None:
        self._evidence, self._read = evidence, read

    @cached_property
    def _files(self) -> dict[str, Outline]:
        paths = (each for each in {*self._evidence.ran, *self._evidence.seed} if each.endswith(".py"))
        return {path: found for path in paths if (found := outline(self._read(path) or b""))}

    @cached_property
    def _declared(self) -> dict[str, dict[str, Statement]]:
        """By name, and then by file."""
        declared: dict[str, dict[str, Statement]] = {}
        for path, found in self._files.items():
            for each in found.statements:
                is_method = each.parent is not None and isinstance(each.parent.node, ast.ClassDef)
                for name in [each.defines] if each.defines and not is_method else _variables(each):
                    declared.setdefault(name, {})[path] = each
        return declared

    @cached_property
    def _imports(self) -> dict[str, dict[str, tuple[str, str]]]:
        """By file and by the name that it binds, the module and the name there. A library's are left out."""
        own = {part.removesuffix(".py") for path in self._files for part in PurePosixPath(path).parts}
        imports: dict[str, dict[str, tuple[str, str]]] = {path: {} for path in self._files}
        for path, found in self._files.items():
            for node in (each.node for each in found.statements):
                for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                    module = (node.module or "") if isinstance(node, ast.ImportFrom) else alias.name
                    if getattr(node, "level", 0) or module.partition(".")[0] in own:
                        imports[path][(alias.asname or alias.name).partition(".")[0]] = (module, alias.name)
        return imports

    def _named(self, name: str, module: str, near: str) -> list[Name]:
        """A package may pass on the names of its modules, so any file will do if none has that module's name."""
        paths, folder = list(self._declared.get(name, ())), PurePosixPath(near).parent
        ending = "/" + module.replace(".", "/")
        fitting = [each for each in paths if f"/{each}".removesuffix(".py").removesuffix("/__init__").endswith(ending)]
        beside = [each for each in fitting if PurePosixPath(each).parent == folder]
        return [(path, name) for path in beside or fitting or paths]

    def _meant_by(self, path: str, node: ast.AST) -> list[Name]:
        imports = self._imports.get(path, {})
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            if path in self._declared.get(node.id, ()):
                return [(path, node.id)]
            module, name = imports.get(node.id, ("", node.id if "*" in imports else ""))
            return self._named(name, module, path)
        if isinstance(node, ast.Attribute) and (node.attr.isupper() or _root(node) in imports):
            owner = last_name(node.value)
            return self._named(node.attr, imports.get(owner, ("", owner))[1], path)
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and (text := _DOTTED.fullmatch(node.value)):
            return self._named(text[2], (text[1] or "")[:-1], path) if text[1] or text[2][0].isupper() else []
        return []

    def _mentions(self, path: str, node: ast.AST) -> set[Name]:
        with suppress(RecursionError):
            return {name for each in _outside_entries(node) for name in self._meant_by(path, each)}
        return set()

    def _in_request(self, path: str, statement: Statement) -> bool:
        """Unit tests, too, run the top of a module merely by importing it."""
        evidence, lines = self._evidence, statement.lines
        return has_any(evidence.checked, path, lines) or (
            statement.is_in_function and has_any(evidence.tested, path, lines)
        )

    def _was_called(self, path: str, function: Statement) -> bool:
        own = range(function.lines.stop, getattr(function.node, "end_lineno", 0) + 1)
        body = getattr(function.node, "body", [])
        is_empty = all(isinstance(getattr(each, "value", each), ast.Pass | ast.Constant) for each in body) and not any(
            isinstance(each, ast.Return) for each in body
        )
        evidence = self._evidence
        is_cached = "cache" in "".join(map(last_name, getattr(function.node, "decorator_list", ())))
        ran = (evidence.ran, evidence.seed, evidence.ever if is_cached else {})
        return is_empty or any(has_any(each, path, own or function.lines) for each in ran)

    def _registered_by(self, path: str, node: ast.AST) -> set[Name]:
        """What a call hands to a framework, to be used later."""
        call = node.value if isinstance(node, ast.Expr) else node
        if not isinstance(call, ast.Call) or not (is_route(call) or _REGISTERS.fullmatch(last_name(call))):
            return set()
        given = [each for each in (*call.args, *call.keywords) if not _is_entry(each)]
        return {name for each in given for name in self._mentions(path, each) if not name[1].isupper()}

    def _is_used(self, name: Name, used: set[Name]) -> bool:
        statement = self._declared.get(name[1], {}).get(name[0])
        if statement and isinstance(statement.node, ast.FunctionDef | ast.AsyncFunctionDef):
            return self._was_called(name[0], statement)
        return name in used or name[1] in self._evidence.settings or bool(_FOR_EVERY_REQUEST.fullmatch(name[1]))

    def _entry_counts(self, path: str, entry: ast.AST, used: set[Name]) -> bool:
        if isinstance(entry, ast.keyword):
            return entry.arg in self._evidence.settings
        if isinstance(entry, ast.Call) and last_name(entry) in _DJANGOS_ROUTES:
            return has_any(self._evidence.routes, path, {entry.lineno, entry.func.end_lineno or 0})
        return all(self._is_used(each, used) for each in self._registered_by(path, entry))

    def _unused(self, path: str, statement: Statement, used: set[Name]) -> str | None:
        node, settings = statement.node, self._evidence.settings
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            return None if self._was_called(path, statement) else f"the function {node.name}"
        if owner := _class_of(statement):
            is_app = any(last_name(each).endswith("AppConfig") for each in getattr(owner.node, "bases", ()))
            is_used = is_app or (path, owner.defines) in used or not settings.isdisjoint(statement.binds)
            if not is_used:
                return f"the class {owner.defines}"
            # The agent marks with `?` each option that it follows, and with `.` each that was used.
            followed = (name for name in statement.binds if (path, f"{owner.defines}?{name}") in used)
            options = (f"{owner.defines}.{name}" for name in followed if statement.parent is owner)
            return min((each for each in options if (path, each) not in used), default=None)
        if key := _config_key(node):
            return None if key in settings else f"the setting {key}"
        if (names := _variables(statement)) and not any(map(is_route, ast.walk(statement.head))):
            return None if any(self._is_used((path, each), used) for each in names) else min(names)
        # Anything else sets up the app as a whole, which every request uses.
        return min((each[1] for each in self._registered_by(path, node) if not self._is_used(each, used)), default=None)

    @cached_property
    def _used(self) -> set[Name]:
        evidence = self._evidence
        used = {(path, name) for path, _, name in (each.rpartition(":") for each in evidence.used)}
        waiting: list[tuple[str, Statement | ast.AST]] = []
        for path, found in self._files.items():
            for each in found.statements:
                at_start = has_any(evidence.ran, path, each.lines)
                if self._in_request(path, each) or (not at_start and has_any(evidence.seed, path, each.lines)):
                    used |= self._mentions(path, each.head).union(*(self._mentions(path, e) for e in entries_of(each)))
                    used |= {(path, outer.defines) for outer in each.ancestors if outer.defines}
                elif at_start:
                    waiting.append((path, each))
                    waiting += [(path, entry) for entry in entries_of(each)]
        while ready := [
            (path, each)
            for path, each in waiting
            if (
                not self._unused(path, each, used)
                if isinstance(each, Statement)
                else self._entry_counts(path, each, used)
            )
        ]:
            done = set(ready)
            waiting = [each for each in waiting if each not in done]
            for path, one in ready:
                used |= self._mentions(path, one.head if isinstance(one, Statement) else one)
        return used

    def unused(self, path: str, statement: Statement) -> str | None:
        """What it declares, unless a request has used that. Its entries are asked about one by one."""
        if self._in_request(path, statement) or isinstance(statement.node, ast.Import | ast.ImportFrom):
            return None
        return self._unused(path, statement, self._used)

    def unused_of_removed(self, path: str, old: Statement) -> str | None:
        """Its line numbers are the old text's, so they say nothing."""
        return self._unused(path, old, self._used)

    def is_entry_used(self, path: str, statement: Statement, entry: ast.AST) -> bool:
        return self._in_request(path, statement) or self._entry_counts(path, entry, self._used)


def is_imported(path: str, texts: list[bytes]) -> bool:
    """Whether one of these files imports it, if only in a function that nothing has called."""
    name = re.escape(module_of(path).encode())
    pattern = re.compile(rb"^[ \t]*(from|import)[ \t][\w \t.,]*\b%b\b" % name, re.MULTILINE)
    return any(map(pattern.search, texts))
