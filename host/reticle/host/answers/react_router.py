"""React Router's single fetch, in turbo-stream's encoding: https://github.com/jacob-ebey/turbo-stream

A value is an index into one flat list. An object's keys are indexes too, as `_3`.
"""

from typing import Any

from reticle.host.answers.base import FINE, Answer, Word, message_of, objects, worst
from reticle.host.answers.envelopes import read_value

_DEPTH = 3


def _decoded(values: list[Any], index: Any, depth: int) -> Any:
    """Negative indexes stand for null, undefined and the like."""
    if not isinstance(index, int) or not 0 <= index < len(values):
        return None
    value = values[index]
    if depth < 0:
        return value
    if isinstance(value, dict):
        keys = {key: _decoded(values, int(key[1:]), -1) for key in value if key[1:].isdecimal()}
        return {str(name): _decoded(values, value[key], depth - 1) for key, name in keys.items()}
    if isinstance(value, list):
        return [each if isinstance(each, str) else _decoded(values, each, depth - 1) for each in value[:20]]
    return value


def _read_result(result: dict[str, Any], is_write: bool) -> Word:
    match result:
        case {"redirect": str(url)}:
            return Word("fine", redirect=url)
        case {"error": ["SanitizedError", _, message, *_]}:
            return Word("failed", message_of(message))
        case {"error": error}:
            return Word("suspect", message_of(error))
    return read_value(result.get("data")) if is_write else FINE


def read(answer: Answer) -> Word | None:
    if redirect := answer.request.headers.get("x-remix-redirect"):
        return Word("fine", redirect=redirect)
    values = next(iter(answer.json_lines), None) if answer.is_of_type("text/x-script") else None
    root = _decoded(values, 0, _DEPTH) if isinstance(values, list) else None
    if not isinstance(root, dict):
        return None
    # A loader's answer has one result for each route.
    results = [root] if answer.is_write or "redirect" in root else objects(list(root.values()))
    return worst(_read_result(each, answer.is_write) for each in results)
