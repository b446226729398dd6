"""Turns V8's coverage of a script into lines of the files that it was made from."""

import http.client
import json
import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from urllib.parse import unquote, urljoin, urlsplit

from reticle.host.errors import Json
from reticle.host.lines.ran import Lines
from reticle.host.lines.source_maps import Mapping, mappings
from reticle.host.lines.text_parts import WHOLE
from reticle.inject._agent.branches import mark

_MAP_URL = re.compile(r"//[#@] sourceMappingURL=(\S+)\s*$")
_NO_CODE = " \t})];,"
_FETCH_SECONDS = 20
_WORD = re.compile(r"""\w+|["'`]""")
Places = dict[int, list[tuple[int, int]]]
"""By line, each column that has code, with the offset of that code. Offsets count UTF-16 units, as V8 does."""


@dataclass(frozen=True)
class Script:
    size: int
    places: dict[str, Places]
    """By source."""

    @cached_property
    def starts(self) -> list[int]:
        """The offset at which each source's code begins."""
        return [min(at for columns in lines.values() for _, at in columns) for lines in self.places.values()]

    def lines_run(self, functions: list[Json]) -> tuple[Lines, Lines]:
        """What ran, and what could have. A line of which only some ran has a mark for each column with code."""
        ranges = [each for function in functions for each in function["ranges"]]
        could = {source: set(lines) for source, lines in self.places.items()}
        if any(each["endOffset"] > self.size for each in ranges):
            return {}, could  # It is not the text that ran.
        ran = bytearray(self.size + 1)
        for each in sorted(ranges, key=lambda each: (each["startOffset"], -each["endOffset"])):
            ran[each["startOffset"] : each["endOffset"]] = bytes([each["count"] > 0]) * (
                each["endOffset"] - each["startOffset"]
            )
        did: Lines = {source: set() for source in self.places}
        for source, lines in self.places.items():
            for line, columns in lines.items():
                own = [column for column, at in columns if ran[min(at, self.size)]]
                if own and ran[min(columns[0][1], self.size)]:
                    did[source].add(line)
                if len(own) == len(columns):
                    did[source].add(mark(line, WHOLE))
                elif own:
                    did[source].update(mark(line, min(each, WHOLE - 1)) for each in own)
                    could[source].update(mark(line, min(each, WHOLE - 1)) for each, _ in columns)
        return did, could


def _fetch(url: str) -> str:
    parts = urlsplit(url)
    with closing(http.client.HTTPConnection(parts.netloc, timeout=_FETCH_SECONDS)) as line:
        line.request("GET", parts._replace(scheme="", netloc="", fragment="").geturl(), headers={"Accept": "*/*"})
        answer = line.getresponse()
        if answer.status != 200:
            raise OSError(answer.status)
        return answer.read().decode("utf-8-sig", "replace")


def _source_map(url: str, text: str) -> Json | None:
    found = _MAP_URL.search(text, max(text.rfind("sourceMappingURL=") - 4, 0))
    if found and found[1].startswith("data:"):
        head, _, data = found[1].partition(",")
        return dict(json.loads(b64decode(data) if head.endswith("base64") else unquote(data)))
    with suppress(OSError):  # A library's script often names a map that it comes without.
        if found and urlsplit(address := urljoin(url, found[1])).netloc == urlsplit(url).netloc:
            return dict(json.loads(_fetch(address)))
    return None


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _within_strings(mapped: list[Mapping], rows: list[str]) -> Iterator[Mapping]:
    """A map leaves out the later lines of a template literal, such as those of a query. They are copied as they are."""
    known = {(each.source, each.source_line) for each in mapped if _text_at(rows, each) not in _NO_CODE}
    # esbuild begins each such line with the mapping before it.
    distinct = (next(alike) for _, alike in groupby(mapped, key=lambda each: each[2:]))
    for before, after in pairwise(distinct):
        count = after.line - before.line
        is_copied = count and after.source == before.source and after.source_line - before.source_line >= count
        for down in range(1, count + 1) if is_copied and after.line < len(rows) else ():
            word = _WORD.search(rows[line := before.line + down], 0, after.column if down == count else WHOLE)
            if word and (before.source, before.source_line + down) not in known:
                yield Mapping(line, word.start(), before.source, before.source_line + down, word.start())


def _text_at(rows: list[str], mapping: Mapping) -> str:
    return "".join(rows[mapping.line : mapping.line + 1])[mapping.column : mapping.column + 1]


def parse(url: str, text: str, source_map: Json | None) -> Script:
    rows = text.split("\n")
    starts = [0, *accumulate(_units(each) + 1 for each in rows)]
    places: dict[str, Places] = {}
    mapped = list(mappings(source_map)) if source_map else []
    for each in [*mapped, *_within_strings(mapped, rows)]:
        source = each.source if "://" in each.source else urljoin(url, each.source)
        # The brace in `} else if (` ends the branch before it.
        if _text_at(rows, each) not in _NO_CODE:
            places.setdefault(source, {}).setdefault(each.source_line + 1, []).append(
                (each.source_column, starts[each.line] + each.column)
            )
    if not source_map:
        # Further columns cannot be told apart, which spares the long lines of a minified file.
        words = ((at, row, list(_WORD.finditer(row, 0, WHOLE))) for at, row in enumerate(rows))
        places[url] = {
            at + 1: [(each.start(), starts[at] + _units(row[: each.start()])) for each in found]
            for at, row, found in words
            if found
        }
    return Script(starts[-1], places)


def load(url: str) -> Script | None:
    """From the stage, again: a browser gives the text only to a debugger, which would slow the page."""
    with suppress(OSError, http.client.HTTPException, ValueError, LookupError, TypeError):
        text = _fetch(url)
        return parse(url, text, _source_map(url, text))
    return None
