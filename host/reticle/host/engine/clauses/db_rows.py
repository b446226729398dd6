"""The part of a `db` clause that is judged on the rows themselves."""

from dataclasses import dataclass
from difflib import get_close_matches

from reticle.host.engine.row_matching import column_of, differences
from reticle.host.engine.row_report import row_words, table_name
from reticle.host.errors import Json
from reticle.host.protocol.rows import Change, TableChanges
from reticle.host.timeline.sql import Query, is_same_table
from reticle.host.timeline.story import Changed, Story

UNREAD_ADVICE = (
    "Reticle reads a SQLite file or a local PostgreSQL database, once the app has opened it or `app.database` names it"
)


@dataclass
class RowSearch:
    story: Story
    op: str | None
    table: str | None
    values: Json
    was: Json
    statements: list[Query]
    """The action's writes that the clause addresses."""

    def _is_on(self, table: TableChanges) -> bool:
        return self.table is None or is_same_table(self.table, table.table)

    def _tables(self) -> list[TableChanges]:
        return [table for reading in self.story.rows.readings for table in reading.tables if self._is_on(table)]

    def _was_updated_too(self, group: Changed) -> bool:
        """A row that the action made and then changed shows only as it was left."""
        updates = (each for each in self.statements if each.op == "update" and each.took_effect)
        is_seen = any(
            each.op == "update" and each.own and each.table is group.table for each in self.story.rows.changed
        )
        return (
            group.op == "insert"
            and not is_seen
            and any(is_same_table(each.tables[0], group.table.table) for each in updates)
        )

    @property
    def groups(self) -> list[Changed]:
        op = self.op or ("update" if self.was else None)
        ours = (each for each in self.story.rows.changed if self._is_on(each.table))
        return [each for each in ours if op in (None, each.op) or (op == "update" and self._was_updated_too(each))]

    def _misfits(self, change: Change) -> list[str]:
        return differences(self.values, change.row) + differences(self.was, change.old or {})

    def fits(self, change: Change) -> bool | None:
        """None where that rests on a value that was not kept."""
        hidden = [path for path in (*self.values, *self.was) if column_of(path, change.row) in change.cut]
        hidden += self.was if change.old is None else []
        if any(path not in hidden for path in self._misfits(change)):
            return False
        return None if hidden else True

    def count(self) -> tuple[int, int]:
        """How many rows surely fit, and how many more may."""
        sure = maybe = 0
        for group in self.groups:
            own, unsure = list(map(self.fits, group.own)), list(map(self.fits, group.unsure))
            is_all_own = bool(group.own) and not (self.values or self.was or group.unsure or group.ambient)
            # If three rows are the action's and only one of four does not fit, two of the action's do.
            certain = max(0, min(group.owed or 0, len(unsure)) - (len(unsure) - unsure.count(True)))
            possible = min(len(unsure) - unsure.count(False), len(unsure) if group.owed is None else group.owed)
            sure += own.count(True) + certain + group.unlisted * is_all_own
            maybe += own.count(None) + possible - certain + group.unlisted * (not is_all_own)
        return sure, maybe

    def why_unsure(self) -> str:
        if any(each.unsure and not each.is_traced for each in self.groups):
            return "rows of that table changed during the action, and no statement that Reticle saw explains them"
        if any(each.unsure for each in self.groups):
            return "other work wrote to that table meanwhile, and its rows cannot be told from the action's"
        if any(each.unlisted for each in self.groups):
            return "more rows changed than are kept"
        return "a value is too long to be kept, or the row was made and changed within the action"

    def first_found(self) -> tuple[Changed, Change] | None:
        return next(
            ((group, each) for group in self.groups for each in group.own + group.unsure if self.fits(each)), None
        )

    def words(self, group: Changed, change: Change) -> str:
        columns = filter(
            None, (column_of(path, change.row) for path in (*self._misfits(change), *self.values, *self.was))
        )
        return row_words(group, change, self.story.redactor, columns) + (f" at {group.source}" if group.source else "")

    def nearest(self) -> tuple[Changed, Change] | None:
        """Of another kind of write, if there is none of the clause's."""
        groups = [each for each in self.groups if each.own or each.unsure]
        groups = groups or [each for each in self.story.rows.changed if self.table and self._is_on(each.table)]
        pairs = ((group, each) for group in groups for each in group.own + group.unsure)
        return min(pairs, key=lambda pair: len(self._misfits(pair[1])), default=None)

    def ambient(self) -> str | None:
        return next(
            (self.words(group, each) for group in self.groups for each in group.ambient if self.fits(each)), None
        )

    def held_before(self) -> bool:
        """An update wrote what the row held already, which proves nothing either way."""
        is_updated = any(each.op == "update" and each.took_effect for each in self.statements)
        rows = (row for table in self._tables() for row in table.same)
        return is_updated and any(not differences(self.values, row) and not differences(self.was, row) for row in rows)

    def unknown_column(self) -> str | None:
        rows = [(group.table.table, change.row) for group in self.groups for change in (group.own + group.unsure)[:1]]
        for path in (*self.values, *self.was) if rows and self.table else ():
            if not any(column_of(path, row) for _, row in rows):
                nearest = get_close_matches(path, rows[0][1], cutoff=0)
                return f"{table_name(rows[0][0])} has no column {path!r}; the nearest: {', '.join(nearest)}"
        return None

    def unread(self) -> str | None:
        """Why rows of its table may have changed unseen."""
        rows = self.story.rows
        if any(each.statement.dialect in ("mysql", "other") for each in self.statements):
            return "the rows of MySQL, MariaDB and other databases than SQLite and PostgreSQL are not read"
        if not rows.readings:
            return f"{rows.unread}; {UNREAD_ADVICE}"
        if why := rows.unread or next(
            (f"{each.table} was not read: {each.unread}" for each in self._tables() if each.unread), None
        ):
            return why
        for each in (each for each in self.statements if each.op != "update" and each.took_effect and each.rows):
            if not any(is_same_table(each.tables[0], table.table) for table in self._tables()):
                return f"no row shows for {each}; it was undone, or is in a database that was not read"
        named = [each.tables[0] for each in self.statements if each.tables] + [self.table] * bool(self.table)
        lacking = (
            name for name in named if name and not any(is_same_table(name, each) for each in rows.readings[-1].names)
        )
        return next((f"the table {name} is in no database that was read; {UNREAD_ADVICE}" for name in lacking), None)

    @property
    def is_whole(self) -> bool:
        """Whether a write to its table would have been seen, whoever made it."""
        is_bounded = bool(self.table) or not self.story.server_seen
        return is_bounded and all(each.is_whole for each in self.story.rows.readings[-1:]) and not self.unread()
