"""`db`: the server ran a statement."""

from collections.abc import Iterator
from typing import Annotated, Literal

from reticle.host.engine.clauses.base import Count, Lowered, Text
from reticle.host.engine.clauses.server import ServerClause, caused_reports, reports
from reticle.host.engine.outcome import Outcome, amount, inconclusive, listing, tally
from reticle.host.errors import Json, compact
from reticle.host.protocol.server import Statement
from reticle.host.timeline.story import Story

WRITE_OPS = ("insert", "update", "delete")
_HOUSEKEEPING = ("django_session", "django_admin_log")


def _took_effect(statement: Statement) -> bool:
    return statement.op == "select" or (statement.op in WRITE_OPS and statement.rows != 0 and bool(statement.committed))


def describe_statement(statement: Statement) -> str:
    facts = (
        ""
        if statement.op == "select"
        else f" ({statement.rows} rows, {'committed' if statement.committed else 'not committed'})"
    )
    return f"{statement.op} {statement.table or ''}{facts}" + (f" at {statement.source}" if statement.source else "")


class DbClause(ServerClause):
    grade = "server"
    advertised = ("op", "table", "count")
    op: Annotated[Literal["insert", "update", "delete", "select"], Lowered] | None = None
    table: Text | None = None
    count: Count | None = None

    @classmethod
    def proposals(cls, story: Story) -> Iterator[Json]:
        for each in (statement for handled in caused_reports(story) for statement in handled.sql):
            if each.op in WRITE_OPS and _took_effect(each) and each.table not in _HOUSEKEEPING:
                yield {"op": each.op, "table": each.table}

    def addresses(self, statement: Statement) -> bool:
        return self.op in (None, statement.op) and (self.table or "").lower() in ("", (statement.table or "").lower())

    def blames(self, story: Story) -> str | None:
        statements = (each for handled in reports(story) for each in reversed(handled.sql))
        return next((each.source for each in statements if self.addresses(each)), None)

    def judge(self, story: Story) -> Outcome:
        if any(not handled.sql_hooked for handled in reports(story)):
            return inconclusive("no SQL hook is active: Reticle follows Django's ORM and SQLAlchemy")
        statements = [statement for handled in reports(story) for statement in handled.sql]
        addressed = [statement for statement in statements if self.addresses(statement)]
        found = list(filter(_took_effect, addressed))
        if self.count and any(each.rows is None and each.op != "select" for each in found):
            return inconclusive("the database driver did not say how many rows were written")
        others = (each for handled in reports(story, counted=False) for each in handled.sql)
        elsewhere = next((each for each in others if self.addresses(each) and _took_effect(each)), None)
        shown = addressed or [statement for statement in statements if statement.op in WRITE_OPS]
        total = sum(1 if each.op == "select" else each.rows or 1 for each in found)
        wanted = 0 if self.absent else self.count
        return tally(
            total,
            wanted,
            gap=self.gap(story),
            cumulative=not story.awaited,
            grade=self.grade,
            evidence=compact(op=found[0].op, table=found[0].table, count=total, source=found[0].source)
            if found
            else None,
            assertion="db.count" if found else "db.absent",
            expected=amount(
                wanted,
                f"{'committed ' * (self.op in WRITE_OPS)}{self.op or 'statement'} on {self.table or 'any table'}",
            ),
            observed=f"saw {listing(list(map(describe_statement, shown)))}" if shown else "no such statement ran",
            ambient=elsewhere and describe_statement(elsewhere),
        )
