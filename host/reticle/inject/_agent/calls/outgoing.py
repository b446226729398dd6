"""One request that a unit sends."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from reticle.inject._agent.patching import Guard
from reticle.inject._agent.places import HOUSEKEEPING, caller
from reticle.inject._agent.protocol import MAX_BODY, Call
from reticle.inject._agent.record import Record, current, wall_ms

quietly = Guard("calls")


def address(scheme: str, host: str, port: int | None, target: str) -> str:
    if "://" in target.partition("?")[0]:  # As a proxy is asked.
        return target
    shown_port = "" if port in (None, {"http": 80, "https": 443}.get(scheme)) else f":{port}"
    return f"{scheme}://{f'[{host}]' if ':' in host else host}{shown_port}{target}"


def _text(body: object) -> tuple[str | None, bool]:
    """None for a stream or a file, which reading would use up."""
    if isinstance(body, bytes | bytearray):
        return body[:MAX_BODY].decode(errors="replace"), len(body) > MAX_BODY
    return (body[:MAX_BODY], len(body) > MAX_BODY) if isinstance(body, str) else (None, False)


class Outgoing:
    def __init__(self, record: Record, method: str, url: str, source: str | None) -> None:
        self._record = record
        self._call = Call(method=method.upper(), url=url[:8000], at=wall_ms(), source=source)
        self.received = bytearray()
        record.add("calls", "call", self._call)

    @quietly
    def sent(self, body: object) -> None:
        self._call["requestBody"], self._call["requestCut"] = _text(b"" if body is None else body)

    @quietly
    def answered(self, status: int, headers: Any, body: Callable[[], object] = lambda: None) -> None:
        """`body` gives the answer once the app has read all of it."""
        call = self._call
        call["status"], call["ms"] = status, round(wall_ms() - call["at"], 1)
        call["contentType"], call["serverTiming"] = headers.get("content-type"), headers.get("server-timing")

        def take_body() -> None:
            call["responseBody"], call["responseCut"] = _text(body())

        self._record.before_report.append(quietly(take_body))

    def read(self, piece: object) -> None:
        if isinstance(piece, bytes) and len(self.received) <= MAX_BODY:
            self.received += piece[: MAX_BODY + 1]

    @quietly
    def failed(self, error: BaseException) -> None:
        self._call["error"], self._call["ms"] = type(error).__name__, round(wall_ms() - self._call["at"], 1)


@quietly
def begin(describe: Callable[[], tuple[str, str]]) -> Outgoing | None:
    """`describe` gives the method and the URL."""
    record = current()
    if record is None or (source := caller(record.project.root)) is HOUSEKEEPING:
        return None
    return Outgoing(record, *describe(), source)


@contextmanager
def noting_failure(call: Outgoing | None) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if call:
            call.failed(error)
        raise
