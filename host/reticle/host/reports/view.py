"""A run, in the shape that the viewer shows."""

import base64
import json
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from reticle.host.errors import Json
from reticle.host.protocol.viewer import (
    CrashView,
    CrawlView,
    DifferenceView,
    DiffView,
    Entry,
    FlowView,
    GateView,
    NeverRan,
    Remark,
    RunView,
    StepView,
)
from reticle.host.reports.audit import audit_view
from reticle.host.reports.diff import DOUBTS, TITLES, UNREACHED, unreached_in_words
from reticle.host.reports.gate import advice_for, survivor_in_words
from reticle.host.reports.words import (
    crawl_sections,
    crawl_summary,
    explanation,
    for_a_person,
    outcome,
    stage_line,
    warning_lines,
)
from reticle.host.run_folders import AUDIT, DIFF, GATE, RUN, TRACE

_SCREENSHOT_BYTES = 3_000_000
_ORDER = ("error", "drift", "changed", "unknown", "ok")


def _beside(folder: Path | None, name: str) -> Json:
    with suppress(OSError, ValueError):
        return dict(json.loads((folder / name).read_bytes())) if folder else {}
    return {}


def _server_entries(handled: Json, depth: int) -> list[Entry]:
    handler = handled.get("handler", {})
    lines = [
        *(("sql", each["sql"], each) for each in handled.get("sql", [])),
        *(
            ("call", f"{each['method']} {each['url']} -> {each.get('status')}", each)
            for each in handled.get("calls", [])
        ),
        *(("mail", f"{each['subject']} to {', '.join(each['to'])}", each) for each in handled.get("mail", [])),
        *(("raised", f"{each['type']}: {each['message']}", each) for each in handled.get("exceptions", [])),
        *(("log", each["message"], each) for each in handled.get("logs", [])),
    ]
    place = f"{handler['file']}:{handler['line']}" if "file" in handler else None
    entries = [Entry(depth=depth, kind="view", text=handler.get("name", "the server"), source=place)]
    for kind, text, each in lines:
        tone = "bad" if kind == "raised" else "plain"
        entries.append(Entry.model_validate({"depth": depth + 1, "kind": kind, "text": text, "tone": tone}))
        entries[-1].source = each.get("source")
    for job in handled.get("jobs", []):
        entries.append(Entry(depth=depth + 1, kind="job", text=f"{job['name']}: {job['state']}"))
        entries += [entry for attempt in job.get("attempts", []) for entry in _server_entries(attempt, depth + 2)]
    return entries


def _step_without_trace(step: Json) -> StepView:
    """Only the newest runs keep their traces."""
    entries = []
    for each in step.get("timeline", []):
        facts = [("Answer", each["body"])] if "body" in each else []
        entries.append(Entry(depth=0, kind=each["type"].partition(".")[0], text=each["what"], facts=facts))
        entries[-1].tone = "bad" if each.get("failed") or each["type"] == "error.uncaught" else "plain"
        entries += [entry for handled in each.get("server", []) for entry in _server_entries(handled, 1)]
    return StepView(
        key=f"step {step['step']}",
        title=step["title"],
        status=step.get("verified") or ("done" if step["ok"] else step["status"]),
        reason=step.get("error") or step.get("consequence", ""),
        ms=step["durationMs"],
        control=step.get("source"),
        entries=entries,
        unseen=step.get("honesty", {}).get("integrity", {}).get("issues", []),
    )


def _flow(flow: Json, traced: list[Json]) -> FlowView:
    decision = flow.get("decision", {})
    steps = list(map(StepView.model_validate, traced)) or list(map(_step_without_trace, flow["steps"]))
    for number, _, title in (each.partition(": ") for each in flow.get("notReached", [])):
        steps.append(StepView(key=f"step {number}", title=title, status="skipped", reason="It was not reached."))
    return FlowView(
        name=flow["name"],
        status=outcome(flow),
        intent=flow.get("intent", ""),
        ms=flow["durationMs"],
        reason="" if flow["passed"] else explanation(flow)[0],
        source=decision.get("whereInSource"),
        advice="" if flow["passed"] else for_a_person(decision.get("nextAction", "")),
        steps=steps,
        changes=flow.get("changed", []),
        warnings=warning_lines(flow),
    )


def _add_screenshots(views: list[FlowView], folder: Path) -> None:
    room = _SCREENSHOT_BYTES
    for view in views:
        if (file := folder / f"{view.name}.png").is_file() and (room := room - file.stat().st_size) > 0:
            view.screenshot = f"data:image/png;base64,{base64.b64encode(file.read_bytes()).decode()}"


def _gate(gate: Json) -> GateView:
    lines = [
        NeverRan(source=each["source"], code=each["code"], advice=advice_for(each)) for each in gate.get("neverRan", [])
    ]
    weakened = [each["what"] for each in gate.get("weakened", [])]
    removed = [f"{each['source']}  {each['code']}  ({each['why']})" for each in gate.get("removed", [])]
    return GateView(
        status=gate["status"],
        because=gate["because"],
        never_ran=lines,
        weakened=weakened,
        removed=removed,
        survivors=list(map(survivor_in_words, gate.get("survivors", []))),
    )


def _crawl(crawl: Json) -> CrawlView:
    sections = {"Reached": crawl.get("reached", []), **crawl_sections(crawl)}
    return CrawlView(
        status=crawl["status"],
        summary=crawl_summary(crawl),
        notes=list(filter(None, ["It had tried all that it found." * crawl["isWhole"], crawl.get("note")])),
        crashes=[
            CrashView(because=each["because"], url=each["url"], source=each.get("source"), steps=each["steps"])
            for each in crawl["findings"]
        ],
        sections=[(title, lines) for title, lines in sections.items() if lines],
    )


def _summary(run: Json, gate: Json) -> str:
    flows, crashes = run["flows"], len(run.get("crawl", {}).get("findings", []))
    counted = f"{sum(each['passed'] for each in flows)} of {len(flows)} flows passed" if flows else "no flow ran"
    if crashes:
        return f"The crawl found {crashes} crash{'es' * (crashes > 1)}; {counted}"
    if gate and gate["status"] != "pass":
        return f"The gate did not pass; {counted}"
    return counted.capitalize()


def view_of(run: Json, folder: Path | None, root: Path) -> RunView:
    trace, gate, flows = _beside(folder, TRACE), _beside(folder, GATE), run["flows"]
    views = [_flow(each, trace.get("steps", {}).get(each["name"], [])) for each in flows]
    views.sort(key=lambda each: _ORDER.index(each.status))
    if folder:
        _add_screenshots(views, folder)
    when = f"{datetime.fromtimestamp(run['createdAt'] / 1000):%Y-%m-%d %H:%M}" if "createdAt" in run else ""
    crawl = _crawl(run["crawl"]) if "crawl" in run else None
    has_page = gate or not all(each["passed"] for each in flows)
    on_crawl_page = {each.because for each in crawl.crashes} if crawl else set()
    notes = [] if has_page else [each for each in run["verdict"]["reasons"] if each not in on_crawl_page]
    left_out = [f"Left out: {each['flow']} ({each['reason']})" for each in run.get("leftOut", [])]
    return RunView(
        root=root.as_posix(),
        status=gate.get("status") or run["verdict"]["status"],
        at=run.get("createdAt", 0) / 1000,
        summary=_summary(run, gate),
        about=list(filter(None, [run["url"], when, run.get("commit", "")[:10], stage_line(run)])),
        notes=[*notes, *filter(None, [run.get("note")]), *left_out],
        flows=views,
        gate=_gate(gate) if gate else None,
        crawl=crawl,
        excerpts=trace.get("excerpts", {}) | gate.get("excerpts", {}),
        blobs=trace.get("blobs", {}),
    )


def _diff(result: Json, sides: list[Json]) -> DiffView:
    differences = [
        DifferenceView.model_validate({**each, "title": TITLES[each["kind"]], **(sides[at] if at < len(sides) else {})})
        for at, each in enumerate(result["differences"])
    ]
    unreached = [
        Remark(text=f"{unreached_in_words(each)}: {each['why']}")
        if each.get("removed")
        else Remark(text=each["why"], source=each["source"])
        for each in result.get("unreached", [])
    ]
    doubts = [Remark(text=each["why"], source=each.get("source")) for each in result.get("doubts", [])]
    sections = {
        UNREACHED: unreached,
        DOUBTS: doubts,
        "Saved": [Remark(text=each) for each in result.get("savedFlows", [])],
    }
    return DiffView(
        status=result["status"],
        because=result["because"],
        differences=differences,
        sections=[(title, remarks) for title, remarks in sections.items() if remarks],
        advice=result.get("next", ""),
    )


def diff_view(result: Json, root: Path, at: float = 0) -> RunView:
    """`result["run"]` is the folder with its pictures, if one was kept."""
    trace = _beside(Path(result["run"]) if "run" in result else None, TRACE)
    return RunView(
        root=root.as_posix(),
        status=result["status"],
        at=at,
        summary=f"The change since {result.get('since', 'the base')}",
        about=list(filter(None, [f"{result.get('journeys', 0)} journeys compared", stage_line(result)])),
        diff=_diff(result, trace.get("sides", [])),
        excerpts=trace.get("excerpts", {}),
        blobs=trace.get("blobs", {}),
    )


def view_of_audit(result: Json, folder: Path | None, root: Path) -> RunView:
    return audit_view(result, _beside(folder, TRACE), root, _beside(folder, RUN).get("createdAt", 0) / 1000)


def stored_view(folder: Path, root: Path) -> RunView | None:
    """None if its record is damaged."""
    with suppress(KeyError, TypeError, ValueError):
        if audit := _beside(folder, AUDIT):
            return view_of_audit(audit, folder, root)
        if diff := _beside(folder, DIFF):
            return diff_view(diff | {"run": folder}, root, _beside(folder, RUN)["createdAt"] / 1000)
        return view_of(_beside(folder, RUN), folder, root)
    return None
