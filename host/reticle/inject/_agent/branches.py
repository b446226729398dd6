"""Tells apart the stretches of a template's line that its `if` and `for` tags divide it into."""

import linecache
import re

BRANCH_WORDS = ("if", "elif", "else", "endif", "for", "empty", "endfor")
BRANCH_TAG = re.compile(rf"\{{%[-+]?\s*({'|'.join(BRANCH_WORDS)})\b.*?%\}}")
_PER_LINE = 1000


def mark(line: int, nth: int) -> int:
    """Among a file's lines, it stands for one part of a line."""
    return -(line * _PER_LINE + min(nth, _PER_LINE - 1))


class TemplateBranches:
    """Is shown a template's tokens in order."""

    def __init__(self) -> None:
        self._line = self._tags = 0

    def place(self, line: int, first_word: str = "") -> int:
        """How many branch tags stand before this token on its line. A tag gives its first word."""
        nth = self._tags if line == self._line else 0
        self._line, self._tags = line, nth + (first_word in BRANCH_WORDS)
        return nth


def with_marks(filename: str, lines: list[int], first: int, nth: int) -> list[int]:
    """For a token that begins in stretch `nth` of line `first`. A line without a branch tag needs no mark."""
    divided = (each for each in lines if BRANCH_TAG.search(linecache.getline(filename, each)))
    return [*lines, *(mark(each, nth if each == first else 0) for each in divided)]
