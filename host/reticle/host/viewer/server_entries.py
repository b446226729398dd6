"""The server's part of a waterfall: views, SQL with its rows, jobs, calls, mail and files."""

from collections.abc import Callable
from functools import partial
from itertools import groupby

from reticle.host.engine.findings.quiet import tier_of_caught
from reticle.host.engine.row_report import is_bookkeeping, row_words, shown_value
from reticle.host.errors import Json
from reticle.host.plurals import plural
from reticle.host.protocol.events import Event, Request
from reticle.host.protocol.server import Call, Caught, Mail, Raised, Statement
from reticle.host.timeline.calls import calls_of
from reticle.host.timeline.files import file_words, files_of
from reticle.host.timeline.mail import unreported_mail
from reticle.host.timeline.requests import describe
from reticle.host.timeline.sql import Query, is_same_table, writes_of
from reticle.host.timeline.story import Changed, Job, Served, Story
from reticle.host.viewer.entries import Entries, body_facts

_MAX_ROWS = 10
_MAX_READS = 20
_MAX_VALUE = 300
_MAX_SQL = 600
_JOB_TONES = {"ok": "plain", "failed": "bad", "lost": "bad"}


class ServerEntries:
    def __init__(self, lines: Entries, story: Story) -> None:
        self._lines = lines
        self._story = story
        self._units = {each.handled.id: each for each in story.served}
        self._rows = [each for each in story.rows.changed if each.own or each.unsure]
        self._shift = 0.0
        """From the server's clock to the story's."""

    def _at(self, moment: float) -> float | None:
        return moment + self._shift if moment else None

    def _add_rows(self, depth: int, group: Changed, source: str | None) -> None:
        table, redactor = group.table.table, self._story.redactor

        def cell(row: Json | None, column: str) -> str | None:
            return None if row is None else shown_value(table, column, row, redactor, _MAX_VALUE)

        changes = [*group.own, *group.unsure]
        for change in [] if is_bookkeeping(table) else changes[:_MAX_ROWS]:
            words = row_words(group, change, redactor) + " (perhaps another's)" * (change in group.unsure)
            cells = [(column, cell(change.old, column), cell(change.new, column)) for column in change.row]
            self._lines.add(depth, "row", words, source=source, cells=cells)
        if (more := len(changes) + group.unlisted - _MAX_ROWS) > 0:
            self._lines.add(depth, "row", f"and {more} more")

    def _add_write(self, depth: int, write: Query) -> None:
        statement = write.statement
        fate = ", failed" if statement.failed else "" if write.committed else ", not committed"
        count = "" if write.rows is None else f", {plural(write.rows, 'row')}"
        self._lines.add(
            depth, "sql", f"{write.op} {write.table}{count}{fate}", self._at(statement.at), statement.ms,
            tone="bad" if statement.failed else "doubt" if fate else "plain", source=write.source,
            facts=[("SQL", statement.sql)],
        )  # fmt: skip
        for group in list(self._rows) if write.took_effect is not False else ():
            if group.op == write.op and any(is_same_table(group.table.table, each) for each in write.tables):
                self._rows.remove(group)
                self._add_rows(depth + 1, group, write.source)

    def _add_reads(self, depth: int, reads: list[Statement]) -> None:
        listed = [(self._lines.shown(each.sql, _MAX_SQL), each.source or "") for each in reads[:_MAX_READS]]
        words = plural(len(reads), "read")
        at, ms = self._at(reads[0].at), sum(each.ms for each in reads)
        source = next(filter(None, (each.source for each in reads)), None)
        self._lines.add(depth, "sql", words, at, ms, source=source, statements=listed)

    def _add_call(self, depth: int, call: Call, request: Request) -> None:
        tone = "plain" if request.ok else "doubt" if request.is_open else "bad"
        words, facts = describe(request, self._story), body_facts(request)
        self._lines.add(depth, "call", words, self._at(call.at), call.ms, tone=tone, source=call.source, facts=facts)

    def _add_mail(self, depth: int, mail: Mail, at: float | None) -> None:
        facts = [("Body", body + " …" * mail.cut) for body in mail.bodies or ()]
        words = f'"{mail.subject}" to {", ".join(mail.to)}'
        self._lines.add(depth, "mail", words, at, source=mail.source, facts=facts)

    def _add_raised(self, depth: int, raised: Raised) -> None:
        self._lines.add(
            depth, "raised", f"{raised.type}: {raised.message}", self._at(raised.at), source=raised.source,
            tone="bad" if raised.severe else "doubt",
            facts=[("Message", raised.message), ("Traceback", "\n".join(raised.traceback))],
        )  # fmt: skip

    def _add_caught(self, depth: int, caught: Caught) -> None:
        facts = [
            ("Message", caught.message),
            ("Caught at", caught.caught_at),
            ("Traceback", "\n".join(caught.traceback)),
        ]
        self._lines.add(
            depth, "raised", f"caught {caught.type}: {caught.message}", self._at(caught.at), source=caught.source,
            tone="doubt" if tier_of_caught(caught) else "plain", facts=facts,
        )  # fmt: skip

    def _add_job(self, depth: int, job: Job) -> None:
        started, tone = job.started, _JOB_TONES.get(job.state, "doubt")
        words, facts = f"{job.name}: {job.state}", [("Queue", started.queue)]
        self._lines.add(depth, "job", words, self._at(started.at), tone=tone, source=started.source, facts=facts)
        for attempt in (self._units[each.id] for each in job.attempts if each.id in self._units):
            self._add_unit(depth + 1, attempt)

    def _add_unit(self, depth: int, served: Served) -> None:
        handled, inner = served.handled, depth + 1
        name = handled.handler.name if handled.handler else handled.job.name if handled.job else "the server"
        self._lines.add(
            depth, "worker" if handled.job else "view", name, self._at(handled.began), handled.ms,
            source=handled.handler_at, facts=[("Templates", "\n".join(handled.templates))],
        )  # fmt: skip
        writes = writes_of(handled)
        written = {id(each.statement) for each in writes}
        parts: list[tuple[float, Callable[[], None]]] = [
            *((each.statement.at, partial(self._add_write, inner, each)) for each in writes),
            *((call.at, partial(self._add_call, inner, call, request)) for call, request in calls_of(served)),
            *((each.at, partial(self._add_mail, inner, each, self._at(each.at))) for each in handled.mail),
            *((each.at, partial(self._add_raised, inner, each)) for each in handled.exceptions + handled.unsent),
            *((each.at, partial(self._add_caught, inner, each)) for each in handled.caught),
            *((each.started.at, partial(self._add_job, inner, each)) for each in served.jobs),
        ]
        for is_write, run in groupby(handled.sql, key=lambda each: id(each) in written):
            if not is_write and (reads := list(run)):
                parts.append((reads[0].at, partial(self._add_reads, inner, reads)))
        for _, add in sorted(parts, key=lambda part: part[0]):
            add()
        for log in handled.logs:
            tone, facts = "doubt" if log.level == "warning" else "bad", [("Message", log.message)]
            self._lines.add(inner, "log", f"{log.level}: {log.message}", tone=tone, source=log.source, facts=facts)
        for child in self._story.served:
            if child.parent is handled and not child.attempt_at:
                self._add_unit(inner, child)

    def add_units_of(self, event: Event, began: float) -> None:
        """The two clocks are matched where the page sent this."""
        for served in self._story.served:
            if served.request.event.t == event.t and not served.parent and not served.attempt_at:
                self._shift = began - served.handled.began
                self._add_unit(2, served)

    def add_other_rows(self) -> None:
        """Those of triggers, cascades and servers whose statements are not seen."""
        for group in self._rows:
            self._add_rows(1, group, group.source)

    def add_what_the_stage_saw(self) -> None:
        story = self._story
        for change in files_of(story)[:_MAX_ROWS]:
            # What it holds is left out, since a report is shared and the file may be a store of secrets.
            size = None if change.item.op == "delete" else f"{change.item.size:,} bytes"
            self._lines.add(1, "file", file_words(change, story), change.item.at, facts=[("Size", size)])
        if (more := len(files_of(story)) - _MAX_ROWS) > 0:
            self._lines.add(1, "file", f"and {more} more")
        for mail in unreported_mail(story):
            self._add_mail(1, mail, mail.at)
        for stopped in [*story.refused, *(story.on_stage.also_stopped if story.on_stage else [])][:_MAX_ROWS]:
            tone = "doubt" if stopped in story.refused else "plain"
            self._lines.add(1, "stopped", stopped.what, stopped.at, tone=tone, facts=[("What to do", stopped.advice)])
