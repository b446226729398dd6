"""A crawl of one side that heads for the changed lines."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from random import Random

from reticle.host.crawl.frontier import Frontier
from reticle.host.crawl.leads import Leads
from reticle.host.crawl.parameters import Records
from reticle.host.crawl.permissions import CrawlPermissions
from reticle.host.crawl.places import Checkpoint, Journey, Place, StartingPoint
from reticle.host.crawl.priorities import Priorities
from reticle.host.crawl.resuming import Progress
from reticle.host.crawl.search import Search
from reticle.host.crawl.shapes import Shapes
from reticle.host.crawl.tasks import Key, Task, joined
from reticle.host.crawl.tries import TaskRunner, Tried
from reticle.host.crawl.view_lines import ViewLines
from reticle.host.crawl.walker import OutOfReach
from reticle.host.diff.follow_ups import FollowUps
from reticle.host.diff.goals import Goals
from reticle.host.diff.input_hints import edit_words
from reticle.host.diff.languages.model import Edit
from reticle.host.diff.observation import Observation
from reticle.host.diff.ranking import NEAR, UNDIRECTED, DistanceRanking, subject_of
from reticle.host.diff.side import Side
from reticle.host.errors import Json
from reticle.host.lines.kinds import kind_of
from reticle.host.lines.ran import Ran
from reticle.host.rows.samples import newest_rows
from reticle.host.timeline.requests import route_of

_TRY_SECONDS = 45
_CLOSE = 1.0
"""The distance of the sought code's own function, and of its direct callers."""
_MOST_REPEATS = 3
_MOST_WRITES = 2
"""Before a try is repeated."""


@dataclass
class Attempt:
    task: Task
    tried: Tried
    ran: Ran
    observation: Observation | None = None
    """Given if it may have met the change."""
    place: Place | None = None
    """Where it led, if it wrote."""
    rows: dict[str, Json] | None = None
    """The newest of each table, after a direct request that wrote."""

    def reads_from(self, writer: "Attempt") -> bool:
        sql = " ".join(each.sql for served in self.tried.outcome.story.units() for each in served.handled.sql)
        return any(re.search(rf"\b{re.escape(each.table)}\b", sql) for each in writer.tried.outcome.writes)


@dataclass
class _WatchedTrier(TaskRunner):
    """Lets each try be looked at before the crawl goes on from it."""

    watch: Callable[[Task, Tried], Awaitable[Attempt]] | None = None
    last: Attempt | None = None

    async def attempt(self, task: Task) -> Tried:
        assert self.watch
        self.last = last = await self.watch(task, await super().attempt(task))
        if last.tried.outcome.writes:  # The crawl would not go on from an odd input.
            with suppress(OutOfReach):
                last.place = await super().place_after(task, last.tried)
            if "request" in (task.go or {}) and not task.place.made:
                last.rows = await newest_rows(self.walker.environment.databases)
        return last.tried

    async def place_after(self, task: Task, tried: Tried) -> Place:
        return (self.last and self.last.place) or await super().place_after(task, tried)


class DirectedSearch:
    def __init__(
        self, side: Side, goals: Goals, shapes: Shapes, records: Records, earlier: Progress, *, makes_users: bool
    ) -> None:
        walker, settings = side.walker, side.runner.settings
        self.side, self._goals, self._earlier, self._code = side, goals, earlier, goals.sides[side.name].code
        self._code.routes = shapes.routes
        self.observes = True
        permissions = CrawlPermissions(
            is_disposable=True, submits=True, destroys=walker.player.confirm_dangerous,
            destroys_others=walker.tab.is_sealed, danger_words=tuple(settings.danger_words),
            excluded=tuple(settings.crawl.exclude),
        )  # fmt: skip
        priorities = Priorities(ViewLines(side.environment.code))
        self.ranking = DistanceRanking(shapes, priorities, self._code.distances([]))
        frontier = Frontier(self.ranking.priority, Random(1).random)
        self._leads = Leads(frontier, priorities, shapes, records, walker.url, permissions, makes_users)
        self.search, self._follow_ups = Search(self._leads, self._on_entry), FollowUps(self._leads, self.ranking)
        self._trier = _WatchedTrier(walker, shapes, side.runner.project, watch=self._watch)
        self._changed = goals.definitions(side.name, goals.of_the_app)
        self._is_everywhere = bool(goals.declared or goals.files_without_lines or not self._changed)
        self._covered: set[tuple[str, int]] = set()
        """The lines that have run close to the sought ones."""
        self._close: dict[Key, Attempt] = {}
        """For each subject that came close, the try that came closest."""
        self._writers: dict[Key, Attempt] = {}
        self._writes: dict[Checkpoint | None, int] = {}

    @classmethod
    async def on(cls, side: Side, goals: Goals, earlier: Progress, *, makes_users: bool) -> "DirectedSearch":
        shapes = Shapes(await side.walker.tab.agents.routes_on(side.environment.id))
        records = Records(side.runner.redactor, await newest_rows(side.environment.databases))
        return cls(side, goals, shapes, records, earlier, makes_users=makes_users)

    def _add_routes(self, entry: StartingPoint) -> None:
        self._follow_ups.add_routes(Place.before(entry, self.side.walker.url), self._leads.records)

    def _on_entry(self, entry: StartingPoint) -> None:
        self._add_routes(entry)
        for task in self._earlier.tasks_of(entry, self.side.walker.url):
            if task.url and not (task.variant or self._leads.permissions.excludes(task.url)):
                self._leads.add(self._leads.aimed(task, task.url))

    def enter(self, entry: StartingPoint) -> None:
        if entry.role not in self.search.entries:
            self.search.enter(entry, [self.side.walker.url])

    async def aim_at(self, edits: list[Edit]) -> None:
        if edits != self._follow_ups.sought:
            self._follow_ups.sought = edits
            distances = await asyncio.to_thread(self._code.distances, self._goals.definitions(self.side.name, edits))
            self.ranking.aim(
                distances,
                edit_words(edits, self._code),
                has_scripts=any(kind_of(each.file) == "script" for each in edits),
            )
            for entry in list(self.search.entries.values()):
                self._add_routes(entry)

    def _may_have_met_change(self, task: Task, ran: Ran) -> bool:
        """A new guard may keep a request from the very lines that it would have run."""
        ranking = self.ranking
        has_run = any(not each.lines.isdisjoint(ran.own.get(each.file, ())) for each in self._changed)
        if has_run or subject_of(task) in ranking.hits or ranking.route_distance(task) < 1:
            return True
        is_unwatched = not self.side.environment.has_agent
        return is_unwatched or (
            self._is_everywhere and (not ranking.knows_a_way or ranking.distance(task) < UNDIRECTED)
        )

    async def _watch(self, task: Task, tried: Tried) -> Attempt:
        attempt = Attempt(task, tried, await self.side.lines())
        if self.observes and self._may_have_met_change(task, attempt.ran):
            page = route_of(tried.before.url)
            attempt.observation = await self.side.observe(tuple(tried.steps), page, tried.outcome, attempt.ran)
        return attempt

    def _after_write(self, writer: Attempt, place: Place) -> None:
        task = writer.task
        self._writers.setdefault(subject_of(task), writer)
        writes = self._writes[place.now] = self._writes.get(task.place.now, 0) + 1
        readers = (each for each in self._close.values() if each.task.role == task.role and each.reads_from(writer))
        for reader in list(readers)[:_MOST_REPEATS] if writes <= _MOST_WRITES else ():
            # The same write again tells little, and one of a value that the code speaks of tells most.
            is_meant = task.key in self.ranking.about or self.ranking.unlikely.get(task.key, NEAR) < 0.7
            is_same = subject_of(task) == subject_of(reader.task)
            unlikely = (0.1 if is_meant and task.variant else 0.7) + 0.8 * (writes - 1) + 0.5 * is_same
            self._follow_ups.repeat(unlikely, reader.task, task, place)
        if writes == 1 and subject_of(task) in self._close:
            self._follow_ups.undo(task, writer.tried, writer.ran.own, place)
        if writer.rows:  # No page links to the record that a direct request has made.
            self._follow_ups.add_routes(place, replace(self._leads.records, rows=writer.rows), "after", task.words)

    def _note_feeders(self) -> None:
        for subject, writer in self._writers.items():
            if subject not in self.ranking.feeders and any(each.reads_from(writer) for each in self._close.values()):
                self.ranking.feeders.add(subject)
                self._follow_ups.vary(writer.task, writer.tried, writer.ran.own)

    def learn(self, attempt: Attempt, *, is_hit: bool) -> bool:
        """`is_hit`: it ran a changed line. Returns whether it came nearer to the sought lines."""
        task, ran, ranking, subject = attempt.task, attempt.ran.own, self.ranking, subject_of(attempt.task)
        ranking.ran(task, attempt.tried.after.url, ran, is_hit=is_hit)
        close = [
            each for each in ranking.distances.run_in(ran) if ranking.scaled(ranking.distances.distances[each]) < _CLOSE
        ]
        lines = {(each.file, line) for each in close for line in each.lines & ran[each.file]}
        is_nearer = not lines <= self._covered
        self._covered |= lines
        if (is_hit or close) and not task.user and (subject not in self._close or is_nearer):
            self._close[subject] = attempt
            self._follow_ups.vary(task, attempt.tried, ran)
        self._follow_ups.reshape(task, attempt.tried, ran)
        if attempt.place and not task.user:
            self._after_write(attempt, attempt.place)
        self._note_feeders()
        ranking.tried(task, came_nearer=is_nearer)
        return is_nearer

    async def go_on_from(self, journey: Journey, urls: list[str]) -> None:
        """From the end of a flow that has just been played, and from the pages on its way."""
        walker = self.side.walker
        start, now = Place.before(journey.entry, walker.url), await walker.checkpoint()
        end = replace(start, journey=journey, kept_journey=journey, base=now, now=now, has_inserted=True)
        for url in urls:
            self._follow_ups.visit(0, start, url, "flow")
            self._follow_ups.visit(0.5, replace(end, url=joined(walker.url, url)), url, "flow", "after", *journey.names)

    def next_priority(self) -> tuple[float, ...] | None:
        """Its first number is an `Aim`."""
        walker = self.side.walker
        return min(self._leads.frontier.worth_doing(walker.at, walker.environment.id).values(), default=None)

    async def step(self) -> Attempt | None:
        """None if the task could not be done."""
        walker, self._trier.last = self.side.walker, None
        if walker.tab.timeline.closed:
            await self.side.open_tab()
        if task := self._leads.frontier.next(walker.at, walker.environment.id):
            try:
                async with asyncio.timeout(_TRY_SECONDS):
                    await self.search.do(self._trier, task)
            except TimeoutError:
                await self.side.open_tab()
            if not self._trier.last:
                self.ranking.tried(task, came_nearer=False)
        return self._trier.last
