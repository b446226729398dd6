"""Turns marked text into lines, and keeps long runs of them short."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

from reticle.host.footprints.masks import digest, masked, unmasked
from reticle.host.footprints.model import Line

_MOST_ROWS = 200
_MOST_ROWS_OF_FORMAT_1 = 10
_SUMMARY = re.compile(r"(row \S+) and \S+ more #\S+")


def line(marked: str, source: str | None = None) -> Line:
    return Line(masked(marked), raw=unmasked(marked), sources=(("", source),) if source else ())


def shortened(lines: list[Line], lead: str, *, most: int) -> list[Line]:
    """What is left out still counts, by its number and a digest."""
    if len(lines) <= most:
        return lines
    rest = lines[most // 2 :]
    summary = line(f"{lead} and {len(rest)} more #{digest(' '.join(each.text for each in rest))}")
    return [*lines[: most // 2], replace(summary, sources=rest[0].sources)]


def listed_rows(lines: list[Line], lead: str) -> list[Line]:
    """In full where that is bearable, so that a difference can name its row."""
    short = shortened(lines, lead, most=_MOST_ROWS_OF_FORMAT_1)
    if short is lines or len(lines) > _MOST_ROWS:
        return short
    *first, summary = short
    return [*first, *(replace(each, summary=summary) for each in lines[len(first) :])]


def summed_up_like(stored: list[Line], seen: list[Line]) -> list[Line]:
    """Rows that the stored footprint knows only by their digest are compared by it."""
    leads = {found[1] for each in stored if (found := _SUMMARY.fullmatch(each.text))}

    def as_stored(each: Line) -> Line:
        found = each.summary and _SUMMARY.fullmatch(each.summary.text)
        return each.summary if each.summary and found and found[1] in leads else each

    return list({id(each): each for each in map(as_stored, seen)}.values()) if leads else seen


def counted(lines: Iterable[Line]) -> list[Line]:
    """Sorted, and each once."""
    result = []
    for _, group in groupby(sorted(lines, key=lambda each: each.text), key=lambda each: each.text):
        *others, last = group
        times = f" ({len(others) + 1} times)" * bool(others)
        result.append(replace(last, text=last.text + times, raw=last.raw + times, alias=last.alias * (not others)))
    return result
