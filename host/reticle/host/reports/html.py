"""One self-contained page. It is built as a tree, so that text from a page stays text."""

import base64
from datetime import datetime
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from reticle.host.errors import Json
from reticle.host.footprints.words import diff_lines
from reticle.host.reports.words import accept_advice, changes_in, explanation, outcome, printable, warning_lines

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def _add(parent: Element, spec: str, text: object = "", **attributes: str) -> Element:
    """`spec` is a tag and its classes, as in "span badge ok"."""
    tag, _, classes = spec.partition(" ")
    element = SubElement(parent, tag, {"class": classes} if classes else {}, **attributes)
    element.text = printable(text)
    return element


def _server_lines(handled: Json) -> list[tuple[str, str, str | None]]:
    """Kind, words and source."""
    handler = handled.get("handler", {})
    lines = (
        [
            (
                "handler",
                f"{handler['name']} ({handled.get('ms', 0):.0f} ms)",
                ("file" in handler and f"{handler['file']}:{handler['line']}") or None,
            )
        ]
        if handler
        else []
    )
    statements = handled.get("sql", [])
    for each in [statement for statement in statements if statement["op"] in ("insert", "update", "delete")]:
        kept = "committed" if each.get("committed") else "not committed"
        lines.append(
            ("sql", f"{each['op']} {each.get('table', '')}, rows: {each.get('rows', '?')}, {kept}", each.get("source"))
        )
    if reads := sum(statement["op"] == "select" for statement in statements):
        lines.append(("sql", f"{reads} select{'s' * (reads > 1)}", None))
    lines += [
        ("exception", f"{each['type']}: {each['message']}", each.get("source"))
        for each in handled.get("exceptions", [])
    ]
    lines += [("log", f"{each['level']}: {each['message']}", each.get("source")) for each in handled.get("logs", [])]
    for each in handled.get("calls", []):
        outcome = each.get("status") or each.get("error", "pending")
        lines.append(("call", f"{each['method']} {each['url']} -> {outcome}", each.get("source")))
    for each in handled.get("mail", []):
        lines.append(("mail", f"{each['subject']} to {', '.join(each['to'])}", each.get("source")))
    for job in handled.get("jobs", []):
        lines.append(("job", f"{job['name']}: {job['state']}", job.get("source")))
        lines += [line for attempt in job.get("attempts", []) for line in _server_lines(attempt)]
    return lines


def _timeline(parent: Element, entries: list[Json]) -> None:
    table = _add(parent, "table")
    for entry in entries:
        row = _add(table, "tr bad" if entry.get("failed") or entry["type"] == "error.uncaught" else "tr")
        _add(row, "td time", f"+{entry['t']} ms")
        _add(row, "td kind", entry["type"] + " (untraced)" * (entry["cause"] != "caused"))
        cell = _add(row, "td", entry["what"])
        if "body" in entry:
            _add(cell, "div quote", entry["body"])
        for kind, words, source in [line for handled in entry.get("server", []) for line in _server_lines(handled)]:
            line = _add(cell, f"div server {kind}")
            _add(line, "span kind", kind)
            _add(line, "span", words)
            _add(line, "span source", source or "")


def _step(parent: Element, step: Json) -> None:
    details = _add(parent, "details step", **({} if step["ok"] else {"open": ""}))
    summary = _add(details, "summary")
    _add(summary, f"span badge {step['status']}", step.get("verified") or ("done" if step["ok"] else step["status"]))
    _add(summary, "span title", f"{step['step']}. {step['title']}")
    _add(summary, "span source", step.get("source", ""))
    _add(summary, "span time", f"{step['durationMs']} ms")
    if words := step.get("error") or (step.get("consequence") and f"Proved: {step['consequence']}"):
        _add(details, "p", words)
    for warning in step.get("warnings", []):
        _add(details, "p note", f"{warning['kind']}: {warning['counter']}")
    _timeline(details, step.get("timeline", []))


def _diff(parent: Element, changes: list[Json]) -> None:
    block = _add(parent, "div diff")
    for line in diff_lines(changes):
        _add(block, {"  -": "div went", "  +": "div came", "  ~": "div moved"}.get(line[:3], "div where"), line.strip())


def _flow(parent: Element, flow: Json, folder: Path | None) -> None:
    details = _add(parent, "details flow", **({} if flow["passed"] or "changed" in flow else {"open": ""}))
    summary = _add(details, "summary")
    _add(summary, f"span badge {outcome(flow)}", outcome(flow))
    _add(summary, "span title", flow["name"])
    _add(summary, "span note", flow.get("intent", ""))
    _add(summary, "span time", f"{flow['durationMs'] / 1000:.1f} s")
    if "changed" in flow:
        _diff(details, changes_in({"flows": [flow]}))
    elif not flow["passed"]:
        why = _add(details, f"div why {outcome(flow)}")
        for line in explanation(flow):
            _add(why, "div", line)
    for step in flow["steps"]:
        _step(details, step)
    picture = folder and "screenshot" in flow and folder / flow["screenshot"]
    if isinstance(picture, Path) and picture.exists():
        _add(
            details,
            "img",
            alt="The page when the flow stopped",
            src=f"data:image/png;base64,{base64.b64encode(picture.read_bytes()).decode()}",
        )


def as_html(run: Json, folder: Path | None) -> str:
    page, flows, status = Element("html", lang="en"), run["flows"], run["verdict"]["status"]
    head, body = _add(page, "head"), _add(page, "body")
    _add(head, "meta", charset="utf-8")
    _add(head, "meta", content=_POLICY).set("http-equiv", "Content-Security-Policy")
    _add(head, "meta", name="viewport", content="width=device-width")
    _add(head, "title", f"Reticle: {status}")
    _add(head, "style", Path(__file__).with_name("report.css").read_text(encoding="utf-8"))
    heading = _add(body, "h1")
    _add(heading, f"span badge {status}", status)
    _add(heading, "span", f"{sum(flow['passed'] for flow in flows)} of {len(flows)} flows passed")
    when = f"{datetime.fromtimestamp(run['createdAt'] / 1000):%Y-%m-%d %H:%M}" if "createdAt" in run else ""
    _add(body, "p note", " · ".join(filter(None, [run["url"], when, run.get("commit", "")[:10]])))
    for reason in run["verdict"]["reasons"] if all(flow["passed"] for flow in flows) else []:
        _add(body, "div why", reason)
    if changes := changes_in(run):
        _add(body, "h2", "What changed")
        _diff(body, changes)
        _add(body, "p", accept_advice(run))
    if "note" in run:
        _add(body, "p note", run["note"])
    for flow in flows:
        for line in warning_lines(flow):
            _add(body, "p note", f"Warning: {flow['name']}, {line}")
    for flow in sorted(flows, key=lambda flow: flow["passed"]):
        _flow(body, flow, folder)
    for each in run.get("leftOut", []):
        _add(body, "p note", f"Left out: {each['flow']} ({each['reason']})")
    return "<!doctype html>\n" + tostring(page, encoding="unicode", method="html")
