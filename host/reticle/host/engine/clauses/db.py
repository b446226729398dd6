"""`db`: the server ran a statement, or a row changed."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, model_validator

from reticle.host.engine.clauses.base import Count, Lowered, Text, could_decide
from reticle.host.engine.clauses.db_rows import RowSearch
from reticle.host.engine.clauses.server import ServerClause, caused, reports, unfinished_work
from reticle.host.engine.matching import check_pattern
from reticle.host.engine.outcome import Outcome, amount, inconclusive, listing, tally
from reticle.host.engine.row_matching import check_columns
from reticle.host.engine.row_report import is_bookkeeping, pattern_words
from reticle.host.errors import Json, compact
from reticle.host.timeline.sql import WRITE_OPS, Query, is_same_table, queries_of, stored_functions, writes_of
from reticle.host.timeline.story import Story

_RUNS_OTHERS = re.compile(r"(call|do|exec|execute)\b", re.IGNORECASE)
_MANY = 1 << 30
Columns = Annotated[Json, AfterValidator(check_pattern), AfterValidator(check_columns)]


class DbClause(ServerClause):
    grade = "server"
    blinded_by = ("sql",)
    advertised = ("op", "table", "values")
    op: Annotated[Literal["insert", "update", "delete", "select"], Lowered] | None = None
    table: Text | None = None
    values: Columns | None = None
    was: Columns | None = None
    count: Count | None = None

    @model_validator(mode="after")
    def _fits_its_op(self) -> Self:
        if self.was and self.op not in (None, "update"):
            raise ValueError("`was` is the row before an update; for a deleted row, use `values`")
        if self.values and self.op == "select":
            raise ValueError("`values` is a row that was written, so it does not go with `select`")
        return self

    @classmethod
    def proposals(cls, story: Story) -> Iterator[Json]:
        for each in (write for served in caused(story) for write in writes_of(served.handled)):
            if each.took_effect and not is_bookkeeping(each.table):
                yield {"op": each.op, "table": each.table}

    @property
    def bare_table(self) -> str:
        return (self.table or "").lower().replace('"', "").rpartition(".")[2]

    def is_on_table(self, query: Query) -> bool:
        return self.table is None or any(is_same_table(self.table, each) for each in query.tables)

    def addresses(self, query: Query) -> bool:
        return query.op in ((self.op,) if self.op else WRITE_OPS) and self.is_on_table(query)

    def _queries(self, story: Story, *, counted: bool = True) -> list[Query]:
        reads = self.op not in WRITE_OPS and not (self.values or self.was)  # Also to confirm the table.
        return [query for handled in reports(story, counted=counted) for query in queries_of(handled, reads=reads)]

    def blames(self, story: Story) -> str | None:
        queries = self._queries(story)
        nearest = self._search(story, queries).nearest() if self.values or self.was else None
        sources = (each.source for each in reversed(queries) if self.addresses(each))
        return (nearest and nearest[0].source) or next(sources, None)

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

    def _hidden_in_a_function(self, search: RowSearch) -> str | None:
        """Only the rows tell what a stored function wrote."""
        if self.op == "select" or not search.unread():
            return None
        for name, statement in (each for handled in reports(search.story) for each in stored_functions(handled)):
            place = statement.source or "a library"
            return f"Reticle cannot tell what the function {name}() wrote, at {place}, since the rows are not read"
        return None

    def _doubt_of_table(self, story: Story, queries: list[Query]) -> str | None:
        if self.is_confirmed(story):
            return None
        if story.knows_all_tables:
            return self.no_such_table(story.tables)
        nearest = self.nearest(story.tables | {each.table.lower() for each in queries})
        return f"no table {self.table!r} is known, but {nearest[0]!r} is" if nearest else None

    def _search(self, story: Story, queries: list[Query]) -> RowSearch:
        writes = [each for each in queries if each.op != "select" and self.addresses(each)]
        return RowSearch(story, self.op, self.table, self.values or {}, self.was or {}, writes)

    def _expected(self, story: Story) -> str:
        thing = f"{'committed ' * (self.op in WRITE_OPS)}{self.op or 'write'}"
        patterns = {"with": self.values, "that was": self.was}
        ending = "".join(f" {word} {pattern_words(each, story.redactor)}" for word, each in patterns.items() if each)
        return amount(self.wanted, f"{thing} on {self.table or 'any table'}{ending}")

    def _judge_rows(self, story: Story, search: RowSearch, queries: list[Query]) -> Outcome:
        total, maybe = search.count()
        unread, found, nearest = search.unread(), search.first_found(), search.nearest()
        if doubt := search.unknown_column() or (not found and unread):
            return inconclusive(doubt)
        if could_decide(maybe, total, self.wanted):
            return inconclusive(search.why_unsure())
        if not total and search.held_before():
            return inconclusive("the update changed nothing, because the row held those values before the action")
        observed = f"no row of {self.table or 'any table'} changed"
        observed += f", though the server ran {listing(list(map(str, search.statements)))}" * bool(search.statements)
        if shown := found or nearest:
            observed = f"{f'saw {total}, such as' if found else 'the nearest is'} {search.words(*shown)}"
        statement_gap = self.gap(story) or self._unread(queries)
        return tally(
            total,
            self.wanted,
            gap=unread
            or (
                story.gap_in("server", "net", "load", "job") or unfinished_work(story)
                if search.is_whole
                else statement_gap
            ),
            cumulative=False,
            grade=self.grade,
            evidence=found
            and compact(
                op=found[0].op, table=found[0].table.table.rpartition(".")[2], count=total, source=found[0].source
            ),
            assertion="db.count" if found else "db.values" if nearest and (self.values or self.was) else "db.absent",
            expected=self._expected(story),
            observed=observed,
            ambient=search.ambient(),
            traced=found[0].is_traced if found else not search.is_whole,
        )

    def _judge_statements(self, story: Story, search: RowSearch, queries: list[Query]) -> Outcome:
        addressed = list(filter(self.addresses, queries))
        found = [each for each in addressed if each.took_effect]
        total = _total(found)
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
            gap=self.gap(story) or self._unread(queries) or self._hidden_in_a_function(search),
            cumulative=not story.awaited,
            grade=self.grade,
            evidence=first and compact(op=first.op, table=first.table, count=total, source=first.source),
            assertion="db.count" if found else "db.absent",
            expected=self._expected(story),
            observed=f"saw {len(shown)}: {listing(list(map(str, shown)))}" if shown else "no such statement ran",
            ambient=elsewhere and str(elsewhere),
        )

    def _rows_say_more(self, search: RowSearch, queries: list[Query]) -> bool:
        """Of a trigger, a cascade or a server that is not watched, only the rows tell."""
        if self.op == "select":
            return False
        ran = _total([each for each in queries if self.addresses(each) and each.took_effect])
        is_uncounted = any(each.rows is None and each.took_effect is not False for each in search.statements)
        sure, maybe = search.count()
        if sure > ran or (maybe and not ran):
            return True
        return self.op is not None and not search.unread() and (is_uncounted or (search.is_whole and not ran))

    def judge(self, story: Story) -> Outcome:
        queries = self._queries(story)
        if doubt := self._doubt_of_table(story, queries):
            return inconclusive(doubt)
        search = self._search(story, queries)
        if self.values or self.was or self._rows_say_more(search, queries):
            return self._judge_rows(story, search, queries)
        return self.marked(self._judge_statements(story, search, queries), story)

    def evaluate(self, story: Story, negated: bool = False) -> Outcome:
        outcome = self.judge(story)
        return replace(outcome, on_server=True) if story.rows.readings else self.marked(outcome, story)


def _total(queries: list[Query]) -> int:
    return sum(1 if each.op == "select" else each.rows or 1 for each in queries)
