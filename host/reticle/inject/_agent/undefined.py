"""Whether a template's undefined variable is a mistake. Many templates count on one being empty."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

CONTEXT = object()
"""The owner of a name that has no dot before it."""
_TAGS = re.compile(r"\{%.*?%\}|\{\{.*?\}\}", re.DOTALL)
_IN_A_FIELD_OR_TAG = re.compile(r"(<[a-z][^<>]*|<textarea[^<>]*>\s*)\Z", re.IGNORECASE)
_IN_AN_ADDRESS = re.compile(r"""\b(href|src|action)=["']?[^"'\s?]*\Z""", re.IGNORECASE)
_ALIKE = 0.8


class Miss(NamedTuple):
    name: str
    owner: object
    filename: str
    line: int


@lru_cache(maxsize=256)
def _text_of(file: Path, _changed_at: int) -> str:
    return file.read_text(encoding="utf-8", errors="replace")


def _is_asked_for(name: str, source: str) -> bool:
    return bool(re.search(rf"\{{%-?\s*(el)?if\b[^%]*\b{re.escape(name)}\b", source))


def _is_a_layout(source: str) -> bool:
    """Many views render it, and each gives only what it has."""
    tags = re.findall(r"\{%-?\s*(block|extends)\b", source)
    return set(tags) == {"block"}


def _may_be_blank(miss: Miss, source: str) -> bool:
    """As a field's value or a class may, and an address may not."""
    rows = source.split("\n")
    start = re.split(rf"\{{\{{[^}}]*\b{re.escape(miss.name)}\b", "".join(rows[miss.line - 1 : miss.line]))[0]
    before = _TAGS.sub("", "\n".join([*rows[: miss.line - 1], start]))[-500:]
    return bool(_IN_A_FIELD_OR_TAG.search(before)) and not _IN_AN_ADDRESS.search(before)


def is_mistake(miss: Miss, context: Iterable[object]) -> bool:
    """`context` has the names that the template was given."""
    # Its own class, because a lazy object would run the app's code to tell the other.
    kind = type(miss.owner)
    if miss.owner is None or (kind is str and not miss.owner) or "Anonymous" in type(_unwrapped(miss.owner)).__name__:
        return False
    file = Path(miss.filename)
    source = _text_of(file, file.stat().st_mtime_ns) if file.is_file() else ""
    if _is_asked_for(miss.name, source):
        return False
    if miss.owner is not CONTEXT and not issubclass(kind, Mapping):
        return True
    known = context if miss.owner is CONTEXT else miss.owner if type(miss.owner) is dict else ()
    if get_close_matches(miss.name, [each for each in known if isinstance(each, str)], cutoff=_ALIKE):
        return True
    return miss.owner is CONTEXT and not _is_a_layout(source) and not _may_be_blank(miss, source)


def _unwrapped(owner: object) -> object:
    """Django's lazy user has been read by now."""
    return vars(owner).get("_wrapped", owner) if type(owner).__name__ == "SimpleLazyObject" else owner
