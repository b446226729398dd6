"""Sends a subject's request again from its data, and says what came of that."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import urlsplit

from reticle._origins import is_loopback, origin_of
from reticle.host.audit.schema import Schema, TableSchema, is_incidental
from reticle.host.audit.subjects import Subject
from reticle.host.crawl.scouting.loading import Loaded, Loader, Outgoing, cookies_in, story_of
from reticle.host.crawl.walker import OutOfReach, Walker
from reticle.host.engine.row_report import table_name
from reticle.host.errors import Json
from reticle.host.mocks import Mock, Rules
from reticle.host.protocol.rows import Change, WriteOp
from reticle.host.protocol.server import FAULT_HEADER, Call, Fault, Handled
from reticle.host.rows.watch import RowWatch
from reticle.host.timeline.sql import WRITE_OPS, Query, is_same_table, queries_of, writes_of
from reticle.host.timeline.story import Changed, Rows, Story

READS = ("GET", "HEAD", "OPTIONS")
_JOBS_MS = 10_000
_A_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d.*|1\d{9}(\d{3})?(\.\d+)?")
_TRACKS_USE = re.compile(r"last|updated|modified|seen|visit|access|active", re.IGNORECASE)


def is_time(value: object) -> bool:
    return bool(_A_TIME.fullmatch(str(value)))


def _only_notes_a_time(change: Change) -> bool:
    return change.op == "update" and all(
        _TRACKS_USE.search(each) and is_time(change.row[each]) for each in change.changed
    )


@dataclass
class Attempt:
    answers: list[Loaded]
    story: Story

    @property
    def units(self) -> list[Handled]:
        return [each.handled for each in self.story.units()]

    @cached_property
    def writes(self) -> list[Query]:
        return [query for unit in self.units for query in writes_of(unit) if not is_incidental(query.table)]

    @cached_property
    def changes(self) -> list[tuple[Changed, Change]]:
        """Without sessions, and without the times at which something was last used."""
        return [
            (group, each) for group in self.story.rows.changed for each in group.own if not _only_notes_a_time(each)
        ]

    @cached_property
    def counts(self) -> Counter[tuple[str, WriteOp]]:
        counts = Counter((table_name(group.table.table), group.op) for group, _ in self.changes)
        counts.update({(table_name(each.table.table), each.op): each.unlisted for each in self.story.rows.changed})
        return +counts

    def written_only_by(self, unit: Handled) -> set[tuple[str, WriteOp]]:
        """A job runs apart from its request, so the rows of the two need not stand or fall together."""

        def written(units: list[Handled]) -> set[tuple[str, WriteOp]]:
            queries = [query for each in units for query in writes_of(each)]
            return {
                (table, op)
                for table, op in self.counts
                if any(each.op == op and is_same_table(each.table, table) for each in queries)
            }

        others = [each for each in self.units if each is not unit and (unit.job or each.job)]
        return (written([unit]) if unit.job else set(self.counts)) - written(others)

    @property
    def jobs(self) -> list[Handled]:
        return [each for each in self.units if each.job and each.job.end and each.job.queue != "process"]

    @property
    def calls_that_write(self) -> list[Call]:
        return [call for unit in self.units for call in unit.calls if call.method not in READS]

    @cached_property
    def sendings(self) -> Counter[str]:
        """All that has left the app, and that no rollback takes back."""
        calls = [each for each in self.calls_that_write if each.status and each.status < 400]
        return Counter(
            [f"the call {each.method} {each.url.partition('?')[0]}" for each in calls]
            + [f'the mail "{re.sub(r"[0-9]+", "#", mail.subject)}"' for unit in self.units for mail in unit.mail]
        )

    @property
    def has_effects(self) -> bool:
        return bool(self.counts or self.calls_that_write or any(each.mail or each.started for each in self.units))

    @property
    def is_accepted(self) -> bool:
        return all(hop.ok for answer in self.answers for hop in answer.hops)

    @property
    def handler(self) -> str | None:
        return next(filter(None, (each.handler_at for each in self.units)), None)

    def tables_in(self, schema: Schema) -> list[TableSchema]:
        """Those that it read or wrote."""
        names = {name for unit in self.units for query in queries_of(unit) for name in query.tables}
        return list(filter(None, map(schema.get, sorted(each for each in names if not is_incidental(each)))))

    def source_of(self, table: str) -> str | None:
        own = (each.source for each in self.writes if is_same_table(each.table, table))
        return next(filter(None, own), self.handler)


def _recorded_answers(calls: list[Call]) -> Rules:
    """No other server hears of an attempt, not even one that the stage trusts."""
    recorded = [
        (
            re.compile(re.escape(call.url.partition("?")[0])),
            Mock(
                url_contains="/",
                method=call.method,
                status=call.status,
                body=call.response_body,
                content_type=call.content_type or "text/plain",
            ),
        )
        for call in calls
        if call.status and not call.server_timing and not (call.response_cut and call.method in READS)
    ]
    writes = ("POST", "PUT", "PATCH", "DELETE")
    return [*recorded, *((re.compile(""), Mock(url_contains="/", method=each, body={})) for each in writes)]


class TrialStage:
    """Where one subject is tried. The walker's tab stands idle meanwhile."""

    def __init__(self, walker: Walker, schema: Schema, subject: Subject) -> None:
        self.walker, self.schema, self.subject = walker, schema, subject
        self.environment = walker.environment

    def loader(self, browser: Json | None) -> Loader:
        """A page may know its API by the developer's port, which only the stage's proxy leads to the stage."""
        own, proxy = self.environment.ports, f"http://127.0.0.1:{self.environment.proxy_port}"
        urls = [self.walker.url, *(each.request.url for each in (self.subject.sent, *self.subject.way))]
        parts = (urlsplit(each) for each in urls)
        origins = {
            origin_of(each.geturl()): None if is_loopback(each.hostname) and each.port in own else proxy
            for each in parts
        }
        return Loader(origins, cookies_in(browser, self.walker.url))

    @property
    def own_loader(self) -> Loader:
        return self.loader(self.subject.before.browser)

    async def start_over(self, faults: Rules = ()) -> None:
        self.walker.forget_checkpoint()
        if not await self.environment.reset(self.subject.before.snapshot):
            raise OutOfReach("the stage's data could not be put back")
        self.environment.calls.rules = _recorded_answers(self.subject.calls)
        for request in self.subject.earlier:
            await self.send([(self.own_loader, request)])
        self.environment.calls.rules = [*faults, *self.environment.calls.rules]

    async def send(self, requests: Sequence[tuple[Loader, Outgoing]], *, at_once: bool = False) -> Attempt:
        """The page that a write redirects to is not loaded, since what that one writes is no part of it."""
        sendings = (loader.send(request, follows=request.method in READS) for loader, request in requests)
        answers = list(await asyncio.gather(*sendings)) if at_once else [await each for each in sendings]
        hops = [hop for answer in answers for hop in answer.hops]
        story = await story_of(self.walker.tab, hops, hops[-1].url, _JOBS_MS)
        if lost := story.gap_in("server"):
            raise OutOfReach(lost)
        return Attempt(answers, story)

    @asynccontextmanager
    async def watching_rows(self) -> AsyncIterator["RowReading"]:
        watch = RowWatch()
        try:
            await watch.mark(self.environment.databases)
            yield RowReading(watch)
        finally:
            watch.close()

    async def attempt(self, loader: Loader | None = None, request: Outgoing | None = None, times: int = 1) -> Attempt:
        """On the data as it is."""
        async with self.watching_rows() as reading:
            sent = [(loader or self.own_loader, request or self.subject.request) for _ in range(times)]
            return await reading.added_to(await self.send(sent))

    async def attempt_with(self, fault: Fault, loader: Loader | None = None) -> Attempt:
        await self.start_over()
        request = self.subject.request
        return await self.attempt(loader, replace(request, headers=request.headers | {FAULT_HEADER: fault}))


@dataclass
class RowReading:
    watch: RowWatch

    async def added_to(self, attempt: Attempt) -> Attempt:
        reading = await self.watch.read("attempt", [query for unit in attempt.units for query in writes_of(unit)])
        if unread := reading.unread or next(filter(None, (each.unread for each in reading.tables)), None):
            raise OutOfReach(f"the rows could not be read: {unread}")
        groups = [
            Changed(table, op, own, [], None, table.unlisted.get(op, 0), attempt.source_of(table.table), True, [])
            for table in reading.tables
            for op in WRITE_OPS
            if (own := [each for each in table.changes if each.op == op]) and not is_incidental(table.table)
        ]
        return Attempt(attempt.answers, replace(attempt.story, rows=Rows(groups, [reading], None)))
