"""What a statement did: its syntax, joined with what the driver said of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Literal

from reticle.host.protocol.rows import WriteOp
from reticle.host.protocol.server import Handled, Statement

if TYPE_CHECKING:
    from reticle.host.timeline.sql_syntax import Effect

WRITE_OPS: tuple[WriteOp, ...] = ("insert", "update", "delete")
_CATALOGS = ("pg_", "sqlite_", "information_schema.")


@dataclass(frozen=True)
class Query:
    """One thing that a statement did. It may have done several."""

    op: Literal["select", "insert", "update", "delete"] | None
    """None if that could not be read."""
    tables: tuple[str, ...]
    """With their schema, where the statement names one."""
    rows: int | None
    took_effect: bool | None
    committed: bool
    statement: Statement

    @property
    def table(self) -> str:
        return self.tables[0].rpartition(".")[2] if self.tables else ""

    @property
    def source(self) -> str | None:
        return self.statement.source

    def __str__(self) -> str:
        rows = f"{'?' if self.rows is None else self.rows} rows"
        facts = "" if self.op == "select" else f" ({rows}, {'committed' if self.committed else 'not committed'})"
        return f"{self.op} {self.table}{facts}" + (f" at {self.source}" if self.source else "")


@lru_cache(maxsize=4096)
def is_same_table(one: str, other: str) -> bool:
    """A name without a schema fits in any."""
    first, second = (each.lower().replace('"', "").split(".") for each in (one, other))
    return all(a == b for a, b in zip(reversed(first), reversed(second), strict=False))


def _query(effect: "Effect", statement: Statement) -> Query:
    rows = statement.rows if effect.is_counted else None
    if rows is None and effect.listed_rows is not None and statement.times is not None:
        rows = effect.listed_rows * statement.times
    if statement.failed or (effect.is_part and statement.rows == 0):
        rows = 0
    committed = statement.committed and not effect.is_undone
    is_sure = rows is not None or effect.always_writes
    took_effect = effect.op == "select" or (committed and rows != 0 and (is_sure or None))
    query = Query(effect.op, effect.tables, rows, took_effect, committed, statement)
    # What came before the error in a script may have been kept.
    return replace(query, rows=None, took_effect=None) if statement.failed and effect.is_in_script else query


def queries_of(handled: Handled, *, reads: bool = True) -> Iterator[Query]:
    """Parsing is slow, and most verdicts need no reads."""
    for statement in handled.sql:
        if reads or statement.sql[:7].lower() != "select ":
            from reticle.host.timeline.sql_syntax import effects_of  # sqlglot takes a while to load.

            for effect in effects_of(statement.sql, statement.dialect):
                is_catalog = effect.tables and all(each.lower().startswith(_CATALOGS) for each in effect.tables)
                if not is_catalog and (reads or effect.op != "select"):
                    yield _query(effect, statement)


def writes_of(handled: Handled) -> list[Query]:
    return [query for query in queries_of(handled, reads=False) if query.op]


def stored_functions(handled: Handled) -> Iterator[tuple[str, Statement]]:
    """SQLite has none: a function there is the app's own Python, whose statements are seen."""
    for statement in (each for each in handled.sql if each.dialect != "sqlite"):
        from reticle.host.timeline.sql_syntax import stored_function_in

        if name := stored_function_in(statement.sql, statement.dialect):
            yield name, statement
