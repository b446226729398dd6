"""One unit's evidence."""

import os
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Literal, Protocol

from reticle._project import Project
from reticle.inject._agent import installed, lines, uses
from reticle.inject._agent.link import link_to
from reticle.inject._agent.places import files_behind, handler_of, project_file
from reticle.inject._agent.protocol import Handled, Raised, ServerTap, Sort, Unwatched
from reticle.inject._agent.sql_text import without_sql_values

Room = Literal["read", "write", "warning", "error", "exception", "mail", "call", "job", "caught", "caught by name"]
Field = Literal["exceptions", "caught", "lapses", "logs", "sql", "mail", "unsent", "calls", "started", "unwatched"]
MAX_MESSAGE_CHARS = 2000
# Each kind has room of its own, so that a loop of reads or warnings hides no write or error.
LIMITS: dict[Room, int] = {
    "read": 1000, "write": 1000, "warning": 100, "error": 100, "exception": 20, "mail": 100, "call": 200, "job": 500,
    "caught": 100, "caught by name": 20,
}  # fmt: skip
_wall_clock = time.time  # An app's tests may replace it.


class Context(Protocol):
    @property
    def unit(self) -> "Record | None": ...


CURRENT: ContextVar[Context | None] = ContextVar("reticle_record", default=None)
_reported: deque[tuple[int, type]] = deque(maxlen=50)


def wall_ms() -> float:
    return _wall_clock() * 1000


def fresh_id() -> str:
    return os.urandom(8).hex()


def current() -> "Record | None":
    context = CURRENT.get()
    return context.unit if context else None


def was_reported(error: BaseException) -> bool:
    """A server logs an exception again after it has left its unit."""
    return (id(error), type(error)) in _reported


class Record:
    on_begin: list[Callable[["Record"], object]] = []
    """Called in the thread that begins a unit."""

    def __init__(self, project: Project, head: Handled) -> None:
        self.project = project
        self.head = head
        head["began"] = wall_ms()
        self.view: Any = None
        self.fault: str | None = None
        self.lines: lines.Ran | None = set() if lines.is_recording() else None
        self.used: set[str] = set()
        self.inline_jobs = 0
        self.cut = self.has_responded = False
        self.before_closing: list[Callable[[], object]] = []
        self.before_report: list[Callable[[], object]] = []
        self.failed_taps: set[ServerTap] = set()
        self.entries: dict[Field, list[Any]] = {}
        self._counts: dict[Room, int] = {}
        self._errors: list[BaseException] = []
        self._holds = 1
        self._followed: dict[object, Callable[[], bool]] = {}
        self._has_ended = False
        self._lock = threading.RLock()
        installed.install_deferred()
        for prepare in self.on_begin:
            prepare(self)

    @property
    def unit(self) -> "Record | None":
        """A context can outlive its unit, in a kept-alive connection or a library's task."""
        return self if self._holds > 0 or self._followed else None

    def add(self, field: Field, kind: Room, entry: object) -> None:
        count = self._counts[kind] = self._counts.get(kind, 0) + 1
        if count > LIMITS[kind]:
            self.cut |= kind != "caught by name"  # No verdict rests on those.
        else:
            self.entries.setdefault(field, []).append(entry)

    def blind_to(self, what: str, hides: Sort = "any") -> None:
        if (entry := Unwatched(what=what, hides=hides)) not in self.entries.get("unwatched", ()):
            self.add("unwatched", "warning", entry)

    def file_of(self, filename: str) -> str | None:
        return project_file(self.project.root, filename)

    def has_raised(self, error: BaseException) -> bool:
        return any(error is each for each in self._errors)

    def describe(self, error: BaseException) -> Raised:
        frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        own = [(file, line, code.co_name) for code, line in frames if (file := self.file_of(code.co_filename))]
        message = "".join(traceback.format_exception_only(error)).partition(":")[2].strip()
        return {
            "type": type(error).__name__,
            "message": without_sql_values(message)[:MAX_MESSAGE_CHARS],
            "source": f"{own[-1][0]}:{own[-1][1]}" if own else None,
            "traceback": [f"{file}:{line} in {name}" for file, line, name in own[-5:]],
        }

    def raised(self, error: BaseException, *, severe: bool = True) -> None:
        if severe and self.has_raised(error):
            return
        self._errors += [error] if severe else []
        _reported.append((id(error), type(error)))
        try:
            self.add(
                "exceptions",
                "exception" if severe else "warning",
                {**self.describe(error), "severe": severe, "at": wall_ms()},
            )
        except Exception:
            self.failed_taps.add("logs")

    def hold(self) -> None:
        """For work that may outlive the response."""
        with self._lock:
            self._holds += 1

    def release(self) -> None:
        with self._lock:
            self._holds -= 1
            self._after_release()

    def follow(self, worker: object, is_busy: Callable[[], bool]) -> None:
        """For a library's thread or task, which may never end. It holds the unit only while it runs the app's code."""
        self._followed[worker] = is_busy

    def unfollow(self, worker: object) -> None:
        with self._lock:
            if self._followed.pop(worker, None):
                self._after_release()

    def _after_release(self) -> None:
        if self._holds > 0:
            return
        if not self._followed:
            self._holds += 1  # What these add still belongs to it.
            while self.before_closing:
                self.before_closing.pop()()
            self._errors.clear()
            self._holds -= 1
        self.report()

    def state(self) -> Literal["open", "lingers", "closed"]:
        if self._holds > 0 or any(is_busy() for is_busy in list(self._followed.values())):
            return "open"
        return "lingers" if self._followed else "closed"

    def report(self) -> None:
        self.has_responded = True
        link_to(self.project).send(self.head["id"], self.to_json, self.state if self._followed else None)

    def end(self) -> None:
        if not self._has_ended:
            self._has_ended = True
            self.release()
            if self._holds > 0:
                self.report()

    def to_json(self) -> Handled:
        state, root = self.state(), self.project.root
        for complete in list(self.before_report):
            complete()
        # Copies, because its threads may still be at work.
        lists: Any = {field: [each.copy() for each in list(entries)] for field, entries in list(self.entries.items())}
        handler, module = handler_of(root, self.view, self.head.get("method", "")) if self.view else (None, "")
        sources = {each.get("source") for entries in lists.values() for each in entries}
        report: Handled = {**lists, **self.head}
        report["kind"], report["handler"] = "handled", handler
        report["files"] = sorted({each.rpartition(":")[0] for each in sources if each} | files_behind(root, module))
        if self.lines is not None:
            report["lines"] = lines.by_file(self.lines)
            report["used"] = sorted(self.used.union(uses.of_view(self.view)))
        report["failedTaps"] = sorted(self.failed_taps)
        report["cut"], report["open"], report["lingers"] = self.cut, state == "open", state == "lingers"
        return report


def _after_fork() -> None:
    """The parent reports the unit. A child that went on with its copy would overwrite that."""
    CURRENT.set(None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
