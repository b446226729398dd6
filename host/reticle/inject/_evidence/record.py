"""One request's evidence. The host reads it as reticle.host.protocol.server.Handled."""

import secrets
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any
from urllib.parse import urljoin

from reticle._project import Project
from reticle._scripts import PROXY_ID, origin_of
from reticle.inject._evidence import sending
from reticle.inject._evidence.places import files_behind, handler_of, project_file
from reticle.inject._evidence.sql_text import without_sql_values
from reticle.inject._http import Headers, Request, header

Entry = dict[str, Any]
MAX_MESSAGE_CHARS = 2000
# Each kind has room of its own, so that a loop of reads or warnings hides no write or error.
LIMITS = {"read": 1000, "write": 1000, "warning": 100, "error": 100, "exception": 20, "mail": 100}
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
        self._request = request
        self._began = time.perf_counter()
        self._head: Entry = {"status": 500, "unstamped": True}
        self._lists: dict[str, list[Entry]] = {"exceptions": [], "logs": [], "sql": [], "mail": []}
        self._counts = Counter[str]()
        self._errors: list[BaseException] = []
        self._templates: list[str] = []
        self._holds = 1
        self._has_ended = False
        self._lock = threading.Lock()

    @property
    def is_open(self) -> bool:
        return self._holds > 0

    def add(self, name: str, kind: str, entry: Entry) -> None:
        self._counts[kind] += 1
        if self._counts[kind] > LIMITS[kind]:
            self.cut = True
        else:
            self._lists[name].append(entry)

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
        entry = {
            "type": type(error).__name__,
            "message": without_sql_values(message)[:MAX_MESSAGE_CHARS],
            "source": f"{own[-1][0]}:{own[-1][1]}" if own else None,
            "traceback": [f"{file}:{line} in {name}" for file, line, name in own[-5:]],
            "severe": severe,
        }
        self.add("exceptions", "exception" if severe else "warning", entry)

    def answered(self, status: int, headers: Headers) -> Headers:
        """The id goes out in a response header, which needs no preflight."""
        request, location = self._request, header(headers, "location")
        self._head = {
            "status": status,
            "ms": round((time.perf_counter() - self._began) * 1000, 1),
            "location": urljoin(request.url, location)
            if 300 <= status < 400 and "[" not in location and location
            else None,
            "attachment": header(headers, "content-disposition").lower().startswith("attachment"),
        }
        is_cross_origin = origin_of(request.headers.get("origin", "")) not in ("", request.origin)
        exposed = [("Access-Control-Expose-Headers", "Server-Timing")] if is_cross_origin else []
        return [*headers, ("Server-Timing", f"reticle;desc={self.id}"), *exposed]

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

    def _to_json(self) -> Entry:
        is_open, root, request = self.is_open, self.project.root, self._request
        lists = {name: list(map(dict, entries)) for name, entries in self._lists.items()}
        handler, module = handler_of(root, self.view, request.method) if self.view else (None, "")
        named = {
            entry["source"].rpartition(":")[0] for entries in lists.values() for entry in entries if entry.get("source")
        }
        return {
            "id": self.id,
            "method": request.method,
            "url": request.url,
            "isDocument": request.destination == "document",
            **self._head,
            **lists,
            "handler": handler,
            "templates": self._templates,
            "files": sorted(named | files_behind(root, module)),
            "sqlHooked": self.sql_hooked,
            "cut": self.cut,
            "open": is_open,
        }
