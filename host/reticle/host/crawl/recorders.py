"""Replays a crawl's new flows on its stages in turn, so that each is busy and logs in only once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace

from reticle.host.browser.browsers import Actor
from reticle.host.environment import Environment, EnvironmentPool, Isolation
from reticle.host.flows.accept import MOST_RECORDINGS
from reticle.host.flows.runner import Runner
from reticle.host.flows.variables import fresh_unique


@dataclass
class _OneStage:
    """Lends a stage that is held already, to one borrower at a time."""

    pool: EnvironmentPool
    environment: Environment
    is_disposable = True
    _lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def isolation(self) -> Isolation | None:
        return self.pool.isolation

    async def prepare(self) -> None:
        await self.pool.prepare()

    async def keep_data(self) -> str | None:
        return await self.pool.keep_data()

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator[Environment]:
        async with self._lock:
            yield self.environment


def halves(stages: list[Environment]) -> tuple[list[Environment], list[Environment]]:
    """Each flow is recorded on one stage of either."""
    ordered = sorted(stages, key=lambda each: each.id)
    return ordered[::2], ordered[1::2]


@dataclass
class Recorders:
    runner: Runner
    _pools: dict[str, _OneStage] = field(default_factory=dict)
    _runners: dict[tuple[str, int], Runner] = field(default_factory=dict)

    def _on(self, stage: Environment, nth: int) -> Runner:
        """The lines of a flow are those of its last replay, so its first needs none."""
        if (stage.id, nth) not in self._runners:
            pool = self._pools.setdefault(stage.id, _OneStage(self.runner.pool, stage))
            own = replace(self.runner, pool=pool, footprints="record", unique=fresh_unique(), keeps_lines=bool(nth))
            self._runners[stage.id, nth] = own
        return self._runners[stage.id, nth]

    async def across(self, stages: list[Environment], lane: int, tabs: AsyncExitStack) -> list[Runner] | None:
        """One for each recording of a flow, on two stages by turns. None if there is only one."""
        if len(stages) < 2:
            return None
        pair = [half[lane % len(half)] for half in halves(stages)]
        runners = [self._on(pair[nth % 2], nth) for nth in range(MOST_RECORDINGS)]
        if not (first := runners[0]).warm_page or first.warm_page.tab.timeline.closed:
            first.warm_page = await tabs.enter_async_context(first.browsers.opened(pair[0], first.env, Actor()))
        return runners
