"""Plays each flow on a stage, from the same data. What the flows that it needs have built is kept, and put back."""

import asyncio
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from reticle.host.browser.mocks import Rules
from reticle.host.errors import Json
from reticle.host.flows.model import Flow
from reticle.host.flows.results import Played
from reticle.host.flows.runner import Chain, Runner, require_passed
from reticle.host.flows.variables import fresh_unique
from reticle.host.footprints.compare import compare
from reticle.host.footprints.ignoring import Ignoring
from reticle.host.footprints.model import Footprint
from reticle.host.footprints.store import FootprintStore
from reticle.host.lines.code import Code, code_now
from reticle.host.lines.store import LineStore
from reticle.host.stage.stages import Stages, Tenancy

if TYPE_CHECKING:
    from reticle.host.stage.stage import Scene, Stage

Order = tuple[str, ...]


@dataclass
class _Built:
    scene: "Scene"
    played: dict[str, Played]


@dataclass(kw_only=True)
class StagedRunner(Runner):
    stages: Stages
    tenancy: Tenancy
    path: str = "/"
    footprints: Literal["compare", "record", "leave"] = "leave"
    unique: str = field(default_factory=fresh_unique)
    """One will do, since no flow meets another's records."""
    _built: dict[tuple[str, Order], _Built] = field(default_factory=dict)
    _code: asyncio.Task[Code] | None = None
    _failed: dict[str, Played] = field(default_factory=dict)

    async def reset(self) -> None:
        """The `reset` command is for a server of the developer's own, and would reset their data."""

    def _order(self, needs: list[str]) -> Order:
        """All that these flows need and they themselves, each once."""
        return tuple(
            dict.fromkeys(each for name in needs for each in (*self._order(self.store.load(name).needs), name))
        )

    async def _play_on(self, stage: "Stage", played: Played, faults: Rules, before: dict[str, Played]) -> None:
        played.unique, stage.calls.rules, stage.calls.hits = self.unique, [*faults, *self.mocks], 0
        state = self._state_after([before[name] for name in played.flow.needs])
        self._code = self._code or asyncio.create_task(code_now(self.project, stage.stamps))
        code = await asyncio.shield(self._code)
        await self._play_leased(played, stage.url + self.path[1:], faults, state, stage)
        played.mock_hits += stage.calls.hits
        if played.status == "ok":
            stage.check()
        if stage.records_lines and not faults and not self.mocks and self.path == "/":
            await asyncio.to_thread(
                LineStore(self.project).keep, played.flow.name, played.flow.digest, played.ran, code, stage.stamps
            )

    async def _keep(self, stage: "Stage", played: dict[str, Played]) -> None:
        if scene := await stage.save():
            self._built[stage.id, tuple(played)] = _Built(scene, dict(played))

    async def _build(self, stage: "Stage", needs: list[str]) -> dict[str, Played]:
        order = self._order(needs)
        for failed in filter(None, map(self._failed.get, order)):
            require_passed(failed)
        self.needed.update(order)
        starts = (self._built.get((stage.id, order[:length])) for length in range(len(order), 0, -1))
        built = next(filter(None, starts), None)
        done = dict(built.played) if await stage.reset(built.scene if built else None) and built else {}
        for name in order[len(done) :]:
            await self._play_on(stage, played := Played(self.store.load(name)), (), done)
            self._failed |= {name: played} if played.status != "ok" else {}
            done[name] = require_passed(played)
            await self._keep(stage, done)
        return done

    async def set_scene(self, stage: "Stage", needs: list[str]) -> Json | None:
        """For a recording. Returns the browser's state after the flows that it needs."""
        self._require(Flow(version=1, name="the-recording", created_at=0, steps=[], needs=needs))
        done = await self._build(stage, needs)
        return self._state_after([done[name] for name in needs])

    def _accepted(self, flow: Flow) -> Footprint | None:
        stored = FootprintStore(self.project).load(flow.name) if self.footprints == "compare" else None
        for section in (stored or {}).values():
            section.lines = Ignoring(self.settings.footprint.ignore).apply(section.lines)
        return stored

    async def _compare(self, stage: "Stage", played: Played, accepted: Footprint, seen: Footprint) -> None:
        played.changes = compare(accepted, seen)
        if not played.changes or not all(each.may_be_timing for each in played.changes):
            return
        again = Played(played.flow, is_traced=True)
        await self._play_on(stage, again, (), await self._build(stage, played.flow.needs))
        if again.footprint is not None and not compare(accepted, again.footprint):
            counter = f"a second replay matched; in the first, {played.what_changed}"
            played.changes, played.remarks = [], [{"kind": "footprint-unsteady", "counter": counter}]

    async def _play(self, played: Played, faults: Rules, chain: Chain | None) -> None:
        self._require(played.flow)
        accepted = self._accepted(played.flow)
        played.is_traced = accepted is not None or self.footprints == "record"
        async with self.stages.borrowed(self.tenancy) as stage:
            done = await self._build(stage, played.flow.needs)
            await self._play_on(stage, played, faults, done)
            if played.browser_state and not faults:
                await self._keep(stage, done | {played.flow.name: played})
            if accepted is not None and played.footprint is not None:
                await self._compare(stage, played, accepted, played.footprint)
        if played.status != "ok" and not faults:
            LineStore(self.project).forget(played.flow.name)  # No edit may pass over a flow that fails.
