"""Splits SQL into tokens, by https://www.postgresql.org/docs/current/sql-syntax-lexical.html"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LETTER = r"A-Za-z_\x80-\U0010ffff"
_STANDARD, _ESCAPED = r"'(?:[^']++|'')*+'?", r"'(?:[^'\\]++|\\.|'')*+'?"
_TOKEN = rf"""\s*+(?:
    (?P<comment>--[^\n\r]*|/\*) | (?P<unicode>[uU]&(?:{_STANDARD}|"(?:[^"]++|"")*+"?))
    | (?P<escaped>[eE]{_ESCAPED}) | (?P<string>%s) | (?P<name>"(?:[^"]++|"")*+"?)
    | (?P<word>[{_LETTER}][{_LETTER}0-9$]*) | (?P<dollars>\$(?:[{_LETTER}][{_LETTER}0-9]*)?\$)
    | (?P<parameter>\$\d+) | (?P<sign>\d+|\|\||.))"""
_PATTERNS = {
    has_escapes: re.compile(_TOKEN % (_ESCAPED if has_escapes else _STANDARD), re.VERBOSE | re.DOTALL | re.ASCII)
    for has_escapes in (False, True)
}
_COMMENT_MARK = re.compile(r"/\*|\*/")
_ESCAPE = re.compile(r"\\(.)|''", re.DOTALL)
_LOWER = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz")


class Token(NamedTuple):
    kind: str
    value: str
    """Without its quotes. A word is in lower case."""
    start: int
    end: int

    @property
    def bare(self) -> str:
        """A keyword or a sign. Nothing in quotes is either."""
        return self.value if self.kind in ("word", "sign") else ""

    @property
    def identifier(self) -> str:
        return self.value if self.kind in ("word", "name") else ""


NOTHING = Token("end", "", 0, 0)


class Tokens(list[Token]):
    def at(self, index: int) -> Token:
        return self[index] if 0 <= index < len(self) else NOTHING

    def has(self, index: int, *words: str) -> bool:
        return all(self.at(index + offset).bare == word for offset, word in enumerate(words))

    def find(self, *words: str, start: int = 0) -> int:
        """Outside any parentheses that open after `start`. -1 if they are not there."""
        depth = 0
        for index in range(start, len(self)):
            if depth == 0 and self.has(index, *words):
                return index
            depth += {"(": 1, ")": -1}.get(self[index].bare, 0)
            if depth < 0:
                break
        return -1

    def start_of_qualified(self, index: int) -> int:
        while self.has(index - 1, ".") and self.at(index - 2).identifier:
            index -= 2
        return self[index].start


def _end_of_comment(text: str, start: int) -> int:
    depth = 0
    for mark in _COMMENT_MARK.finditer(text, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    return len(text)


def _unescaped(found: re.Match[str]) -> str:
    return {"n": "\n", "t": "\t", "r": "\r"}.get(found[1], found[1]) if found[1] else "'"


def tokens_of(text: str, has_escapes: bool = False) -> Iterator[Token]:
    """`has_escapes`: standard_conforming_strings is off."""
    match, end = _PATTERNS[has_escapes].match, 0
    while found := match(text, end):
        kind = str(found.lastgroup)
        value, start, end = found[kind], found.start(kind), found.end()
        if kind == "comment":
            end = _end_of_comment(text, start) if value == "/*" else end
            continue
        if kind == "word":
            value = value.lower() if value.isascii() else value.translate(_LOWER)
        elif kind == "name":
            value = value[1:-1].replace('""', '"')
        elif kind == "escaped" or (kind == "string" and has_escapes):
            kind, value = "string", _ESCAPE.sub(_unescaped, value.partition("'")[2][:-1])
        elif kind == "string":
            value = value[1:-1].replace("''", "'")
        elif kind == "dollars":
            close = len(text) if (close := text.find(value, end)) < 0 else close
            kind, value, end = "string", text[end:close], close + len(value)
        yield Token(kind, value, start, end)


def statements_of(text: str, has_escapes: bool = False) -> Iterator[Tokens]:
    statement = Tokens()
    for token in tokens_of(text, has_escapes):
        if token.bare != ";":
            statement.append(token)
        elif statement:
            yield statement
            statement = Tokens()
    if statement:
        yield statement


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def edited(text: str, edits: list[Edit]) -> str:
    parts, done = list[str](), 0
    for edit in sorted(edits):
        parts += [text[done : edit.start], edit.text]
        done = edit.end
    return "".join(parts) + text[done:]


def quoted_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quoted_text(text: str) -> str:
    """In dollars, which read the same under every setting."""
    tag = "reticle"
    while f"${tag}" in text:
        tag += "_"
    return f"${tag}${text}${tag}$"
