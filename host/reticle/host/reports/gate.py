"""The gate's result in words, and as GitHub's annotations."""

import posixpath
from collections.abc import Iterator
from itertools import groupby

from reticle.host.errors import Json
from reticle.host.footprints.words import diff_lines
from reticle.host.reports.audit import finding_in_words, how_to_accept
from reticle.host.reports.words import printable

APPROVAL = "If that is meant, a person approves it with `reticle gate --approve`."
REMOVAL = (
    "put it back, or record a flow that would fail with it in place; "
    "if no flow can, a person accepts it with `reticle gate --accept-coverage`"
)
SURVIVOR = "add a check, or a flow, that fails with that fault"
_ESCAPES = {"%": "%25", "\r": "%0D", "\n": "%0A"}


def advice_for(line: Json) -> str:
    flow = line.get("nearestFlow")
    if "failedFlow" in line:
        return f"{line['why']}; make it pass"
    how = f"extend the flow {flow}, or record another" if flow else "record a flow that takes it"
    if "journey" in line:
        how = f"this journey runs it, and `reticle diff --save` keeps it as a flow: {', '.join(line['journey'])}"
    return f"{line['why']}; {how}" if "why" in line else how


def survivor_in_words(survivor: Json) -> str:
    return f"{survivor['source']}  {survivor['change']}"


def _unproved(suite: Json) -> Iterator[tuple[str, str, str | None]]:
    for each in suite.get("failures", []):
        yield each["flow"], each["whatChanged"], each.get("whereInSource")
    for each in suite.get("unverifiable", []):
        yield each["flow"], each["reason"], None


def _sections(result: Json, approval: str) -> Iterator[tuple[str, list[str]]]:
    suite = result.get("suite", {})
    changed = {flow for each in suite.get("changed", []) for flow in each["flows"]}
    yield (
        "Flows that did not pass",
        [
            f"{flow}: {why}" + f" ({source})" * bool(source)
            for flow, why, source in _unproved(suite)
            if flow not in changed
        ],
    )
    accepting = ["If each difference is meant, run `reticle accept`; else fix the app."] * bool(changed)
    yield "Flows whose footprints differ", diff_lines(suite.get("changed", [])) + accepting
    lines = []
    for advice, alike in groupby(result.get("neverRan", []), key=advice_for):
        lines += [*(f"{each['source']}  {each['code']}" for each in alike), f"  next: {advice}"]
    lines += [
        f"{each} has changed since its unit tests ran; run them again" for each in result.get("staleCoverage", [])
    ]
    yield "Changed lines that never ran", lines
    removed = [f"{each['source']}  {each['code']}  ({each['why']})" for each in result.get("removed", [])]
    yield "Removed, and no flow shows the difference", [*removed, f"  next: {REMOVAL}"] if removed else []
    survivors = list(map(survivor_in_words, result.get("survivors", [])))
    yield "Faults that no flow notices", [*survivors, f"  next: {SURVIVOR}"] if survivors else []
    findings = result.get("audit", {}).get("findings", [])
    yield (
        "Found by the audit",
        [line for each in findings for line in (finding_in_words(each), f"  {how_to_accept(each)}")],
    )
    weakened = [each["what"] for each in result.get("weakened", [])]
    yield "Weaker than before", weakened + [approval] * bool(weakened)


def gate_lines(result: Json) -> list[str]:
    sections = [
        *_sections(result, APPROVAL),
        ("Approved", [each["what"] for each in result.get("approved", [])]),
        ("Footprints that the change rewrites", result.get("changedFootprints", [])),
        ("Lines that never ran, and are excused", [", ".join(result["excused"])] if "excused" in result else []),
        ("Changed files that no flow ran, or was replayed for", result.get("notJudged", [])),
        (
            "Flows with no footprint, so only their checks were judged (`reticle accept` makes one, or says why not)",
            result.get("withoutFootprint", []),
        ),
    ]
    return [
        printable(line)
        for title, lines in sections
        if lines
        for line in ("", f"{title}:", *(f"  {each}" for each in lines))
    ]


def short_reason(result: Json, most: int = 8) -> str:
    """For an agent, which must not approve its own change."""
    lines = [f"Reticle's gate: not done, because {result['because']}."]
    for title, own in _sections(result, "Undo that, or ask the person to approve it."):
        shown = own if len(own) <= most else [*own[: most - 1], f"and {len(own) - most} more", own[-1]]
        lines += [f"{title}:", *(f"  {each[:240]}" for each in shown)] * bool(own)
    return printable("\n".join(lines))


def annotation(level: str, message: str, source: str | None, prefix: str) -> str:
    """https://docs.github.com/en/actions/reference/workflows-and-actions/workflow-commands"""
    file, _, line = (source or "").partition(":")
    name = posixpath.normpath(prefix + file).translate(str.maketrans(_ESCAPES | {":": "%3A", ",": "%2C"}))
    place = f",file={name}" * bool(file) + f",line={line.partition(':')[0]}" * line[:1].isdecimal()
    return printable(f"::{level} {f'{place},title=Reticle'[1:]}::{message.translate(str.maketrans(_ESCAPES))}")


def annotations(result: Json, prefix: str) -> Iterator[str]:
    """`prefix` is the project's folder within the repository."""
    for flow, why, source in _unproved(result.get("suite", {})):
        yield annotation("error", f"The flow {flow} did not pass: {why}", source, prefix)
    for each in result.get("neverRan", []):
        yield annotation(
            "error", f"This line never ran in a flow that passed: {advice_for(each)}.", each["source"], prefix
        )
    for each in result.get("removed", []):
        yield annotation(
            "error", f"`{each['code']}` was removed, and {each['why']}: {REMOVAL}.", each["source"], prefix
        )
    for each in result.get("survivors", []):
        yield annotation("error", f"No flow notices if {each['change']}: {SURVIVOR}.", each["source"], prefix)
    for each in result.get("weakened", []):
        yield annotation("error", f"{each['what']}. {APPROVAL}", each["file"], prefix)
    for file in result.get("changedFootprints", []):
        yield annotation("notice", "This footprint has changed. Read what the flow now does.", file, prefix)
