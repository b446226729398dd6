"""Vetoes, doubts and warnings that come from requests."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from reticle._origins import origin_of
from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.clauses.net import NetClause
from reticle.host.engine.findings.base import Finding, Tier, veto_by
from reticle.host.protocol.events import (
    Request,
)
from reticle.host.timeline.requests import (
    body_excerpt,
    describe,
    has_failed,
    is_first_party,
    is_write,
    may_be_mislabelled,
    parse_body,
)
from reticle.host.timeline.story import Seen, Story

_SUCCEEDED = "the action's requests succeeded"


def _reports_failure(body: Any) -> bool:
    return isinstance(body, dict) and (
        body.get("ok") is False or body.get("success") is False or bool(body.get("errors"))
    )


def _has_failed_items(body: Any) -> bool:
    lists = [body] if isinstance(body, list) else list(body.values()) if isinstance(body, dict) else []
    return any(_reports_failure(item) for items in lists if isinstance(items, list) for item in items)


def _answer(request: Request) -> Any:
    return parse_body(request.response_outline or request.response_body)


def _retries(request: Request, story: Story) -> Iterator[Request]:
    sent = (request.method, request.url, request.request_body)
    later = (seen.event for seen in story.requests if seen.cause != "ambient" and seen.event.started > request.t)
    return (each for each in later if (each.method, each.url, each.request_body) == sent)


def was_made_good(request: Request, story: Story) -> bool:
    return any(retry.ok and not _reports_failure(_answer(retry)) for retry in _retries(request, story))


def _tier_of_failure(seen: Seen[Request], story: Story) -> Tier:
    """The answer to a retry may be among what was lost."""
    is_open = story.gap_in("net") and any(retry.is_open for retry in _retries(seen.event, story))
    return "doubt" if is_open else veto_by(seen)


def declaring(request: Request, required: list[Clause]) -> list[NetClause]:
    return [
        clause for clause in required if isinstance(clause, NetClause) and clause.count != 0 and clause.fits(request)
    ]


def is_declared_failure(request: Request, required: list[Clause]) -> bool:
    return not request.ok and any(
        clause.status is not None or clause.ok is False for clause in declaring(request, required)
    )


def _declaration(request: Request) -> str:
    clause = {"kind": "net", "method": request.method, "urlContains": request.path, "status": request.status}
    return f"if this is expected, add the clause {json.dumps(clause, separators=(',', ':'))}"


def _failure(seen: Seen[Request], story: Story, first_party: bool) -> Finding:
    request = seen.event
    named, body = describe(request, story), body_excerpt(request, story)
    # The browser hides the status of another origin's image or script.
    unreadable = request.initiator == "resource" and origin_of(request.url) != origin_of(story.page.url)
    if not first_party or (unreadable and request.error):
        return Finding("warning", "third-party-failed", _SUCCEEDED, named)
    if request.error or (request.status or 0) >= 500:
        return Finding(_tier_of_failure(seen, story), "request-failed", _SUCCEEDED, named, body)
    if is_write(request):
        return Finding(
            "doubt", "write-refused", _SUCCEEDED, named, "; ".join(filter(None, [body, _declaration(request)]))
        )
    return Finding("warning", "read-refused", _SUCCEEDED, named, body)


def _answered_write(seen: Seen[Request], story: Story, required: list[Clause]) -> Iterator[Finding]:
    request = seen.event
    named, clauses = describe(request, story), declaring(request, required)
    if request.status == 202 and not any(clause.status == 202 for clause in clauses):
        yield Finding(
            "doubt", "write-pending", "the write was done", named, f"it was only accepted; {_declaration(request)}"
        )
    body = _answer(request)
    if any(clause.body_contains or clause.has("body_matches") for clause in clauses):
        return
    if _reports_failure(body) and not was_made_good(request, story):
        yield Finding(
            _tier_of_failure(seen, story),
            "failure-in-ok-response",
            _SUCCEEDED,
            f"{named} reports a failure",
            body_excerpt(request, story),
        )
    elif _has_failed_items(body):
        yield Finding(
            "warning", "partial-failure", _SUCCEEDED, f"{named} lists failed items", body_excerpt(request, story)
        )


def _duplicates(writes: list[Seen[Request]], story: Story, required: list[Clause]) -> Iterator[Finding]:
    def identity(seen: Seen[Request]) -> tuple[object, ...]:
        return seen.action, seen.event.method, seen.event.url, seen.event.request_body

    comparable = [
        seen
        for seen in writes
        if seen.event.request_body is not None and not seen.event.request_cut and not seen.event.from_poll
    ]
    times = Counter(map(identity, comparable))
    for key, seen in {identity(seen): seen for seen in comparable}.items():
        counted = any(isinstance(each, NetClause) and each.count and each.addresses(seen.event) for each in required)
        if times[key] > 1 and not counted:
            counter = f"{describe(seen.event, story)} was sent {times[key]} times"
            yield Finding(
                "doubt",
                "duplicate-request",
                "the write happened once",
                counter,
                "if this is expected, declare a `count`",
            )


def request_findings(predicate: Clause, story: Story, required: list[Clause]) -> Iterator[Finding]:
    succeeded = []
    for seen in story.requests:
        request = seen.event
        first_party = is_first_party(request, story, predicate.names)
        failed = has_failed(request) and not is_declared_failure(request, required)
        if seen.cause == "ambient":
            if failed and first_party and may_be_mislabelled(seen, story):
                why = "it was not traced to this action, but no poll is known to send it"
                yield Finding("doubt", "ambient-write-failed", _SUCCEEDED, describe(request, story), why)
        elif failed and not was_made_good(request, story):
            yield _failure(seen, story, first_party)
        elif first_party and is_write(request) and request.is_open and not request.from_poll:
            yield Finding(
                "doubt",
                "write-pending",
                "the write was done",
                describe(request, story),
                "raise timeout_ms to wait for it",
            )
        elif first_party and request.type == "net.pending" and request.initiator == "document":
            yield Finding("doubt", "work-pending", _SUCCEEDED, describe(request, story), "raise timeout_ms")
        elif first_party and is_write(request) and request.ok:
            yield from _answered_write(seen, story, required)
            if not _reports_failure(_answer(request)):
                succeeded.append(seen)
    yield from _duplicates(succeeded, story, required)
