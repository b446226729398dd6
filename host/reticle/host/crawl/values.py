"""Values that fit a field, by its type, its words and its limits."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from random import Random

from rstr.xeger import Xeger

from reticle.host.protocol.survey import Offer

USER, ADDRESS, PASSWORD = "{{unique}}", "{{unique}}@example.com", "Pw-{{unique}}-9!"
"""No mail is delivered to that domain, and common validators refuse `.test`."""
SAMPLE_UNIQUE = "u0a1b2c3d4"
"""As long as any other."""
TYPED = ("text", "search", "email", "url", "tel", "password", "textarea")
PAST, FUTURE = "1990-05-17", f"{date.today().year + 2}-05-17"
_LATER = f"{FUTURE[:4]}-06-17"
_ENDS = re.compile(r"\b(end|until|to\b|expir)")
_COUNTRY = re.compile(r"United States( of America)?|USA?")
"""The postcode and the telephone number are from there."""
_BY_TYPE = {
    "email": ADDRESS, "password": PASSWORD, "url": "https://example.test/", "tel": "+12025550123", "time": "14:30",
    "color": "#336699", "search": "a",
}  # fmt: skip
_BY_WORDS = [
    (re.compile(rf"\b({words})"), value)
    for words, value in {
        "e ?mail": ADDRESS, r"user ?name|login|nick|handle|user\b": USER, "slug": "crawl-sample",
        r"search|query(?! name)|q\b|filter": "a", "url|website|homepage|link": "https://example.test/",
        r"phone|mobile|tel\b": "+12025550123", "first name|given|forename": "Ada", "last name|family|surname": "Byron",
        "zip|post ?code|postal": "12345", r"card number|cc number": "4242424242424242", "cvc|cvv|csc": "123",
        r"birth|dob\b|born": PAST, "date ?time": f"{FUTURE} 14:30",
        r"date\b|due\b|deadline": FUTURE, r"time\b": "14:30", r"year\b": "2020",
        r"age\b": "30", r"price|amount|cost|total|salary|budget|balance|weight|rate\b": "12",
        r"qty|quantity|count\b|number|rating|stars|score|priority|guests|seats|stock|size|hours|minutes|days": "2",
        "city|town": "Springfield", "country": "United States", "address|street": "12 Main Street", "json": "{}",
    }.items()
]  # fmt: skip
_EXAMPLE = re.compile(
    r"(?:e\.g\.|for example|such as|like|example:|format:?)[ ,:]*[\"'“]?([^\s\"'”,)]*[^\s\"'”,.)])", re.I
)
_MAX_PATTERN = 200
Value = str | bool | None
"""None leaves a field as it is."""


def _number(text: str | None) -> float | None:
    with suppress(ValueError, TypeError):
        return number if math.isfinite(number := float(text or "")) else None
    return None


@dataclass(frozen=True)
class Rules:
    """What a field is known to ask for. Its markup says some, and the app's messages the rest."""

    kind: str
    words: str
    is_required: bool
    shortest: int = 0
    longest: int | None = None
    low: float | None = None
    high: float | None = None
    pattern: str = ""
    example: str = ""
    prefix: str = ""
    attempt: int = 0
    """Each gives another value."""
    is_left: bool = False
    """It stays as the page has it."""

    @classmethod
    def of(cls, field: Offer) -> "Rules":
        attrs, kind = field.attrs, field.attrs.get("type", "text").lower() if field.tag == "input" else field.tag
        named = " ".join([field.name, *(attrs.get(each, "") for each in ("name", "id", "autocomplete", "placeholder"))])
        longest = _number(attrs.get("maxlength"))
        return cls(
            "chooser"
            if field.role == "combobox" and field.tag != "select" and "list" not in attrs
            else kind
            if field.tag in ("input", "select")
            else "textarea",
            re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", named).lower()
            + " number" * (attrs.get("inputmode") in ("numeric", "decimal")),
            "required" in attrs or attrs.get("aria-required") == "true",
            int(_number(attrs.get("minlength")) or 0),
            None if longest is None else int(longest),
            _number(attrs.get("min")),
            _number(attrs.get("max")),
            attrs.get("pattern", ""),
            example_in(f"{attrs.get('placeholder', '')} {attrs.get('title', '')} {field.hint}"),
        )

    @property
    def guess(self) -> str | None:
        value = _BY_TYPE.get(self.kind) or next((value for words, value in _BY_WORDS if words.search(self.words)), None)
        return value and value.replace(FUTURE, self.day)

    @property
    def day(self) -> str:
        """A span ends after it begins."""
        return _LATER if _ENDS.search(self.words) else FUTURE

    @property
    def is_search(self) -> bool:
        return self.kind in ("text", "search") and self.guess == _BY_TYPE["search"]

    @property
    def is_number(self) -> bool:
        return self.kind in ("number", "range") or (self.kind == "text" and self.guess in ("2", "12", "30"))


def example_in(text: str) -> str:
    found = _EXAMPLE.search(text)
    return found[1].replace("YYYY", FUTURE[:4]).replace("MM", "05").replace("DD", "17") if found else ""


def _fits(pattern: str, value: str) -> bool:
    try:
        return bool(re.fullmatch(pattern, value.replace(USER, SAMPLE_UNIQUE)))
    except re.error:
        return True  # It is JavaScript's own; the browser will say.


def _within(rules: Rules, step: float | None) -> str:
    wanted = (_number(rules.example) or _number(rules.guess) or 2) + rules.attempt
    if step and step > 0:
        wanted = (rules.low or 0) + step * max(round((wanted - (rules.low or 0)) / step), 1)
    number = min(
        max(wanted, -math.inf if rules.low is None else rules.low), math.inf if rules.high is None else rules.high
    )
    return f"{number:.6f}".rstrip("0").rstrip(".")


def _moment(field: Offer, rules: Rules) -> str:
    usual = PAST if rules.guess == PAST else rules.day
    day = rules.example if re.fullmatch(r"\d{4}-\d\d-\d\d", rules.example) else usual
    spelt = {"datetime-local": f"{day}T14:30", "month": day[:7], "week": f"{day[:4]}-W20"}.get(rules.kind, day)
    return min(max(spelt, field.attrs.get("min") or spelt), field.attrs.get("max") or "9")


def _text(field: Offer, rules: Rules, tag: str) -> str:
    label = re.sub(r"[^\w ]", "", field.name).strip().lower()[:24] or "text"
    value = rules.example or rules.guess or f"Sample {label} {tag}".strip()
    if rules.attempt and rules.kind != "password" and (USER in value or not (rules.example or rules.guess)):
        mark = "abcde"[rules.attempt % 5]
        value = value.replace(USER, f"{mark}{USER}") if USER in value else f"{value} {mark}"
    value = value if value.startswith(rules.prefix) else rules.prefix + value.replace(" ", "")
    length = len(value.replace(USER, SAMPLE_UNIQUE))
    value += (" and more" * rules.shortest if " " in value else "x" * rules.shortest)[: max(rules.shortest - length, 0)]
    if rules.longest is not None and length > rules.longest:
        value = value.replace(USER, "ada").removeprefix("Sample ")[: rules.longest]
    value = value.replace(" ", "x") if value.endswith(" ") else value
    if not rules.pattern or len(rules.pattern) > _MAX_PATTERN:
        return value
    tries = [value, field.attrs.get("placeholder", ""), re.sub(r"\W", "", value), PASSWORD]
    with suppress(re.error, KeyError, IndexError, ValueError):
        maker = Xeger(Random(f"{rules.pattern}{rules.attempt}"), star_plus_limit=max(rules.shortest, 6))
        tries += sorted((maker.xeger(rules.pattern) for _ in range(20)), key=lambda each: not each.isprintable())
    fitting = (each for each in tries if _fits(rules.pattern, each) and each.strip() == each)
    return next((each for each in fitting if len(each) >= max(rules.shortest, 1)), value)


def fitting_value(field: Offer, rules: Rules, tag: str = "") -> Value:
    """`tag` keeps a text apart from those of earlier runs."""
    if rules.is_left and not rules.is_required:
        return None
    match rules.kind:
        case "checkbox":
            agrees = re.search(r"\b(agree|accept|terms|consent|confirm)", rules.words)
            return True if (rules.is_required or agrees) and not field.checked else None
        case "radio" | "chooser":
            return True
        case "select":
            if (country := next(filter(_COUNTRY.fullmatch, field.options), None)) and not rules.attempt:
                return None if field.value == country else country
            is_chosen = field.value and not rules.attempt
            return None if is_chosen or not field.options else field.options[rules.attempt % len(field.options)]
        case "file":
            return True if rules.is_required else None
        case "date" | "datetime-local" | "month" | "week":
            return None if field.value and not rules.example else _moment(field, rules)
    if rules.is_number and not rules.pattern:
        step = _number(field.attrs.get("step"))
        value = _within(rules, step)
        return _within(replace(rules, attempt=rules.attempt + 1), step) if value == field.value else value
    # A record that is edited keeps what has a fixed form.
    if field.value and rules.kind != "password" and (rules.guess or rules.pattern) and not rules.attempt:
        return None
    value = _text(field, rules, tag)
    return _text(field, replace(rules, attempt=rules.attempt + 1), tag) if value == field.value else value


def first_rules(fields: list[Offer]) -> list[Rules]:
    """An address outside a sign-up or a login is somebody else's. A form that has only a file is sent with one."""
    rules = list(map(Rules.of, fields))
    if len(rules) == 1 and rules[0].kind == "file":
        return [replace(rules[0], is_required=True)]
    is_for_an_account = any(each.kind == "password" for each in rules)
    return [
        replace(each, attempt=int(each.guess == ADDRESS and not is_for_an_account and not field.value))
        for each, field in zip(rules, fields, strict=True)
    ]
