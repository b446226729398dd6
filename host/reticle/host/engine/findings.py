"""Everything that the evidence holds against a pass, whatever the predicate says."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from reticle.host.engine.credit import credit_findings
from reticle.host.engine.event_clauses import console_fits
from reticle.host.engine.evidence import Evidence
from reticle.host.engine.finding import Finding, veto_by
from reticle.host.engine.gaps import gaps
from reticle.host.engine.outcome import Outcome
from reticle.host.engine.predicates import Clause, ConsoleClause
from reticle.host.engine.request_findings import request_findings
from reticle.host.engine.requests import short_url
from reticle.host.engine.server_findings import server_findings
from reticle.host.protocol.events import DomChange, Log, RouteChange, StorageChange, Stream

_MAX_OF_A_KIND = 3


def _error_findings(evidence: Evidence, required: list[Clause]) -> Iterator[Finding]:
    expected = [clause for clause in required if isinstance(clause, ConsoleClause) and not clause.absent]
    for seen in evidence.own(Log):
        log = seen.event
        if log.level != "error" or any(
            console_fits(clause, log) and (clause.level or clause.contains) for clause in expected
        ):
            continue
        message = evidence.redactor.quote(log.message)
        if log.type == "error.uncaught" and "NotAllowedError" in log.message and not evidence.is_driven:
            yield Finding(
                "doubt",
                "uncaught-error",
                "the page's code ran to its end",
                message,
                "this needs real input: use reticle_lease",
            )
        elif log.type == "error.uncaught":
            place = f"{short_url(log.source, evidence)}:{log.line}" if log.source else ""
            yield Finding(veto_by(seen), "uncaught-error", "the page's code ran to its end", message, place)
        else:
            yield Finding("warning", "console-error", "nothing went wrong", message)
    for change in evidence.own(StorageChange):
        if change.event.type == "storage.abort":
            counter = f"the IndexedDB write to {change.event.key} was aborted"
            yield Finding(
                veto_by(change), "storage-write-aborted", "the write was kept", counter, change.event.message or ""
            )


def _route_findings(evidence: Evidence) -> Iterator[Finding]:
    moves = [
        seen.event for seen in evidence.own(RouteChange) if urlsplit(seen.event.previous).path != seen.event.pathname
    ]
    same_view = not evidence.crossed_documents and not evidence.own(DomChange)
    if moves and not evidence.navigating and (evidence.page.blank or same_view):
        counter = (
            f"the route became {moves[-1].pathname}, and the view is {'blank' if evidence.page.blank else 'unchanged'}"
        )
        yield Finding("doubt", "route-rendered-nothing", "a new view was shown", counter)


def _stream_findings(evidence: Evidence) -> Iterator[Finding]:
    streams = [seen.event for seen in evidence.own(Stream)]
    for stream in streams:
        reopened = any(each.direction == "open" and each.url == stream.url and each.t > stream.t for each in streams)
        ignored = any(part in stream.url for part in evidence.ignore)
        if stream.error and not reopened and not ignored:
            counter = f"the connection to {short_url(stream.url, evidence)} failed: {stream.error}"
            yield Finding("doubt", "connection-failed", "the action reached the server", counter)


def _hidden_failures(evidence: Evidence) -> Iterator[Finding]:
    """A dropped request or error might have vetoed the pass."""
    for words, channels in gaps(evidence).items():
        if {"net", "error"} & set(channels):
            yield Finding("doubt", "evidence-lost", "nothing failed", words)


def find(predicate: Clause, evidence: Evidence, outcome: Outcome) -> list[Finding]:
    required = [clause for each in [predicate, *evidence.declared] for clause in each.required()]
    found = [
        *server_findings(evidence, required),
        *request_findings(predicate, evidence, required),
        *_error_findings(evidence, required),
        *_stream_findings(evidence),
        *_route_findings(evidence),
        *_hidden_failures(evidence),
    ]
    if outcome.passed and outcome.undone:
        found.append(
            Finding(
                "doubt", "transient", "the result stays on the page", f"{outcome.undone} was shown, then taken away"
            )
        )
    if outcome.passed and any(work.is_own_job for work in evidence.page.pending):
        counter = "the browser is still at work that the action awaits"
        found.append(Finding("doubt", "work-pending", "the action ran to its end", counter, "raise timeout_ms"))
    if outcome.passed:
        found += credit_findings(predicate, evidence)
    kept: list[Finding] = []
    for finding in sorted(dict.fromkeys(found), key=lambda each: ("veto", "doubt", "warning").index(each.tier)):
        if sum(each.kind == finding.kind for each in kept) < _MAX_OF_A_KIND:
            kept.append(finding)
    return kept
