"""The server's side of a story, in the shapes that callers get."""

from collections import Counter

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.clauses.server import OnServer
from reticle.host.errors import Json, compact
from reticle.host.protocol.server import Handled
from reticle.host.timeline.calls import calls_of
from reticle.host.timeline.files import file_words, files_of
from reticle.host.timeline.mail import unreported_mail
from reticle.host.timeline.requests import describe
from reticle.host.timeline.sql import Query, queries_of, writes_of
from reticle.host.timeline.story import Job, Served, Story

_SHOWN = 5
_MAX_SQL_CHARS = 1000
_OF_CAUGHT = {"type", "message", "source", "caught_at"}
_AS_REPORTED = {
    "method",
    "url",
    "status",
    "ms",
    "location",
    "handler",
    "templates",
    "exceptions",
    "logs",
    "cut",
    "open",
}


def _statement(query: Query) -> Json:
    statement = query.statement
    write = {"committed": query.committed} | ({} if query.rows is None else {"rows": query.rows})
    head = {"op": query.op or "unknown", **compact(table=query.table), "sql": statement.sql[:_MAX_SQL_CHARS]}
    return head | ({} if query.op == "select" else write) | compact(ms=statement.ms, source=statement.source)


def _job(job: Job, units: dict[str, Served]) -> Json:
    attempts = [server_side(units[each.id], units) for each in job.attempts if each.id in units]
    head = {"name": job.name, "queue": job.started.queue, "state": job.state}
    return head | compact(source=job.started.source, attempts=attempts)


def server_side(served: Served, units: dict[str, Served]) -> Json:
    """A unit, with its jobs inside it."""
    handled: Handled = served.handled
    return handled.model_dump(
        by_alias=True, exclude_defaults=True, include=_AS_REPORTED, exclude={"exceptions": {"__all__": {"at"}}}
    ) | compact(
        id=handled.id,
        causedBy=served.parent and served.parent.id,
        caught=[each.model_dump(by_alias=True, exclude_none=True, include=_OF_CAUGHT) for each in handled.caught],
        sql=list(map(_statement, queries_of(handled))),
        mail=[each.model_dump(exclude_defaults=True, exclude={"bodies", "cut", "at"}) for each in handled.mail],
        calls=[
            each.model_dump(exclude_none=True, include={"method", "url", "status", "error", "ms", "source"})
            for each in handled.calls
        ],
        jobs=[_job(job, units) for job in served.jobs],
    )


def trees(story: Story, roots: list[Served]) -> list[Json]:
    units = {each.handled.id: each for each in story.served}
    return [server_side(each, units) for each in roots if not each.attempt_at]


def _brief(lines: list[str]) -> list[str]:
    counted = [line + f" x{times}" * (times > 1) for line, times in Counter(lines).items()]
    return counted[:_SHOWN] + [f"and {len(counted) - _SHOWN} more"] * (len(counted) > _SHOWN)


def server_summary(story: Story) -> Json:
    own = story.own_served
    writes = [write for each in own for write in writes_of(each.handled)]
    caught = [each for served in own for each in served.handled.caught]
    sent = [*(mail for each in own for mail in each.handled.mail), *unreported_mail(story)]
    return compact(
        statements=sum(len(each.handled.sql) for each in own),
        writes=_brief([f"{each.op} {each.table}" + " (no effect)" * (each.took_effect is False) for each in writes]),
        caught=_brief(
            [f"{each.type} from {each.source or 'a library'}, at {each.caught_at or 'no handler'}" for each in caught]
        ),
        jobs=_brief([f"{job.name} {job.state}" for each in own for job in each.jobs]),
        calls=_brief([describe(request, story) for each in own for _, request in calls_of(each)]),
        mail=_brief([f"{story.redactor.quote(mail.subject, limit=80)} to {', '.join(mail.to)}" for mail in sent]),
    )


def files_summary(story: Story) -> list[str]:
    return _brief([file_words(each, story) for each in files_of(story)])


def watched(predicate: Clause, story: Story) -> list[str]:
    """Said only where the check rests on it."""
    if not any(isinstance(each, OnServer) for each in predicate.walk()):
        return []
    workers = [f"{each.handled.job.queue} worker" for each in story.units() if each.handled.job]
    return list(dict.fromkeys([*(name for process in story.processes for name in process.watched), *workers]))
