"""The edits of a language that is read as lines of words, with no parser."""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher

from reticle.host.diff.languages.model import Edit, SideName, in_order
from reticle.host.lines.kinds import Kind
from reticle.host.lines.python_change import Versions
from reticle.host.lines.text_code import changed_declarations, changed_lines, decode

STRING = re.compile(r"""(["'`])((?:(?!\1)[^\\\n]|\\.)*)\1""")
NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?(?![\w.])")
_LINES_OF_CONDITIONS = 8


def constants_in(code: str) -> tuple[str, ...]:
    strings = (each[2] for each in STRING.finditer(code) if each[2].strip())
    return in_order([*strings, *NUMBER.findall(STRING.sub("", code))])


def _places_now(old: list[str], new: list[str]) -> dict[int, int]:
    """For each old line, the line of the new text that stands in its place."""
    opcodes = SequenceMatcher(None, old, new).get_opcodes()
    return {at + 1: max(min(c + at - a + 1, d), 1) for _, a, b, c, d in opcodes for at in range(a, b)}


def line_edits(
    path: str, versions: Versions, kind: Kind, code_in: Callable[[str], str], terms_in: Callable[[str], set[str]]
) -> Iterator[Edit]:
    """`code_in` takes from a line what is code, as opposed to markup and prose."""
    old, new = (decode(each).split("\n") for each in (versions.old, versions.new))
    places = _places_now(old, new)
    sides: dict[SideName, tuple[str, bytes, bytes, list[str]]] = {
        "work": (path, versions.old, versions.new, new),
        "base": (versions.old_path, versions.new, versions.old, old),
    }
    for side, (file, other, own, rows) in sides.items():
        declared = changed_declarations(other, own) if kind == "template" and own else set()
        for line in sorted(changed_lines(other, own, kind) | declared):
            row, before = rows[line - 1], rows[max(line - 1 - _LINES_OF_CONDITIONS, 0) : line - 1]
            conditions = " ".join(
                code_in(each) for each in reversed(before) if re.search(r"\b(el)?if\b|\bcase\b", each)
            )
            yield Edit(
                side, file, range(line, line + 1), row.strip(),
                source=f"{path}:{line if side == 'work' else places.get(line, line)}",
                terms=frozenset(terms_in(code_in(row))),
                constants=constants_in(code_in(row)),
                guards=constants_in(conditions),
                conditions=conditions,
            )  # fmt: skip
