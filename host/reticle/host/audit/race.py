"""Sends a request twice at once, and compares that with sending it twice in turn. It also runs its jobs twice."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import partial
from typing import NamedTuple

from reticle.host.audit.attempts import Attempt, TrialStage, is_time
from reticle.host.audit.faults import with_writes_held
from reticle.host.audit.findings import Flaw, Undecided, rows_in_words
from reticle.host.engine.row_report import table_name

_MOST_UP_TO_A_LIMIT = 5
_LONGEST_HOLD_SECONDS = 3
"""Less than the time for which SQLite's drivers wait for a lock."""
_NO_AMOUNT = re.compile(r"(^|_)id$|[a-z]Id$|duration|elapsed|_ms$|seed|random|code|token")
_BY_CHANCE = re.compile(rf"{_NO_AMOUNT.pattern}|password|hash|key|secret|salt|nonce|etag")
_COUNTS_RUNS = re.compile(r"attempt|tries|runs|version|revision")
_IS_LOCKED = re.compile(r"database is locked|SQLITE_BUSY")


def _amounts(attempt: Attempt) -> dict[tuple[str, str, str], tuple[Decimal, Decimal]]:
    """By table, row and column, each number that an update changed, before and after."""
    amounts = {}
    for group, change in attempt.changes:
        row = ", ".join(str(change.row.get(each)) for each in group.table.key)
        for column in (each for each in change.changed if change.old and not _NO_AMOUNT.search(each)):
            was, now = (change.old or {})[column], change.row[column]
            with suppress(InvalidOperation, TypeError, ValueError):
                if not is_time(now):
                    amounts[table_name(group.table.table), row, column] = Decimal(was), Decimal(now)
    return amounts


def _texts(attempt: Attempt) -> dict[tuple[str, str, str], str]:
    """The same for each text, as it is afterwards."""
    return {
        (table_name(group.table.table), ", ".join(str(change.row.get(each)) for each in group.table.key), column): text
        for group, change in attempt.changes
        for column in change.changed
        if isinstance(text := change.row[column], str) and not (is_time(text) or _BY_CHANCE.search(column))
    }


def _crash_of(attempt: Attempt) -> tuple[str, str | None] | None:
    for unit in (each for each in attempt.units if each.status >= 500 or each.unstamped):
        return next(((f"{each.type}: {each.message}", each.source) for each in unit.exceptions), ("", None))
    return None


class _Difference(NamedTuple):
    harm: str
    words: str
    source: str | None


def _differences(together: Attempt, in_turn: Attempt) -> Iterator[_Difference]:
    if crash := _crash_of(together):
        if _IS_LOCKED.search(crash[0]):
            raise Undecided("SQLite refused to let its transaction wait")
        if not _crash_of(in_turn):
            words = f"crashed with {crash[0].partition(':')[0] or 'a 500'}"
            yield _Difference(words, words, crash[1])
        return
    # A table of history follows the one that the view itself writes.
    view = (together.handler or "").partition(":")[0]
    for (table, op), count in sorted(
        together.counts.items(), key=lambda each: not (together.source_of(each[0][0]) or "").startswith(view)
    ):
        if op == "insert" and count > (usual := in_turn.counts[table, op]):
            words = f"{rows_in_words(table, op, count)}, and {usual} when sent in turn"
            yield _Difference(table, words, together.source_of(table))
    raced, serial = _amounts(together), _amounts(in_turn)
    for table, row, column in raced | serial:
        cell = table, row, column
        was = (raced.get(cell) or serial[cell])[0]
        if (got := raced.get(cell, (was, was))[1]) != (due := serial.get(cell, (was, was))[1]):
            words = f"left {table}.{column} at {got}, and at {due} when sent in turn"
            yield _Difference(f"{table}.{column}", words, together.source_of(table))
    usual_texts = _texts(in_turn)
    for (table, row, column), text in _texts(together).items():
        if usual_texts.get((table, row, column), text) != text:
            words = f"left another text in {table}.{column} than when sent in turn"
            yield _Difference(f"{table}.{column}", words, together.source_of(table))
    for sent in together.sendings - in_turn.sendings:
        yield _Difference(_kind_of(sent), f"sent {sent} more often than when sent in turn", None)


def _kind_of(sending: str) -> str:
    """Such as "the mail". Its subject or address may be reworded."""
    return " ".join(sending.split()[:2])


def _done_again(twice: Attempt, once: Attempt) -> Iterator[_Difference]:
    for table, op in sorted(set().union(*map(once.written_only_by, once.jobs))):
        if op == "insert" and (count := twice.counts[table, op]) > once.counts[table, op]:
            words = f"{rows_in_words(table, op, count)}, and {once.counts[table, op]}"
            yield _Difference(table, words, twice.source_of(table))
    usual = _amounts(once)
    for (table, row, column), (_, got) in _amounts(twice).items():
        if got != (due := usual.get((table, row, column), (got, got))[1]) and not _COUNTS_RUNS.search(column):
            words = f"left {table}.{column} at {got}, and at {due}"
            yield _Difference(f"{table}.{column}", words, twice.source_of(table))


@dataclass
class RaceTrial:
    stage: TrialStage
    healthy: Attempt
    _lead: int | None = None
    """How often it is sent first, so that there is room for only one more."""

    async def _lead_up(self) -> None:
        await self.stage.start_over()
        if self._lead is None:
            self._lead = 0
            for sent in range(_MOST_UP_TO_A_LIMIT + 1):
                if not (await self.stage.attempt()).counts & self.healthy.counts:
                    self._lead = max(sent - 1, 0)
                    break
            await self.stage.start_over()
        if self._lead:
            await self.stage.attempt(times=self._lead)

    async def _at_once(self) -> Attempt:
        stage, written = self.stage, (each.table for each in self.healthy.writes if each.took_effect)
        if not (table := next(filter(None, map(stage.schema.get, written)), None)):
            raise Undecided("it writes to no database that the stage reads")
        await self._lead_up()
        seconds = min(2.5 * (self.healthy.answers[0].hops[0].duration_ms or 0) / 1000 + 0.15, _LONGEST_HOLD_SECONDS)
        both = [(stage.own_loader, stage.subject.request) for _ in range(2)]
        async with stage.watching_rows() as reading:
            return await reading.added_to(
                await with_writes_held(table, partial(stage.send, both, at_once=True), seconds)
            )

    async def run(self) -> list[Flaw]:
        together = await self._at_once()
        await self._lead_up()
        if not (differences := list(_differences(together, in_turn := await self.stage.attempt(times=2)))):
            return []
        await self._lead_up()
        if any(_differences(await self.stage.attempt(times=2), in_turn)):
            raise Undecided("it comes out differently each time, even when sent in turn")
        fault = "sent twice at once"
        return [
            Flaw(harm, f"{fault}, {self.stage.subject} {words}", source or together.handler, together, fault=fault)
            for harm, words, source in differences
        ]

    async def run_jobs_twice(self) -> list[Flaw]:
        """A queue gives a job out again if its worker dies before it has said that it is done."""
        twice, once = await self.stage.attempt_with("job-twice"), self.healthy
        job = once.jobs[0]
        assert job.job
        if len(twice.jobs) <= len(once.jobs):
            raise Undecided(f"the job {job.job.name} could not be made to run twice")
        lead, fault = f"when the job {job.job.name} of {self.stage.subject} ran twice, it", "a job ran twice"
        flaws = [
            Flaw(f"{fault}: {harm}", f"{lead} {words} when it ran once", source, twice, fault=fault)
            for harm, words, source in _done_again(twice, once)
        ]
        if not flaws and (again := next(iter(twice.sendings - once.sendings), None)):
            raise Undecided(f"{lead} sent {again} twice, which only its receiver could mind")
        return flaws
