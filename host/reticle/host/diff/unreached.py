"""Why a changed line was not reached."""

import re

from reticle.host.diff.code_map import FAR
from reticle.host.diff.goals import Goals, UnreachedLine
from reticle.host.lines.text_code import decode

_CHOOSES = re.compile(r"\W*(if|elif|else|for|while|except|catch|case|empty)\b")
_OTHER_BRANCH = re.compile(r"\W*(elif|else|except|catch|empty)\b")


def _indent(row: str) -> int:
    return len(row) - len(row.lstrip())


def _blocked_at(rows: list[str], line: int, ran: set[int], own: frozenset[int]) -> str:
    """By the indentation, which any language has."""
    depth, outermost = _indent(rows[line - 1]), None
    for above in range(line - 1, min(own) - 1, -1):
        row = rows[above - 1]
        if not row.strip() or not (above in own or _OTHER_BRANCH.match(row)):  # An `else` is no statement.
            continue
        is_flat_branch = above == line - 1 and row.lstrip().startswith("{") and _CHOOSES.match(row)
        if _indent(row) < depth or is_flat_branch:  # A template's branches are often not indented.
            depth, outermost = _indent(row), above if _CHOOSES.match(row) else outermost
        if above in ran and above in own and _indent(row) <= depth:
            is_head = outermost is not None and (outermost == above or bool(_OTHER_BRANCH.match(rows[outermost - 1])))
            at = outermost if outermost and is_head else above
            return f"no input that was tried {'led into' if is_head else 'got past'} `{rows[at - 1].strip()[:80]}`"
    return "no input that was tried led there"


def why_unreached(line: UnreachedLine, goals: Goals) -> str:
    side = goals.sides[line.side]
    definitions, ran = side.code.at(line.file, [line.line]), side.ran.own.get(line.file, set())
    if line.why and "flow" not in line.why:
        return line.why
    if not definitions:
        return "the lines of this file are not seen"
    if not (own := definitions[-1].lines).isdisjoint(ran):
        return _blocked_at(decode(side.change.now(line.file) or b"").split("\n"), line.line, ran, own)
    distances = side.code.distances(definitions)
    nearest = min(side.code.routes, key=distances.of_route, default=None)
    if nearest and distances.of_route(nearest) < FAR:
        return f"the nearest way there is {nearest.path}, and nothing that was tried led on from it"
    return "no try ran it, and no route is known to lead there"
