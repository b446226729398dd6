"""Records which of the project's lines run, and in which unit. It is on only on a stage."""

import atexit
import sys
import threading
from collections.abc import Callable, Iterable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

from reticle.inject._agent.places import project_file

Ran = set[tuple[str, int]]
_IS_FUNCTION = 1
_TOOL_IDS = (4, 3)

is_on = False
outside: Ran = set()
"""What ran in no unit, or while a module was imported. Every flow rests on it."""
called_outside: set[str] = set()
on_exception: Callable[[FrameType, Any], None] | None = None
"""It shares the one trace function that there is."""
_root = Path()
_own_lines: Callable[[], Ran | None]
_monitoring: Any = getattr(sys, "monitoring", None)


class _Importing(threading.local):
    depth = 0
    is_quiet = False


class _Tracers(dict[str, Any]):
    """By a code object's file. A plain table, because it is read at each call of any function."""

    def __missing__(self, filename: str) -> Any:
        self[filename] = None  # The question itself calls functions.
        if filename.endswith(".py") and project_file(_root, filename):
            self[filename] = _on_line
        return self[filename]


_importing, _tracers = _Importing(), _Tracers()


def note(filename: str, numbers: Iterable[int]) -> None:
    """For a template."""
    own = _own_lines()
    (outside if own is None else own).update((filename, each) for each in numbers)


def text_lines(first: int, text: str) -> list[int]:
    return [first + at for at, row in enumerate(text.split("\n")) if row.strip()]


def is_projects(filename: str) -> bool:
    return is_on and bool(project_file(_root, filename))


def _ran(code: CodeType, line: int) -> None:
    own = None if _importing.depth else _own_lines()
    if own is None and code.co_flags & _IS_FUNCTION and code.co_name[0] != "<":
        called_outside.add(code.co_filename)
    (outside if own is None else own).add((code.co_filename, line))


def _on_line(frame: FrameType, event: str, argument: object) -> Any:
    if event == "line":
        _ran(frame.f_code, frame.f_lineno)
    elif event == "exception" and on_exception:
        on_exception(frame, argument)
    return _on_line


def _on_call(frame: FrameType, _event: str, _arg: object) -> Any:
    return _tracers[frame.f_code.co_filename]


def _on_start(code: CodeType, _offset: int) -> Any:
    if _tracers[code.co_filename]:
        _monitoring.set_local_events(_tool_id(), code, _monitoring.events.LINE)
    return _monitoring.DISABLE


def _tool_id() -> int:
    return next(each for each in _TOOL_IDS if _monitoring.get_tool(each) in (None, "reticle"))


def is_recording() -> bool:
    """In this thread. A debugger or coverage.py may have taken the one trace function that there is."""
    if is_on and not _monitoring and sys.gettrace() is None:
        sys.settrace(_on_call)
    return is_on and bool(_monitoring or sys.gettrace() is _on_call)


def _exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
    """Tracing slows all code, so it is off while a library loads."""
    tracer, was_quiet = sys.gettrace(), _importing.is_quiet
    is_ours = not _monitoring and (tracer is _on_call or (tracer is None and was_quiet))
    _importing.depth += 1
    if is_ours:
        _importing.is_quiet = not _tracers[loader.path]
        sys.settrace(None if _importing.is_quiet else _on_call)
    try:
        super(SourceFileLoader, loader).exec_module(module)
    finally:
        _importing.depth -= 1
        if is_ours:
            _importing.is_quiet = was_quiet
            if sys.gettrace() in (None, _on_call):
                sys.settrace(tracer)


def by_file(ran: Ran) -> dict[str, list[int]]:
    files: dict[str, list[int]] = {}
    for filename, line in list(ran):
        if file := project_file(_root, filename):
            files.setdefault(file, []).append(line)
    return files


def start(root: Path, own_lines: Callable[[], Ran | None], report: Callable[[], object]) -> None:
    global is_on, _root, _own_lines
    _root, _own_lines = root, own_lines
    if _monitoring:
        _monitoring.use_tool_id(tool := _tool_id(), "reticle")
        _monitoring.register_callback(tool, _monitoring.events.PY_START, _on_start)
        _monitoring.register_callback(tool, _monitoring.events.LINE, _ran)
        _monitoring.set_events(tool, _monitoring.events.PY_START)
    elif sys.gettrace() is None:
        threading.settrace(_on_call)
        sys.settrace(_on_call)
    # With the file name of the import system, its frame is passed over by warnings and cut from tracebacks.
    _exec_module.__code__ = _exec_module.__code__.replace(co_filename="<frozen importlib._bootstrap_external>")
    SourceFileLoader.exec_module = _exec_module  # type: ignore[method-assign, assignment]
    atexit.register(lambda: outside and report())
    is_on = True
