"""Fails each write and each outbound call of a request in turn, and looks at what stayed and what the user was told."""

import json
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from reticle.host.audit.attempts import Attempt, Laboratory
from reticle.host.audit.faults import with_failing_commit, with_failing_write
from reticle.host.audit.findings import Flaw, Undecided, rows_in_words
from reticle.host.crawl.scouting.loading import Loaded, Loader
from reticle.host.crawl.scouting.markup import HtmlPage
from reticle.host.mocks import Mock
from reticle.host.protocol.server import Call
from reticle.host.timeline.sql import Query

_MOST_WRITES = 12
_WAIT_SECONDS = 10
_SUCCESS = re.compile(r"\b(success\w*|saved|added|created|updated|deleted|removed|sent|done|paid|thank|placed)", re.I)
_TROUBLE = re.compile(r"\b(error|fail\w*|could ?n.?t|could not|unable|wrong|problem|not (be|been)|again|later)\b", re.I)


def _lines(loaded: Loaded) -> list[str]:
    return HtmlPage(loaded.hops[-1].url, loaded.html).survey.lines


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
    laboratory: Laboratory
    healthy: Attempt

    async def _claim_of_success(self, attempt: Attempt, loader: Loader) -> str | None:
        """A page's message counts only if it is gone at the next load, since other text may stand there always."""
        [got], [usual] = attempt.answers, self.healthy.answers
        if not attempt.is_accepted or got.hops[-1].status != usual.hops[-1].status:
            return None
        if self.laboratory.subject.sent.by_script and not (got.html or got.leads_to):
            return (
                f"the answer was {got.hops[-1].status}, as when it works" if _outline(got) == _outline(usual) else None
            )
        shown = await loader.load(got.leads_to, got.hops[-1].url) if got.leads_to else got
        standing = _lines(await loader.load(shown.hops[-1].url, shown.hops[-1].url))
        messages = [each for each in _lines(shown) if each not in standing]
        claim = next(filter(_SUCCESS.search, messages), None) if not any(map(_TROUBLE.search, messages)) else None
        return claim and f"the page said {attempt.story.redactor.quote(claim)}"

    async def _harm(self, attempt: Attempt, loader: Loader, *, lost_a_call: bool) -> str | None:
        stayed, missing = attempt.counts & self.healthy.counts, self.healthy.counts - attempt.counts
        if stayed and missing:
            (table, op), count = next(iter(stayed.items()))
            lost_table, lost_op = next(iter(missing))
            if (table, op) == (lost_table, lost_op):
                return f"kept {count} of its {self.healthy.counts[table, op]} {op}s in {table}"
            return f"still {rows_in_words(table, op, count)}, and lost its {lost_op} in {lost_table}"
        if (
            missing
            and (sent := attempt.sendings & self.healthy.sendings)
            and not attempt.sendings - self.healthy.sendings
        ):
            return f"kept nothing, and still sent {next(iter(sent))}"
        is_unchanged = not any(unit.started for unit in attempt.units) and _same_values(attempt, self.healthy)
        claim = await self._claim_of_success(attempt, loader) if missing or (lost_a_call and is_unchanged) else None
        return claim and f"went on, and {claim}"

    def _flaw(self, attempt: Attempt, harm: str | None, fault: str, source: str | None) -> Flaw | None:
        words = f"when {fault}, {self.laboratory.subject} {harm}"
        return Flaw(words, source or attempt.handler, attempt, fault=fault) if harm else None

    async def _fail_write(self, write: Query, earlier: list[Query]) -> Flaw | None:
        laboratory, loader = self.laboratory, self.laboratory.own_loader
        if not (table := laboratory.schema.get(write.table)):
            raise Undecided(f"the table {write.table} is in no database that the stage reads")
        await laboratory.start_over()
        async with laboratory.watching_rows() as reading:
            send = partial(laboratory.send, [(loader, laboratory.subject.request)])
            attempt = await reading.added_to(await with_failing_write(table, write, earlier, send, _WAIT_SECONDS))
        if not any(statement.failed for unit in attempt.units for statement in unit.sql):
            return None  # A transaction has held the table since an earlier write, so these stand or fall together.
        nth = sum(each.op == write.op for each in earlier)
        fault = (
            f"{write.op} number {nth + 1} in {table.name} failed" if nth else f"the {write.op} in {table.name} failed"
        )
        return self._flaw(attempt, await self._harm(attempt, loader, lost_a_call=False), fault, write.source)

    async def _fail_commit(self, write: Query) -> Flaw | None:
        laboratory, loader = self.laboratory, self.laboratory.own_loader
        if (table := laboratory.schema.get(write.table)) and table.database.dialect == "sqlite":
            await laboratory.start_over()
            async with laboratory.watching_rows() as reading:
                send = partial(laboratory.send, [(loader, laboratory.subject.request)])
                attempt = await reading.added_to(await with_failing_commit(table, write, send))
            if attempt.counts != self.healthy.counts:
                fault = f"the commit of the {write.op} in {table.name} failed"
                return self._flaw(attempt, await self._harm(attempt, loader, lost_a_call=False), fault, write.source)
        return None

    async def _fail_call(self, call: Call, answer: Mock, words: str) -> Flaw | None:
        address, loader = call.url.partition("?")[0], self.laboratory.own_loader
        await self.laboratory.start_over([(re.compile(re.escape(address)), answer)])
        attempt = await self.laboratory.attempt(loader)
        harm = await self._harm(attempt, loader, lost_a_call=call in self.healthy.calls_that_write)
        return self._flaw(attempt, harm, f"{call.method} {address} {words}", call.source)

    def faults(self) -> Iterator[Callable[[], Awaitable[Flaw | None]]]:
        """The last write first, since most has been done by then."""
        writes = [each for each in self.healthy.writes if each.took_effect is not False][:_MOST_WRITES]
        for at, write in reversed(list(enumerate(writes))):
            yield partial(self._fail_write, write, [each for each in writes[:at] if each.table == write.table])
        for write in writes[:1] if self.healthy.sendings else ():  # All else shows as a write fails.
            yield partial(self._fail_commit, write)
        calls = (each for unit in self.healthy.units for each in unit.calls if not each.server_timing)
        for call in {(each.method, each.url.partition("?")[0]): each for each in calls}.values():
            yield partial(self._fail_call, call, Mock(url_contains="/", method=call.method, status=503), "answered 503")
            yield partial(
                self._fail_call, call, Mock(url_contains="/", method=call.method, abort=True), "got no answer"
            )


def _same_values(one: Attempt, other: Attempt) -> bool:
    """Neither has noted in a flag or a status what the other has not."""

    def flags(attempt: Attempt) -> list[str]:
        cells = ((name, value) for _, change in attempt.changes for name, value in change.row.items())
        return [
            f"{name}={value}" for name, value in cells if isinstance(value, int | None) or re.search("stat|err", name)
        ]

    return flags(one) == flags(other)
