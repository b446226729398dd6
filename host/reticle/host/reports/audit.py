"""An audit's result, in words and for the viewer."""

from collections.abc import Iterator
from pathlib import Path

from reticle.host.errors import Json
from reticle.host.protocol.viewer import FlowView, RunView, StepView
from reticle.host.reports.words import stage_line

_MOST_LISTED = 12
_SECTIONS = {"unknown": "Undecided", "notTried": "Not tried"}


def finding_in_words(finding: Json) -> str:
    return finding["what"] + (f" ({finding['source']})" if "source" in finding else "")  # type: ignore[no-any-return]


def how_to_accept(finding: Json) -> str:
    return f'If that is meant, add "{finding["name"]}" to `accept` under `[audit]` in .reticle/config.toml.'


def _remarks(result: Json) -> Iterator[tuple[str, list[str]]]:
    yield "As it was before the change", list(map(finding_in_words, result.get("alsoAtTheBase", [])))
    yield "Accepted", result.get("accepted", [])
    for key, title in _SECTIONS.items():
        yield title, [f"{each['what']}: {each['why']}" for each in result.get(key, [])]
    yield "Saved as flows, which fail until the app is fixed", result.get("savedFlows", [])


def audit_lines(result: Json) -> Iterator[str]:
    for title, lines in (each for each in _remarks(result) if each[1]):
        more = [f"and {len(lines) - _MOST_LISTED} more; --json lists all"] if lines[_MOST_LISTED:] else []
        yield from (f"{title}:", *(f"  {each}" for each in lines[:_MOST_LISTED] + more), "")
    for finding in result["findings"]:
        yield f"{finding['kind'].upper():8}{finding_in_words(finding)}"
        yield f"  from: {finding['flow']}, {finding['step']}"
        yield from (f"  row: {each}" for each in finding.get("rows", []))
        yield from (f"  name: {finding['name']}", "")


def audit_view(result: Json, trace: Json, root: Path, at: float = 0) -> RunView:
    steps = trace.get("waterfalls", {})
    findings = [
        FlowView(
            name=each["name"], status="error", reason=each["what"], source=each.get("source"),
            advice=how_to_accept(each), intent=f"From the flow {each['flow']}: {each['step']}",
            steps=[StepView.model_validate(steps[each["name"]])] if each["name"] in steps else [],
        )
        for each in result["findings"]
    ]  # fmt: skip
    users = f"As {', '.join([*result['users'], 'nobody'])}" if result.get("users") else None
    return RunView(
        root=root.as_posix(), status=result["status"], at=at, summary=f"The audit: {result['because']}",
        about=list(filter(None, [users, stage_line(result)])), flows=findings, excerpts=trace.get("excerpts", {}),
        notes=[f"{title}: {line}" for title, lines in _remarks(result) for line in lines[:_MOST_LISTED]],
    )  # fmt: skip
