"""What ordinary people type, and apps do not expect."""

from collections.abc import Callable

from reticle.host.crawl.values import ADDRESS, PASSWORD, TYPED, Rules, Value
from reticle.host.protocol.survey import Offer

_LONG = 5000
EdgeInput = Callable[[Offer, Rules], Value]
"""Gives None for a field that it does not suit, or that the browser would keep it out of."""


def _is_prose(rules: Rules) -> bool:
    return rules.kind in ("text", "search", "textarea") and not rules.pattern and not rules.is_number


def _nothing(field: Offer, _rules: Rules) -> Value:
    is_typed = field.tag != "select" and field.attrs.get("type") not in ("checkbox", "radio", "file", "range", "color")
    return "" if is_typed and "required" not in field.attrs else None


def _text(prose: str, address: str | None) -> EdgeInput:
    def value_for(_field: Offer, rules: Rules) -> Value:
        if rules.kind == "email":
            return address
        return (
            (prose + " and more" * (rules.shortest // 9 + 1) * bool(rules.shortest))[: rules.longest]
            if _is_prose(rules)
            else None
        )

    return value_for


def _long(field: Offer, rules: Rules) -> Value:
    longest = int(field.attrs["maxlength"]) if field.attrs.get("maxlength", "").isdecimal() else _LONG
    return ("Very long text " * 400)[: min(longest, _LONG)].strip() if _is_prose(rules) else None


def _number(text: str) -> EdgeInput:
    def value_for(field: Offer, rules: Rules) -> Value:
        own = Rules.of(field)
        is_allowed = (own.low is None or own.low <= float(text)) and (own.high is None or float(text) <= own.high)
        is_whole_only = own.kind != "text" and "." in text and field.attrs.get("step", "1") == "1"
        return text if rules.is_number and is_allowed and not is_whole_only else None

    return value_for


EDGE_INPUTS: dict[str, EdgeInput] = {
    "nothing": _nothing,
    "an apostrophe": _text("O'Brien's \"best\" 100%", "o'brien.{{unique}}@example.com"),
    "accents and emoji": _text("Zoë Müller, señor 李 🎉", None),
    "a very long text": _long,
    "zero": _number("0"),
    "a negative number": _number("-1"),
    "a fraction": _number("1.5"),
    "a mistyped password": lambda _field, rules: f"{PASSWORD}x" if rules.kind == "password" else None,
    "its own address": lambda _field, rules: ADDRESS if rules.guess == ADDRESS and rules.attempt else None,
    "only a space": lambda _field, rules: " " if rules.kind in TYPED[:2] or rules.kind == "textarea" else None,
}
RARER = ("a fraction", "only a space", "a mistyped password", "its own address")
