"""What a form's refusal says about its fields."""

import re
from dataclasses import replace

from reticle.host.crawl.values import ADDRESS, FUTURE, PAST, TYPED, Rules, example_in
from reticle.host.protocol.survey import Offer

_NUMBER = r"(-?\d+(?:\.\d+)?)"
_LETTERS = r" (?:char|letter|digit)"
_LOW = (
    rf"(?:at least|minimum(?: of| is)?|min\.?|or equal to|no less than|greater than|more than|over|above) \W?{_NUMBER}"
)
_HIGH = (
    rf"(?:at most|maximum(?: of| is)?|max\.?|(?:no|not be|cannot be) (?:more|longer|greater) than"
    rf"|less than(?: or equal to)?|exceed|up to|under) \W?{_NUMBER}"
)
REFUSES = re.compile(
    r"\b(required|invalid|valid|ensure|must|should|already|taken|incorrect|wrong|unknown|not found|no such|too \w+|"
    r"at (least|most)|please|enter|choose|select|cannot|can.t|only|between|missing|empty|blank|"
    r"expired|match|allow\w*|\w*supported)\b",
    re.IGNORECASE,
)
_KINDS = {
    "e-?mail": ADDRESS,
    "url|link": "https://example.test/",
    "date": FUTURE,
    "time": "14:30",
    "phone": "2025550123",
    "slug": "crawl-sample",
    "json": "{}",
}
Message = tuple[str, str]
"""The field that it stands by, if that is known, and its text."""


def _limits(rules: Rules, text: str) -> Rules:
    span = re.search(rf"(?:between|from) {_NUMBER} (?:and|to|-) {_NUMBER}", text)
    exact = re.search(rf"(?:exactly|must be|must have) (\d+){_LETTERS}", text)
    high = re.search(_HIGH, text)
    low = re.search(_LOW, text.replace(high[0], "") if high else text)
    least = float(each[1]) if (each := span or exact or low) else None
    most = float(span[2]) if span else float(each[1]) if (each := exact or high) else None
    if least is None and most is None:
        return rules
    if re.search(_LETTERS, text):
        digits = (
            f"[1-9]{{{int(least or most or 1)}}}" if " digit" in text and rules.kind != "password" else rules.pattern
        )
        return replace(
            rules, shortest=int(least or rules.shortest), longest=int(most) if most else rules.longest, pattern=digits
        )
    is_strict = "equal" not in text and not span
    low_by, high_by = (
        int(is_strict and bool(re.search(words, text)))
        for words in ("(?<!no )(greater|more) than|over|above", "less than|under")
    )
    return replace(
        rules,
        kind="number" if rules.kind == "text" else rules.kind,
        low=rules.low if least is None else least + low_by * (not high),
        high=rules.high if most is None else most - high_by,
    )


def learn(rules: Rules, message: str) -> Rules:
    if rules.kind == "file":
        return replace(rules, is_required=True, attempt=rules.attempt + rules.is_required)
    if rules.kind == "select" and re.search(r"at least (2|two)", message, re.IGNORECASE):
        return replace(rules, attempt=rules.attempt + 1)
    text, learnt = message.lower(), _limits(rules, message.lower())
    choices = re.search(r"one of:? \W?([\w-]+)", message)
    if example := example_in(message) or (choices[1] if choices else ""):
        return replace(learnt, example=example)
    if prefix := re.search(r"(?:start|begin)s? with [\"'“]?([^\s\"'”,.]{2,})", message):
        return replace(learnt, prefix=prefix[1])
    if learnt != rules:
        return learnt
    if "future" in text or "past" in text:
        return replace(
            rules, example=FUTURE if ("future" in text) != bool(re.search(r"\b(not|cannot|can.t)\b", text)) else PAST
        )
    if (
        re.search(r"\b(number|integer|numeric|digits only|only digits)\b", text)
        and rules.kind == "text"
        and not re.search("letters|phone", text)
    ):
        return replace(rules, kind="number")
    if re.search(r"letters|alphanumeric|spaces", text) and rules.kind in TYPED and rules.kind != "password":
        return replace(rules, pattern="[A-Z]{6}" if re.search("upper|capital", text) else "[a-z]{6}")
    if (
        "valid" in text
        and rules.kind == "text"
        and (kind := next((each for each in _KINDS if re.search(rf"\b({each})\b", text)), None))
    ):
        return replace(rules, example=_KINDS[kind])
    if re.search(r"required|accept|agree|choose|select|blank|empty|missing", text) and not rules.is_required:
        return replace(rules, is_required=True)
    if re.search(r"already|taken|exists|in use|choice|unique", text):
        return replace(rules, attempt=rules.attempt + 1)
    return rules


def without_optional(rules: list[Rules]) -> list[Rules]:
    """For a refusal that names no field, or that is in another language."""
    return [
        each if each.is_required or each.kind in ("checkbox", "file") else replace(each, is_left=True) for each in rules
    ]


def _meant(fields: list[Offer], message: Message) -> list[int]:
    def names(field: Offer) -> set[str]:
        return {
            each.strip(":* ").replace("_", " ").lower()
            for each in (field.name, field.attrs.get("name", ""), field.attrs.get("id", ""))
        } - {""}

    where, text = (each.replace("_", " ").lower() for each in message)
    exact = [at for at, field in enumerate(fields) if where.strip(":* ") in names(field)]
    named = [
        at for at, field in enumerate(fields) if any(re.search(rf"\b{re.escape(name)}", text) for name in names(field))
    ]
    return exact or named or ([0] if len(fields) == 1 else [])


def lessons(fields: list[Offer], rules: list[Rules], messages: list[Message]) -> list[Rules]:
    learnt = list(rules)
    for message in dict.fromkeys(messages):
        if not REFUSES.search(message[1]):
            continue
        boxes = [at for at, each in enumerate(rules) if each.kind in ("checkbox", "file")]
        for at in _meant(fields, message) or (
            boxes if re.search("accept|agree|file", message[1], re.IGNORECASE) else []
        ):
            learnt[at] = learn(learnt[at], message[1]) if learnt[at].attempt == rules[at].attempt else learnt[at]
    return learnt
