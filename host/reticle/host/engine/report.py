"""A verdict in the shape that callers get."""

import json
from typing import Any

from reticle.host.engine.clauses.server import handler_line
from reticle.host.engine.decision import Case, Decision
from reticle.host.engine.predicates import stronger_clauses
from reticle.host.engine.row_report import rows_summary
from reticle.host.engine.server_report import files_summary, server_summary, trees, watched
from reticle.host.errors import Json, compact
from reticle.host.protocol.events import (
    BACKGROUND,
    DomChange,
    Event,
    Log,
    Perf,
    Request,
    RouteChange,
    Signal,
    StateChange,
    StorageChange,
)
from reticle.host.timeline.requests import body_excerpt, describe, has_failed, is_write, route_of
from reticle.host.timeline.story import Seen, Story

_SHOWN = 5
_IN_REPORT = 30
_MAX_APPEARED = 200


def envelope(seen: Seen[Event]) -> Json:
    event = seen.event
    data = event.data() | ({"ok": event.ok} if isinstance(event, Request) and not event.is_open else {})
    head = {"t": event.t, "seq": event.seq, "type": event.type, "data": data, "cause": seen.cause}
    return {**head, **compact(ref=event.ref, actionId=seen.action), "documentId": event.document_id}


def one_line(seen: Seen[Event], story: Story) -> str:
    event = seen.event
    if isinstance(event, Request):
        return describe(event, story)
    return story.redactor.quote(event.message if isinstance(event, Log) else event.data(), limit=160)


def own_events(story: Story, limit: int) -> list[Json]:
    """The action's own events in brief, the telling ones first in line for the room."""
    finished = {id(seen.event) for seen in story.requests}
    dull = (*BACKGROUND, "dom.batch", "dom.attr", "document.end", "nav.start", "document.ready")
    own = [
        seen
        for seen in story.events
        if seen.cause != "ambient"
        and seen.event.type not in dull
        and (not isinstance(seen.event, Request) or id(seen.event) in finished)
    ]
    kept = sorted(
        sorted(own, key=lambda seen: isinstance(seen.event, DomChange))[:limit], key=lambda seen: seen.event.t
    )
    return [
        {"t": seen.event.t, "type": seen.event.type, "what": one_line(seen, story), "cause": seen.cause}
        for seen in kept
    ]


def detailed_timeline(story: Story) -> list[Json]:
    """For a report: each request with its answer if it failed, and with the server's side of it."""
    entries = own_events(story, _IN_REPORT)
    requests = {seen.event.t: seen.event for seen in story.requests}
    for entry in entries:
        if (request := requests.get(entry["t"])) and has_failed(request):
            entry |= compact(failed=True, body=body_excerpt(request, story))
        entry |= compact(server=trees(story, [each for each in story.served if each.request.event.t == entry["t"]]))
        entry["t"] -= story.since
    return entries


def headline(case: Case) -> str:
    return case.outcome.expected if case.outcome.passed else ""


def appeared(story: Story) -> str:
    texts = dict.fromkeys(seen.event.appeared for seen in story.own(DomChange) if not seen.event.from_poll)
    return story.redactor.quote(" | ".join(filter(None, texts)), limit=_MAX_APPEARED)


def _small(value: Any, key: str, story: Story) -> Any:
    return value if len(json.dumps(value)) <= 120 else story.redactor.quote(value, key=key, limit=120)


def _diffs(changes: list[tuple[str, Any, Any]], label: str, story: Story) -> list[Json]:
    first = {name: old for name, old, _ in reversed(changes)}
    last = {name: new for name, _, new in changes}
    return [
        {label: name, "from": _small(first[name], name, story), "to": _small(new, name, story)}
        for name, new in last.items()
    ]


def summary(story: Story) -> Json:
    calls = [seen.event for seen in story.requests if seen.cause != "ambient"]
    failed = list(filter(has_failed, calls))
    headline = next(iter(failed or list(filter(is_write, calls)) or calls), None)
    changed = [seen.event for seen in story.own(StateChange)]
    state = _diffs([(f"{each.name}.{each.path}".rstrip("."), each.old, each.value) for each in changed], "path", story)
    stored = [seen.event for seen in story.own(StorageChange) if seen.event.type == "storage.change"]
    storage = _diffs([(each.key, each.old, each.new) for each in stored], "key", story)
    signals = list(dict.fromkeys(seen.event.name for seen in story.own(Signal)))
    perf = [seen.event for seen in story.own(Perf)]
    return compact(
        net=headline and {"total": len(calls), "errors": len(failed), "headline": describe(headline, story)},
        server=server_summary(story),
        rows=rows_summary(story),
        files=files_summary(story),
        consoleErrors=sum(seen.event.level == "error" for seen in story.own(Log)),
        statePathsChanged=[diff["path"] for diff in state[:_SHOWN]],
        stateDiffs=state[:_SHOWN],
        storageKeysChanged=[diff["key"] for diff in storage[:_SHOWN]],
        storageDiffs=storage[:_SHOWN],
        route=next((route_of(seen.event.to) for seen in reversed(story.own(RouteChange))), None),
        signals=signals[:_SHOWN],
        layoutShift=round(sum(entry.value for entry in perf if entry.metric == "cls"), 2),
        longTasks=sum(entry.metric == "longtask" for entry in perf),
        stateUnwatched=story.page.unwatched_stores,
        elided=sum(max(0, len(each) - _SHOWN) for each in (state, storage, signals)),
    )


def _honesty(case: Case) -> Json:
    # A cut body is no loss to a check that did not need it.
    gaps = [gap.words for gap in case.story.gaps if gap.hides != ("body",) or case.outcome.inconclusive]
    gaps += [f"{each.words} is not seen; {each.advice}" for each in case.story.awaited if each.until <= case.story.now]
    blind = list(dict.fromkeys([*gaps, *filter(None, [case.outcome.gap])]))
    issues = blind + case.story.notes
    return {
        "grade": case.outcome.grade if case.outcome.passed else "none",
        "attribution": "cause" if case.outcome.traced else "window",
        "coverage": {"partial": True} if blind else {"pct": 100, "partial": False},
        "integrity": {"clean": not blind, **compact(issues=issues)},
        **compact(pending=list(dict.fromkeys(each.words for each in case.outstanding))[:_SHOWN]),
        **compact(watched=watched(case.predicate, case.story)),
    }


def server_source(case: Case) -> str | None:
    """The line of the server's code that a verdict other than yes rests on."""
    sources = [finding.server_source for finding in case.findings if finding.tier != "warning"]
    if case.outcome.on_server or any(each.kind == "request-failed" for each in case.findings):
        sources += [case.predicate.blames(case.story), handler_line(case.story)]
    return next(filter(None, sources), None)


def verdict_fields(case: Case, decision: Decision) -> Json:
    weak_pass = decision.verified == "yes" and case.outcome.grade == "presence"
    stronger = [each for each in stronger_clauses(case.story) if each["kind"] != "route"] if weak_pass else []
    return {
        "verified": decision.verified,
        "verifiedReason": decision.reason,
        "because": decision.because,
        "verdict": case.outcome.to_json() | compact(observationLost=case.story.gone),
        "honesty": _honesty(case),
        **compact(
            contradictions=[finding.to_json() for finding in case.findings if finding.tier != "warning"],
            warnings=[finding.to_json() for finding in case.findings if finding.tier == "warning"],
            serverSource=decision.verified != "yes" and server_source(case),
            events=decision.verified != "yes" and own_events(case.story, _SHOWN),
            advice=stronger
            and (
                f"This shows only what is on the page. Stronger, and met too: "
                f"{json.dumps(stronger[0], separators=(',', ':'))}"
            ),
        ),
    }
