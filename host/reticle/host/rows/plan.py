"""Which tables to compare, and how little of each will do."""

from collections.abc import Collection
from dataclasses import dataclass, field

from reticle.host.timeline.sql import Query, is_same_table


@dataclass
class Table:
    name: str
    key: list[str]
    cascades_to: set[str] = field(default_factory=set)
    triggers_reach: set[str] = field(default_factory=set)
    is_view: bool = False


@dataclass(frozen=True)
class Hint:
    """Where the changed rows probably are: at these keys, or past the old highest. It holds if all `rows` are found."""

    keys: tuple[str, ...]
    rows: int


Plan = dict[str, Hint | None]
"""By table. With no hint, the whole table is compared."""


def reach_of(name: str, tables: dict[str, Table], *, only_inserts: bool = False) -> set[str]:
    """The tables that a write to this one can change in turn."""
    first = tables[name]
    found, waiting = set[str](), list(first.triggers_reach | (set() if only_inserts else first.cascades_to))
    while waiting:
        if (each := waiting.pop()) not in found and each in tables:
            found.add(each)
            waiting += tables[each].triggers_reach | tables[each].cascades_to
    return found


def _hint(writes: list[Query]) -> Hint | None:
    if any(each.rows is None or "replace" in each.statement.sql[:40].lower() for each in writes):
        return None
    keys = dict.fromkeys(value for each in writes for value in each.statement.values)
    return Hint(tuple(keys), sum(each.rows or 0 for each in writes))


def plan_for(tables: dict[str, Table], writes: list[Query] | None, asked_about: Collection[str | None] = ()) -> Plan:
    """`writes` is None if not all of them are known. None among `asked_about` stands for every table."""
    plan: Plan = {}
    if writes is None or any(each.op is None or not each.tables for each in writes):
        plan = dict.fromkeys(tables)
    else:
        written, reached = {each.tables[0] for each in writes}, set[str]()
        for name in (name for name in tables if any(is_same_table(each, name) for each in written)):
            own = [each for each in writes if is_same_table(each.tables[0], name)]
            plan[name] = _hint(own)
            reached |= reach_of(
                name, tables, only_inserts=plan[name] is not None and {each.op for each in own} == {"insert"}
            )
        plan |= dict.fromkeys(reached)
        # The database is the witness for a write that no statement told of.
        asked = (name for name in tables if any(each is None or is_same_table(each, name) for each in asked_about))
        plan = dict.fromkeys(asked) | plan
    return {name: hint for name, hint in plan.items() if not tables[name].is_view}
