"""Turns the rows that went and the rows that came into inserts, updates and deletes."""

import json
from collections import Counter
from typing import Any

from reticle.host.errors import Json
from reticle.host.protocol.rows import Change, TableChanges
from reticle.host.rows.plan import Table, reach_of

MAX_COMPARED = 20_000
MAX_LISTED = 1000
MAX_VALUE_CHARS = 20_000
MAX_BYTES = 256 << 20
TOO_MANY = f"over {MAX_COMPARED:,} of its rows changed"
TOO_LARGE = f"it is over {MAX_BYTES >> 20} MB"
_MAX_GUESSED = 200
Pair = tuple[Json | None, Json | None]


class UnreadableError(Exception):
    """Its message says why, in words for a verdict."""


def _identity(row: Json, key: list[str]) -> str:
    return json.dumps([row[column] for column in key or row], sort_keys=True)


def _likeness(old: Json, new: Json) -> int:
    return sum(value == new.get(column) for column, value in old.items())


def pairs_of(gone: list[Json], come: list[Json], key: list[str]) -> list[Pair]:
    """With no key, as many rows that went as came are taken for updates, each of the row that is most like it."""
    waiting: dict[str, list[Json]] = {}
    for row in gone:
        waiting.setdefault(_identity(row, key), []).append(row)
    pairs: list[Pair] = [(same.pop() if (same := waiting.get(_identity(row, key))) else None, row) for row in come]
    left, made = [row for rows in waiting.values() for row in rows], [new for old, new in pairs if old is None and new]
    if key or len(left) != len(made) or len(left) > _MAX_GUESSED:
        return [*pairs, *((row, None) for row in left)]
    pairs = [pair for pair in pairs if pair[0] is not None]
    for new in made:
        old = max(left, key=lambda row: _likeness(row, new))
        left.remove(old)
        pairs.append((old, new))
    return pairs


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value) if isinstance(value, dict | list) else ""


def _change(old: Json | None, new: Json | None) -> Change:
    changed = [column for column, value in new.items() if old.get(column) != value] if old and new else []
    long = {column for row in (old, new) if row for column, value in row.items() if len(_text(value)) > MAX_VALUE_CHARS}

    def kept(row: Json | None) -> Json | None:
        return row and row | {each: _text(row[each])[:MAX_VALUE_CHARS] or row[each] for each in long}

    return Change(old=kept(old), new=kept(new), changed=changed, cut=sorted(long))


def table_changes(name: str, tables: dict[str, Table], pairs: list[Pair]) -> TableChanges:
    differing = [pair for pair in pairs if pair[0] != pair[1]]
    rest = Counter(Change.model_construct(old=old, new=new).op for old, new in differing[MAX_LISTED:])
    return TableChanges(
        table=name,
        key=tables[name].key,
        changes=[_change(*pair) for pair in differing[:MAX_LISTED]],
        unlisted=dict(rest),
        same=[_change(None, new).row for old, new in pairs if old == new][:MAX_LISTED],
        reached_from=[
            each
            for each, table in tables.items()
            if (table.cascades_to or table.triggers_reach) and name in reach_of(each, tables)
        ],
    )
