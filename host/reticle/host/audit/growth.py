"""Gives a page ten times the rows, and looks whether it then runs more statements."""

import re
import uuid
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from reticle.host.audit.attempts import Attempt, TrialStage
from reticle.host.audit.findings import Flaw
from reticle.host.audit.schema import TableSchema, is_incidental
from reticle.host.errors import Json
from reticle.host.rows.sqlite import quoted
from reticle.host.stage.querying import QueryFailed, opened
from reticle.host.timeline.sql import queries_of

_TIMES = 10
_MOST_ORIGINALS = 10
_MOST_TABLES = 4
_MORE_THAN_CHANCE = 5
_OF_ONE_ROW = re.compile(r"\blimit (1|21)\b|\bwhere \(?[\w.\"]*\bid\"? ?= ?\S+$", re.IGNORECASE)


def _another(value: Any, copy: int, highest: int) -> Any:
    """For a column whose values must differ."""
    if isinstance(value, uuid.UUID):
        return uuid.uuid4()
    if isinstance(value, int):
        return highest + copy
    if isinstance(value, str) and re.fullmatch(r"[0-9a-f-]{32,36}", value):
        return str(uuid.uuid4()) if "-" in value else uuid.uuid4().hex
    return f"{copy}{value}"[: max(len(value), 8)] if isinstance(value, str) else value


def copies_of(table: TableSchema, rows: list[Json]) -> list[Json]:
    """Each names the same parents as its original, so that it shows in the same lists."""
    varied = table.unique - table.references.keys()
    highest = {each: max((row[each] for row in rows if isinstance(row.get(each), int)), default=0) for each in varied}
    originals = [row for _ in range(_TIMES - 1) for row in rows[-_MOST_ORIGINALS:]]
    return [
        {
            name: _another(value, copy, highest[name]) if name in varied else value
            for name, value in row.items()
            if name not in table.generated
        }
        for copy, row in enumerate(originals, 1)
    ]


async def _multiply(table: TableSchema) -> bool:
    copies = copies_of(table, await table.rows())
    with suppress(QueryFailed):  # Its constraints may allow no more.
        async with opened(table.database) as query:
            await query("begin")
            for row in copies:
                places = ", ".join(f"${at}" for at in range(1, len(row) + 1))
                override = " overriding system value" if table.database.dialect == "postgres" else ""
                await query(
                    f"insert into {table.quoted} ({', '.join(map(quoted, row))}){override} values ({places})",
                    *row.values(),
                )
            await query("commit")
        return bool(copies)
    return False


def _statements(attempt: Attempt) -> Counter[tuple[str, str | None]]:
    return Counter((each.sql, each.source) for unit in attempt.units for each in unit.sql)


@dataclass
class GrowthTrial:
    stage: TrialStage
    healthy: Attempt

    def tables(self) -> list[TableSchema]:
        """Those that it lists."""
        lists = (
            each
            for unit in self.healthy.units
            for each in queries_of(unit)
            if not _OF_ONE_ROW.search(each.statement.sql)
        )
        names = dict.fromkeys(each.table for each in lists if each.op == "select" and not is_incidental(each.table))
        return list(filter(None, map(self.stage.schema.get, names)))[:_MOST_TABLES]

    async def run(self, table: TableSchema) -> list[Flaw]:
        await self.stage.start_over()
        if not await _multiply(table):
            return []
        attempt = await self.stage.attempt()
        before, after = _statements(self.healthy), _statements(attempt)
        tables = {each.statement.sql: each.table for unit in attempt.units for each in queries_of(unit)}
        fault, flaws, repeated = f"with ten times the rows in {table.name}", [], Counter[str | None]()
        for (sql, source), more in (after - before).most_common():
            if more >= _MORE_THAN_CHANCE and attempt.is_accepted:
                # A statement's text and line change with any new column, so it is known by its table.
                repeated[on := tables.get(sql)] += 1
                times = f"{after[sql, source]} times in place of {before[sql, source]}"
                words = f"{fault}, {self.stage.subject} ran one statement {times}"
                flaws.append(Flaw(f"{on} {repeated[on]}", words, source or attempt.handler, attempt, fault=fault))
        return flaws
