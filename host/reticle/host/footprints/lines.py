"""Turns marked text into lines, and keeps long runs of them short."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

from reticle.host.footprints.masks import digest, masked, unmasked
from reticle.host.footprints.model import Line


def line(marked: str, source: str | None = None) -> Line:
    return Line(masked(marked), raw=unmasked(marked), sources=(("", source),) if source else ())


def shortened(lines: list[Line], lead: str, *, most: int) -> list[Line]:
    """What is left out still counts, by its number and a digest."""
    if len(lines) <= most:
        return lines
    rest = lines[most // 2 :]
    summary = line(f"{lead} and {len(rest)} more #{digest(' '.join(each.text for each in rest))}")
    return [*lines[: most // 2], replace(summary, sources=rest[0].sources)]


def counted(lines: Iterable[Line]) -> list[Line]:
    """Sorted, and each once."""
    result = []
    for _, group in groupby(sorted(lines, key=lambda each: each.text), key=lambda each: each.text):
        *others, last = group
        times = f" ({len(others) + 1} times)" * bool(others)
        result.append(replace(last, text=last.text + times, raw=last.raw + times, alias=last.alias * (not others)))
    return result
