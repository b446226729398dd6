"""Which fields hold secrets. No description of the page holds their values."""

import re

from reticle_probe.dom import Node

WITHHELD = "[REDACTED]"
_AUTOCOMPLETE = {"current-password", "new-password", "cc-number", "cc-csc", "one-time-code"}
_NOT_TYPED_INTO = ("checkbox", "radio", "submit", "button", "reset", "image", "file")
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[^A-Za-z0-9]+")
_END_OF_SUBJECT = re.compile(r"[(:*?,\n]|\. ")
_ABOUT_A_SECRET = re.compile(
    r"^(search|filter|find)\b|\b(name|title|label|description|hint|question|type|length|e-?mail|policy)$", re.IGNORECASE
)


class KeyRule:
    """The host's rule for sensitive names, as patterns over `snake_case` names."""

    _patterns: dict[str, str] = {}
    sensitive = re.compile("password")
    allowed = re.compile("(?!)")
    added = re.compile("(?!)")

    @classmethod
    def adopt(cls, patterns: dict[str, str]) -> None:
        """The extension's probe serves several hosts, each with its own rule."""
        if not patterns or patterns is cls._patterns:
            return
        cls._patterns = patterns
        cls.sensitive, cls.allowed, cls.added = (
            re.compile(patterns[name], re.IGNORECASE) for name in ("sensitive", "allowed", "added")
        )


def is_sensitive_key(name: str) -> bool:
    key = _WORD_BREAK.sub("_", name).strip("_").lower()
    if KeyRule.added.search(key) or KeyRule.added.search(name):
        return True
    return bool(KeyRule.sensitive.search(key) and not KeyRule.allowed.search(key))


def _text(node: Node) -> str:
    return "".join(part if isinstance(part, str) else _text(part) for part in node.contents())


def _captions(field: Node) -> list[str]:
    labels = [_text(each) for each in (*field.related("labels"), *field.related("labelledby"))]
    return labels or [field.attr("label") or field.attr("placeholder")]


def _asks_for_secret(caption: str) -> bool:
    """Only its first phrase says what a field is. A hint may follow, such as "(never your password)"."""
    subject = _END_OF_SUBJECT.split(caption.strip(), maxsplit=1)[0].strip()
    return bool(subject) and not _ABOUT_A_SECRET.search(subject) and is_sensitive_key(subject)


def is_sensitive(node: Node) -> bool:
    is_field = node.tag in ("input", "textarea", "meta") or "contenteditable" in node.attrs
    if not is_field or node.input_type in _NOT_TYPED_INTO:
        return False
    if node.input_type == "password" or node.more.get("heldSecret"):
        return True
    if _AUTOCOMPLETE.intersection(node.keyword("autocomplete").split()):
        return True
    names = (node.attr(name) for name in ("name", "id", "data-testid", "aria-label"))
    return any(map(is_sensitive_key, names)) or any(map(_asks_for_secret, _captions(node)))


def shown_attribute(node: Node, name: str, value: str | None) -> str | None:
    return WITHHELD if value and name in ("value", "content") and is_sensitive(node) else value
