"""Masks what differs by day, machine and chance, each by its kind, so that a time that turns null still shows.

A mask is first written as a mark that holds both its kind and what it hides. A stored line is later matched, as a
pattern, against what was hidden, since today's date is masked only today. On the suite's clock no date is.
"""

import calendar
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property, lru_cache
from hashlib import sha256
from typing import Any

from reticle.host.footprints.model import VERSION
from reticle.host.redaction import MASK, Redactor

SECRET, VARIES = "<secret>", "<varies>"
_OPEN, _MIDDLE, _CLOSE = "\ue000", "\ue001", "\ue002"
_MARK = re.compile(f"{_OPEN}(.*?){_MIDDLE}(.*?){_CLOSE}")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ue000-\ue002]")
_RECENT = timedelta(days=400)
_MAX_CHARS = 240

_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?"
    r"|Nov(?:ember)?|Dec(?:ember)?)\b\.?"
)
_WEEKDAY = r"(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?\b\.?"
_DAY, _YEAR = r"[0-3]?\d(?:st|nd|rd|th|\.)?", r"(?:19|20)\d\d"
_ZONE = r"(?: ?(?:Z|(?:UTC|GMT)?(?:[+-]|%2B)\d\d(?:(?::|%3A)?\d\d)?|UTC|GMT|[A-Z]{1,3}[SD]?T)\b)?"
_CLOCK = (
    r"(?:[012]?\d(?::|%3A)[0-5]\d(?:(?::|%3A)[0-6]\d(?:[.,]\d+)?)?(?: ?[AaPp]\.?[Mm]\b\.?)?"
    rf"|[01]?\d ?[AaPp]\.?[Mm]\b\.?){_ZONE}"
)
_DATE = (
    rf"(?:{_WEEKDAY},? )?(?:{_YEAR}[-/.][01]?\d[-/.][0-3]?\d|[0-3]?\d[-/.][0-3]?\d[-/.]{_YEAR}|[0-3]?\d/[0-3]?\d/\d\d"
    rf"|{_DAY}[ -](?:of )?{_MONTH}(?:,?[ -]{_YEAR})?|{_MONTH} {_YEAR}|{_MONTH} {_DAY}(?!\d|:)(?:,? {_YEAR})?"
    rf"|{_DAY} (?:de )?[^\W\d]{{3,10}}\.? (?:de )?{_YEAR}|{_YEAR} ?年 ?\d+ ?月 ?\d+ ?日)"
)
_UNITS = r"(?:second|minute|hour|day|week|month|year)s?"
_SPAN = rf"(?:(?:about|over|almost|less than) )?(?:\d+|an?|a few) {_UNITS}(?:,? (?:and )?\d+ {_UNITS})?"
_SHAPES = {
    "time": rf"{_DATE}(?:[T_ +]|%20|, | at |, at | @ )(?:{_CLOCK}|noon|midnight)|{_CLOCK}"
    rf"|{_SPAN} (?:ago|from now|left)|\d+ ?[a-z]{{1,4}}\.? ago|\d+ {_UNITS}, \d+ {_UNITS}|0 minutes|[Jj]ust now"
    rf"|{_YEAR}[01]\d[0-3]\d[T_-]?[012]\d[0-5]\d(?:\d\d)?Z?|[12]\d{{9}}(?:\d{{3}}|\d{{6}}|\d{{9}})?(?:\.\d+)?",
    "date": rf"{_DATE}|{_YEAR}(?:[01]\d[0-3]\d|-[01]\d)?|{_WEEKDAY}|{_MONTH}",
    "duration": r"\d+(?:\.\d+)? ?(?:ms|µs|milliseconds)|\d+\.\d+ ?(?:s|secs?|seconds)",
    "uuid": r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
    "port": r"(?:(?<=localhost:)|(?<=127\.0\.0\.1:)|(?<=\[::1\]:)|(?<=localhost%3A)|(?<=127\.0\.0\.1%3A))\d{2,5}",
    "token": r"[0-9a-f]{12,}|[A-Za-z0-9_-]{20,}={0,2}",
}
_IN_STRING = r'(?:[^"\\]|\\.)'
_BARE = r'(?!null\b)[^\s,{}"]+?'
_STANDS_FOR = {
    **_SHAPES,
    # A time of day may be written as a word, and a recent one as a span.
    "time": rf"{_SHAPES['time']}|{_DATE}|noon|midnight|now|[Yy]esterday|[Tt]oday|(?:last|next) \w+|(?:in )?{_SPAN}",
    "port": r"\d+",
    "token": r"[\w.~+/=:%-]{8,}|<secret>",
    "secret": rf"{_IN_STRING}+?",
    "varies": rf"{_IN_STRING}+?",
    "root": rf"{_IN_STRING}+?",
}
_PLACEHOLDER = re.compile(rf"<({'|'.join(_STANDS_FOR)})>|\{{\{{(?:unique|env\.\w+)\}}\}}")
_KNOWN_ZONE = (
    r"(?:Z|(?:(?: ?(?:UTC|GMT))?(?:[+-]|%2B)\d\d(?:(?::|%3A)?\d\d)?| [+-]\d\d:?[03]0"
    r"| ?(?:UTC|GMT|[ECMPA][SD]T|[CEW]ES?T|[BIJKH]ST|AK[SD]T|A[ECW][SD]T|NZ[SD]T))\b)?"
)


def _finder(shapes: dict[str, str], **own_patterns: str) -> re.Pattern[str]:
    """Unless a kind has its own pattern, it is found only as a whole word, and never as a part of a decimal."""
    kinds = ("uuid", "time", "port", "token", "date", "duration")
    patterns = {kind: rf"(?<![^\W_])(?<!\d[.,])(?P<{kind}>{shapes[kind]})(?![^\W_]|[.,]\d)" for kind in kinds}
    return re.compile("|".join((patterns | {"port": f"(?P<port>{shapes['port']})"} | own_patterns).values()))


def _narrowed(shape: str) -> str:
    """So that it leaves the value beside it: the 5 of "5 Dec. 28, 2026", and the word in "10:00 POST"."""
    day_first = f"{_DAY}[ -](?:of )?{_MONTH}"
    return shape.replace(_ZONE, _KNOWN_ZONE).replace(day_first, rf"{day_first}(?!\.? {_DAY}(?![\d:]| ?[AaPp]\.?[Mm]))")


_FOUND = _finder(
    {kind: _narrowed(shape) for kind, shape in _SHAPES.items()},
    # The parts of a signed token have dots between them, and may begin or end with a digit.
    token=rf"(?<![^\W_])(?!(?<=\d[.,])\d+(?:e\d*)?\b)(?P<token>{_SHAPES['token']})(?![^\W_])",
    varies=rf"(?:(?<=[.:])|(?<=%3A))(?P<varies>[\w-]{{6}})(?=(?:[.:]|%3A){SECRET})",
)
_FOUND_IN_FORMAT_1 = _finder(_SHAPES)
_TIME_OF_DAY = re.compile(rf"(?<![\d:])(?:{_narrowed(_CLOCK)}|noon|midnight)$")
_STAMP_IN_NAME = re.compile(rf"(.*[_-])({_YEAR}[01]\d[0-3]\d[T_-][012]\d[0-5]\d(?:\d\d)?)((?:[_-].*)?)")
_IN_DAYS = re.compile(r"(?!.*(?:second|minute|hour)).*\b(?:day|week|month|year)s?\b")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_EPOCH = re.compile(r"[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?")
_CASE_CHANGE = re.compile(r"[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]")
_TIMED = re.compile(r"duration|elapsed|latency|took|(^|_)(ms|runtime|pid)$", re.IGNORECASE)


def mark(kind: str, hidden: str) -> str:
    return f"{_OPEN}{kind}{_MIDDLE}{hidden}{_CLOSE}"


def masked(marked: str) -> str:
    return _MARK.sub(r"\1", marked)


def unmasked(marked: str) -> str:
    return _MARK.sub(r"\2", marked)


def digest(marked: str) -> str:
    """Of what is too long to show. It must not depend on what is masked only today."""
    steady = re.sub(rf"<\w+>|\b(?:{_YEAR}|{_WEEKDAY}|{_MONTH})", "", masked(marked))
    return sha256(steady.encode()).hexdigest()[:6]


@lru_cache(maxsize=4096)
def pattern_of(line: str) -> re.Pattern[str]:
    parts, done = [], 0
    for found in _PLACEHOLDER.finditer(line):
        shape = _STANDS_FOR[found[1] or "varies"]
        if found[1] in ("secret", "varies") and re.sub(r"\\.", "", line[: found.start()]).count('"') % 2 == 0:
            shape = _BARE
        parts += [re.escape(line[done : found.start()]), f"(?:{shape})"]
        done = found.end()
    parts.append(re.escape(line[done:]))
    # A group that cannot be entered again keeps a line with many masks from taking for ever.
    pairs = (
        f"(?>{shape}{after})" if after else shape for shape, after in zip(parts[1:-2:2], parts[2:-2:2], strict=True)
    )
    return re.compile(parts[0] + "".join(pairs) + "".join(parts[1:][-2:]))


def _looks_random(text: str) -> bool:
    if re.fullmatch(r"[0-9a-f]+", text):
        return not text.isdigit()
    return len(_CASE_CHANGE.findall(text)) * 7 >= len(text)


def _without_time_of_day(text: str) -> str:
    if not _EPOCH.fullmatch(text) and (found := _TIME_OF_DAY.search(text)):
        return text[: found.start()] + mark("<time>", found[0])
    return text if _IN_DAYS.match(text) else mark("<time>", text)


@dataclass
class Masks:
    today: date
    redactor: Redactor
    known: dict[str, str] = field(default_factory=dict)
    """What this run was given, such as its `{{unique}}`, each with the placeholder for it."""
    typed: str = ""
    """All that the flow itself spells out. It is the same on any day."""
    keeps_dates: bool = False
    """Each replay runs on the same day, so only the time of day differs."""
    format: int = VERSION
    """Of the footprint that it will be compared with, whose digests rest on what was masked."""

    @cached_property
    def _known(self) -> re.Pattern[str]:
        values = sorted(filter(None, self.known), key=len, reverse=True)
        return re.compile(f"({'|'.join(map(re.escape, values)) or '(?!)'})", re.IGNORECASE)

    def _is_recent(self, day: date) -> bool:
        """An age limit is a date long past that moves with today."""
        days_around = (self.today + timedelta(days=each) for each in (-1, 0, 1))
        return day > self.today - _RECENT or any((each.month, each.day) == (day.month, day.day) for each in days_around)

    def _names_today(self, text: str) -> bool:
        days = [self.today + timedelta(days=each) for each in (-1, 0, 1)]
        words = [(f"{each:%Y}", f"{each:%Y%m%d}", f"{each:%Y-%m}") for each in days]
        names = [(calendar.day_name[each.weekday()], calendar.month_name[each.month]) for each in days]
        return any(text in each for each in words) or any(
            name.startswith(text.rstrip(".")) for each in names for name in each
        )

    def _moves(self, text: str, is_data: bool) -> bool:
        """A page shows even an old time in the reader's own zone. Data does not."""
        if _EPOCH.fullmatch(text):
            return abs(date.fromtimestamp(int(text[:10])) - self.today) < _RECENT
        if re.fullmatch(rf"{_YEAR}(\d{{4}}|-\d\d)?|{_WEEKDAY}|{_MONTH}", text):
            return self._names_today(text)
        if is_data and (day := _ISO_DAY.match(text)):
            with suppress(ValueError):
                has_offset = re.search(r":\d\d(\.\d+)?[+-](?!00:?(00)?$)", text)
                return bool(has_offset) or self._is_recent(date.fromisoformat(day[0]))
        return True

    def _by_shape(self, text: str, is_data: bool) -> str:
        def replace(found: re.Match[str]) -> str:
            kind, hidden = found.lastgroup, found[0]
            if hidden in self.typed and kind != "port":
                return hidden
            if kind == "token" and self.format > 1 and (stamp := _STAMP_IN_NAME.fullmatch(hidden)):
                return "".join(self._by_shape(part, is_data) for part in stamp.groups())
            if kind == "token" and not _looks_random(hidden):
                return (
                    re.sub(r"[^_-]+", lambda part: self._by_shape(part[0], is_data), hidden)
                    if re.search("[_-]", hidden) and not _ISO_DAY.search(hidden)
                    else _ISO_DAY.sub(lambda day: self._by_shape(day[0], is_data), hidden)
                )
            if kind in ("time", "date") and not self._moves(hidden, is_data):
                return hidden
            if self.keeps_dates and kind in ("time", "date"):
                return hidden if kind == "date" else _without_time_of_day(hidden)
            return mark(f"<{kind}>", hidden)

        return (_FOUND if self.format > 1 else _FOUND_IN_FORMAT_1).sub(replace, text)

    def text(self, text: str, *, is_data: bool = False) -> str:
        """Marked, and fit to stand between quotes on one line."""
        safe = json.dumps(self.redactor.text(" ".join(text.split())), ensure_ascii=False)[1:-1]
        safe = _UNPRINTABLE.sub(lambda each: f"\\u{ord(each[0]):04x}", safe)
        # A page that says `<varies>` must not be taken at its word.
        safe = _PLACEHOLDER.sub(lambda each: f"\\u{ord(each[0][0]):04x}{each[0][1:]}", safe).replace(MASK, SECRET)
        names = {value.lower(): name for value, name in self.known.items()}
        parts = self._known.split(safe)
        return "".join(
            mark(names[part.lower()], part) if at % 2 else self._by_shape(part, is_data)
            for at, part in enumerate(parts)
        )

    def quoted(self, text: str, *, is_data: bool = False) -> str:
        marked = self.text(text, is_data=is_data)
        if len(plain := masked(marked)) <= _MAX_CHARS:
            return f'"{marked}"'
        steady = re.match(r"[^<{\d\\]{0,60}", plain)
        return f'"{steady[0] if steady else ""}…" #{digest(marked)}'

    def value(self, name: str, value: Any) -> str:
        """A number, a text, a truth value or null, as data."""
        if value is None or isinstance(value, bool) or value == "":
            return json.dumps(value)
        if self.redactor.is_sensitive(name):
            is_as_typed = isinstance(value, str) and self.redactor.text(value) == MASK and not _FOUND.search(value)
            return "<secret as typed>" if is_as_typed and "pass" in name.lower() else SECRET
        if isinstance(value, str):
            return self.quoted(value, is_data=True)
        if _TIMED.search(name) and (isinstance(value, float) or not name.lower().startswith("duration")):
            return mark(VARIES, str(value))
        is_time = _EPOCH.fullmatch(str(value)) or ("year" in name.lower() and value == self.today.year)
        return self._by_shape(str(value), True) if is_time else str(value)
