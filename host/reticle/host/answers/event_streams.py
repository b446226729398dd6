"""Event streams (https://html.spec.whatwg.org/multipage/server-sent-events.html) and NDJSON (https://jsonlines.org).

Neither defines a failure, so an event that is called one is only suspect.
"""

import re
from collections.abc import Iterator
from typing import Any

from reticle.host.answers import jsonrpc
from reticle.host.answers.base import FINE, MISSING, Answer, Word, message_of, objects, parse_body, worst
from reticle.host.answers.envelopes import read_message

_LINE_END = re.compile(r"\r\n|\r|\n")
_ERROR_NAME = re.compile(r"(^|[\W_])(error|failed|failure|exception)$", re.IGNORECASE)
_LAST = ("done", "[DONE]", "end", "complete", "finish", "close")


def events_in(text: str) -> Iterator[tuple[str, str]]:
    """The name and the data of each."""
    name, data = "", list[str]()
    for line in [*_LINE_END.split(text), ""]:
        field, _, value = line.partition(":")
        if field == "event":
            name = value.strip()
        elif field == "data":
            data.append(value.removeprefix(" "))
        elif not line and (name or data):
            yield name, "\n".join(data)
            name, data = "", []


def read_event(name: str, data: Any) -> Word:
    if _ERROR_NAME.search(name):
        return Word("suspect", message_of(data) or name)
    return jsonrpc.read_reply(data) if isinstance(data, dict) and "jsonrpc" in data else read_message(data)


def parsed(data: str) -> Any:
    value = parse_body(data)
    return data if value is MISSING else value


def _is_last(name: str, data: Any) -> bool:
    return (
        name in _LAST
        or data in _LAST
        or any(each.get("done") is True or each.get("type") in _LAST for each in objects(data))
    )


def _is_json_by_lines(answer: Answer) -> bool:
    first_line = answer.text.partition("\n")[0]
    return answer.is_of_type("json") and answer.json is MISSING and isinstance(parse_body(first_line), dict)


def read(answer: Answer) -> Word | None:
    if answer.is_of_type("event-stream"):
        events = [(name, parsed(data)) for name, data in events_in(answer.text)]
    elif answer.is_of_type("ndjson", "jsonl") or _is_json_by_lines(answer):
        events = [("", line) for line in answer.json_lines]
    else:
        return None
    has_ended = answer.is_over or (bool(events) and _is_last(*events[-1]))
    return worst([*(read_event(*event) for event in events), FINE if has_ended else Word("pending")])
