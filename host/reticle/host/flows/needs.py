"""Plays the flows that a flow needs, no more often than its environment makes necessary."""

from dataclasses import dataclass, field
from typing import Protocol

from reticle.host.environment import Environment, Snapshot
from reticle.host.errors import ToolError
from reticle.host.flows.model import Flow
from reticle.host.flows.results import Played
from reticle.host.flows.store import FlowStore
from reticle.host.flows.variables import fresh_unique, uses_unique

PlayedByName = dict[str, Played]
_Order = tuple[str, ...]


@dataclass
class Chain:
    """A flow and those that it needs. They go on with each other's records, so they share one `{{unique}}`."""

    unique: str = field(default_factory=fresh_unique)
    played: PlayedByName = field(default_factory=dict)


class NeedsRunner(Protocol):
    store: FlowStore
    needed: set[str]
    unique: str

    async def play_on(self, environment: Environment, played: Played, before: PlayedByName) -> None: ...

    async def play_in_chain(self, flow: Flow, chain: Chain) -> Played: ...

    async def play_once(self, flow: Flow) -> Played: ...

    def forget(self, name: str) -> None: ...


def require_passed(needed: Played) -> Played:
    if needed.status != "ok":
        problem = f"The flow {needed.flow.name!r}, which it needs, did not pass: {needed.what_changed}"
        raise ToolError("flow_setup_failed", problem, "Fix that flow first; this one was not run.")
    return needed


@dataclass
class SharedNeeds:
    """Where data stays. A login is played once for all flows, and what makes records once for each chain."""

    runner: NeedsRunner

    def unique_for(self, chain: Chain | None) -> str:
        return chain.unique if chain else fresh_unique()

    def _makes_records(self, flow: Flow) -> bool:
        needed = map(self.runner.store.load, flow.prerequisites)
        return uses_unique(flow.to_json()) or any(map(self._makes_records, needed))

    async def _play(self, needed: Flow, chain: Chain | None) -> Played:
        if not (chain and self._makes_records(needed)):
            return await self.runner.play_once(needed)
        if needed.name not in chain.played:
            chain.played[needed.name] = await self.runner.play_in_chain(needed, chain)
        return chain.played[needed.name]

    async def meet(self, _environment: Environment, names: list[str], chain: Chain | None) -> PlayedByName:
        done = PlayedByName()
        for name in names:
            needed = self.runner.store.load(name)
            if needed.name not in self.runner.needed:
                self.runner.needed.add(needed.name)
                self.runner.forget(needed.name)  # Its browser state was not kept.
            done[name] = require_passed(await self._play(needed, chain))
        return done

    async def keep(self, _environment: Environment, _played: PlayedByName) -> None:
        """What the flows built is still there."""


@dataclass
class RestoredNeeds:
    """Where data can be put back. Each flow starts from the same data, and what its needs built is saved."""

    runner: NeedsRunner
    _built: dict[tuple[str, _Order], tuple[Snapshot, PlayedByName]] = field(default_factory=dict)
    _failed: PlayedByName = field(default_factory=dict)

    def unique_for(self, _chain: Chain | None) -> str:
        """One will do, since no flow meets another's records."""
        return self.runner.unique

    def _order(self, names: list[str]) -> _Order:
        """All that these flows need and they themselves, each once."""
        load = self.runner.store.load
        return tuple(dict.fromkeys(each for name in names for each in (*self._order(load(name).prerequisites), name)))

    async def meet(self, environment: Environment, names: list[str], _chain: Chain | None) -> PlayedByName:
        order = self._order(names)
        for failed in filter(None, map(self._failed.get, order)):
            require_passed(failed)
        self.runner.needed.update(order)
        starts = (self._built.get((environment.id, order[:length])) for length in range(len(order), 0, -1))
        snapshot, built = next(filter(None, starts), (None, PlayedByName()))
        done = dict(built) if await environment.reset(snapshot) else {}
        for name in order[len(done) :]:
            played = Played(self.runner.store.load(name), unique=self.runner.unique)
            await self.runner.play_on(environment, played, done)
            if played.status != "ok":
                self._failed[name] = played
            done[name] = require_passed(played)
            await self.keep(environment, done)
        return done

    async def keep(self, environment: Environment, played: PlayedByName) -> None:
        if snapshot := await environment.save():
            self._built[environment.id, tuple(played)] = snapshot, dict(played)
