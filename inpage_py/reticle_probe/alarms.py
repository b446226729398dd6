"""Which of the page's candidates really tell a person of a failure."""

import re

from reticle_probe.colours import is_red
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
_PRICE = re.compile(r"[$€£¥₹₩₪₽%]|\d ?(?:[A-Z]{3}|kr|zł)\b|\b[A-Z]{3} ?\d")
# A balance may have the class `negative`. A bare number may be an error's code.
_AMOUNT = re.compile(r"(?!\d+$)[^\w]*[\d.,\s]*\d[^\w]*(?:[A-Z]{3}|kr|zł)?")
_WORD = re.compile(r"[^\W\d_]{2}")
_RULE_WORDS = re.compile(r"\b(must|at (least|most)|too|enter|exceeds?|already|not|m(in|ax)(imum)?)\b", re.IGNORECASE)
_MAX_MESSAGE = 300


def _reads_as_an_error(text: str, is_beside_a_field: bool) -> bool:
    """Red also marks a price, and the asterisk of a required field with its legend."""
    if len(text) > _MAX_MESSAGE or text.startswith("*") or not _WORD.search(text):
        return False
    return bool(
        _ERROR_WORDS.search(text) or _RULE_WORDS.search(text) or (is_beside_a_field and not _PRICE.search(text))
    )


def judged(candidate: Alarm) -> list[Alarm]:
    """It with its kind put right, or nothing."""
    text, classes = normalize(candidate["text"]), candidate.get("classes", "")
    alarm: Alarm = {**candidate, "text": text}
    if candidate["kind"] == "red":
        is_error = is_red(candidate.get("colour", "")) and _reads_as_an_error(text, bool(candidate.get("field")))
        return [alarm] if is_error else []
    if candidate["kind"] != "alert":
        return [alarm] if text else []
    is_marked = _ERROR_CLASS.search(classes)
    if not text or _AMOUNT.fullmatch(text) or len(text) > _MAX_MESSAGE or not (is_marked or _ERROR_WORDS.search(text)):
        return []
    if not is_marked and candidate.get("role") != "alert" and not re.search("flash|alert", classes):
        return []
    return [{**alarm, "kind": "field"} if _OF_A_FIELD.search(classes) else {**alarm, "field": None}]
