"""Vetoes, doubts and warnings that come from the app's server."""

from collections import Counter
from collections.abc import Iterator

from reticle.host.engine.evidence import Evidence, Served
from reticle.host.engine.finding import Finding, veto_by
from reticle.host.engine.predicates import Clause, DbClause, LogClause
from reticle.host.engine.request_findings import has_failed, is_declared_failure, was_made_good
from reticle.host.engine.requests import describe, has_in_url, is_write
from reticle.host.engine.server_clauses import SILENT_SERVER_ADVICE, WRITE_OPS, describe_statement, log_fits

REPEATS = 10


def _errors(served: Served, evidence: Evidence, required: list[Clause]) -> Iterator[Finding]:
    request, handled = served.request.event, served.handled
    expected = [clause for clause in required if isinstance(clause, LogClause) and not clause.absent]
    errors = [record for record in handled.logs if record.level in ("error", "critical")]
    undeclared = [record for record in errors if not any(log_fits(clause, record) for clause in expected)]
    if is_declared_failure(request, required) or (errors and not undeclared):
        return
    if has_failed(request) and was_made_good(request, evidence):
        return
    for raised in [each for each in handled.exceptions if each.severe][:1]:
        counter = f"the server raised {raised.type}: {evidence.redactor.quote(raised.message)}"
        detail = f"at {raised.source or 'a library'}, in {describe(request, evidence)}"
        yield Finding(
            veto_by(served.request), "server-error", "the server did its work", counter, detail, raised.source
        )
        return
    for record in undeclared[:1] if request.ok else []:
        counter = f"the server logged an error: {evidence.redactor.quote(record.message)}"
        detail = f"at {record.source or record.logger}, in {describe(request, evidence)}"
        yield Finding(
            veto_by(served.request), "server-error", "the server did its work", counter, detail, record.source
        )


def _sql_findings(served: Served, evidence: Evidence, required: list[Clause]) -> Iterator[Finding]:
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
                describe(served.request.event, evidence),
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


def server_findings(evidence: Evidence, required: list[Clause]) -> Iterator[Finding]:
    for served in evidence.served:
        request = served.request.event
        if served.request.cause != "ambient" and not any(has_in_url(request, part) for part in evidence.ignore):
            yield from _errors(served, evidence, required)
            yield from _sql_findings(served, evidence, required)
    for seen in evidence.awaited:
        if is_write(seen.event) and seen.event.status != 202:
            counter = f"the server is still working on {describe(seen.event, evidence)}"
            advice = SILENT_SERVER_ADVICE if evidence.is_server_silent else "raise timeout_ms to wait for it"
            yield Finding("doubt", "write-pending", "the write was done", counter, advice)
