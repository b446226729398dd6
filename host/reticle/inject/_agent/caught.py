"""Exceptions that the project's own code catches, and those of tasks and futures that nobody raises again."""

import sys
import threading
import traceback
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any

from reticle.inject._agent import lines, process
from reticle.inject._agent.natures import nature_of
from reticle.inject._agent.patching import Guard
from reticle.inject._agent.places import project_file
from reticle.inject._agent.protocol import CaughtBy
from reticle.inject._agent.record import Record, current, wall_ms

quietly = Guard("logs")
_TOOL_IDS = (3, 4, 5)
_monitoring: Any = getattr(sys, "monitoring", None)


class _ProjectFiles(dict[str, bool]):
    """By a code object's file. A plain table, because it is read at each call or raise."""

    def __missing__(self, filename: str) -> bool:
        self[filename] = False  # The question itself calls functions.
        self[filename] = filename.endswith(".py") and bool(project_file(process.project().root, filename))
        return self[filename]


_is_projects = _ProjectFiles()


def _was_raised_on_purpose(error: BaseException) -> bool:
    from reticle.inject._agent.handlers import source_of

    for frame, line in list(traceback.walk_tb(error.__traceback__))[-1:]:
        return _is_projects[frame.f_code.co_filename] and line in source_of(frame.f_code.co_filename).raises
    return False


def _note(record: Record, error: BaseException, place: str | None, by: CaughtBy, *, only_asks: bool = False) -> None:
    """One that is caught in a loop stands once."""
    kind = type(error)
    if any(each["caughtAt"] == place and each["type"] == kind.__name__ for each in record.entries.get("caught", ())):
        return
    caught: Any = {**record.describe(error), "caughtAt": place, "by": by, "at": wall_ms(), "onlyAsks": only_asks}
    caught |= {"nature": nature_of(error, caught["message"]), "isDeliberate": _was_raised_on_purpose(error)}
    record.add("caught", "caught by name" if by == "name" else "caught", caught)


@quietly
def _passes_through(frame: FrameType, error: BaseException) -> None:
    if isinstance(error, StopIteration | StopAsyncIteration) or not isinstance(error, Exception):
        return
    if record := current():
        from reticle.inject._agent.handlers import source_of

        code = frame.f_code
        begins_at = 0 if code.co_name == "<module>" else code.co_firstlineno
        if catch := source_of(code.co_filename).catch_of(error, frame.f_lineno, begins_at, frame.f_globals):
            place = f"{record.file_of(code.co_filename)}:{catch.line}"
            _note(record, error, place, "blanket" if catch.is_blanket else "name", only_asks=catch.only_asks)


def _own_depth(error: BaseException) -> int:
    return sum(_is_projects[frame.f_code.co_filename] for frame, _ in traceback.walk_tb(error.__traceback__))


@quietly
def expect_to_be_raised(record: Record, error: BaseException, by: CaughtBy) -> None:
    """Of a task or a future. Code that takes its result raises it again, which adds that code to its traceback."""
    depth = _own_depth(error)

    def note_if_it_was_not() -> None:
        if _own_depth(error) == depth and not record.has_raised(error):
            _note(record, error, None, by)

    record.before_closing.insert(0, quietly(note_if_it_was_not))


def _on_event(frame: FrameType, event: str, argument: Any) -> Any:
    if event == "exception":
        _on_traced_exception(frame, argument)
    return _on_event


def _on_traced_exception(frame: FrameType, raised: Any) -> None:
    error, trace = raised[1:]
    if isinstance(error, BaseException) and trace:
        _passes_through(frame, error.with_traceback(trace))


def _on_call(frame: FrameType, _event: str, _argument: object) -> Any:
    if _is_projects[frame.f_code.co_filename]:
        frame.f_trace_lines = False
        return _on_event
    return None


def _on_raise(code: CodeType, _offset: int, error: BaseException) -> None:
    if _is_projects[code.co_filename]:
        _passes_through(sys._getframe(1), error)


def _is_traced() -> bool:
    """A debugger or coverage.py may have taken the one trace function that there is."""
    return sys.gettrace() is _on_call or lines.is_recording()


@lru_cache(maxsize=4096)
def _wide_handler_in(code: CodeType, filename: str) -> int | None:
    from reticle.inject._agent.handlers import source_of

    return source_of(filename).wide_handler_around({line for _, _, line in code.co_lines() if line})


def _note_unseen(record: Record, catcher: str) -> None:
    advice = "run the server without it, or on Python 3.12 or newer"
    record.blind_to(f"a debugger or coverage tool hides what {catcher} caught; {advice}", "error")


@quietly
def _note_untraced_call(code: CodeType) -> None:
    if (record := current()) and not _is_traced() and (line := _wide_handler_in(code, code.co_filename)):
        _note_unseen(record, f"the handler at {record.file_of(code.co_filename)}:{line}")


def _on_profiled(frame: FrameType, event: str, _argument: object) -> None:
    """A profile function hears of no exception, but tells which code could have swallowed one."""
    if event == "call" and _is_projects[frame.f_code.co_filename]:
        _note_untraced_call(frame.f_code)


def _watch_this_thread(record: Record) -> None:
    if sys.gettrace() is None:
        sys.settrace(_on_call)
    if _is_traced():
        return
    if sys.getprofile() in (None, _on_profiled):
        sys.setprofile(_on_profiled)
        threading.setprofile(threading.getprofile() or _on_profiled)
    else:
        _note_unseen(record, "the app")


def install() -> None:
    if _monitoring:
        tool = next(each for each in _TOOL_IDS if _monitoring.get_tool(each) is None)
        _monitoring.use_tool_id(tool, "reticle exceptions")
        _monitoring.register_callback(tool, _monitoring.events.RAISE, _on_raise)
        _monitoring.set_events(tool, _monitoring.events.RAISE)
        return
    Record.on_begin.append(_watch_this_thread)
    if lines.is_on:
        lines.on_exception = _on_traced_exception
    elif sys.gettrace() is None:
        threading.settrace(_on_call)
