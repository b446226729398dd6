"""A diff's result in words: for a terminal, and for a pull request."""

import re
from collections.abc import Iterator
from itertools import groupby

from reticle.host.errors import Json
from reticle.host.reports.gate import annotation
from reticle.host.reports.words import printable

TITLES = {
    "crash": "New crashes",
    "lost": "Data that is lost",
    "stopped": "What no longer happens",
    "changed": "What is different",
    "new": "What is new",
    "fixed": "What no longer fails",
}
UNREACHED, DOUBTS = "Changed lines that were not reached", "What could differ unseen"
_MOST_IN_A_SUMMARY = 30


def unreached_in_words(line: Json) -> str:
    return f"{line['source']}{' of the base' if line.get('removed') else ''}  {line['code']}"


def doubt_in_words(doubt: Json) -> str:
    return f"{doubt['source']}  {doubt['why']}" if doubt.get("source") else doubt["why"]


def _difference_lines(difference: Json, told: list[list[str]]) -> Iterator[str]:
    yield f"{difference['what']}   {difference.get('source') or ''}".rstrip()
    yield from (f"    {each}" for each in difference.get("also", []))
    if "failsAt" in difference:
        yield f"    at {difference['failsAt']}"
    if (steps := difference["journey"]) in told[-1:] and steps:
        yield "    by the same steps"
    else:
        yield from (f"    {number}. {step}" for number, step in enumerate(steps, 1))
    told.append(steps)


def _sections(result: Json) -> Iterator[tuple[str, list[str]]]:
    told: list[list[str]] = []
    for kind, differences in groupby(result["differences"], key=lambda each: each["kind"]):
        yield TITLES[kind], [line for each in differences for line in _difference_lines(each, told)]
    by_reason = groupby(result.get("unreached", []), key=lambda each: each["why"])
    yield (
        UNREACHED,
        [line for why, alike in by_reason for line in (*map(unreached_in_words, alike), f"    because {why}")],
    )
    yield DOUBTS, list(map(doubt_in_words, result.get("doubts", [])))
    yield "Changed files that `gate.ignore` excuses", result.get("excused", [])
    yield (
        "Saved",
        [", ".join(result["savedFlows"]) or "nothing new", *filter(None, [result.get("note")])]
        if "savedFlows" in result
        else [],
    )
    yield "Not kept", [f"{each['flow']}: {each['reason']}" for each in result.get("notKept", [])]


def diff_lines(result: Json) -> list[str]:
    """No line that comes from the app begins at the margin, where CI would take `::` for a command."""
    sections = ((title, lines) for title, lines in _sections(result) if lines)
    rows = (
        row
        for title, lines in sections
        for row in ("", f"{title}:", *("  " + each.replace("\n", "\n  | ") for each in lines))
    )
    return list(map(printable, rows))


def _code(text: object) -> str:
    """As a code span, in which Markdown and HTML mean nothing and nobody is mentioned."""
    plain = " ".join(printable(text).split())
    fence = "`" * (max(map(len, re.findall("`+", plain)), default=0) + 1)
    return f"{fence} {plain} {fence}"


def _listed(title: str, items: list[str]) -> list[str]:
    more = [f"- and {len(items) - _MOST_IN_A_SUMMARY} more"] * (len(items) > _MOST_IN_A_SUMMARY)
    return [f"### {title}", "", *items[:_MOST_IN_A_SUMMARY], *more, ""] if items else []


def _summary_item(difference: Json) -> str:
    head = f"- {_code(difference['what'])}" + (f" at {_code(difference['source'])}" if difference.get("source") else "")
    steps = (f"  {number}. {_code(step)}" for number, step in enumerate(difference["journey"], 1))
    return "\n".join([head, *(f"  - {_code(each)}" for each in difference.get("also", [])), *steps])


def diff_summary(result: Json) -> str:
    rows = [f"## Reticle diff: {result['status']}", "", _code(result["because"]), ""]
    for kind, differences in groupby(result["differences"], key=lambda each: each["kind"]):
        rows += _listed(TITLES[kind], list(map(_summary_item, differences)))
    rows += _listed(
        UNREACHED,
        [f"- {_code(unreached_in_words(each))}: {_code(each['why'])}" for each in result.get("unreached", [])],
    )
    rows += _listed(DOUBTS, [f"- {_code(doubt_in_words(each))}" for each in result.get("doubts", [])])
    return "\n".join(rows) + "\n"


def diff_annotations(result: Json, prefix: str) -> Iterator[str]:
    """`prefix` is the project's folder within the repository."""
    for each in result["differences"]:
        yield annotation(
            "error" if each["kind"] in ("crash", "lost") else "warning", each["what"], each.get("source"), prefix
        )
    for each in (one for one in result.get("unreached", []) if not one.get("removed")):
        yield annotation("warning", f"This line was not reached: {each['why']}.", each["source"], prefix)
