"""Calls that the server made, and that failed. The app may have swallowed that."""

import json
from collections.abc import Iterator

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.clauses.call import CallClause
from reticle.host.engine.findings.base import Finding
from reticle.host.engine.findings.declared import is_declared_failure
from reticle.host.engine.findings.retries import was_made_good
from reticle.host.engine.outcome import wants_none
from reticle.host.protocol.events import Request
from reticle.host.timeline.calls import as_request, calls_in, calls_of
from reticle.host.timeline.outcomes import word_on
from reticle.host.timeline.requests import describe, has_failed, ignored_by, is_write
from reticle.host.timeline.server_log import server_id_in
from reticle.host.timeline.story import Served, Story


def _is_declared(request: Request, required: list[Clause]) -> bool:
    clauses = (each for each in required if isinstance(each, CallClause) and not wants_none(each.wanted))
    return any(
        each.body_contains or each.has("body_matches") or (not request.ok and (each.status or each.ok is False))
        for each in clauses
        if each.fits(request)
    )


def is_declared_callee(served: Served, required: list[Clause]) -> bool:
    """Whether it answered a call whose failure the check expects."""
    calls = served.parent.calls if served.parent else []
    own = (call for call in calls if server_id_in(call.server_timing) == served.handled.id)
    return any(_is_declared(as_request(call, ""), required) for call in own)


def _was_passed_on(served: Served, required: list[Clause]) -> bool:
    """The app told the page of a failure, and the check expects that."""
    event = served.request.event
    return isinstance(event, Request) and not served.parent and is_declared_failure(event, required)


def call_findings(units: list[Served], story: Story, required: list[Clause]) -> Iterator[Finding]:
    calling = [each for each in units if each.handled.calls and not _was_passed_on(each, required)]
    calls = calls_in(story) if calling else story
    for call, request in (pair for served in calling for pair in calls_of(served)):
        word = word_on(request, calls)
        if not (has_failed(request) or word.says in ("failed", "suspect")) or ignored_by(request.url, story):
            continue
        if _is_declared(request, required) or was_made_good(request, calls):
            continue
        said = f", which says {story.redactor.quote(word.message)}" if request.ok and word.message else ""
        how = {"bodyContains": "..."} if request.ok else {"status": request.status} if request.status else {"ok": False}
        clause = json.dumps({"kind": "call", "urlContains": request.path, **how}, separators=(",", ":"))
        yield Finding(
            "doubt" if is_write(request) else "warning",
            "call-failed",
            "the server's calls succeeded",
            f"the server's call {describe(request, story)} failed{said}",
            f"at {call.source or 'a library'}; if this is expected, add the clause {clause}",
            call.source,
        )
