"""Which of the project's files and lines some code belongs to."""

import inspect
import os
import sys
from contextvars import ContextVar
from functools import cache, lru_cache
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any
from urllib.parse import unquote, urlsplit

from reticle._project import Project
from reticle.inject._agent.protocol import Handler

_NOT_THE_APP = (
    *(f"{folder}{os.sep}" for folder in (Path(__file__).parents[2], Path(os.__file__).parent)),
    *(f"{Path(sys.prefix, folder)}{os.sep}" for folder in ("bin", "Scripts")),
    "<",
)
# Whatever lies beyond these frames is what started the server, and not what asked for this work.
_EDGES = ("asyncio/events.py", "asyncio/runners.py", "asgiref/sync.py", "/manage.py")
_OF_A_QUEUE = (
    "/huey/storage.py", "/huey/contrib/sql_huey.py", "/kombu/", "/celery/backends/", "/django_celery_results/",
    "/django_tasks_db/backend.py", "/django_tasks_db/models.py",
)  # fmt: skip
_ENQUIRERS = ("ctypes", "platform", "uuid", "multiprocessing")
EDGE, HOUSEKEEPING = "<edge>", "<housekeeping>"
HANDED_FROM: ContextVar[str | None] = ContextVar("reticle_handed_from", default=None)
"""The line that passed this work to another thread."""


@lru_cache(maxsize=8192)
def project_file(root: Path, filename: str) -> str | None:
    if filename.startswith(_NOT_THE_APP) or "site-packages" in filename:
        return None
    if filename.endswith((".pyx", ".pxi")) and not Path(filename).exists():  # Cython names them as it built them.
        return None
    return Project(root).relative(Path(filename).resolve())


class _Places(dict[str, str | None]):
    """By a code object's file. A plain table, because it is read for each frame of each statement."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def __missing__(self, filename: str) -> str | None:
        path = f"/{filename}".replace(os.sep, "/")
        place = EDGE if path.endswith(_EDGES) else project_file(self._root, filename)
        self[filename] = place or (HOUSEKEEPING if any(part in path for part in _OF_A_QUEUE) else None)
        return self[filename]


_places = cache(_Places)


def caller(root: Path) -> str | None:
    """The innermost line of the project's on the stack, or `HOUSEKEEPING` for what a queue does for itself."""
    places, frame = _places(root), sys._getframe(1).f_back
    # SQLAlchemy's async driver runs in a greenlet, and the caller waits in its parent.
    greenlet = sys.modules["greenlet"].getcurrent() if "greenlet" in sys.modules else None
    while frame:
        if place := places[frame.f_code.co_filename]:
            if place is EDGE:
                break
            return place if place is HOUSEKEEPING else f"{place}:{frame.f_lineno}"
        frame = frame.f_back
        if frame is None and greenlet and (greenlet := greenlet.parent):
            frame = greenlet.gr_frame
    return HANDED_FROM.get()


def calling_line(root: Path) -> str | None:
    line = caller(root)
    return None if line is HOUSEKEEPING else line


def asker(*passed_over: str) -> FrameType | None:
    """The frame that called a hooked function. `passed_over` are modules that only pass such a call on."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_globals.get("__name__", "").startswith(("reticle.inject.", *passed_over)):
        frame = frame.f_back
    return frame


def is_pythons_own_enquiry() -> bool:
    """The standard library runs programs to learn of the machine, which is no work of the app's."""
    frame = asker("subprocess")
    return bool(frame and frame.f_globals.get("__name__", "").startswith(_ENQUIRERS))


def sqlite_file(name: Any) -> str | None:
    """None for a database in memory."""
    text = os.fsdecode(name)
    is_uri = text.startswith("file:")
    path = unquote(urlsplit(text).path) if is_uri else text
    return None if path in ("", ":memory:") or (is_uri and "mode=memory" in text) else os.path.realpath(path)


def is_projects(root: Path, frame: FrameType | None) -> bool:
    return bool(frame and project_file(root, frame.f_code.co_filename))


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
