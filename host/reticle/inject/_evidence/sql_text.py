"""What a statement does, and its text without values."""

import re
from functools import lru_cache
from typing import NamedTuple, cast

MAX_SQL_CHARS = 1000
_VALUE = re.compile(
    r"""("[^"]*"|`[^`]*`)|\bE'(?:\\.|''|[^'\\])*+'?|'(?:''|[^'])*+'?|\$(\w*)\$.*?\$\2\$|--[^\n]*|/\*.*?\*/"""
    r"|(?<![\w$])\d[\w.]*",
    re.DOTALL,
)
_NAME = r"""(?:(?:"[^"]+"|`[^`]+`|\w+)\.)*(?:"([^"]+)"|`([^`]+)`|\[([^\]]+)\]|(\w+))"""
_WRITE = re.compile(
    rf"\b(insert|replace|update|delete)\b(?:\s+(?:or\s+\w+|ignore|into|from|only)\b)*\s+{_NAME}", re.IGNORECASE
)
_WRITE_AFTER_WITH = re.compile(r"[()]\s*(?=(?:insert|update|delete)\s)", re.IGNORECASE)
_FROM = re.compile(rf"\bfrom\s+{_NAME}", re.IGNORECASE)
# How SQLAlchemy and PostgreSQL quote values in an error's message.
_QUOTED_VALUES = re.compile(r"\s*(\[SQL: |\[parameters: |\bDETAIL: |\bLINE \d+: |\bCONTEXT: ).*", re.DOTALL)


class Shape(NamedTuple):
    op: str
    table: str | None
    text: str


@lru_cache(maxsize=512)
def shape_of(sql: str) -> Shape:
    text = " ".join(_VALUE.sub(lambda found: found[1] or (" " if found[0][0] in "-/" else "?"), sql).split())
    op = text.lstrip("( ").partition(" ")[0].lower().rstrip(";")
    inner = _WRITE_AFTER_WITH.search(text) if op == "with" else None
    if write := _WRITE.match(text, inner.end() if inner else 0):
        op, table = write[1].lower().replace("replace", "insert"), cast("re.Match[str] | None", write)
    else:
        op, table = "select" if op == "with" else op, _FROM.search(text)
    return Shape(op, table and next(filter(None, table.groups()[-4:])), text[:MAX_SQL_CHARS])


def without_sql_values(message: str) -> str:
    return _QUOTED_VALUES.sub("", message)
