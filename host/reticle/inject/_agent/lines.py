"""Records which of the project's lines run, and in which unit. It is on only on a stage."""

import atexit
import os
import sys
import threading
from collections.abc import Callable, Iterable
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

from reticle.inject._agent import parts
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
_root = _repository = Path()
_entrances: dict[int, parts.BranchEntries] = {}
"""By a code object's id, since hashing one is slow."""
_own_lines: Callable[[], Ran | None]
_monitoring: Any = getattr(sys, "monitoring", None)


class _Importing(threading.local):
    depth = 0
    is_quiet = False


class _Tracers(dict[str, Any]):
    """By a code object's file. A plain table, because it is read at each call of any function."""

    def __missing__(self, filename: str) -> Any:
        self[filename] = None  # The question itself calls functions.
        if filename.endswith(".py") and name_of(filename):
            self[filename] = _on_line
            if not parts.ARE_SEEN:
                outside.add((filename, parts.UNSEEN))
        return self[filename]


_importing, _tracers = _Importing(), _Tracers()


@cache
def name_of(filename: str) -> str | None:
    """From the project's folder, for any file of the repository that is no library's."""
    within = project_file(_repository, filename)
    return within and Path(os.path.relpath(_repository / within, _root)).as_posix()


def note(filename: str, numbers: Iterable[int]) -> None:
    """For a template."""
    own = _own_lines()
    (outside if own is None else own).update((filename, each) for each in numbers)


def text_lines(first: int, text: str) -> list[int]:
    return [first + at for at, row in enumerate(text.split("\n")) if row.strip()]


def is_projects(filename: str) -> bool:
    return is_on and bool(name_of(filename))


def is_in_unit() -> bool:
    return not _importing.depth and _own_lines() is not None


def _ran(code: CodeType, line: int) -> Ran:
    ran = None if _importing.depth else _own_lines()
    if ran is None:
        ran = outside
        if code.co_flags & _IS_FUNCTION and code.co_name[0] != "<":
            called_outside.add(code.co_filename)
    ran.add((code.co_filename, line))
    return ran


def _on_instruction(code: CodeType, offset: int) -> Any:
    if not (marks := id(code) in _entrances and _entrances[id(code)].by_offset.get(offset)):
        return _monitoring and _monitoring.DISABLE
    own = None if _importing.depth else _own_lines()
    (outside if own is None else own).update(marks)
    return None


def _on_line(frame: FrameType, event: str, argument: object) -> Any:
    if event == "line":
        code, line = frame.f_code, frame.f_lineno
        ran = _ran(code, line)
        entrances = _entrances.get(id(code)) or _entrances.setdefault(id(code), parts.BranchEntries(code))
        if entrances.by_line:
            # An event for each instruction is slow, so it is asked for only while a part of this line is still unseen.
            frame.f_trace_opcodes = line in entrances.by_line and not entrances.by_line[line] <= ran
    elif event == "opcode":
        _on_instruction(frame.f_code, frame.f_lasti)
    elif event == "exception" and on_exception:
        on_exception(frame, argument)
    return _on_line


def _on_call(frame: FrameType, _event: str, _arg: object) -> Any:
    return _tracers[frame.f_code.co_filename]


def _on_start(code: CodeType, _offset: int) -> Any:
    if _tracers[code.co_filename]:
        _entrances[id(code)] = entrances = parts.BranchEntries(code)
        in_parts = _monitoring.events.INSTRUCTION if entrances.by_offset else 0
        _monitoring.set_local_events(_tool_id(), code, _monitoring.events.LINE | in_parts)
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
        if file := name_of(filename):
            files.setdefault(file, []).append(line)
    return files


def start(root: Path, repository: Path, own_lines: Callable[[], Ran | None], report: Callable[[], object]) -> None:
    global is_on, _root, _repository, _own_lines
    _root, _repository, _own_lines = root, repository if root.is_relative_to(repository) else root, own_lines
    if _monitoring:
        _monitoring.use_tool_id(tool := _tool_id(), "reticle")
        _monitoring.register_callback(tool, _monitoring.events.PY_START, _on_start)
        _monitoring.register_callback(tool, _monitoring.events.LINE, _ran)
        _monitoring.register_callback(tool, _monitoring.events.INSTRUCTION, _on_instruction)
        _monitoring.set_events(tool, _monitoring.events.PY_START)
    elif sys.gettrace() is None:
        threading.settrace(_on_call)
        sys.settrace(_on_call)
    # With the file name of the import system, its frame is passed over by warnings and cut from tracebacks.
    _exec_module.__code__ = _exec_module.__code__.replace(co_filename="<frozen importlib._bootstrap_external>")
    SourceFileLoader.exec_module = _exec_module  # type: ignore[method-assign, assignment]
    atexit.register(lambda: outside and report())
    is_on = True
