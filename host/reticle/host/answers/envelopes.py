"""JSON that follows no protocol, read by the conventions that most of it shares."""

from typing import Any

from reticle.host.answers.base import FINE, Answer, Word, message_of

_BAD = ("error", "fail", "failed", "failure")
_GOOD = ("done", "complete", "completed", "success", "succeeded", "successful", "finished", "ready")
_IDENTITY = ("id", "_id", "pk", "uuid", "name", "slug")
_OF_AN_ENVELOPE = frozenset(
    "status type result event code message msg detail details reason error errors data ok success".split()
)


def _is_one_of(value: Any, words: tuple[str, ...]) -> bool:
    return isinstance(value, str) and value.lower() in words


def _denies(body: Any) -> bool:
    return isinstance(body, dict) and (
        body.get("ok") is False or body.get("success") is False or bool(body.get("errors"))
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


def read_value(body: Any) -> Word:
    if _denies(body):
        return Word("failed", message_of(body))
    if isinstance(body, dict) and _looks_failed(body):
        return Word("suspect", message_of(body))
    lists = [body] if isinstance(body, list) else list(body.values()) if isinstance(body, dict) else []
    item = next((each for items in lists if isinstance(items, list) for each in items if _denies(each)), None)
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
        return word
    # What a read returns may be a report on something else's failure.
    is_envelope = isinstance(answer.json, dict) and _OF_AN_ENVELOPE.issuperset(answer.json)
    return Word("suspect", word.message) if is_envelope and word.says in ("failed", "suspect") else FINE
