"""The source around a `file:line`, as it was when the run ended."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

from reticle._project import Project
from reticle.host.lines.kinds import kind_of
from reticle.host.protocol.viewer import Excerpt, StepView
from reticle.host.redaction import MASK, Redactor

_AROUND = 4
_MAX_EXCERPTS = 2000
_MAX_FILE_BYTES = 2_000_000
_MAX_LINE = 240
_LITERAL = re.compile(r"""\b([\w-]{1,80})((?:["']\]?)?\s*[=:]\s*|["']\s*,\s*)(["']).+?\3""")
"""A text that is given to a name: `a = "x"`, `a: "x"`, `["a"] = "x"` or `("a", "x")`."""
_PLACE = re.compile(r"(.+?):(\d{1,7})")


def places_in(step: StepView) -> Iterator[str | None]:
    yield step.control
    yield from (entry.source for entry in step.entries)


def excerpts(
    project: Project, redactor: Redactor, places: Iterable[str | None], at: float = math.inf
) -> dict[str, Excerpt]:
    """A file that was written after `at` is not the one that ran, and is left out."""

    @cache
    def lines_of(name: str) -> list[str]:
        """A page can name any file as its source, so only code within the project is read."""
        with suppress(OSError, ValueError):
            path = (project.root / name).resolve()
            is_code = kind_of(path.as_posix()) != "other" or path.suffix.lower() in (".html", ".htm")
            if (
                is_code
                and project.relative(path)
                and (stat := path.stat()).st_size <= _MAX_FILE_BYTES
                and stat.st_mtime <= at
            ):
                return path.read_text(encoding="utf-8-sig", errors="replace").rstrip().split("\n")
        return []

    def without_secret(assignment: re.Match[str]) -> str:
        return f'{assignment[1]}{assignment[2]}"{MASK}"' if redactor.is_sensitive(assignment[1]) else assignment[0]

    found = {}
    for place in list(dict.fromkeys(filter(None, places)))[:_MAX_EXCERPTS]:
        if (match := _PLACE.fullmatch(place)) and 0 < int(match[2]) <= len(lines := lines_of(match[1])):
            first = max(int(match[2]) - _AROUND, 1)
            shown = [
                _LITERAL.sub(without_secret, redactor.text(line))[:_MAX_LINE]
                for line in lines[first - 1 : int(match[2]) + _AROUND]
            ]
            found[place] = Excerpt(first=first, lines=shown)
    return found
