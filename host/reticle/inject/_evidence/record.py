"""One request's evidence."""

import secrets
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Literal, TypeVar
from urllib.parse import urljoin

from reticle._origins import origin_of
from reticle._project import Project
from reticle.inject._evidence import sending
from reticle.inject._evidence.places import files_behind, handler_of, project_file
from reticle.inject._evidence.protocol import (
    PROXY_ID,
    SERVER_TIMING_NAME,
    Handled,
    Logged,
    Mail,
    Raised,
    ServerTap,
    Statement,
)
from reticle.inject._evidence.sql_text import without_sql_values
from reticle.inject._http import Headers, Request, header

E = TypeVar("E")
Room = Literal["read", "write", "warning", "error", "exception", "mail"]
MAX_MESSAGE_CHARS = 2000
# Each kind has room of its own, so that a loop of reads or warnings hides no write or error.
LIMITS: dict[Room, int] = {"read": 1000, "write": 1000, "warning": 100, "error": 100, "exception": 20, "mail": 100}
CURRENT: ContextVar["Record | None"] = ContextVar("reticle_record", default=None)


def current() -> "Record | None":
    """A context can outlive its request, in a kept-alive connection or a library's task."""
    record = CURRENT.get()
    return record if record and record.is_open else None


class Record:
    def __init__(self, project: Project, request: Request, *, is_inside: bool = True) -> None:
        self.project = project
        self.id = ("" if is_inside else PROXY_ID) + secrets.token_hex(8)
        self.view: Any = None
        self.cut = self.sql_hooked = self.has_responded = False
        self.before_closing: list[Callable[[], None]] = []
        self.failed_taps: set[ServerTap] = set()
        self.exceptions: list[Raised] = []
        self.logs: list[Logged] = []
        self.sql: list[Statement] = []
        self.mail: list[Mail] = []
        self._request = request
        self._began = time.perf_counter()
        self._head = Handled(id=self.id, method=request.method, url=request.url, status=500, unstamped=True)
        self._counts = Counter[str]()
        self._errors: list[BaseException] = []
        self._templates: list[str] = []
        self._holds = 1
        self._has_ended = False
        self._lock = threading.Lock()

    @property
    def is_open(self) -> bool:
        return self._holds > 0

    def add(self, entries: list[E], kind: Room, entry: E) -> None:
        self._counts[kind] += 1
        if self._counts[kind] > LIMITS[kind]:
            self.cut = True
        else:
            entries.append(entry)

    def raised(self, error: BaseException, *, severe: bool = True) -> None:
        if severe and any(error is each for each in self._errors):
            return
        self._errors += [error] if severe else []
        frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        own = [
            (file, line, code.co_name)
            for code, line in frames
            if (file := project_file(self.project.root, code.co_filename))
        ]
        message = "".join(traceback.format_exception_only(error)).partition(":")[2].strip()
        entry: Raised = {
            "type": type(error).__name__,
            "message": without_sql_values(message)[:MAX_MESSAGE_CHARS],
            "source": f"{own[-1][0]}:{own[-1][1]}" if own else None,
            "traceback": [f"{file}:{line} in {name}" for file, line, name in own[-5:]],
            "severe": severe,
        }
        self.add(self.exceptions, "exception" if severe else "warning", entry)

    def answered(self, status: int, headers: Headers) -> Headers:
        """The id goes out in a response header, which needs no preflight."""
        request, location = self._request, header(headers, "location")
        self._head = {
            **self._head,
            "unstamped": False,
            "status": status,
            "ms": round((time.perf_counter() - self._began) * 1000, 1),
            "location": urljoin(request.url, location)
            if 300 <= status < 400 and "[" not in location and location
            else None,
            "attachment": header(headers, "content-disposition").lower().startswith("attachment"),
        }
        is_cross_origin = origin_of(request.headers.get("origin", "")) not in ("", request.origin)
        exposed = [("Access-Control-Expose-Headers", "Server-Timing")] if is_cross_origin else []
        return [*headers, ("Server-Timing", f"{SERVER_TIMING_NAME};desc={self.id}"), *exposed]

    def hold(self) -> None:
        """For work that may outlive the response."""
        with self._lock:
            self._holds += 1

    def release(self) -> None:
        with self._lock:
            if self._holds == 1:
                while self.before_closing:
                    self.before_closing.pop()()
                self._errors.clear()
            self._holds -= 1
        if not self.is_open:
            self.report()

    def report(self) -> None:
        self.has_responded = True
        sending.send(self.project, self.id, self._to_json)

    def end(self, templates: list[str]) -> None:
        if not self._has_ended:
            self._has_ended, self._templates = True, templates
            self.release()
            self.report()

    def _to_json(self) -> Handled:
        is_open, root, request = self.is_open, self.project.root, self._request
        exceptions, logs, sql = list(self.exceptions), list(self.logs), [each.copy() for each in self.sql]
        handler, module = handler_of(root, self.view, request.method) if self.view else (None, "")
        sources = [each.get("source") for entries in (exceptions, logs, sql) for each in entries]
        return {
            **self._head,
            "isDocument": request.destination == "document",
            "exceptions": exceptions,
            "logs": logs,
            "sql": sql,
            "mail": list(self.mail),
            "handler": handler,
            "templates": self._templates,
            "files": sorted({source.rpartition(":")[0] for source in sources if source} | files_behind(root, module)),
            "sqlHooked": self.sql_hooked,
            "failedTaps": sorted(self.failed_taps),
            "cut": self.cut,
            "open": is_open,
        }
