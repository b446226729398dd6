"""Finds the names that a change only replaces, and gives the old code the new ones."""

import ast
import re
from collections.abc import Iterator

from reticle.host.lines.moves import Mentions
from reticle.host.lines.python_code import DEFINITIONS, last_name, names_in

_ALIKE = 0.6
_BY_CONVENTION = re.compile(r"__\w+__|urlpatterns|app_name|application|app|handler\d+|Command|Meta|Config|Media")
_HOLDS_SETTINGS = re.compile(r"settings|conf")
PASSIVE_DECORATORS = re.compile(
    r"(static|class|abstract)method|(cached_)?property|[gs]etter|(lru_)?cache|dataclass|override|overload|final|wraps"
    r"|deprecated|(async)?contextmanager"
)


def is_setting(path: str, name: str) -> bool:
    return name.isupper() and bool(_HOLDS_SETTINGS.search(path))


def is_unused(mentions: Mentions, path: str, name: str, node: ast.AST, owner: ast.AST | None) -> bool:
    """Whether nothing asks for what `node` bound by that name: no code of the project's, and no framework."""
    if _BY_CONVENTION.fullmatch(name) or is_setting(path, name):
        return False
    if any(
        last_name(each).endswith(("AppConfig", "Model"))
        for each in getattr(node, "bases", ())
        if last_name(each) != "BaseModel"
    ):
        return False  # Django finds these by their base.
    if isinstance(owner, ast.ClassDef):
        is_called_by_name = bool(owner.bases or owner.decorator_list) or not isinstance(node, DEFINITIONS)
        return (name.startswith("_") or not is_called_by_name) and not mentions.anywhere(name)
    return not (mentions.anywhere(name) if is_registered(node) else mentions.of_global(path, name))


def is_registered(node: ast.AST) -> bool:
    return any(not PASSIVE_DECORATORS.fullmatch(last_name(each)) for each in getattr(node, "decorator_list", ()))


def rename(tree: ast.AST, names: dict[str, str], fields: tuple[str, ...] = ("id", "attr", "name")) -> None:
    for node in ast.walk(tree) if names else ():
        for field in fields:
            if (name := getattr(node, field, None)) in names:
                setattr(node, field, names[name])


def _members(owner: ast.AST) -> dict[str, ast.AST]:
    members: dict[str, ast.AST] = {}
    for node in getattr(owner, "body", ()):
        if isinstance(node, DEFINITIONS):
            members[node.name] = node
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            members[node.targets[0].id] = node
    return members


def _likeness(old: ast.AST, new: ast.AST) -> float:
    if type(old) is not type(new):
        return 0
    if isinstance(old, ast.Assign) and isinstance(new, ast.Assign):
        return ast.dump(old.value) == ast.dump(new.value)
    before, after = ({row.strip() for row in ast.unparse(each).split("\n")} for each in (old, new))
    return len(before & after) / max(len(before) - 1, len(after) - 1, 1)


def renamed_members(mentions: Mentions, path: str, old: ast.AST, new: ast.AST) -> Iterator[tuple[str, str]]:
    """Of a module or a class. While anything still uses the old name, it is no mere rename."""
    before, after = _members(old), _members(new)
    came = sorted(after.keys() - before.keys() - names_in(old))
    for name, node in before.items():
        if name in after:
            if isinstance(node, ast.ClassDef):
                yield from renamed_members(mentions, path, node, after[name])
        elif came:
            likeness, other = max((_likeness(node, after[each]), each) for each in came)
            is_free = not _BY_CONVENTION.fullmatch(other) and not is_setting(path, other)
            if likeness >= _ALIKE and is_free and is_unused(mentions, path, name, node, old):
                came.remove(other)
                yield name, other


def _own_variables(function: ast.AST, other: ast.AST) -> list[str]:
    """Those that `other` lacks, in the order of their first binding. A caller may know a parameter's name."""
    nodes = list(ast.walk(function))
    taken = {each.id for each in ast.walk(other) if isinstance(each, ast.Name)}
    taken |= {each.arg for each in (*nodes, *ast.walk(other)) if isinstance(each, ast.arg)}
    taken |= {name for each in nodes if isinstance(each, ast.Global | ast.Nonlocal) for name in each.names}
    stored = (each.id for each in nodes if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store))
    return [name for name in dict.fromkeys(stored) if name not in taken]


def rename_variables(old: ast.AST, new: ast.AST) -> None:
    """A function does the same under any new names for its variables, so a wrong pairing hides no change."""
    after = _members(new)
    for name, node in _members(old).items():
        if isinstance(node, ast.ClassDef) and name in after:
            rename_variables(node, after[name])
        elif isinstance(node, DEFINITIONS) and name in after:
            went, came = _own_variables(node, after[name]), _own_variables(after[name], node)
            if len(went) == len(came) and "locals" not in names_in(node):
                rename(node, dict(zip(went, came, strict=True)), ("id",))
