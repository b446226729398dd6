"""Clauses that are judged on what the app's server did."""

from reticle.host.engine.evidence import Evidence
from reticle.host.engine.gaps import gap_in
from reticle.host.engine.outcome import Outcome, amount, inconclusive, listing, tally
from reticle.host.engine.predicates import DbClause, LogClause, MailClause, ServerClause
from reticle.host.engine.requests import describe, is_write
from reticle.host.errors import compact
from reticle.host.protocol.server import Handled, Logged, Mail, Statement

NO_CHANNEL = (
    "no server evidence is reaching Reticle; add its middleware to the app's server "
    '("reticle.inject.django.ReticleMiddleware", or ReticleMiddleware(app) from reticle.inject.wsgi or .asgi)'
)
SILENT_SERVER_ADVICE = "the server may be reporting to another project's host: run `reticle doctor <url>`"
WRITE_OPS = ("insert", "update", "delete")


def _handled(evidence: Evidence, *, counted: bool = True) -> list[Handled]:
    return [each.handled for each in evidence.served if evidence.counts(each.request) == counted]


def _gap(evidence: Evidence) -> str | None:
    if evidence.is_server_silent:
        return f"the server has sent no report; {SILENT_SERVER_ADVICE}"
    if any(handled.cut for handled in _handled(evidence)):
        return "a request's server evidence was too large to record whole"
    if evidence.awaited:
        return f"the server has not closed {describe(evidence.awaited[0].event, evidence)}"
    reported = {each.request.event.id for each in evidence.served}
    for seen in evidence.requests:
        request = seen.event
        if evidence.counts(seen) and request.id not in reported and is_write(request) and not request.error:
            return f"no middleware reported on {describe(request, evidence)}"
    return gap_in(evidence, "net", "load")


def _is_addressed(clause: DbClause, statement: Statement) -> bool:
    return clause.op in (None, statement.op) and (clause.table or "").lower() in ("", (statement.table or "").lower())


def _took_effect(statement: Statement) -> bool:
    return statement.op == "select" or (statement.op in WRITE_OPS and statement.rows != 0 and bool(statement.committed))


def describe_statement(statement: Statement) -> str:
    facts = (
        ""
        if statement.op == "select"
        else f" ({statement.rows} rows, {'committed' if statement.committed else 'not committed'})"
    )
    return f"{statement.op} {statement.table or ''}{facts}" + (f" at {statement.source}" if statement.source else "")


def db_suspect(clause: DbClause, evidence: Evidence) -> Statement | None:
    """The statement that best explains a miss."""
    return next(
        (each for handled in _handled(evidence) for each in reversed(handled.sql) if _is_addressed(clause, each)), None
    )


def _judge_db(clause: DbClause, evidence: Evidence) -> Outcome:
    if any(not handled.sql_hooked for handled in _handled(evidence)):
        return inconclusive("no SQL hook is active: Reticle follows Django's ORM and SQLAlchemy")
    statements = [statement for handled in _handled(evidence) for statement in handled.sql]
    addressed = [statement for statement in statements if _is_addressed(clause, statement)]
    found = list(filter(_took_effect, addressed))
    if clause.count and any(each.rows is None and each.op != "select" for each in found):
        return inconclusive("the database driver did not say how many rows were written")
    others = (each for handled in _handled(evidence, counted=False) for each in handled.sql)
    elsewhere = next((each for each in others if _is_addressed(clause, each) and _took_effect(each)), None)
    shown = addressed or [statement for statement in statements if statement.op in WRITE_OPS]
    total = sum(1 if each.op == "select" else each.rows or 1 for each in found)
    wanted = 0 if clause.absent else clause.count
    return tally(
        total,
        wanted,
        gap=_gap(evidence),
        cumulative=not evidence.awaited,
        grade="server",
        evidence=compact(op=found[0].op, table=found[0].table, count=total, source=found[0].source) if found else None,
        assertion="db.count" if found else "db.absent",
        expected=amount(
            wanted,
            f"{'committed ' * (clause.op in WRITE_OPS)}{clause.op or 'statement'} on {clause.table or 'any table'}",
        ),
        observed=f"saw {listing(list(map(describe_statement, shown)))}" if shown else "no such statement ran",
        ambient=elsewhere and describe_statement(elsewhere),
    )


def log_fits(clause: LogClause, record: Logged) -> bool:
    levels = {"warn": ("warning",), "error": ("error", "critical")}.get(clause.level or "", (clause.level,))
    return (clause.level is None or record.level in levels) and (clause.contains or "") in record.message


def _judge_log(clause: LogClause, evidence: Evidence) -> Outcome:
    records = [record for handled in _handled(evidence) for record in handled.logs]
    found = [record for record in records if log_fits(clause, record)]
    lines = [f"{each.level}: {evidence.redactor.quote(each.message)}" for each in found or records]
    wanted = 0 if clause.absent else None
    return tally(
        len(found),
        wanted,
        gap=_gap(evidence),
        cumulative=True,
        evidence=lines[0] if found else None,
        assertion="log.absent" if clause.absent else "log.present",
        expected=amount(
            wanted,
            f"server log {clause.level or 'record'}" + (f" containing {clause.contains!r}" if clause.contains else ""),
        ),
        observed=f"saw {listing(lines)}" if lines else "nothing was logged at warning or above",
    )


def mail_fits(mail: Mail, to: str | None, subject: str | None) -> bool:
    return (to is None or to.lower() in map(str.lower, mail.to)) and (subject or "") in mail.subject


def _judge_mail(clause: MailClause, evidence: Evidence) -> Outcome:
    sent = [mail for handled in _handled(evidence) for mail in handled.mail]
    found = [mail for mail in sent if mail_fits(mail, clause.to, clause.subject_contains)]
    wanted = 0 if clause.absent else clause.count
    about = f" about {clause.subject_contains!r}" if clause.subject_contains else ""
    return tally(
        len(found),
        wanted,
        gap=_gap(evidence),
        cumulative=True,
        grade="server",
        evidence={"to": found[0].to, "subject": found[0].subject} if found else None,
        assertion="mail.count" if found else "mail.absent",
        expected=amount(wanted, f"mail to {clause.to or 'anyone'}{about}"),
        observed="saw " + listing([f"{mail.subject!r} to {', '.join(mail.to)}" for mail in sent])
        if sent
        else "no mail was sent",
    )


def judge_server(clause: ServerClause, evidence: Evidence) -> Outcome:
    if not evidence.server_seen:
        return inconclusive(NO_CHANNEL)
    if isinstance(clause, DbClause):
        return _judge_db(clause, evidence)
    if isinstance(clause, LogClause):
        return _judge_log(clause, evidence)
    assert isinstance(clause, MailClause)
    return _judge_mail(clause, evidence)
