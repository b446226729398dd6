"""Reads a source map, by https://tc39.es/ecma426/."""

import string
from collections.abc import Iterator
from typing import NamedTuple

from reticle.host.errors import Json

_DIGITS = {each: at for at, each in enumerate(f"{string.ascii_uppercase}{string.ascii_lowercase}{string.digits}+/")}


class Mapping(NamedTuple):
    """Lines and columns count from 0."""

    line: int
    column: int
    source: str
    source_line: int
    source_column: int


def _numbers(segment: str) -> Iterator[int]:
    value = shift = 0
    for digit in map(_DIGITS.__getitem__, segment):
        value |= (digit & 31) << shift
        shift += 5
        if digit < 32:
            yield -(value >> 1) if value & 1 else value >> 1
            value = shift = 0


def _sources(source_map: Json) -> list[str]:
    root = (source_map.get("sourceRoot") or "").rstrip("/")
    return [f"{root}/{each}" if root else each or "" for each in source_map["sources"]]


def mappings(source_map: Json) -> Iterator[Mapping]:
    """Raises ValueError, LookupError or TypeError for a broken one."""
    for section in source_map.get("sections", ()):
        down, right = section["offset"]["line"], section["offset"]["column"]
        for each in mappings(section["map"]):
            yield each._replace(line=each.line + down, column=each.column + right * (each.line == 0))
    sources = _sources(source_map) if "sources" in source_map else []
    if all("node_modules" in each for each in sources):
        return
    source = source_line = source_column = 0
    for line, row in enumerate(source_map["mappings"].split(";")):
        column = 0
        for across, *rest in (list(_numbers(each)) for each in row.split(",") if each):
            column += across
            if rest:
                source, source_line, source_column = source + rest[0], source_line + rest[1], source_column + rest[2]
                yield Mapping(line, column, sources[source], source_line, source_column)
