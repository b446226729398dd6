"""Fails each write, call, mail and job hand-over in turn, and looks at what stayed and what the user was told."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from reticle.host.audit.attempts import Attempt, TrialStage, is_time
from reticle.host.audit.faults import with_failing_commit, with_failing_write
from reticle.host.audit.findings import Flaw, Trial, Undecided, rows_in_words
from reticle.host.audit.schema import is_incidental
from reticle.host.crawl.scouting.loading import Loaded, Loader
from reticle.host.crawl.scouting.markup import HtmlPage
from reticle.host.engine.row_report import table_name
from reticle.host.mocks import Mock
from reticle.host.protocol.rows import WriteOp
from reticle.host.protocol.server import Call, Handled, Started
from reticle.host.timeline.sql import Query, writes_of

_MOST_WRITES = 12
_SILENT_MS = 11_000
"""A little over the usual timeout of a call."""
_WITH_A_DIGIT = re.compile(r"(?<=[/:])[\w-]*\d[\w-]*")
_SUCCESS = re.compile(r"\b(success\w*|saved|added|created|updated|deleted|removed|sent|done|paid|thank|placed)", re.I)
_TROUBLE = re.compile(r"\b(error|fail\w*|could ?n.?t|could not|unable|wrong|problem|not (be|been)|again|later)\b", re.I)


def _lines(loaded: Loaded) -> list[str]:
    return HtmlPage(loaded.hops[-1].url, loaded.html).survey.lines


async def _messages(answer: Loaded, loader: Loader) -> list[str]:
    """A page's text is a message only if it is gone at the next load, since other text may stand there always."""
    shown = await loader.load(answer.leads_to, answer.hops[-1].url) if answer.leads_to else answer
    standing = _lines(await loader.load(shown.hops[-1].url, shown.hops[-1].url))
    return [each for each in _lines(shown) if each not in standing]


def _outline(loaded: Loaded) -> object:
    """What a script would take for success or failure."""
    with suppress(ValueError, RecursionError):
        if isinstance(answer := json.loads(loaded.body), dict):
            return {
                name: each if isinstance(each, bool | None) or name in ("status", "result") else type(each)
                for name, each in answer.items()
            }
    return bool(_TROUBLE.search(loaded.body.decode(errors="replace")))


@dataclass
class FailureTrial:
    stage: TrialStage
    healthy: Attempt
    lets_calls_time_out: bool

    async def _claim_of_success(self, attempt: Attempt, loader: Loader) -> str | None:
        [got], [usual] = attempt.answers, self.healthy.answers
        if not attempt.is_accepted or got.hops[-1].status != usual.hops[-1].status:
            return None
        if self.stage.subject.sent.by_script and not (got.html or got.leads_to):
            return (
                f"the answer was {got.hops[-1].status}, as when it works" if _outline(got) == _outline(usual) else None
            )
        messages = await _messages(got, loader)
        if not messages or any(map(_TROUBLE.search, messages)):
            return None
        claim = next(filter(_SUCCESS.search, messages), None)
        if not claim:  # In other words, or another language, it tells of a success if it is what a success shows.
            await self.stage.start_over()
            again = await self.stage.attempt(loader := self.stage.own_loader)
            claim = messages[0] if await _messages(again.answers[0], loader) == messages else None
        return claim and f"the page said {attempt.story.redactor.quote(claim)}"

    async def _harm(self, attempt: Attempt, loader: Loader, unit: Handled, *, lost_a_call: bool = False) -> str | None:
        """`unit` is the one that the fault hit, as it was without the fault."""
        own = self.healthy.written_only_by(unit)
        usual = Counter({each: count for each, count in self.healthy.counts.items() if each in own})
        stayed, missing = attempt.counts & usual, usual - attempt.counts
        if stayed and missing:
            (table, op), count = next(iter(stayed.items()))
            lost_table, lost_op = next(iter(missing))
            if (table, op) == (lost_table, lost_op):
                return f"kept {count} of its {self.healthy.counts[table, op]} {op}s in {table}"
            return f"still {rows_in_words(table, op, count)}, and lost its {lost_op} in {lost_table}"
        if half := _half_updated(attempt, self.healthy, own):
            return half
        if unit.job:  # It may be tried again, and no one waits for its answer.
            return None
        if (
            missing
            and (sent := attempt.sendings & self.healthy.sendings)
            and not attempt.sendings - self.healthy.sendings
        ):
            return f"kept nothing, and still sent {next(iter(sent))}"
        has_noted_it = bool(attempt.counts) and not _same_values(attempt, self.healthy)
        is_unchanged = not (has_noted_it or any(each.started for each in attempt.units))
        claim = await self._claim_of_success(attempt, loader) if missing or (lost_a_call and is_unchanged) else None
        return claim and f"went on, and {claim}"

    def _flaw(self, attempt: Attempt, harm: str | None, fault: str, source: str | None) -> list[Flaw]:
        if not harm:
            return []
        words = f"when {fault}, {self.stage.subject} {harm}"
        # An address may hold an id that is drawn anew.
        return [Flaw(_WITH_A_DIGIT.sub("#", fault), words, source or attempt.handler, attempt, fault=fault)]

    async def _fail_write(self, unit: Handled, write: Query, earlier: list[Query]) -> list[Flaw]:
        stage, loader = self.stage, self.stage.own_loader
        if not (table := stage.schema.get(write.table)):
            raise Undecided(f"the table {write.table} is in no database that the stage reads")
        await stage.start_over()
        async with stage.watching_rows() as reading:
            send = partial(stage.send, [(loader, stage.subject.request)])
            attempt = await reading.added_to(await with_failing_write(stage.environment, table, write, earlier, send))
        if not any(statement.failed for each in attempt.units for statement in each.sql):
            return []  # A transaction has held the table since an earlier write, so these stand or fall together.
        nth = sum(each.op == write.op for each in earlier)
        fault = (
            f"{write.op} number {nth + 1} in {table.name} failed" if nth else f"the {write.op} in {table.name} failed"
        )
        return self._flaw(attempt, await self._harm(attempt, loader, unit), fault, write.source)

    async def _fail_commit(self, unit: Handled, write: Query) -> list[Flaw]:
        stage, loader = self.stage, self.stage.own_loader
        if table := stage.schema.get(write.table):
            await stage.start_over()
            async with stage.watching_rows() as reading:
                send = partial(stage.send, [(loader, stage.subject.request)])
                attempt = await reading.added_to(await with_failing_commit(stage.environment, table, write, send))
            if attempt.counts != self.healthy.counts:
                fault = f"the commit of the {write.op} in {table.name} failed"
                return self._flaw(attempt, await self._harm(attempt, loader, unit), fault, write.source)
        return []

    async def _fail_call(self, unit: Handled, call: Call, answer: Mock, words: str) -> list[Flaw]:
        address, loader = call.url.partition("?")[0], self.stage.own_loader
        await self.stage.start_over([(re.compile(re.escape(address)), answer)])
        attempt = await self.stage.attempt(loader)
        harm = await self._harm(attempt, loader, unit, lost_a_call=call in self.healthy.calls_that_write)
        return self._flaw(attempt, harm, f"{call.method} {address} {words}", call.source)

    async def _fail_mail(self, unit: Handled) -> list[Flaw]:
        """A page that tells of a row is right even so. If there is no row, the mail was all that it told of."""
        attempt = await self.stage.attempt_with("mail", loader := self.stage.own_loader)
        if not any(each.unsent for each in attempt.units):
            return []  # It goes by a call to a mail service, which is failed as any call is.
        harm = await self._harm(attempt, loader, unit, lost_a_call=not self.healthy.counts)
        return self._flaw(attempt, harm, "its mail could not be sent", unit.mail[0].source)

    async def _fail_hand_over(self, unit: Handled, job: Started) -> list[Flaw]:
        attempt = await self.stage.attempt_with("hand-over", loader := self.stage.own_loader)
        if any(started.name == job.name for each in attempt.units for started in each.started):
            raise Undecided(f"the job {job.name} is handed over in a way that the audit cannot fail")
        harm = await self._harm(attempt, loader, unit, lost_a_call=not self.healthy.written_only_by(unit))
        return self._flaw(attempt, harm, f"the job {job.name} could not be handed over", job.source)

    def _failing_calls(self) -> Iterator[Trial]:
        calls = ((unit, call) for unit in self.healthy.units for call in unit.calls if not call.server_timing)
        for unit, call in {(call.method, call.url.partition("?")[0]): (unit, call) for unit, call in calls}.values():
            answer = partial(Mock, url_contains="/", method=call.method)
            yield partial(self._fail_call, unit, call, answer(status=503), "answered 503")
            yield partial(self._fail_call, unit, call, answer(abort=True), "got no answer")
            if self.lets_calls_time_out and not unit.job:
                yield partial(self._fail_call, unit, call, answer(abort=True, delay_ms=_SILENT_MS), "timed out")

    def faults(self) -> Iterator[Trial]:
        """The last write first, since most has been done by then."""
        writes = [
            (unit, write)
            for unit in self.healthy.units
            for write in writes_of(unit)
            if write.took_effect is not False and not is_incidental(write.table)
        ][:_MOST_WRITES]
        for at, (unit, write) in reversed(list(enumerate(writes))):
            yield partial(self._fail_write, unit, write, [each for _, each in writes[:at] if each.table == write.table])
        for unit, write in writes[:1] if self.healthy.sendings else ():  # All else shows as a write fails.
            yield partial(self._fail_commit, unit, write)
        for unit in (each for each in self.healthy.units if not each.job):
            if unit.mail:
                yield partial(self._fail_mail, unit)
            if job := next((each for each in unit.started if each.queue != "process"), None):
                yield partial(self._fail_hand_over, unit, job)
        yield from self._failing_calls()


def _half_updated(attempt: Attempt, healthy: Attempt, own: set[tuple[str, WriteOp]]) -> str | None:
    """Of a row that it updates twice, only some columns have changed. A time alone says nothing."""

    def columns(one: Attempt) -> dict[tuple[str, ...], set[str]]:
        return {
            (table_name(group.table.table), *(str(change.row.get(each)) for each in group.table.key)): {
                each for each in change.changed if not is_time(change.row[each])
            }
            for group, change in one.changes
            if change.op == "update"
        }

    usual = columns(healthy)
    for row, kept in columns(attempt).items():
        if kept and kept < usual.get(row, set()) and (row[0], "update") in own:
            return f"still changed {row[0]}.{min(kept)}, and lost its change of {min(usual[row] - kept)}"
    return None


def _same_values(one: Attempt, other: Attempt) -> bool:
    """Neither has noted in a flag or a status what the other has not."""

    def flags(attempt: Attempt) -> list[str]:
        cells = ((name, value) for _, change in attempt.changes for name, value in change.row.items())
        return [
            f"{name}={value}" for name, value in cells if isinstance(value, int | None) or re.search("stat|err", name)
        ]

    return flags(one) == flags(other)
