"""A verdict in the shape that callers get."""

import json
from typing import Any

from reticle.host.engine.credit import BACKGROUND
from reticle.host.engine.decision import Case, Decision
from reticle.host.engine.event_clauses import route_of
from reticle.host.engine.evidence import Evidence, Seen
from reticle.host.engine.gaps import gaps
from reticle.host.engine.predicates import DbClause
from reticle.host.engine.proposals import stronger_clauses
from reticle.host.engine.request_findings import has_failed
from reticle.host.engine.requests import body_excerpt, describe, is_write
from reticle.host.engine.server_clauses import db_suspect
from reticle.host.errors import Json, compact
from reticle.host.protocol.events import (
    DomChange,
    Event,
    Log,
    Remark,
    Request,
    RouteChange,
    Signal,
    StateChange,
    StorageChange,
)
from reticle.host.protocol.server import Handled

_SHOWN = 5
_IN_REPORT = 30
_MAX_APPEARED = 200


def envelope(seen: Seen[Event]) -> Json:
    event = seen.event
    data = event.data() | ({"ok": event.ok} if isinstance(event, Request) and not event.is_open else {})
    head = {"t": event.t, "seq": event.seq, "type": event.type, "data": data, "cause": seen.cause}
    return {**head, **compact(ref=event.ref, actionId=seen.action), "documentId": event.document_id}


def one_line(seen: Seen[Event], evidence: Evidence) -> str:
    event = seen.event
    if isinstance(event, Request):
        return describe(event, evidence)
    return evidence.redactor.quote(event.message if isinstance(event, Log) else event.data(), limit=160)


def timeline(evidence: Evidence, limit: int) -> list[Json]:
    """The action's own events in brief, the telling ones first in line for the room."""
    finished = {id(seen.event) for seen in evidence.requests}
    dull = (*BACKGROUND, "dom.batch", "dom.attr", "document.end", "nav.start", "document.ready")
    own = [
        seen
        for seen in evidence.events
        if seen.cause != "ambient"
        and seen.event.type not in dull
        and (not isinstance(seen.event, Request) or id(seen.event) in finished)
    ]
    kept = sorted(
        sorted(own, key=lambda seen: isinstance(seen.event, DomChange))[:limit], key=lambda seen: seen.event.t
    )
    return [
        {"t": seen.event.t, "type": seen.event.type, "what": one_line(seen, evidence), "cause": seen.cause}
        for seen in kept
    ]


def server_side(handled: Handled) -> Json:
    return handled.model_dump(
        by_alias=True,
        exclude_defaults=True,
        exclude={"id", "files", "is_document", "sql_hooked", "attachment", "unstamped"},
    )


def detailed_timeline(evidence: Evidence) -> list[Json]:
    """For a report: each request with its answer if it failed, and with the server's side of it."""
    entries = timeline(evidence, _IN_REPORT)
    requests = {seen.event.t: seen.event for seen in evidence.requests}
    for entry in entries:
        if request := requests.get(entry["t"]):
            served = [server_side(each.handled) for each in evidence.served if each.request.event is request]
            entry |= compact(
                failed=has_failed(request), body=has_failed(request) and body_excerpt(request, evidence), server=served
            )
        entry["t"] -= evidence.since
    return entries


def headline(case: Case) -> str:
    return case.outcome.expected if case.outcome.passed else ""


def appeared(evidence: Evidence) -> str:
    texts = dict.fromkeys(seen.event.appeared for seen in evidence.own(DomChange) if seen.event.trace != "poll")
    return evidence.redactor.quote(" | ".join(filter(None, texts)), limit=_MAX_APPEARED)


def remarks(evidence: Evidence, kind: str) -> list[Json]:
    return [seen.event.data() for seen in evidence.own(Remark) if seen.event.type == kind]


def _small(value: Any, key: str, evidence: Evidence) -> Any:
    return value if len(json.dumps(value)) <= 120 else evidence.redactor.quote(value, key=key, limit=120)


def _diffs(changes: list[tuple[str, Any, Any]], label: str, evidence: Evidence) -> list[Json]:
    first = {name: old for name, old, _ in reversed(changes)}
    last = {name: new for name, _, new in changes}
    return [
        {label: name, "from": _small(first[name], name, evidence), "to": _small(new, name, evidence)}
        for name, new in last.items()
    ]


def summary(evidence: Evidence) -> Json:
    calls = [seen.event for seen in evidence.requests if seen.cause != "ambient"]
    failed = list(filter(has_failed, calls))
    headline = next(iter(failed or list(filter(is_write, calls)) or calls), None)
    changed = [seen.event for seen in evidence.own(StateChange)]
    state = _diffs(
        [(f"{each.name}.{each.path}".rstrip("."), each.old, each.value) for each in changed], "path", evidence
    )
    stored = [seen.event for seen in evidence.own(StorageChange) if seen.event.type == "storage.change"]
    storage = _diffs([(each.key, each.old, each.new) for each in stored], "key", evidence)
    signals = list(dict.fromkeys(seen.event.name for seen in evidence.own(Signal)))
    perf = remarks(evidence, "perf")
    return compact(
        net=headline and {"total": len(calls), "errors": len(failed), "headline": describe(headline, evidence)},
        consoleErrors=sum(seen.event.level == "error" for seen in evidence.own(Log)),
        statePathsChanged=[diff["path"] for diff in state[:_SHOWN]],
        stateDiffs=state[:_SHOWN],
        storageKeysChanged=[diff["key"] for diff in storage[:_SHOWN]],
        storageDiffs=storage[:_SHOWN],
        route=next((route_of(seen.event.to) for seen in reversed(evidence.own(RouteChange))), None),
        signals=signals[:_SHOWN],
        layoutShift=round(sum(entry["value"] for entry in perf if entry["metric"] == "cls"), 2),
        longTasks=sum(entry["metric"] == "longtask" for entry in perf),
        stateUnwatched=evidence.page.unwatched_stores,
        elided=sum(max(0, len(each) - _SHOWN) for each in (state, storage, signals)),
    )


def _honesty(case: Case) -> Json:
    blind = list(dict.fromkeys([*gaps(case.evidence), *filter(None, [case.outcome.gap])]))
    issues = blind + case.evidence.notes
    return {
        "grade": case.outcome.grade if case.outcome.passed else "none",
        "attribution": "cause" if case.outcome.traced else "window",
        "coverage": {"partial": True} if blind else {"pct": 100, "partial": False},
        "integrity": {"clean": not blind, **compact(issues=issues)},
        **compact(pending=list(dict.fromkeys(each.words for each in case.outstanding))[:_SHOWN]),
    }


def _server_source(case: Case) -> str | None:
    """The line of Python that a verdict other than yes rests on."""
    sources = [finding.server_source for finding in case.findings if finding.tier != "warning"]
    if case.outcome.assertion.startswith(("db.", "mail.", "log.")) or any(
        each.kind == "request-failed" for each in case.findings
    ):
        suspects = (
            db_suspect(clause, case.evidence) for clause in case.predicate.walk() if isinstance(clause, DbClause)
        )
        sources += [statement.source for statement in suspects if statement]
        own = sorted(
            (each for each in case.evidence.served if each.request.cause != "ambient"),
            key=lambda each: not is_write(each.request.event),
        )
        handlers = (each.handled.handler for each in own)
        sources += [f"{handler.file}:{handler.line}" for handler in handlers if handler and handler.file]
    return next(filter(None, sources), None)


def verdict_fields(case: Case, decision: Decision) -> Json:
    weak_pass = decision.verified == "yes" and case.outcome.grade == "presence"
    stronger = [each for each in stronger_clauses(case.evidence) if each["kind"] != "route"] if weak_pass else []
    return {
        "verified": decision.verified,
        "verifiedReason": decision.reason,
        "because": decision.because,
        "verdict": case.outcome.to_json() | compact(observationLost=case.evidence.gone),
        "honesty": _honesty(case),
        **compact(
            contradictions=[finding.to_json() for finding in case.findings if finding.tier != "warning"],
            warnings=[finding.to_json() for finding in case.findings if finding.tier == "warning"],
            serverSource=decision.verified != "yes" and _server_source(case),
            events=decision.verified != "yes" and timeline(case.evidence, _SHOWN),
            advice=stronger
            and (
                f"This shows only what is on the page. Stronger, and met too: "
                f"{json.dumps(stronger[0], separators=(',', ':'))}"
            ),
        ),
    }
