"""tRPC over HTTP, alone, in a batch or streamed: https://trpc.io/docs/rpc"""

from typing import Any

from reticle.host.answers.base import FINE, Answer, Word, message_of, objects, worst
from reticle.host.protocol.events import Request

_REJECTED = 1


def _unwrapped(value: Any) -> Any:
    """superjson puts each value under `json`."""
    return value["json"] if isinstance(value, dict) and "json" in value else value


def _read_call(call: dict[str, Any], is_write: bool) -> Word:
    error = _unwrapped(call.get("error"))
    if not isinstance(error, dict) or "code" not in error:
        return FINE
    status = next((each.get("httpStatus") for each in objects(error.get("data"))), None)
    is_refused_read = not is_write and isinstance(status, int) and status < 500
    return Word("suspect" if is_refused_read else "failed", message_of(error))


def _read_line(line: Any, is_write: bool) -> Word:
    """After the head, a line is `[chunk, status, [[value], ...]]`."""
    match _unwrapped(line):
        case [int(), int(status), [[dict(call)], *_]] if status != _REJECTED:
            return _read_call(call, is_write)
        case [int(), int(status), reason] if status == _REJECTED:
            return Word("failed", message_of(reason))
    return FINE


def is_streamed_call(request: Request) -> bool:
    """A subscription is an event stream, and is never batched."""
    return "batch=1" in request.url and "jsonl" in (request.content_type or "")


def read(answer: Answer) -> Word | None:
    request = answer.request
    if "trpc" not in request.path.lower() and "batch=1" not in request.url:
        return None
    if calls := [each for each in objects(answer.json) if "result" in each or "error" in each]:
        return worst(_read_call(each, answer.is_write) for each in calls)
    words = [Word("pending")] if is_streamed_call(request) and not answer.is_over else []
    if any(isinstance(_unwrapped(line), list) for line in answer.json_lines[1:]):
        words += (_read_line(line, answer.is_write) for line in answer.json_lines)
    return worst(words) if words else None
