"""Keeps the journeys of a diff as flows, each once it has passed on the working tree."""

from dataclasses import replace

from reticle.host.crawl.keeping import Keeper
from reticle.host.crawl.places import Journey, Reach, StartingPoint
from reticle.host.diff.diff import Diff
from reticle.host.diff.journeys import request_of, subject_of
from reticle.host.errors import Json, compact

_SECONDS = 120


def why_not_a_flow(journey: Journey) -> str | None:
    if any(map(request_of, journey.steps)):
        return "no control sends that request, and a flow can only use controls"
    if not journey.is_sound:
        return "something fails on its way"
    return None if "expect" in journey.steps[-1].json else "its last step does nothing that a check could name"


def _worth_keeping(diff: Diff) -> dict[Journey, Reach]:
    """Those that were the first to run a line of the working tree's, and those that show a difference."""
    reach: dict[Journey, Reach] = {
        journey: frozenset((each.source, "edit") for each in edits) for journey, edits in diff.reaching.items()
    }
    for finding in diff.findings.found:
        journey = finding.comparison.journey
        reach[journey] = reach.get(journey, frozenset()) | {(finding.subject, finding.contrasts[0].key)}
    return reach


async def save_journeys(diff: Diff) -> Json:
    runner, journeys, refused = diff.runners["work"], list[Journey](), list[Json]()
    had = {name.lower() for name in runner.store.files()}
    # A login that is saved already is needed by its name, and not saved again.
    entries = {each: StartingPoint(each.role, flow=each.flow) if each.flow else each for each in diff.entries}
    for journey, reach in _worth_keeping(diff).items():
        if journey.names[0].lower() in had and not journey.seconds:
            continue  # It came from that flow.
        if why := why_not_a_flow(journey):
            refused.append({"flow": journey.names[0] or subject_of(journey.steps[-1:], "the app"), "reason": why})
        else:
            journeys.append(replace(journey, entry=entries[journey.entry], reach=reach))
    note = await runner.pool.keep_data() if journeys else None
    keeper = Keeper(runner, runner.unique, frozenset(), diff.say)
    await keeper.keep(journeys, diff.entries[0], 1, lambda: _SECONDS)
    return {"savedFlows": keeper.saved, **compact(notKept=[*refused, *keeper.not_kept], note=keeper.saved and note)}
