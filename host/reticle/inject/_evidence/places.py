"""Which of the project's files and lines some code belongs to."""

import inspect
import sys
from functools import cache, lru_cache
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from reticle._project import Project
from reticle.inject._evidence.protocol import Handler

_NOT_THE_APP = (str(Path(__file__).parents[2]), str(Path(inspect.__file__).parent), "<")


@lru_cache(maxsize=8192)
def project_file(root: Path, filename: str) -> str | None:
    return None if filename.startswith(_NOT_THE_APP) else Project(root).relative(Path(filename).resolve())


def calling_line(root: Path) -> str | None:
    """The innermost line of the project's on the stack."""
    frame: FrameType | None = sys._getframe(1)
    # SQLAlchemy's async driver runs in a greenlet, and the caller waits in its parent.
    greenlet = sys.modules["greenlet"].getcurrent() if "greenlet" in sys.modules else None
    while frame:
        if file := project_file(root, frame.f_code.co_filename):
            return f"{file}:{frame.f_lineno}"
        frame = frame.f_back
        if frame is None and greenlet and (greenlet := greenlet.parent):
            frame = greenlet.gr_frame
    return None


def handler_of(root: Path, view: Any, method: str) -> tuple[Handler, str]:
    """Its name and place, and its module."""
    owner = getattr(view, "view_class", view)
    function = inspect.unwrap(getattr(owner, method.lower(), owner) if inspect.isclass(owner) else owner)
    name = getattr(function, "__qualname__", type(function).__name__)
    code = getattr(function, "__code__", None)
    file = code and project_file(root, code.co_filename)
    handler = Handler(name=name, file=file, line=code.co_firstlineno) if code and file else Handler(name=name)
    return handler, owner.__module__


@cache
def files_behind(root: Path, module_name: str) -> frozenset[str]:
    """A module of the project's, and those that it imports from."""
    files, waiting, seen = set(), [module_name], {module_name}
    while waiting:
        module = sys.modules.get(waiting.pop())
        file = project_file(root, getattr(module, "__file__", None) or "<")
        if not file:
            continue
        files.add(file)
        for value in list(vars(module).values()):
            # Only by type: a lazy object would run the app's code if it were asked.
            kind = type(value)
            is_named = issubclass(kind, type) or kind is type(files_behind.__wrapped__)
            name = value.__name__ if issubclass(kind, ModuleType) else (value if is_named else kind).__module__
            if name not in seen:
                seen.add(name)
                waiting.append(name)
    return frozenset(files)
