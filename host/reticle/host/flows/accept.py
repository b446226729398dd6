"""Writes a flow's footprint, from replays that pass."""

from dataclasses import dataclass, field, replace

from reticle.host.errors import Json, ToolError, compact
from reticle.host.flows.model import Flow
from reticle.host.flows.results import Played
from reticle.host.flows.runner import Runner
from reticle.host.flows.variables import fresh_unique
from reticle.host.footprints.compare import compare
from reticle.host.footprints.merge import merge
from reticle.host.footprints.model import Footprint, NewerFormat, as_text
from reticle.host.footprints.store import FootprintStore

MOST_RECORDINGS = 6


def _refused(played: Played, nth: int) -> Json:
    why = played.unverifiable or played.what_changed
    decision = played.decision() or {}
    return {
        "flow": played.flow.name,
        "status": "refused",
        "because": f"it passed once, and then did not: {why}" if nth else why,
        **compact(whereInSource=decision.get("whereInSource")),
    }


def _accepted_before(store: FootprintStore, name: str) -> Footprint | None:
    try:
        return store.load(name)
    except ToolError as error:
        if isinstance(error.__cause__, NewerFormat):
            raise
        store.set_aside(name)
        return None


def recorders(runner: Runner) -> list[Runner]:
    """One for each recording, with a `{{unique}}` and logins of its own, so that what follows from those shows."""
    return [replace(runner, footprints="record", unique=fresh_unique()) for _ in range(MOST_RECORDINGS)]


async def _play_elsewhere(runner: Runner, flow: Flow) -> Played:
    """On a second stage, so that what differs only between processes shows: an id, an address, a random value."""
    async with runner.pool.borrow():
        played = await runner.play(flow)
    is_unable = played.could_not_run and played.could_not_run.code == "stage_failed"
    return await runner.play(flow) if is_unable else played


async def accept(
    runners: list[Runner], flow: Flow, passed: dict[str, Played] | None = None, *, is_warm: bool = False
) -> Json:
    """It is recorded until a recording brings nothing new. That one goes into `passed`.

    `is_warm`: the stage has done the same before, so one recording there will do.
    """
    elsewhere = 1 if is_warm else 2
    store, recordings, merged = FootprintStore(runners[0].project), list[Footprint](), Footprint()
    await runners[0].pool.keep_data()
    for nth, runner in enumerate(runners):
        must_move = nth == elsewhere and runner.pool is runners[0].pool
        played = await (_play_elsewhere(runner, flow) if must_move else runner.play(flow))
        if not played.passed or played.footprint is None:
            if runner.warm_page:
                continue
            return _refused(played, len(recordings))
        seen = played.footprint
        if nth == 1 and recordings and runners[0].warm_page and compare(merged, seen):
            recordings.clear()  # One in a used tab counts only where a new tab does the same.
        is_steady = bool(recordings) and nth >= elsewhere and not compare(merged, seen)
        merged = merge(merged, seen) if recordings else seen
        recordings.append(seen)
        if is_steady:
            if passed is not None:
                passed[flow.name] = played
            break
    else:
        varying = [each.to_json() for each in compare(recordings[-2], recordings[-1])][:10]
        because = f"it did something else in each of {MOST_RECORDINGS} replays; name that in `footprint.ignore`"
        return {"flow": flow.name, "status": "refused", "because": because, "changes": varying}
    result = {"flow": flow.name, "file": store.shown(flow.name)}
    try:
        old = _accepted_before(store, flow.name)
        was_older = old is not None and old.upgrade()
        if old is not None and not any(compare(old, each) for each in recordings):
            if old.has_dates != merged.has_dates:
                store.save(flow.name, merged)
            elif was_older:
                store.save(flow.name, old)
            return result | {"status": "unchanged"}
        store.save(flow.name, merged)
    except ToolError as error:
        return {"flow": flow.name, "status": "refused", "because": error.explained, "code": error.code}
    if old is None:
        return result | {"status": "new", "footprint": as_text(merged).splitlines()[2:]}
    changes = next(filter(None, (compare(old, each) for each in reversed(recordings))))
    return result | {"status": "changed", "changes": [each.to_json() for each in changes]}


@dataclass
class FlowProver:
    """Replays new flows before they are kept. Where footprints hold, it writes theirs too."""

    runner: Runner
    resets_first: bool
    passed: dict[str, Played] = field(default_factory=dict)
    """By name, the replay that matched a new footprint."""
    is_warm: bool = True
    """The flows were found on the stages that replay them."""

    def __post_init__(self) -> None:
        self._recorders = recorders(self.runner)

    async def why_not(self, flow: Flow, runners: list[Runner] | None = None) -> str | None:
        if self.runner.pool.is_disposable:
            result = await accept(runners or self._recorders, flow, self.passed, is_warm=self.is_warm)
            if result.get("code") == "write_failed":
                raise ToolError("write_failed", result["because"], "No flow can be kept until then.")
            return str(result["because"]) if result["status"] == "refused" else None
        played = await (self.runner.play_afresh if self.resets_first else self.runner.play)(flow)
        return None if played.passed else played.unverifiable or played.what_changed
