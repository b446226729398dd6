"""Which of the page's candidates really tell a person of a failure."""

import re

from reticle_probe.protocol import Alarm
from reticle_probe.text import normalize

_ERROR_CLASS = re.compile(
    r"(^|\s)(?!btn|button|has-|no-|not-|hover|text-danger|[\w-]*boundary)"
    r"[\w-]*(error(s|list|note|msg|message)?|danger|negative|invalid-feedback)(?![a-z])[\w-]*(\s|$)",
    re.IGNORECASE,
)
_OF_A_FIELD = re.compile(
    r"errorlist|errornote|invalid-feedback|(field|form|validation|input)[\w-]*error", re.IGNORECASE
)
_ERROR_WORDS = re.compile(
    r"\b(error|fail(ed|ure)|invalid|required|incorrect|could ?n.?t|could not|cannot|unable|went wrong|denied)\b",
    re.IGNORECASE,
)
_MAX_MESSAGE = 300


def judged(candidate: Alarm) -> list[Alarm]:
    """It with its kind put right, or nothing."""
    text, classes = normalize(candidate["text"]), candidate.get("classes", "")
    alarm: Alarm = {**candidate, "text": text}
    if candidate["kind"] != "alert":
        return [alarm] if text else []
    is_marked = _ERROR_CLASS.search(classes)
    if not text or len(text) > _MAX_MESSAGE or not (is_marked or _ERROR_WORDS.search(text)):
        return []
    if not is_marked and candidate.get("role") != "alert" and not re.search("flash|alert", classes):
        return []
    return [{**alarm, "kind": "field"} if _OF_A_FIELD.search(classes) else {**alarm, "field": None}]
