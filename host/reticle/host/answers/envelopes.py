"""JSON that follows no protocol, read by the conventions that most of it shares."""

from typing import Any

from reticle.host.answers.base import FINE, Answer, Word, message_of
from reticle.host.answers.graphql import read_payloads

_BAD = ("error", "fail", "failed", "failure")
_GOOD = ("done", "complete", "completed", "success", "succeeded", "successful", "finished", "ready")
_IDENTITY = ("id", "_id", "pk", "uuid", "name", "slug")
_STATUS_KEYS = ("status", "code", "status_code", "statusCode")
_FAILING_STATUSES = (400, 401, 403, 404, 405, 409, 410, 413, 415, 422, 429, 500, 501, 502, 503, 504)
_OF_AN_ENVELOPE = frozenset(
    "status type result event code message msg detail details reason error errors data ok success headers".split()
    + list(_STATUS_KEYS)
)


def _is_one_of(value: Any, words: tuple[str, ...]) -> bool:
    return isinstance(value, str) and value.lower() in words


def _holds_any(errors: Any) -> bool:
    """`{"count": 0}` and `{"name": []}` list none."""
    return any(map(_holds_any, errors.values())) if isinstance(errors, dict) else bool(errors)


def _status_in(body: Any) -> bool:
    """A handler that returns `jsonify(body, 500)`, a tuple or an HTTPException has its status in the body."""
    is_pair = isinstance(body, list) and len(body) == 2 and isinstance(body[0], dict | str)
    is_envelope = isinstance(body, dict) and _OF_AN_ENVELOPE.issuperset(body)
    statuses = [body[1]] if is_pair else [body.get(key) for key in _STATUS_KEYS] if is_envelope else []
    return any(type(each) is int and each in _FAILING_STATUSES for each in statuses)


def _denies(body: Any) -> bool:
    return isinstance(body, dict) and (
        body.get("ok") is False or body.get("success") is False or _holds_any(body.get("errors"))
    )


def _looks_failed(body: dict[str, Any]) -> bool:
    """A record may have a status or an error of its own, and was saved all the same."""
    if body.get("ok") is True or body.get("success") is True:
        return False
    is_envelope = _OF_AN_ENVELOPE.issuperset(body)
    explains = any(key in body for key in ("message", "msg", "detail", "reason", "code"))
    if any(key in body for key in _IDENTITY):
        return False
    is_labelled = any(_is_one_of(body.get(key), _BAD) for key in ("status", "type", "result", "event"))
    return bool(body.get("error")) or (is_labelled and (is_envelope or explains))


def _is_failed_item(item: Any) -> bool:
    return _denies(item) or (isinstance(item, dict) and _looks_failed(item))


def read_value(body: Any) -> Word:
    if _denies(body):
        return Word("failed", message_of(body))
    if (isinstance(body, dict) and _looks_failed(body)) or _status_in(body):
        return Word("suspect", message_of(body))
    if (
        isinstance(body, dict)
        and _OF_AN_ENVELOPE.issuperset(body)
        and (word := read_payloads(body.get("data"))) != FINE
    ):
        return word
    lists = [body] if isinstance(body, list) else list(body.values()) if isinstance(body, dict) else []
    item = next((each for items in lists if isinstance(items, list) for each in items if _is_failed_item(each)), None)
    return Word("partial", message_of(item)) if item else FINE


def read_message(message: Any) -> Word:
    """One of many in a stream or on a socket, where none speaks for the whole."""
    word = read_value(message)
    is_typed = isinstance(message, dict) and any(_is_one_of(message.get(key), _BAD) for key in ("type", "event"))
    return Word("suspect", message_of(message)) if is_typed or word.says in ("failed", "suspect") else FINE


def read_progress(body: Any) -> Word:
    """The answer to a question about work that was accepted."""
    fields = body if isinstance(body, dict) else {}
    states = [fields.get(key) for key in ("state", "status")]
    if any(_is_one_of(state, (*_BAD, "cancelled", "canceled")) for state in states) or fields.get("error"):
        return Word("failed", message_of(body))
    return FINE if fields.get("done") is True or any(_is_one_of(state, _GOOD) for state in states) else Word("pending")


def read(answer: Answer) -> Word:
    word = read_value(answer.json)
    if answer.is_write:
        items = answer.json if isinstance(answer.json, list) else []
        is_all_failed = word.says == "partial" and items and all(map(_is_failed_item, items))
        return Word("suspect", word.message) if is_all_failed else word
    # What a read returns may be a report on something else's failure.
    is_envelope = isinstance(answer.json, dict) and _OF_AN_ENVELOPE.issuperset(answer.json)
    return Word("suspect", word.message) if is_envelope and word.says in ("failed", "suspect") else FINE
