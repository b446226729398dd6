"""An answer as the readers get it, and what they make of it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

from reticle.host.protocol.events import Request

MISSING: Any = object()
Says = Literal["failed", "suspect", "pending", "partial", "fine"]
"""`failed` is a failure by the protocol's own definition, and `suspect` only looks like one. The worst is first."""
_BY_WEIGHT: tuple[Says, ...] = get_args(Says)


def parse_body(body: str | None) -> Any:
    try:
        return json.loads(body or "")
    except (ValueError, RecursionError):
        return MISSING


@dataclass(frozen=True)
class Word:
    """What an answer says of the work that was asked for."""

    says: Says
    message: str = ""
    redirect: str | None = None


FINE = Word("fine")


def worst(words: Iterable[Word]) -> Word:
    return min(words, key=lambda word: _BY_WEIGHT.index(word.says), default=FINE)


def message_of(error: Any) -> str:
    """The sentence in an error of any usual shape."""
    if isinstance(error, list) and error:
        return message_of(error[0])
    if isinstance(error, dict):
        for key in ("message", "detail", "error", "errors", "title", "msg", "reason"):
            if error.get(key):
                return message_of(error[key])
    return error if isinstance(error, str) else json.dumps(error, ensure_ascii=False, default=str)


def objects(value: Any) -> list[dict[str, Any]]:
    """One message or a batch of them."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


@dataclass
class Answer:
    request: Request
    text: str
    """Its body, or as much of its stream as has come."""
    is_write: bool
    is_over: bool = True
    pushed: str = ""
    """What the window's other streams have brought, for a protocol that answers there."""

    @cached_property
    def json(self) -> Any:
        return parse_body(self.request.response_outline or self.text)

    @cached_property
    def sent(self) -> Any:
        return parse_body(self.request.request_body)

    @cached_property
    def json_lines(self) -> list[Any]:
        return [value for value in map(parse_body, self.text.split("\n")) if value is not MISSING]

    def is_of_type(self, *parts: str) -> bool:
        return any(part in (self.request.content_type or "").lower() for part in parts)
