"""Which parts of a template's or a script's changed line must run, where the line has several."""

import re
from difflib import SequenceMatcher, get_close_matches

from reticle.inject._agent.branches import BRANCH_TAG, mark

_WORD = re.compile(r"""\w+|"[^"]*"|'[^']*'|[^\s{}()\[\];,]""")
_SHOWS_NOTHING = re.compile(r"\{#.*?#\}|\{%[-+]?\s*(end\w+|block|load|extends)\b.*?%\}|\s")
WHOLE = 999
"""The column whose mark says that all of a script's line ran."""


def _stretches(row: str) -> list[tuple[str, str]]:
    """Each with the kind of tag that opens it. An `if` or a `for` runs with the stretch before it."""
    stretches, start, opener = [], 0, ""
    for tag in BRANCH_TAG.finditer(row):
        stretches.append((opener, row[start : tag.end() if tag[1] in ("if", "for") else tag.start()]))
        start, opener = tag.end(), "".join(tag[0].split()) if tag[1] == "elif" else tag[1]
    return [*stretches, (opener, row[start:])]


def _marks_of(line: int, ran: set[int]) -> set[int]:
    return {each for each in ran if mark(line, WHOLE) <= each <= mark(line, 0)}


def unrun_stretch(line: int, row: str, gone: list[str], ran: set[int]) -> str | None:
    """Of a template. `gone` are the old lines that the change replaced."""
    known = {(opener, _SHOWS_NOTHING.sub("", text)) for old in gone for opener, text in _stretches(old)}
    for nth, (opener, text) in enumerate(_stretches(row) if _marks_of(line, ran) else ()):
        shown = _SHOWS_NOTHING.sub("", text)
        if shown and (opener, shown) not in known and mark(line, nth) not in ran:
            return text.strip()
    return None


def unrun_words(line: int, row: str, gone: list[str], ran: set[int], compiled: set[int]) -> str | None:
    """Of a script. Where only some of a line ran, `compiled` has a mark for each column that has code."""
    places = _marks_of(line, compiled)
    if not places or mark(line, WHOLE) in ran:
        return None
    words, old = list(_WORD.finditer(row)), _WORD.findall("".join(get_close_matches(row, gone, 1, 0.5)))
    for change, _, _, first, last in SequenceMatcher(None, old, [each[0] for each in words], False).get_opcodes():
        # Where words only went, the word before them stands for their place.
        for word in words[first:last] or words[max(first - 1, 0) : first] if change != "equal" else ():
            place = min((each for each in places if each >= mark(line, word.start())), default=None)
            if place is not None and place not in ran:
                return row[word.start() :].strip()
    return None
