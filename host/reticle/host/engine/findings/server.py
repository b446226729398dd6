"""Vetoes, doubts and warnings that come from the app's server and its workers."""

from collections import Counter
from collections.abc import Iterator

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.clauses.db import DbClause
from reticle.host.engine.clauses.job import JobClause
from reticle.host.engine.clauses.log import LogClause
from reticle.host.engine.findings.base import Finding, veto_by
from reticle.host.engine.findings.calls import call_findings, is_declared_callee
from reticle.host.engine.findings.declared import is_declared_failure
from reticle.host.engine.findings.quiet import quiet_findings
from reticle.host.engine.findings.retries import was_made_good
from reticle.host.engine.outcome import wants_none
from reticle.host.protocol.events import Request
from reticle.host.protocol.server import Logged, Raised
from reticle.host.timeline.outcomes import word_on
from reticle.host.timeline.requests import has_failed, ignored_by
from reticle.host.timeline.server_side import name_of
from reticle.host.timeline.sql import writes_of
from reticle.host.timeline.story import Job, Served, Story

_WARNED_REPEATS = 10
_DID_ITS_WORK = "the server did its work"


def _words(raised: Raised, story: Story) -> str:
    return f"{raised.type}: {story.redactor.quote(raised.message)}"


def _undeclared_errors(served: Served, required: list[Clause]) -> list[Logged]:
    expected = [clause for clause in required if isinstance(clause, LogClause) and not clause.absent]
    errors = (record for record in served.handled.logs if record.level != "warning")
    return [record for record in errors if not any(clause.fits(record) for clause in expected)]


def _is_expected_to_fail(served: Served, story: Story, required: list[Clause]) -> bool:
    request, has_errors = served.request.event, any(each.level != "warning" for each in served.handled.logs)
    if (has_errors and not _undeclared_errors(served, required)) or is_declared_callee(served, required):
        return True
    if not isinstance(request, Request) or served.parent:
        return False
    return is_declared_failure(request, required) or (has_failed(request) and was_made_good(request, story))


def _errors(served: Served, story: Story, required: list[Clause]) -> Iterator[Finding]:
    event, handled = served.request.event, served.handled
    request = event if isinstance(event, Request) and not served.parent else None
    if _is_expected_to_fail(served, story, required):
        return
    tier, place = veto_by(served.request), name_of(served, story)
    if served.parent and not served.attempt_at:
        tier = "doubt"  # Its caller may have coped.
    for raised in [each for each in handled.exceptions if each.severe][:1]:
        counter, detail = f"the server raised {_words(raised, story)}", f"at {raised.source or 'a library'}, in {place}"
        yield Finding(tier, "server-error", _DID_ITS_WORK, counter, detail, raised.source)
        return
    # An answer that says that it failed has a finding of its own, whatever its status.
    is_told = request and (not request.ok or word_on(request, story).says == "failed")
    for record in [] if is_told else _undeclared_errors(served, required)[:1]:
        counter = f"the server logged an error: {story.redactor.quote(record.message)}"
        detail = f"at {record.source or record.logger}, in {place}"
        yield Finding(tier, "server-error", _DID_ITS_WORK, counter, detail, record.source)


def _sql_findings(served: Served, story: Story, required: list[Clause]) -> Iterator[Finding]:
    handled = served.handled
    has_lost_any = any(not each.committed and not each.failed for each in handled.sql)
    writes = writes_of(handled) if has_lost_any and handled.status < 400 and not handled.open else []
    kept = {write.table for write in writes if write.committed}
    unwanted = [clause for clause in required if isinstance(clause, DbClause) and wants_none(clause.wanted)]
    # A statement that failed has no rows: `get_or_create` tries one and recovers.
    lost = (each for each in writes if each.table not in kept and each.rows != 0)
    if write := next((each for each in lost if not any(clause.addresses(each) for clause in unwanted)), None):
        counter = f"{write} was rolled back"
        yield Finding("doubt", "write-rolled-back", "the write was kept", counter, name_of(served, story), write.source)
    for (sql, source), times in Counter((statement.sql, statement.source) for statement in handled.sql).items():
        if times >= _WARNED_REPEATS and source:
            counter = f"one query ran {times} times at {source}"
            yield Finding("warning", "repeated-query", "each query runs once", counter, sql[:160], source)


def _job_findings(job: Job, sender: Served, story: Story, required: list[Clause]) -> Iterator[Finding]:
    if job.state == "ok" and len(job.attempts) > 1:
        counter = f"{job} succeeded only at try {len(job.attempts)}"
        yield Finding("warning", "job-retried", "each job runs once", counter)
    if job.state == "skipped":
        counter = f"{job} was revoked, expired or skipped"
        yield Finding("doubt", "job-failed", "its jobs were done", counter, server_source=job.started.source)
    is_expected = any(isinstance(each, JobClause) and each.ok is False and each.fits(job) for each in required)
    if job.state == "failed" and not is_expected:
        last = job.attempts[-1]
        raised = next((each for each in reversed(last.exceptions) if each.severe), None)
        defined = last.handler and last.handler.file and f"{last.handler.file}:{last.handler.line}"
        source = (raised and raised.source) or defined or job.started.source
        # Whether a child's failure matters is for its parent to say.
        tier = "doubt" if job.started.queue == "process" else veto_by(sender.request)
        counter = f"{job} failed" + (f" with {_words(raised, story)}" if raised else "")
        yield Finding(tier, "job-failed", "its jobs were done", counter, f"at {source or 'a library'}", source)


def _unsent_mail(served: Served, story: Story) -> Iterator[Finding]:
    if served.handled.unsent and not served.handled.mail:
        raised = served.handled.unsent[0]
        counter, detail = f"mail could not be sent: {_words(raised, story)}", f"at {raised.source or 'a library'}"
        yield Finding("doubt", "mail-not-sent", "its mail was sent", counter, detail, raised.source)


def server_findings(story: Story, required: list[Clause]) -> Iterator[Finding]:
    own = [each for each in story.own_served if not ignored_by(each.request.event.url, story)]
    # An attempt that failed speaks through its job, which a later one may yet make good.
    standing = [each for each in own if not each.handled.job or each.handled.job.end == "ok"]
    for served in own:
        for job in served.jobs:
            yield from _job_findings(job, served, story, required)
    for served in standing:
        yield from _errors(served, story, required)
        yield from _sql_findings(served, story, required)
        yield from _unsent_mail(served, story)
    yield from quiet_findings(
        [each for each in standing if not _is_expected_to_fail(each, story, required)], story, required
    )
    yield from call_findings(standing, story, required)
    for raised in story.woken:
        counter = f"the server raised {_words(raised, story)}"
        yield Finding(
            "veto", "server-error", _DID_ITS_WORK, counter, f"at {raised.source or 'a library'}", raised.source
        )
    for raised in (each for stray in story.strays for each in stray.exceptions):
        counter = f"meanwhile the server raised {_words(raised, story)}"
        yield Finding("doubt", "server-error", _DID_ITS_WORK, counter, f"at {raised.source}", raised.source)
    for awaited in story.awaited:
        if awaited.doubt:
            yield Finding("doubt", "write-pending", "the write was done", awaited.doubt, awaited.advice, awaited.source)
