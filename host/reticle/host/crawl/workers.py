"""Works off a search's tasks, on as many stages as there are cores, each with a tab of its own."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field

import psutil

from reticle.host.browser.browsers import Actor
from reticle.host.crawl.places import Checkpoint, StartingPoint
from reticle.host.crawl.priorities import Tier
from reticle.host.crawl.search import Search
from reticle.host.crawl.tries import TaskRunner
from reticle.host.crawl.walker import Walker
from reticle.host.environment import Environment
from reticle.host.errors import ToolError
from reticle.host.flows.player import Player
from reticle.host.flows.runner import Runner

_MOST_STAGES = 8
_WAITING_FOR_EACH_STAGE = 12
"""With fewer tasks than this, another stage would not earn its start."""
_TRY_SECONDS = 45
_OVERTIME_SECONDS = 5


def _cores() -> int:
    with suppress(AttributeError):  # macOS has no such limit.
        return len(psutil.Process().cpu_affinity())
    return psutil.cpu_count() or 1


@dataclass
class Worker:
    walker: Walker
    renew_tab: Callable[[], Awaitable[None]]


@dataclass
class Phase:
    """A stretch of time in which all stages work on one search."""

    search: Search
    seconds_left: Callable[[], float]
    last_tier: Tier = Tier.EARLIER
    walker_for: Callable[[Walker], Walker] = lambda walker: walker
    on_end: Callable[[], None] = lambda: None
    busy: int = 0
    is_over: bool = False


@dataclass
class Workers:
    runner: Runner
    unique: str
    guest: StartingPoint
    member: StartingPoint | None
    """Given if a flow was named to log in."""
    home: str = ""
    most: int = field(default_factory=lambda: min(_cores(), _MOST_STAGES))
    used: int = 1
    """How many stages have worked at once."""
    trouble: str | None = None
    _at_work: int = 0
    _changed: asyncio.Event = field(default_factory=asyncio.Event)

    async def _prepare_entries(self, environment: Environment) -> None:
        self.guest.checkpoints[environment.id] = Checkpoint(None, self.runner.storage_state, environment.id)
        if (member := self.member) and member.flow and environment.id not in member.checkpoints:
            state = await self.runner.set_up(environment, [member.flow])
            member.checkpoints[environment.id] = Checkpoint(await environment.save(), state, environment.id)

    @asynccontextmanager
    async def one(self) -> AsyncIterator[Worker]:
        runner = self.runner
        async with runner.pool.borrow() as environment, AsyncExitStack() as tabs:
            await self._prepare_entries(environment)
            opened = runner.browsers.opened
            page, url = (
                await tabs.enter_async_context(opened(environment, runner.env, Actor())),
                runner.address_in(environment),
            )
            self.home = self.home or url
            may_destroy = (environment.is_disposable and page.tab.is_sealed) or runner.confirm_dangerous
            player = Player(
                page.tab, url, runner.origins, may_destroy, runner.connect_ms, stays_on_origin=True, wants_anchors=True
            )
            walker = Walker(player, environment, self.unique, page, self.home)

            async def renew_tab() -> None:
                await tabs.aclose()
                walker.move_to(await tabs.enter_async_context(opened(environment, runner.env, Actor())))

            yield Worker(walker, renew_tab)

    async def _work_through(self, worker: Worker, phase: Phase, between: Callable[[], None]) -> None:
        walker, search, seconds_left = phase.walker_for(worker.walker), phase.search, phase.seconds_left
        trier, frontier = TaskRunner(walker, search.leads.shapes, self.runner.project), search.leads.frontier
        while not phase.is_over and seconds_left() > 0:
            if not (task := frontier.next(walker.at, walker.environment.id, phase.last_tier)):
                if not phase.busy:
                    return
                self._changed.clear()
                await self._changed.wait()
                continue
            phase.busy += 1
            try:
                if walker.tab.timeline.closed:
                    await worker.renew_tab()
                async with asyncio.timeout(min(_TRY_SECONDS, seconds_left() + _OVERTIME_SECONDS)):
                    await search.do(trier, task)
            except TimeoutError:
                if seconds_left() > 0:
                    frontier.skip(task, f"it took more than {_TRY_SECONDS} s", is_final=True)
                else:
                    frontier.put_back(task)
                walker.forget_checkpoint()
                await worker.renew_tab()
            finally:
                phase.busy -= 1
                self._changed.set()
            between()

    async def _work(self, worker: Worker, phases: list[Phase], between: Callable[[], None]) -> None:
        for phase in phases:
            await self._work_through(worker, phase, between)
            if not phase.is_over:
                phase.is_over = True
                phase.on_end()

    async def _help(self, first: Worker, phases: list[Phase], between: Callable[[], None]) -> None:
        async with AsyncExitStack() as stack:
            try:
                worker = await stack.enter_async_context(self.one())
            except ToolError as error:
                self.most, self.trouble = self.used, f"A further stage was of no use: {error.explained}"
                return
            if worker.walker.environment.is_sealed == first.walker.environment.is_sealed:
                self.used = max(self.used, self._at_work + 1)
                self._at_work += 1
                await self._work(worker, phases, between)

    async def search(self, first: Worker, phases: list[Phase], on_try: Callable[[], None]) -> None:
        """Each phase lasts until nothing is left to try, or no time."""
        helpers: list[asyncio.Task[None]] = []
        self._at_work = 1

        def between() -> None:
            on_try()
            waiting = max(len(each.search.leads.frontier.waiting) for each in phases)
            is_wanted = waiting > _WAITING_FOR_EACH_STAGE * (len(helpers) + 1)
            if is_wanted and first.walker.environment.is_disposable and len(helpers) + 1 < self.most:
                helpers.append(asyncio.create_task(self._help(first, phases, between)))

        try:
            await self._work(first, phases, between)
            await asyncio.gather(*helpers)
        finally:
            for each in helpers:
                each.cancel()
            await asyncio.gather(*helpers, return_exceptions=True)
