"""Every rule for masking secrets. Evidence stays raw in memory, and passes through here on its way out."""

import json
import re
from collections.abc import Iterable
from itertools import chain
from typing import Any
from urllib.parse import quote, quote_plus, unquote_plus

from reticle.host.known_secrets import SHORTEST, KnownSecrets
from reticle.host.own_paths import OwnPaths
from reticle.host.secret_shapes import SHAPES

MASK = "[REDACTED]"

# Over snake_case names.
_SENSITIVE = (
    r"pass_?(word|wd|code)|secret|authorization|session_?id|(api|access|private)_?key|credit_?card|card_?number"
    r"|(access|refresh|auth|bearer|api|id|session|csrf|client|middleware)_?token"
    r"|(^|_)(token|sid|pwd|jwt|cookie|cvv|cvc|ssn)\d*(_|$)|(^|_)(signature|sig|credential)$"
    r"|pass_?phrase|mnemonic|(recovery|backup|seed)_?(codes?|phrase)|(otp|mfa|2fa)_?(seed|key)|(^|_)pin(_?code)?$"
    r"|(^|_)(open_?ai|anthropic|stripe|aws|send_?grid|mailgun|licen[cs]e|encryption|signing|master|recovery|auth)_?key"
)
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[^A-Za-z0-9]+")
_USER_INFO = re.compile(r"(?<=://)[^/\s@\"']{1,300}(?=@)")
_SIGNED_PATH = re.compile(
    r"(/(?:reset|verify|verification|confirm|activate|invite|magic|magiclink|token|key|oauth|unsubscribe|password)"
    r"(?:/[\w-]{1,11})?/)[\w.:~%=-]{12,}",
    re.IGNORECASE,
)
_NAME = r"[\w.%\[\]-]{2,80}"
_JSON_KEY = re.compile(rf"""(\\?["'])({_NAME})\1\s*:\s*""")
_JSON_SCALAR = re.compile(r""""(?:\\.|[^"\\])*"?|\\"(?:(?!\\").)*(?:\\")?|'[^']*'?|-?\d+""")
_ASSIGNED = re.compile(rf"""(?<![\w.%\[\]-])({_NAME})=(?=("[^"]*"|'[^']*'|[^&\s"'<>;#]+))""")
_ESCAPED_SEPARATOR = re.compile("%(25)?(3A|3D|2F)", re.IGNORECASE)
_LABELLED = re.compile(r"(?<![\w-])([\w-]{3,40}): +(?=((?:Bearer |Basic )?(?=[^\s\"']*[\d_])[^\s,;\"']{8,}))")
_HTML_FIELD = re.compile(r"<(?:input|meta)\b[^<>]{0,1000}>?", re.IGNORECASE)
_HTML_NAME = re.compile(r"""\b(?:name|id|type)=["']?([\w.-]+)""")
_HTML_VALUE = re.compile(r"""\b(value|content)=("[^"]*"?|'[^']*'?|[^\s>]+)""")
_NAMING_FIELDS = ("key", "path", "attr")
_JSON_SETTING = re.compile(rf"""(\\?["'])(?:name|key)\1\s*:\s*\1({_NAME})\1\s*,\s*\1value\1\s*:\s*""")
_VALUE_FIELDS = ("value", "old", "new", "from", "to", "equals")
# Our own results have these keys, and what they hold is no secret.
_OWN_VALUES = {
    key: re.compile(shape)
    for keys, shape in {
        "sessionId": r"s\d+",
        "ref toRef": r"e\d+",
        "actionId": r"a[0-9a-f]{8}",
        "focusMoved": r"(e\d+|null)->(e\d+|null)",
        "verified": "yes|no|unknown",
        "verifiedReason assertion inputMode": r"[a-z]+([_.-][a-zA-Z]+)*",
    }.items()
    for key in keys.split()
}
_OWN_KEY = re.compile(r"[a-z][a-zA-Z_]*")
# Within a text: a mask, a variable, a ref, and the role that begins a line of a snapshot.
_OWN_WORDS = re.compile(
    r"\[REDACTED\]|\{\{(?:(?:env|owner|admin|user)\.\w+|unique)\}\}"
    r"|\((?:ref=)?e\d+\)|^e\d+(?= is not on )|^ *- [a-z]+(?= \"| \(ref=)",
    re.MULTILINE,
)
_REFERENCE = re.compile(r"\{\{((env|owner|admin|user)\.\w+|unique)\}\}")


def _snake(name: str) -> str:
    return _WORD_BREAK.sub("_", name).strip("_").lower()


def _is_own(key: str, value: Any) -> bool:
    return isinstance(value, str) and key in _OWN_VALUES and bool(_OWN_VALUES[key].fullmatch(value))


def _either(patterns: Iterable[str]) -> str:
    return "|".join(f"(?:{pattern})" for pattern in patterns) or "(?!)"


class Redactor:
    def __init__(self, keys: Iterable[str] = (), allow: Iterable[str] = ()) -> None:
        self._secrets = KnownSecrets()
        self.paths = OwnPaths()
        self.configure(keys, allow)

    def configure(self, keys: Iterable[str], allow: Iterable[str]) -> None:
        self.patterns = {
            "sensitive": _SENSITIVE,
            "allowed": _either(f"^{_snake(key)}$" for key in allow),
            "added": _either(_snake(key).replace("_", "_?") if re.fullmatch(r"[\w-]+", key) else key for key in keys),
        }
        self._sensitive, self._allowed, self._added = (
            re.compile(each, re.IGNORECASE) for each in self.patterns.values()
        )
        self._known_keys: dict[str, bool] = {}

    def is_sensitive(self, name: str) -> bool:
        if name not in self._known_keys:
            if len(self._known_keys) > 5000:
                self._known_keys.clear()
            key = _snake(name)
            added = self._added.search(key) or self._added.search(name)
            self._known_keys[name] = bool(added or (self._sensitive.search(key) and not self._allowed.search(key)))
        return self._known_keys[name]

    def names_secret(self, value: Any) -> bool:
        """Whether a value is the name of a secret setting, such as `smtp_password`, and not a title or sentence."""
        return isinstance(value, str) and bool(re.fullmatch(_NAME, value)) and self.is_sensitive(value)

    def learn(self, secret: str, *, typed: bool = False) -> None:
        """Mask this value wherever it turns up. One so short or common that it is ordinary text is left."""
        ordinary = secret.isalpha() and (len(secret) < 6 or bool(re.fullmatch(_SENSITIVE, secret.lower())))
        if len(secret) < SHORTEST or ordinary:
            return
        for form in {secret, quote(secret, safe=""), quote(secret), quote_plus(secret), json.dumps(secret)[1:-1]}:
            self._secrets.add(form, typed)

    def without_known(self, text: str) -> str:
        spans = sorted(self._secrets.spans_in(text))
        own = [each.span() for each in _OWN_WORDS.finditer(text)] if spans else []
        pieces, done = [], 0
        for start, end in spans:
            if any(first <= start and end <= last for first, last in own):
                continue
            if start >= done:
                pieces += [text[done:start], MASK]
            done = max(done, end)
        return "".join(pieces) + text[done:]

    def _json_spans(self, text: str) -> Iterable[tuple[int, int, str]]:
        for key in chain(_JSON_KEY.finditer(text), _JSON_SETTING.finditer(text)):
            if not self.is_sensitive(key[2]):
                continue
            masked = f"{key[1]}{MASK}{key[1]}"
            if scalar := _JSON_SCALAR.match(text, key.end()):
                yield scalar.start(), scalar.end(), masked
            elif text[key.end() : key.end() + 1] in ("{", "["):
                try:
                    end = json.JSONDecoder().raw_decode(text, key.end())[1]
                except (ValueError, RecursionError):
                    end = len(text)
                yield key.end(), end, masked

    def _hides_secret(self, escaped: str) -> bool:
        """A query's value may be a whole URL or JSON text."""
        plain = unquote_plus(escaped.replace("%25", "%")).replace("%", "")
        return self.text(plain) != plain

    def _key_free(self, text: str) -> str:
        spans = list(self._json_spans(text))
        for pattern in (_ASSIGNED, _LABELLED):
            spans += [
                (*pair.span(2), MASK) for pair in pattern.finditer(text) if self.is_sensitive(unquote_plus(pair[1]))
            ]
        escaped = (pair for pair in _ASSIGNED.finditer(text) if _ESCAPED_SEPARATOR.search(pair[2]))
        spans += [(*pair.span(2), MASK) for pair in escaped if self._hides_secret(pair[2])]
        pieces, done = [], 0
        for start, end, replacement in sorted(spans):
            is_ref = text.endswith("(ref=", 0, start)
            if start >= done and not is_ref and not _REFERENCE.search(text, start, end):
                pieces += [text[done:start], replacement]
                done = end
        return "".join(pieces) + text[done:]

    def _html_field(self, tag: re.Match[str]) -> str:
        sensitive = any(map(self.is_sensitive, _HTML_NAME.findall(tag[0])))
        return _HTML_VALUE.sub(rf'\1="{MASK}"', tag[0]) if sensitive else tag[0]

    def text(self, text: str) -> str:
        if len(text) < 4:
            return text
        text = SHAPES.sub(MASK, self.without_known(self.paths.in_text(text)))
        if "/" in text:
            text = _SIGNED_PATH.sub(rf"\1{MASK}", _USER_INFO.sub(MASK, text))
        if "<" in text:
            text = _HTML_FIELD.sub(self._html_field, text)
        return self._key_free(text) if ":" in text or "=" in text else text

    def _is_secret(self, key: str, value: Any, of_sensitive: bool) -> bool:
        if value is None or isinstance(value, bool) or value == "":
            return False
        if isinstance(value, str) and (_REFERENCE.fullmatch(value) or _is_own(key, value)):
            return False
        return self.is_sensitive(key) or (of_sensitive and key in _VALUE_FIELDS)

    def scrub(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list | tuple):
            return [self.scrub(item) for item in value]
        if not isinstance(value, dict):
            return value
        names = (value.get(field) for field in _NAMING_FIELDS)
        of_sensitive = any(isinstance(name, str) and self.is_sensitive(name) for name in names)
        of_sensitive = of_sensitive or self.names_secret(value.get("name"))
        return {
            key if _OWN_KEY.fullmatch(key) else self.without_known(key): self._member(key, item, of_sensitive)
            for key, item in value.items()
        }

    def _member(self, key: str, value: Any, of_sensitive: bool) -> Any:
        if self._is_secret(key, value, of_sensitive):
            return MASK
        return value if _is_own(key, value) else self.scrub(value)

    def quote(self, value: Any, *, key: str = "", limit: int = 200) -> str:
        """For a message: masked first, so that no cut can hide a secret's shape."""
        if key and self._is_secret(key, value, of_sensitive=False):
            return MASK
        shown = self.scrub(value)
        text = " ".join(shown.split()) if isinstance(shown, str) and not key else json.dumps(shown, ensure_ascii=False)
        return text if len(text) <= limit else text[: limit - 1] + "…"
