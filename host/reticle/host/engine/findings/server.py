"""Vetoes, doubts and warnings that come from the app's server."""

from collections import Counter
from collections.abc import Iterator

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.clauses.db import WRITE_OPS, DbClause, describe_statement
from reticle.host.engine.clauses.log import LogClause
from reticle.host.engine.findings.base import Finding, veto_by
from reticle.host.engine.findings.declared import is_declared_failure
from reticle.host.engine.findings.made_good import was_made_good
from reticle.host.timeline.assemble import SILENT_SERVER_ADVICE
from reticle.host.timeline.requests import describe, has_failed, has_in_url, is_write
from reticle.host.timeline.story import Served, Story

REPEATS = 10


def _errors(served: Served, story: Story, required: list[Clause]) -> Iterator[Finding]:
    request, handled = served.request.event, served.handled
    expected = [clause for clause in required if isinstance(clause, LogClause) and not clause.absent]
    errors = [record for record in handled.logs if record.level in ("error", "critical")]
    undeclared = [record for record in errors if not any(clause.fits(record) for clause in expected)]
    if is_declared_failure(request, required) or (errors and not undeclared):
        return
    if has_failed(request) and was_made_good(request, story):
        return
    for raised in [each for each in handled.exceptions if each.severe][:1]:
        counter = f"the server raised {raised.type}: {story.redactor.quote(raised.message)}"
        detail = f"at {raised.source or 'a library'}, in {describe(request, story)}"
        yield Finding(
            veto_by(served.request), "server-error", "the server did its work", counter, detail, raised.source
        )
        return
    for record in undeclared[:1] if request.ok else []:
        counter = f"the server logged an error: {story.redactor.quote(record.message)}"
        detail = f"at {record.source or record.logger}, in {describe(request, story)}"
        yield Finding(
            veto_by(served.request), "server-error", "the server did its work", counter, detail, record.source
        )


def _sql_findings(served: Served, story: Story, required: list[Clause]) -> Iterator[Finding]:
    handled = served.handled
    writes = [statement for statement in handled.sql if statement.op in WRITE_OPS]
    kept = {statement.table for statement in writes if statement.committed}
    unwanted = [clause for clause in required if isinstance(clause, DbClause) and (clause.absent or clause.count == 0)]
    for statement in writes if handled.status < 400 and not handled.open else []:
        declared = any(
            clause.table in (None, statement.table) and clause.op in (None, statement.op) for clause in unwanted
        )
        # A statement that failed has no rows: `get_or_create` tries one and recovers.
        if statement.table not in kept and statement.rows != 0 and not declared:
            counter = f"{describe_statement(statement)} was rolled back"
            yield Finding(
                "doubt",
                "write-rolled-back",
                "the write was kept",
                counter,
                describe(served.request.event, story),
                statement.source,
            )
            break
    for (sql, source), times in Counter((statement.sql, statement.source) for statement in handled.sql).items():
        if times >= REPEATS and source:
            yield Finding(
                "warning",
                "repeated-query",
                "each query runs once",
                f"one query ran {times} times at {source}",
                sql[:160],
                source,
            )


def server_findings(story: Story, required: list[Clause]) -> Iterator[Finding]:
    for served in story.served:
        request = served.request.event
        if served.request.cause != "ambient" and not any(has_in_url(request, part) for part in story.ignore):
            yield from _errors(served, story, required)
            yield from _sql_findings(served, story, required)
    for seen in story.awaited:
        if is_write(seen.event) and seen.event.status != 202:
            counter = f"the server is still working on {describe(seen.event, story)}"
            advice = SILENT_SERVER_ADVICE if story.is_server_silent else "raise timeout_ms to wait for it"
            yield Finding("doubt", "write-pending", "the write was done", counter, advice)
