"""Vetoes, doubts and warnings that come from requests."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from reticle._scripts import origin_of
from reticle.host.engine.event_clauses import net_fits
from reticle.host.engine.evidence import Evidence, Seen
from reticle.host.engine.finding import Finding, veto_by
from reticle.host.engine.predicates import Clause, NetClause
from reticle.host.engine.requests import body_excerpt, describe, is_addressed, is_first_party, is_write, parse_body
from reticle.host.protocol.events import Request

_SUCCEEDED = "the action's requests succeeded"


def _reports_failure(body: Any) -> bool:
    return isinstance(body, dict) and (
        body.get("ok") is False or body.get("success") is False or bool(body.get("errors"))
    )


def _has_failed_items(body: Any) -> bool:
    lists = [body] if isinstance(body, list) else list(body.values()) if isinstance(body, dict) else []
    return any(_reports_failure(item) for items in lists if isinstance(items, list) for item in items)


def has_failed(request: Request) -> bool:
    return not request.is_open and not request.aborted and not request.ok


def was_made_good(request: Request, evidence: Evidence) -> bool:
    return any(
        later.cause != "ambient"
        and later.event.ok
        and later.event.started > request.t
        and (later.event.method, later.event.url, later.event.request_body)
        == (request.method, request.url, request.request_body)
        and not _reports_failure(parse_body(later.event.response_body))
        for later in evidence.requests
    )


def declaring(request: Request, required: list[Clause]) -> list[NetClause]:
    return [
        clause
        for clause in required
        if isinstance(clause, NetClause) and clause.count != 0 and net_fits(clause, request)
    ]


def is_declared_failure(request: Request, required: list[Clause]) -> bool:
    return not request.ok and any(
        clause.status is not None or clause.ok is False for clause in declaring(request, required)
    )


def _declaration(request: Request) -> str:
    clause = {"kind": "net", "method": request.method, "urlContains": request.path, "status": request.status}
    return f"if this is expected, add the clause {json.dumps(clause, separators=(',', ':'))}"


def _failure(seen: Seen[Request], evidence: Evidence, first_party: bool) -> Finding:
    request = seen.event
    named, body = describe(request, evidence), body_excerpt(request, evidence)
    # The browser hides the status of another origin's image or script.
    unreadable = request.initiator == "resource" and origin_of(request.url) != origin_of(evidence.page.url)
    if not first_party or (unreadable and request.error):
        return Finding("warning", "third-party-failed", _SUCCEEDED, named)
    if request.error or (request.status or 0) >= 500:
        return Finding(veto_by(seen), "request-failed", _SUCCEEDED, named, body)
    if is_write(request):
        return Finding(
            "doubt", "write-refused", _SUCCEEDED, named, "; ".join(filter(None, [body, _declaration(request)]))
        )
    return Finding("warning", "read-refused", _SUCCEEDED, named, body)


def _answered_write(seen: Seen[Request], evidence: Evidence, required: list[Clause]) -> Iterator[Finding]:
    request = seen.event
    named, clauses = describe(request, evidence), declaring(request, required)
    if request.status == 202 and not any(clause.status == 202 for clause in clauses):
        yield Finding(
            "doubt", "write-pending", "the write was done", named, f"it was only accepted; {_declaration(request)}"
        )
    body = parse_body(request.response_body)
    if any(clause.body_contains or clause.has("body_matches") for clause in clauses):
        return
    if _reports_failure(body) and not was_made_good(request, evidence):
        yield Finding(
            veto_by(seen),
            "failure-in-ok-response",
            _SUCCEEDED,
            f"{named} reports a failure",
            body_excerpt(request, evidence),
        )
    elif _has_failed_items(body):
        yield Finding(
            "warning", "partial-failure", _SUCCEEDED, f"{named} lists failed items", body_excerpt(request, evidence)
        )


def may_be_mislabelled(seen: Seen[Request], evidence: Evidence) -> bool:
    """An ambient write that began in the window, and that no poll is known to send."""
    request = seen.event
    is_new = request.started > evidence.since and request.endpoint not in evidence.polls
    return evidence.holds_action and is_new and is_write(request)


def _duplicates(writes: list[Seen[Request]], evidence: Evidence, required: list[Clause]) -> Iterator[Finding]:
    def identity(seen: Seen[Request]) -> tuple[object, ...]:
        return seen.action, seen.event.method, seen.event.url, seen.event.request_body

    comparable = [
        seen
        for seen in writes
        if seen.event.request_body is not None and not seen.event.request_cut and seen.event.trace != "poll"
    ]
    times = Counter(map(identity, comparable))
    for key, seen in {identity(seen): seen for seen in comparable}.items():
        counted = any(
            isinstance(each, NetClause) and each.count and is_addressed(each, seen.event) for each in required
        )
        if times[key] > 1 and not counted:
            counter = f"{describe(seen.event, evidence)} was sent {times[key]} times"
            yield Finding(
                "doubt",
                "duplicate-request",
                "the write happened once",
                counter,
                "if this is expected, declare a `count`",
            )


def request_findings(predicate: Clause, evidence: Evidence, required: list[Clause]) -> Iterator[Finding]:
    succeeded = []
    for seen in evidence.requests:
        request = seen.event
        first_party = is_first_party(request, evidence, predicate)
        failed = has_failed(request) and not is_declared_failure(request, required)
        if seen.cause == "ambient":
            if failed and first_party and may_be_mislabelled(seen, evidence):
                why = "it was not traced to this action, but no poll is known to send it"
                yield Finding("doubt", "ambient-write-failed", _SUCCEEDED, describe(request, evidence), why)
        elif failed and not was_made_good(request, evidence):
            yield _failure(seen, evidence, first_party)
        elif first_party and is_write(request) and request.is_open and request.trace != "poll":
            yield Finding(
                "doubt",
                "write-pending",
                "the write was done",
                describe(request, evidence),
                "raise timeout_ms to wait for it",
            )
        elif first_party and is_write(request) and request.ok:
            yield from _answered_write(seen, evidence, required)
            if not _reports_failure(parse_body(request.response_body)):
                succeeded.append(seen)
    yield from _duplicates(succeeded, evidence, required)
