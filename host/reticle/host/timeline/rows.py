"""Tells which of the changed rows are the action's. A database does not say who wrote a row, so the statements do."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from reticle.host.protocol.events import Request, Stream
from reticle.host.protocol.rows import Change, RowsRead, TableChanges, WriteOp
from reticle.host.protocol.server import Handled
from reticle.host.timeline.causes import Window
from reticle.host.timeline.requests import is_write
from reticle.host.timeline.sql import WRITE_OPS, Query, is_same_table, queries_of
from reticle.host.timeline.story import Changed, Rows, Story
from reticle.host.timeline.timeline import Timeline

_CALLED = re.compile(r"""(\w+)"?\s*\(""")
_DEFINES = re.compile(r"(create|alter|drop|comment|grant|revoke)\b", re.IGNORECASE)


def writes_in(units: Iterable[Handled], functions: Iterable[str]) -> list[Query]:
    """The statements that may have changed a row. One with no `op` may have changed any."""
    found, known = [], set(functions)
    for handled in units:
        found += [each for each in queries_of(handled, reads=False) if each.op is None or each.took_effect is not False]
        for statement in handled.sql if known else ():
            if not known.isdisjoint(_CALLED.findall(statement.sql.lower())) and not _DEFINES.match(statement.sql):
                found.append(Query(None, (), None, None, statement.committed, statement))
    return found


def has_unseen_writer(story: Story) -> bool:
    """Whether the action reached something that may write, and whose statements are not seen."""
    if story.gap_in("sql") or any(each.until <= story.now for each in story.awaited):
        return True
    reported = {id(each.request.event) for each in story.served}
    sent = (seen.event for seen in story.requests if story.counts(seen) and not seen.event.is_open)
    if any(not each.server_id and (is_write(each) or not story.server_seen) for each in sent):
        return True
    frames = (seen.event for seen in story.of(Stream) if story.counts(seen) and seen.event.direction == "out")
    return any(id(each) not in reported for each in frames)


def _plain(value: object) -> str:
    with suppress(ValueError):
        return str(float(str(value))) if "." in str(value) else str(value).replace("-", "")
    return str(value)


def _names(query: Query, change: Change, key: list[str]) -> bool:
    """Whether the statement's values point at this row."""
    given = set(map(_plain, query.statement.values))
    if change.op == "insert" and query.op == "insert":
        return bool(given) and given <= set(map(_plain, change.row.values()))
    return bool(key) and {_plain(change.row.get(column)) for column in key} <= given


@dataclass
class _Writers:
    """What some units ran that bears on one table."""

    direct: list[Query]
    indirect: list[Query]

    @classmethod
    def of(cls, queries: list[Query], table: TableChanges) -> "_Writers":
        def is_on(query: Query, names: list[str]) -> bool:
            return any(is_same_table(query.tables[0], name) for name in names) if query.tables else False

        direct = [each for each in queries if each.op and is_on(each, [table.table])]
        return cls(direct, [each for each in queries if each.op is None or is_on(each, table.reached_from)])

    def doing(self, op: WriteOp) -> list[Query]:
        return [each for each in self.direct if each.op == op]


def _by_op(table: TableChanges, own: _Writers) -> Iterator[tuple[WriteOp, list[Change]]]:
    """A row that was replaced, or whose id was used again, looks like one that was updated."""
    is_replaced = bool(own.doing("insert")) and not own.doing("update") and not own.indirect
    changes = []
    for each in table.changes:
        is_split = is_replaced and each.op == "update"
        changes += [Change(old=each.old, cut=each.cut), Change(new=each.new, cut=each.cut)] if is_split else [each]
    for op in WRITE_OPS:
        if (alike := [each for each in changes if each.op == op]) or table.unlisted.get(op):
            yield op, alike


class _Attribution:
    def __init__(self, story: Story, reading: RowsRead, own: list[Query], others: list[Query]) -> None:
        self._own, self._others = own, others
        self._has_unseen_writer = reading.is_whole and has_unseen_writer(story)
        unreported = (each for each in story.of(Request) if not story.counts(each) and not each.event.server_id)
        self._is_crowded = reading.is_crowded or any(
            is_write(each.event) and not each.event.is_open for each in unreported
        )

    def _divide(self, table: TableChanges, op: WriteOp, changes: list[Change]) -> Changed:
        own, others = _Writers.of(self._own, table), _Writers.of(self._others, table)
        ours, theirs = own.doing(op), others.doing(op) + others.indirect
        ours = ours or (own.doing("insert") if op == "delete" and "replace" in _text(own.doing("insert")) else [])
        counts = [each.rows for each in ours]
        is_open_ended = bool(own.indirect) or self._has_unseen_writer
        owed = None if is_open_ended or None in counts else sum(filter(None, counts))
        source = next(filter(None, (each.source for each in [*reversed(ours), *own.indirect])), None)
        unlisted, is_traced = table.unlisted.get(op, 0), bool(ours or own.indirect)
        if not ours and not is_open_ended and not (others.direct or others.indirect or self._is_crowded):
            return Changed(table, op, [], changes, None, unlisted, None, False, [])  # No report explains them.
        if not ours and not is_open_ended:
            return Changed(table, op, [], [], 0, 0, None, True, changes)
        is_shared = bool(theirs) or (self._has_unseen_writer and self._is_crowded)
        if not is_shared and (owed is None or len(changes) + unlisted <= owed):
            return Changed(table, op, changes, [], 0, unlisted, source, is_traced, [])
        claims = [
            (
                any(_names(query, each, table.key) for query in ours),
                any(_names(query, each, table.key) for query in theirs),
            )
            for each in changes
        ]
        named, unsure, ambient = list[Change](), list[Change](), list[Change]()
        for change, (is_ours, is_theirs) in zip(changes, claims, strict=True):
            (unsure if is_ours == is_theirs else named if is_ours else ambient).append(change)
        if owed is not None and len(named) > owed:
            named, unsure = [], named + unsure
        elif owed == len(named):
            unsure, ambient = [], ambient + unsure
        # An update may leave its row as it was, so that fewer rows change than were written.
        owed = owed - len(named) if owed is not None and op != "update" and not unlisted else None
        return Changed(table, op, named, unsure, owed, unlisted, source, is_traced, ambient)

    def of(self, table: TableChanges) -> list[Changed]:
        return [self._divide(table, op, changes) for op, changes in _by_op(table, _Writers.of(self._own, table))]


def _text(queries: list[Query]) -> str:
    return " ".join(each.statement.sql[:40].lower() for each in queries)


def rows_in(timeline: Timeline, story: Story, window: Window) -> Rows:
    readings = [timeline.rows[each.id] for each in window.actions if each.id in timeline.rows]
    if not readings:
        return Rows()
    missing = "the rows were not read for each of its actions" if len(readings) < len(window.actions) else None
    units, changed = {each.handled.id: each.handled for each in story.units()}, list[Changed]()
    for reading in (each for each in readings if each.tables):
        meanwhile = timeline.server.with_sql_since(timeline.causes.actions[reading.action].began, reading.stage)
        others = writes_in((each for each in meanwhile if each.id not in units), reading.functions)
        attribution = _Attribution(story, reading, writes_in(units.values(), reading.functions), others)
        changed += [each for table in reading.tables for each in attribution.of(table)]
    return Rows(changed, readings, next(filter(None, (each.unread for each in readings)), missing))
