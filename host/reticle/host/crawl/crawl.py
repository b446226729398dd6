"""One crawl, from its first page to its flows, within its time."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from random import Random

from reticle.host.clock import now_ms
from reticle.host.crawl.crashes import shorten
from reticle.host.crawl.frontier import Frontier
from reticle.host.crawl.keeping import Keeper
from reticle.host.crawl.leads import Leads
from reticle.host.crawl.parameters import Records
from reticle.host.crawl.permissions import CrawlPermissions
from reticle.host.crawl.places import StartingPoint
from reticle.host.crawl.priorities import ROLES, Priorities, Tier
from reticle.host.crawl.result import forms_of, pages_of, result_of
from reticle.host.crawl.resuming import Progress, Stamps, load_progress, save_progress
from reticle.host.crawl.scouting.scout import Scout
from reticle.host.crawl.scouting.scouting import Scouting, is_worth_scouting
from reticle.host.crawl.search import Search
from reticle.host.crawl.shapes import Shapes, file_of
from reticle.host.crawl.tasks import Rank, Task
from reticle.host.crawl.view_lines import ViewLines
from reticle.host.crawl.walker import Walker
from reticle.host.crawl.workers import Phase, Worker, Workers
from reticle.host.environment import Environment
from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.results import Played
from reticle.host.flows.runner import Runner
from reticle.host.flows.suite import select
from reticle.host.flows.variables import fresh_unique
from reticle.host.lines.not_yet_run import run_by_flows
from reticle.host.lines.ran import Lines, union
from reticle.host.rows.samples import newest_rows

_CRASH_SECONDS = 2
_SEARCHES_AT_LEAST = 0.4
_SEARCHES_WHAT_IS_NEW = 0.6
"""Of the time that is left. The second holds while forms are unsent or routes have never run."""
_LOGS_IN_WITHIN, _SCOUTS_UNTIL = 0.15, 0.38
"""Of the time after the app's start, where scouts go ahead."""
_PROVES_WHAT_SCOUTS_FOUND = 0.65
"""Of the time after the scouts. Retracing takes a third as long again."""
_KEEPS_AT_LEAST = 0.97
"""Of what it has reached. The rest is not worth an earlier end to the search."""
_SECONDS_FOR_A_ROUND = 6
_PROGRESS_MS = 3000


@dataclass(frozen=True)
class CrawlOptions:
    seconds: float
    seed: int
    login: str | None
    submit_forms: bool
    excluded: tuple[str, ...] = ()


@dataclass
class Crawl:
    runner: Runner
    options: CrawlOptions
    progress: Callable[[Json], None]
    _began: float = field(default_factory=now_ms)
    _said_at: float = 0
    _needed: float = 0
    """Seconds to finish what the search has found."""
    _scouting: Scouting | None = None

    def __post_init__(self) -> None:
        runner, login = self.runner, self.options.login
        is_resumed = runner.pool.is_disposable and runner.path == "/"
        self._earlier = load_progress(runner.project, login) if is_resumed else None
        runner.unique = self._unique = (self._earlier and self._earlier.unique) or fresh_unique()
        member = StartingPoint("member", flow=login) if login else None
        self.workers = Workers(runner, self._unique, StartingPoint("guest"), member)
        had = frozenset((file, line) for file, own in self._run_by_flows().items() for line in own)
        self._keeper = Keeper(runner, self._unique, had, self._say)

    @property
    def proved(self) -> dict[str, Played]:
        """The last replay of each flow that it saved."""
        return {name: each for name, each in self._keeper.prover.passed.items() if name in self._keeper.saved}

    def _run_by_flows(self) -> Lines:
        names = [flow.name for flow in select(self.runner.store).flows] if self.runner.pool.is_disposable else []
        return run_by_flows(self.runner.project, names)

    def _left(self) -> float:
        return self.options.seconds - (now_ms() - self._began) / 1000

    def _say(self, message: str) -> None:
        total = self.options.seconds
        self.progress({"done": round(total - self._left()), "total": round(total), "message": message, "unit": "s"})

    def _seconds_to_finish(self, search: Search) -> float:
        chosen = self._keeper.worth_keeping(search.journeys)
        seconds, lacking = 0.0, sum(chosen.values()) * _KEEPS_AT_LEAST
        for journey, gain in chosen.items():
            seconds += self._keeper.seconds_for(journey) if lacking > 0 else 0
            lacking -= gain
        unrepeated = sum(each.repeats is None for each in search.crashes.values())
        return seconds / self.workers.used + _CRASH_SECONDS * unrepeated

    def _with_scouts(self, search: Search) -> list[Search]:
        return [search, self._scouting.search] if self._scouting else [search]

    def _after_a_try(self, search: Search) -> None:
        if now_ms() - self._said_at > _PROGRESS_MS:
            self._said_at, self._needed = now_ms(), self._seconds_to_finish(search)
            searches = self._with_scouts(search)
            counts = f"pages: {len(pages_of(searches))}, forms: {forms_of(searches)[0]}, crashes: {len(search.crashes)}"
            self._say(f"{counts}, left to try: {sum(len(each.leads.frontier.waiting) for each in searches)}")

    def _search_from(
        self, earlier: Progress, leads_with: Callable[[Frontier, Priorities], Leads], on: Environment
    ) -> Search:
        priorities = Priorities(
            ViewLines(on.code, self._run_by_flows()),
            earlier={key for key, _ in earlier.still_done(on.stamps)},
            repeats_earlier=earlier.stamps != on.stamps,
        )
        leads = leads_with(Frontier(priorities.of, Random(self.options.seed).random), priorities)
        leads.forms |= earlier.forms

        def resume(entry: StartingPoint) -> None:
            for task in earlier.tasks_of(entry, leads.url):
                if not leads.permissions.excludes(task.url):
                    leads.add(leads.aimed(task, task.url) if task.url else task)

        return Search(leads, resume, sent_forms=set(earlier.sent_forms))

    async def _new_search(self, walker: Walker) -> Search:
        runner, environment, earlier = self.runner, walker.environment, self._earlier or Progress()
        await walker.restore(await walker.start_of(self.workers.guest))
        # An app's routes are known once it has served.
        await walker.outcome((await walker.go({"url": walker.url})).since)
        on_stage = environment.is_disposable
        shapes = Shapes(await walker.tab.agents.routes_on(environment.id) if on_stage else [])
        has_parameters = any(each.parameters for each in shapes.routes)
        records = Records(runner.redactor, await newest_rows(environment.databases) if has_parameters else {})
        permissions = CrawlPermissions(
            on_stage, on_stage or self.options.submit_forms, walker.player.confirm_dangerous,
            destroys_others=on_stage and walker.tab.is_sealed,
            danger_words=tuple(runner.settings.danger_words), excluded=self.options.excluded,
        )  # fmt: skip

        def leads_with(frontier: Frontier, priorities: Priorities) -> Leads:
            makes_users = on_stage and not self.options.login
            return Leads(frontier, priorities, shapes, records, walker.url, permissions, makes_users)

        search = self._search_from(earlier, leads_with, environment)
        for entry in filter(None, (self.workers.member, self.workers.guest)):
            search.enter(entry, [walker.url])
        if is_worth_scouting(search.leads):
            self._scouting = Scouting(self._search_from(earlier.scouts or Progress(), leads_with, environment), search)
        return search

    def _until(self, share: float) -> Callable[[], float]:
        """The seconds that are left of this share of the time that there is now."""
        kept_back = self._left() * (1 - share)
        return lambda: self._left() - kept_back

    def _phases_ahead(self, scouting: Scouting) -> list[Phase]:
        for_scouts = self._until(_SCOUTS_UNTIL)

        def hand_over() -> None:
            seconds = self._left() * self.workers.used * _PROVES_WHAT_SCOUTS_FOUND
            scouting.hand_over(self._keeper.had, seconds, self._keeper.seconds_for)

        return [
            Phase(scouting.browsers, self._until(_LOGS_IN_WITHIN), Tier.LOGIN, on_end=scouting.begin),
            Phase(scouting.search, lambda: 0 if scouting.has_run_dry else for_scouts(), Tier.MORE, Scout, hand_over),
        ]

    async def _search(self, worker: Worker, search: Search) -> None:
        at_start, priorities, scouting = self._left(), search.leads.priorities, self._scouting
        self._said_at = self._needed = 0

        def seconds_left() -> float:
            if not search.found_new:  # The app's start may have taken the whole budget.
                return float("inf")
            share = _SEARCHES_WHAT_IS_NEW if priorities.is_finding_new else _SEARCHES_AT_LEAST
            return self._left() - min(self._needed, at_start * (1 - share))

        ahead = self._phases_ahead(scouting) if scouting and not scouting.search.entries else []
        phases = [*ahead, Phase(search, seconds_left)]
        await self.workers.search(worker, phases, lambda: self._after_a_try(search))
        deadline = now_ms() + 1000 * max(self._left(), 0) / 4
        for crash in search.crashes.values() if worker.walker.environment.is_disposable else ():
            if crash.repeats is None:
                self._say(f"repeating the crash at {crash.source or crash.url}")
                await shorten(crash, self.workers.guest, worker.walker, search.leads.shapes, deadline)

    def _progress_of(self, search: Search, earlier: Progress, stamps: Stamps, unfinished: list[Task]) -> Progress:
        """A crash is looked for first, or the next crawl would pass."""
        frontier, leads = search.leads.frontier, search.leads
        unkept = map(search.journeys.__getitem__, self._keeper.worth_keeping(search.journeys))
        again = [replace(each, rank=Rank.START) for each in search.crashed]
        again += [replace(each, rank=Rank.NEW_FORM) for each in unkept]
        for role in (each for each in ROLES if each not in search.entries):  # This crawl did not log them in.
            again += earlier.tasks_of(StartingPoint(role), leads.url)
        undone = {each.key_with_role for each in again}
        done = dict(earlier.still_done(stamps)) | {
            key: task.route and file_of(task.route) for key, task in frontier.done.items() if not task.scouted
        }
        progress = Progress(
            login=self.options.login, unique=self._unique, stamps=stamps,
            done=[each for each in done.items() if each[0] not in undone],
            forms=leads.forms, sent_forms=search.sent_forms,
        )  # fmt: skip
        progress.leave([*again, *search.left] if unfinished else [])
        return progress

    def _leave_the_rest(self, search: Search, earlier: Progress, stamps: Stamps, unfinished: list[Task]) -> None:
        progress = self._progress_of(search, earlier, stamps, unfinished)
        if self._scouting:
            progress.scouts = self._progress_of(self._scouting.search, earlier.scouts or Progress(), stamps, unfinished)
        save_progress(self.runner.project, progress)

    async def run(self) -> Json:
        search, data_note = None, await self.runner.pool.keep_data()
        while True:
            async with self.workers.one() as worker:
                environment = worker.walker.environment
                search = search or await self._new_search(worker.walker)
                await self._search(worker, search)
            if not search.pages and not search.crashes:
                raise ToolError(
                    "navigation_failed", f"The crawl found no page at {self.runner.url}.", "Give the path of one."
                )
            login = next(filter(None, map(search.entries.get, ROLES)))
            await self._keeper.keep(list(search.journeys), login, self.workers.used, self._left)
            if not search.left or self._left() < _SECONDS_FOR_A_ROUND:
                break
        searches = self._with_scouts(search)
        left = [task for each in searches for task in each.left]
        if self._earlier is not None:
            self._leave_the_rest(search, self._earlier, environment.stamps, left)
        by_flows = self._run_by_flows()
        ran = replace(
            environment.lines.ran, ever=union(*(each.leads.priorities.lines.ran for each in searches), by_flows)
        )
        seconds = round(self.options.seconds - self._left())
        result = result_of(searches, self._keeper, self.workers, environment, ran, by_flows, len(left), seconds)
        return result | compact(note=self._keeper.saved and data_note)
