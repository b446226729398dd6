"""A unit that is an HTTP request."""

from urllib.parse import urljoin

from reticle._origins import origin_of
from reticle._project import Project
from reticle.inject._agent import control
from reticle.inject._agent.protocol import FAULT_HEADER, PROXY_ID, SERVER_TIMING_NAME, Handled
from reticle.inject._agent.record import Record, fresh_id, wall_ms
from reticle.inject._http import Headers, Request, header


class RequestRecord(Record):
    def __init__(self, project: Project, request: Request, *, is_inside: bool = True) -> None:
        head = Handled(id=("" if is_inside else PROXY_ID) + fresh_id(), method=request.method, url=request.url)
        head["status"], head["unstamped"], head["forwarded"] = 500, True, request.is_forwarded
        head["isDocument"] = request.destination == "document"
        super().__init__(project, head)
        self._request = request
        self.fault = request.headers.get(FAULT_HEADER) if control.setup else None

    def answered(self, status: int, headers: Headers) -> Headers:
        """The id goes out in a response header, which needs no preflight."""
        request, location = self._request, header(headers, "location") if 300 <= status < 400 else ""
        self.head = {
            **self.head,
            "unstamped": False,
            "status": status,
            "ms": round(wall_ms() - self.head["began"], 1),
            "location": urljoin(request.url, location) if location and "[" not in location else None,
            "attachment": header(headers, "content-disposition").lower().startswith("attachment"),
        }
        sender = request.headers.get("origin", request.origin)
        is_cross_origin = sender != request.origin and origin_of(sender) not in ("", request.origin)
        exposed = [("Access-Control-Expose-Headers", "Server-Timing")] if is_cross_origin else []
        return [*headers, ("Server-Timing", f"{SERVER_TIMING_NAME};desc={self.head['id']}"), *exposed]
