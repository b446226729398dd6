"""Makes one footprint of two recordings: what differed between them is masked, or may be missing."""

import re
from dataclasses import replace
from itertools import takewhile

from reticle.host.footprints.compare import WORDS, fits, match, out_of_order, paired
from reticle.host.footprints.masks import VARIES
from reticle.host.footprints.model import KINDS, Footprint, Line, Section

_STRING = re.compile(r'("(?:[^"\\]|\\.)*")')
# A status, a state and a count are what a footprint is for. If they vary, both lines stay.
_OUTCOME = re.compile(r"^(?:request|call) .* -> (\S+)|^job \S+ (\w+)")


def _shared(old: list[str], new: list[str]) -> int:
    return len(list(takewhile(bool, map(str.__eq__, old, new))))


def _between(old: list[str], new: list[str]) -> str:
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    if min(len(old), len(new)) == start + end:  # A mask stands for something, and one has nothing there.
        return VARIES
    return "".join([*old[:start], VARIES, *old[len(old) - end :]])


def _blend(one: str, other: str, is_string: bool) -> str | None:
    old, new = WORDS.findall(one), WORDS.findall(other)
    differing = [pair for pair in zip(old, new, strict=False) if pair[0] != pair[1]]
    is_aligned = len(old) == len(new) and all(re.search(r"\w", word) for pair in differing for word in pair)
    are_ids = all(re.search(r"\d|<", "".join(pair)) for pair in differing)
    if is_aligned and (not is_string or are_ids or len(differing) == 1):
        return "".join(a if a == b else VARIES for a, b in zip(old, new, strict=True))
    return _between(old, new) if is_string else None


def _generalised(one: Line, other: Line) -> Line | None:
    old, new = _STRING.split(one.text), _STRING.split(other.text)
    outcomes = [found and found.groups() for found in map(_OUTCOME.match, (one.text, other.text))]
    if len(old) != len(new) or outcomes[0] != outcomes[1]:
        return None
    parts = []
    for at, (a, b) in enumerate(zip(old, new, strict=True)):
        part = a if a == b else _blend(a[1:-1], b[1:-1], True) if at % 2 else _blend(a, b, False)
        if part is None:
            return None
        parts.append(f'"{part}"' if at % 2 and a != b else part)
    blended = Line("".join(parts), one.is_optional)
    return blended if fits(blended, other) else None


def _merged(first: Section, second: Section) -> Section:
    pairs = match(first.lines, second.lines)
    gone = [each for at, each in enumerate(first.lines) if at not in pairs]
    come = [each for at, each in enumerate(second.lines) if at not in pairs.values()]
    successors, extra = dict[int, Line](), list[Line]()
    for was, now in paired(gone, come):
        blended = _generalised(was, now) if was and now else None
        if was:
            successors[id(was)] = blended or replace(was, is_optional=True)
        extra += [replace(now, is_optional=True)] if now and not blended else []
    lines = [*(successors.get(id(each), each) for each in first.lines), *extra]
    lines.sort(key=lambda each: KINDS.index(each.kind))
    is_ordered = first.is_ordered and not out_of_order(lines, match(lines, second.lines))
    return Section(first.key, first.title or second.title, lines, is_ordered)


def merge(first: Footprint, second: Footprint) -> Footprint:
    sections = (_merged(first.get(key, Section(key)), second.get(key, Section(key))) for key in first | second)
    merged = Footprint({each.key: each for each in sections})
    merged.has_dates = first.has_dates
    return merged
