"""The setting `footprint.ignore`."""

import re
from collections.abc import Collection
from dataclasses import replace
from fnmatch import fnmatchcase

from reticle.host.footprints.model import Line
from reticle.host.timeline.files import names_path

_FILE = "file:"
_NAME = re.compile(r"[\w*]+(\.[\w*]+)*")
# Any other bare word might be a column, such as `body` or `title`.
_TAGS = ("header", "footer", "nav", "aside", "time", "iframe", "svg")
_VALUE = r'(?:"(?:[^"\\]|\\.)*"(?: #\w+)?|<[^>]*>|[^\s,{}]+|\{\{[\w.]+\}\}|\{\})'
_CELL = re.compile(rf"([^\s,{{}}:\"]+): {_VALUE}(?: -> {_VALUE})?(?:, )?")
_ROW = re.compile(r"(row (\S+) .*?\{)(.*)(\}.*)")


def cells_of(row: str) -> dict[str, str]:
    """Of a footprint's line for a row: each column with its value, or with `old -> new`."""
    cells = _CELL.finditer(found[3]) if (found := _ROW.fullmatch(row)) else ()
    return {each[1]: each[0].removeprefix(f"{each[1]}: ").removesuffix(", ") for each in cells}


class Ignoring:
    def __init__(self, entries: list[str]) -> None:
        self._files = [each.removeprefix(_FILE).strip() for each in entries if each.startswith(_FILE)]
        entries = [each for each in entries if not each.startswith(_FILE)]
        self._urls = [each for each in entries if each.startswith("/") or "://" in each]
        self._others = [each for each in entries if each not in self._urls]
        self._names = [each.lower().removeprefix("public.") for each in self._others if _NAME.fullmatch(each)]

    def selectors(self, tables: Collection[str]) -> list[str]:
        def is_selector(entry: str) -> bool:
            first = entry.lower().partition(".")[0]
            if not _NAME.fullmatch(entry):
                return True
            return first not in tables and "*" not in entry and ("." in entry or first in _TAGS)

        return list(filter(is_selector, self._others))

    def _has(self, *names: str) -> bool:
        return any(fnmatchcase(name.lower(), each) for name in names for each in self._names)

    def _without_columns(self, text: str) -> str | None:
        if not (row := _ROW.fullmatch(text)):
            return text

        def cell(found: re.Match[str]) -> str:
            path, column = found[1], re.split(r"[.\[]", found[1])[0]
            return "" if self._has(path, column, f"{row[2]}.{path}", f"{row[2]}.{column}") else found[0]

        cells = _CELL.sub(cell, row[3]).removesuffix(", ")
        return row[1] + cells + row[4] if cells or " -> " not in row[3] else None

    def _kept(self, line: Line) -> Line | None:
        words = line.text.split(" ")
        if line.kind == "file":
            paths = (text.partition('"')[2].rpartition('"')[0] for text in (line.text, line.raw))
            return None if any(names_path(each, path) for path in paths for each in self._files) else line
        if line.kind in ("request", "call"):
            address = "".join(words[2:3])
            return None if any(fnmatchcase(address, f"*{each.replace('?', '[?]')}*") for each in self._urls) else line
        if line.kind not in ("row", "sql") or not self._names:
            return line
        if self._has(*words[1:2] if line.kind == "row" else words[2:3]):
            return None
        text = self._without_columns(line.text)
        return replace(line, text=text, raw=self._without_columns(line.raw) or text) if text else None

    def apply(self, lines: list[Line]) -> list[Line]:
        """To stored lines too, so that a new entry needs no new accept."""
        return list(filter(None, map(self._kept, lines)))
