"""A statement's text without its values, which never leave the app's process."""

import re
from functools import lru_cache

from reticle.inject._agent.protocol import Dialect

MAX_SQL_CHARS = 20_000
_LONG = 2000
_COMMENT_OR_NUMBER = r"""|--[^\n]*|/\*.*?\*/|%(?:\(\w+\))?[sbt]\b|[$?]\d+|(?<![\w$])\d[\w.]*"""
_ESCAPED = r"""'[^'\\]*(?:(?:\\.|'')[^'\\]*)*'?"""
_VALUE = re.compile(
    rf"""("[^"]*"|`[^`]*`)|\b[Ee]{_ESCAPED}|(?:\b[BbNnXx])?'[^']*(?:''[^']*)*'?|\$(\w*)\$.*?\$\2\${_COMMENT_OR_NUMBER}""",
    re.DOTALL,
)
_MYSQL_VALUE = re.compile(
    rf"""(`[^`]*`)|(?:\b(?:_\w+|[BbNnXx]))?{_ESCAPED}|{_ESCAPED.replace("'", '"')}|#[^\n]*{_COMMENT_OR_NUMBER}""",
    re.DOTALL,
)
_MANY_VALUES = re.compile(r"\?(?: ?, ?\?){2,}")
_MANY_ROWS = re.compile(r"(\((?:[^()]|\([^()]*\))*\))(?: ?, ?\((?:[^()]|\([^()]*\))*\)){2,}")
_FIRST_WORD = re.compile(r"[( ]*(\w*)")
# How SQLAlchemy and PostgreSQL quote values in an error's message.
_QUOTED_VALUES = re.compile(r"\s*(\[SQL: |\[parameters: |\bDETAIL: |\bLINE \d+: |\bCONTEXT: ).*", re.DOTALL)


def _masked(found: re.Match[str]) -> str:
    return found[1] or (" " if found[0][0] in "-/#" else "?")


def _shape(sql: str, dialect: Dialect) -> tuple[str, str]:
    text = " ".join((_MYSQL_VALUE if dialect == "mysql" else _VALUE).sub(_masked, sql).split()).rstrip("; ")
    if len(text) > _LONG:
        text = _MANY_ROWS.sub(r"\1, \1", _MANY_VALUES.sub("?, ?", text))
    word = _FIRST_WORD.match(text)
    return word[1].lower() if word else "", text[:MAX_SQL_CHARS]


_cached_shape = lru_cache(maxsize=1024)(_shape)


def shape_of(sql: str, dialect: Dialect) -> tuple[str, str]:
    """Its first word, and its text."""
    return (_cached_shape if len(sql) < MAX_SQL_CHARS else _shape)(sql, dialect)


def without_sql_values(message: str) -> str:
    return _QUOTED_VALUES.sub("", message)
