"""Keeps what a crawl reached as flows: the journeys that bring the most for their time, each once it has passed."""

import asyncio
import heapq
import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from reticle.host.crawl.places import Journey, Reach, StartingPoint
from reticle.host.crawl.recorders import Recorders, halves
from reticle.host.errors import Json, compact
from reticle.host.flows.accept import FlowProver
from reticle.host.flows.model import VERSION, Flow
from reticle.host.flows.runner import Runner
from reticle.host.flows.secret_variables import SecretVariables
from reticle.host.flows.suite import select
from reticle.host.lines.kinds import kind_of

LABEL = "crawl"
_CODE = ("python", "script")
_TAB_SECONDS = 0.3
_OVERTIME_SECONDS = 3
_PROOF_COST = 3
"""Beside finding a journey, until it has been measured: two replays or three, each in a new tab."""


def _gain(reach: Reach, covered: set[tuple[str, object]]) -> float:
    """A template has many lines for the little that it decides."""
    return sum(0.1 if isinstance(line, int) and kind_of(file) not in _CODE else 1 for file, line in reach - covered)


def _weight(journey: Journey) -> float:
    """A bug in a write harms data. Of two journeys that run the same, the ordinary one says more."""
    return (4 if journey.ends_in_a_write else 1) / (3 if journey.has_edge_input else 1)


def smallest_set(journeys: Iterable[Journey], had: Reach) -> dict[Journey, float]:
    """In turn the one that brings the most for its time, with how much. Then those go that later ones made needless."""
    covered, chosen = set(had), dict[Journey, float]()
    by_length = enumerate(sorted(journeys, key=lambda each: len(each.steps)))
    waiting = [(-float("inf"), number, each) for number, each in by_length]
    while waiting:
        _, number, journey = heapq.heappop(waiting)
        worth = (gain := _gain(journey.reach, covered)) * _weight(journey) / (journey.seconds + _TAB_SECONDS)
        if gain and waiting and (-worth, number) > waiting[0][:2]:
            heapq.heappush(waiting, (-worth, number, journey))
        elif gain:
            chosen[journey] = gain
            covered |= journey.reach
    times = Counter(each for journey in chosen for each in journey.reach - had)
    for journey in list(reversed(chosen)):
        if all(times[each] > 1 for each in journey.reach - had):
            times.subtract(journey.reach - had)
            del chosen[journey]
    return chosen


def flow_of(journey: Journey, name: str, secrets: SecretVariables) -> Flow:
    steps: list[Json] = secrets.substitute([each.json for each in journey.steps])
    start = steps.pop(0)["args"]["url"] if journey.steps[0].has_trouble and steps[1:] else None
    head = {"version": VERSION, "name": name, "createdAt": round(time.time() * 1000), "labels": [LABEL]}
    # The intent may name a mailed link, whose token a replay must not ask for.
    intent = secrets.substitute(secrets.redactor.text(journey.intent))
    more = compact(intent=intent, startPath=start, needs=journey.entry.flow and [journey.entry.flow])
    return Flow.model_validate(head | more | {"steps": steps})


def moves_of(flow: Flow) -> str:
    """What it does, whatever it checks."""
    return repr(
        [(step.anchor and step.anchor.locator(), step.action, step.args) for step in flow.leaves()]
        + [flow.start_path, *flow.needs]
    )


@dataclass
class Keeper:
    runner: Runner
    unique: str
    had: Reach
    """What the flows reach, the new ones included."""
    say: Callable[[str], None]
    saved: list[str] = field(default_factory=list)
    not_kept: list[Json] = field(default_factory=list)
    _settled: set[Journey] = field(default_factory=set)
    _logins: dict[StartingPoint, asyncio.Task[None]] = field(default_factory=dict)
    _names: set[str] = field(default_factory=set)
    _estimated: float = 0
    _took: float = 0

    def __post_init__(self) -> None:
        self.prover = FlowProver(self.runner, resets_first=False)
        self._recorders = Recorders(self.runner)
        self._known = {moves_of(flow): flow.name for flow in select(self.runner.store).flows}
        self._names = {name.lower() for name in self.runner.store.files()}

    def worth_keeping(self, journeys: Iterable[Journey]) -> dict[Journey, float]:
        return smallest_set((each for each in journeys if each not in self._settled), self.had)

    def seconds_for(self, journey: Journey) -> float:
        """To prove it, by how long the others took."""
        return (journey.seconds + _TAB_SECONDS) * (self._took + _PROOF_COST * 10) / (self._estimated + 10)

    def _free_name(self, journey: Journey) -> str:
        numbered = (f"{journey.names[0]}-{number}" for number in itertools.count(2))
        self._names.add(
            name := next(each for each in itertools.chain(journey.names, numbered) if each not in self._names)
        )
        return name

    async def _keep(self, journey: Journey, recorders: list[Runner] | None) -> str | None:
        """Returns the flow's name."""
        self._settled.add(journey)
        secrets = SecretVariables(self.unique, self.runner.redactor, self.runner.env)
        flow = flow_of(journey, journey.names[0], secrets)
        if not (name := self._known.get(moves_of(flow))):
            flow = flow.model_copy(update={"name": (name := self._free_name(journey))})
            self.say(f"replaying {name}")
            began, why = time.monotonic(), await self.prover.why_not(flow, recorders)
            self._estimated += journey.seconds + _TAB_SECONDS
            self._took += time.monotonic() - began
            if why:
                self.not_kept.append({"flow": name, "reason": why})
                self._names.discard(name)
                return None
            self.runner.store.save(flow)
            self.saved.append(name)
        self.had |= journey.reach
        return name

    async def _keep_login(self, entry: StartingPoint, recorders: list[Runner] | None) -> None:
        async def keep(journey: Journey) -> None:
            entry.flow = await self._keep(journey, recorders)

        if entry.journey:
            self._logins[entry] = self._logins.get(entry) or asyncio.create_task(keep(entry.journey))
            await self._logins[entry]

    async def keep(
        self, journeys: list[Journey], login: StartingPoint, at_once: int, seconds_left: Callable[[], float]
    ) -> None:
        """The login, and as many journeys as there is time for. Where one does not pass, another may reach the same."""
        waiting = list(self.worth_keeping(journeys))

        async def in_turn(recorders: list[Runner] | None) -> None:
            while journey := next((each for each in waiting if self.seconds_for(each) < seconds_left()), None):
                waiting.remove(journey)
                await self._keep_login(journey.entry, recorders)
                if journey.entry.journey and not journey.entry.flow:
                    self._settled.add(journey)
                elif not journey.reach <= self.had:
                    try:
                        async with asyncio.timeout(seconds_left() + _OVERTIME_SECONDS):
                            name = await self._keep(journey, recorders)
                        waiting[:] = waiting if name else self.worth_keeping(journeys)
                    except TimeoutError:
                        self._settled.discard(journey)

        async with AsyncExitStack() as stack:
            held = [await stack.enter_async_context(self.runner.pool.borrow()) for _ in range(at_once) if at_once > 1]
            lanes = [await self._recorders.across(held, lane, stack) for lane in range(at_once)]
            # What the search has left in the app's memory, such as a rate limit's count, is gone at the next replay.
            restarts = [asyncio.create_task(each.restart()) for each in halves(held)[1] if waiting]
            tasks: list[asyncio.Task[None]] = []
            try:
                await self._keep_login(login, lanes[0])
                tasks += [asyncio.create_task(in_turn(each)) for each in lanes]
                await asyncio.gather(*tasks)
            finally:
                for each in (*tasks, *self._logins.values()):
                    each.cancel()
                await asyncio.gather(*tasks, *restarts, return_exceptions=True)
