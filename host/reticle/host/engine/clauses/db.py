"""`db`: the server ran a statement."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Annotated, Literal

from reticle.host.engine.clauses.base import Count, Lowered, Text, could_decide
from reticle.host.engine.clauses.server import ServerClause, caused, reports
from reticle.host.engine.outcome import Outcome, amount, inconclusive, listing, tally
from reticle.host.errors import Json, compact
from reticle.host.timeline.sql import WRITE_OPS, Query, is_same_table, queries_of, writes_of
from reticle.host.timeline.story import Story

_HOUSEKEEPING = ("django_session", "django_admin_log")
_RUNS_OTHERS = re.compile(r"(call|do|exec|execute)\b", re.IGNORECASE)
_MANY = 1 << 30


class DbClause(ServerClause):
    grade = "server"
    blinded_by = ("sql",)
    advertised = ("op", "table", "count")
    op: Annotated[Literal["insert", "update", "delete", "select"], Lowered] | None = None
    table: Text | None = None
    count: Count | None = None

    @classmethod
    def proposals(cls, story: Story) -> Iterator[Json]:
        for each in (write for served in caused(story) for write in writes_of(served.handled)):
            if each.took_effect and each.table not in _HOUSEKEEPING:
                yield {"op": each.op, "table": each.table}

    @property
    def bare_table(self) -> str:
        return (self.table or "").lower().replace('"', "").rpartition(".")[2]

    def is_on_table(self, query: Query) -> bool:
        return self.table is None or any(is_same_table(self.table, each) for each in query.tables)

    def addresses(self, query: Query) -> bool:
        return query.op is not None and self.op in (None, query.op) and self.is_on_table(query)

    def _queries(self, story: Story, *, counted: bool = True) -> list[Query]:
        reads = self.op not in WRITE_OPS
        return [query for handled in reports(story, counted=counted) for query in queries_of(handled, reads=reads)]

    def blames(self, story: Story) -> str | None:
        return next((each.source for each in reversed(self._queries(story)) if self.addresses(each)), None)

    def is_confirmed(self, story: Story) -> bool:
        """Whether its table is known to exist."""
        ran = (each for each in self._queries(story) if not each.statement.failed)
        return self.table is None or self.bare_table in story.tables or any(map(self.is_on_table, ran))

    def nearest(self, names: Iterable[str]) -> list[str]:
        known = sorted(names)
        prefixed = [name for name in known if name.endswith((f"_{self.bare_table}", f"_{self.bare_table.rstrip('s')}"))]
        return list(dict.fromkeys(prefixed + get_close_matches(self.bare_table, known, cutoff=0.7)))[:3]

    def no_such_table(self, names: Iterable[str]) -> str:
        nearest = self.nearest(names) or get_close_matches(self.bare_table, sorted(names), cutoff=0)
        return f"the database has no table {self.table!r}; the nearest: {', '.join(nearest)}"

    def _unread(self, queries: list[Query]) -> str | None:
        for statement in (each.statement for each in queries if each.op is None):
            if self.bare_table in statement.sql.lower() or _RUNS_OTHERS.match(statement.sql):
                return f"Reticle cannot tell what `{statement.sql[:60]}` did, at {statement.source or 'a library'}"
        return None

    def _doubt_of_table(self, story: Story, queries: list[Query]) -> str | None:
        if self.is_confirmed(story):
            return None
        if story.knows_all_tables:
            return self.no_such_table(story.tables)
        nearest = self.nearest(story.tables | {each.table.lower() for each in queries})
        return f"no table {self.table!r} is known, but {nearest[0]!r} is" if nearest else None

    def judge(self, story: Story) -> Outcome:
        queries = self._queries(story)
        if doubt := self._doubt_of_table(story, queries):
            return inconclusive(doubt)
        addressed = list(filter(self.addresses, queries))
        found = [each for each in addressed if each.took_effect]
        total = sum(1 if each.op == "select" else each.rows or 1 for each in found)
        uncounted = [
            each for each in addressed if each.op != "select" and each.rows is None and each.took_effect is not False
        ]
        if uncounted and could_decide(_MANY, total, self.wanted):
            return inconclusive(f"the database did not say how many rows were written by {uncounted[0]}")
        elsewhere = next(
            (each for each in self._queries(story, counted=False) if self.addresses(each) and each.took_effect), None
        )
        shown = addressed or [each for each in queries if each.op in WRITE_OPS]
        first = found[0] if found else None
        return tally(
            total,
            self.wanted,
            gap=self.gap(story) or self._unread(queries),
            cumulative=not story.awaited,
            grade=self.grade,
            evidence=first and compact(op=first.op, table=first.table, count=total, source=first.source),
            assertion="db.count" if found else "db.absent",
            expected=amount(
                self.wanted,
                f"{'committed ' * (self.op in WRITE_OPS)}{self.op or 'statement'} on {self.table or 'any table'}",
            ),
            observed=f"saw {len(shown)}: {listing(list(map(str, shown)))}" if shown else "no such statement ran",
            ambient=elsewhere and str(elsewhere),
        )
