"""Looks for a short while, on the working tree alone, for journeys that run lines which no flow has run."""

import asyncio
from collections.abc import Collection

from reticle.host.clock import now_ms
from reticle.host.crawl.places import Journey
from reticle.host.crawl.resuming import load_progress
from reticle.host.diff.diff import observer_for
from reticle.host.diff.directed_search import DirectedSearch
from reticle.host.diff.goals import Goals
from reticle.host.diff.known_flows import KnownFlows
from reticle.host.diff.ranking import Aim
from reticle.host.diff.saving import why_not_a_flow
from reticle.host.diff.side import opened_side
from reticle.host.flows.runner import Runner
from reticle.host.lines.evidence import has_any

_MOST_MISSES = 8
"""Tries in a row that come no nearer."""


async def journeys_to(
    runner: Runner, goals: Goals, places: Collection[tuple[str, int]], seconds: float
) -> dict[tuple[str, int], Journey]:
    """For each `(file, line)` that one was found for. Only a journey that could be saved as a flow counts."""
    found: dict[tuple[str, int], Journey] = {}
    edits = {
        place: each
        for place in places
        for each in goals.edits
        if each.side == "work" and each.file == place[0] and place[1] in each.lines
    }
    code = goals.sides["work"].code
    if all(map(code.is_dead, goals.definitions("work", list(edits.values())))):
        return found
    async with opened_side("work", runner, observer_for(runner, goals)) as side:
        flows = await asyncio.to_thread(KnownFlows, runner)
        directed = await DirectedSearch.on(side, goals, load_progress(runner.project, None), makes_users=True)
        directed.observes = False
        await directed.aim_at(list(edits.values()))
        for entry in (*flows.logins(), flows.guest):
            directed.enter(entry)
        deadline, misses = now_ms() + 1000 * seconds, 0
        while (
            directed.ranking.knows_a_way
            and misses < _MOST_MISSES
            and now_ms() < deadline
            and found.keys() != edits.keys()
        ):
            if not (priority := directed.next_priority()) or priority[0] == Aim.ANYWHERE:
                break
            misses += priority[0] != Aim.LOGIN
            if attempt := await directed.step():
                ran = [place for place, edit in edits.items() if has_any(attempt.ran.own, edit.file, edit.lines)]
                misses *= not directed.learn(attempt, is_hit=bool(ran))
                if not why_not_a_flow(attempt.tried.journey):
                    found = dict.fromkeys(ran, attempt.tried.journey) | found
                await directed.aim_at([edit for place, edit in edits.items() if place not in found])
    return found
