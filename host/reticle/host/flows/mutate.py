"""Shows which faults a flow would miss, by putting each into a line that it runs. Only a stage's copy is edited."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from reticle.host.errors import Json, compact
from reticle.host.flows.model import Flow
from reticle.host.flows.results import Played
from reticle.host.flows.runner import Runner
from reticle.host.lines.code import read
from reticle.host.lines.kinds import is_beside_the_app
from reticle.host.lines.mutants import Mutant, chosen, mutants_in
from reticle.host.lines.store import LineStore

MOST_MUTANTS = 12
PER_LINE = 3
Outcome = Literal["killed", "survived", "inconclusive"]


def _outcome_of(played: Played) -> Outcome:
    """A flow that could not run, or could not tell, has noticed nothing and missed nothing."""
    if played.passed:
        return "survived"
    return "inconclusive" if played.could_not_run or played.status in ("ok", "unknown") else "killed"


@dataclass
class MutationTrial:
    runner_with: Callable[[dict[str, bytes]], Runner]
    """Its stage runs these texts in place of the project's files."""
    progress: Callable[[Json], None]
    _done: int = field(default=0, init=False)

    async def outcome(self, mutant: Mutant, flows: list[Flow], total: int) -> Outcome:
        """It is killed by the first flow that fails, and survives only if all pass."""
        runner, outcomes = self.runner_with({mutant.file: mutant.text}), set[Outcome]()
        for flow in flows:
            outcomes.add(_outcome_of(await runner.play(flow)))
            if "killed" in outcomes:
                break
        outcome: Outcome = (
            "killed" if "killed" in outcomes else "survived" if outcomes == {"survived"} else "inconclusive"
        )
        self._done += 1
        self.progress(
            {"done": self._done, "total": total, "message": f"{mutant.file}:{mutant.line} {outcome}: {mutant.change}"}
        )
        return outcome


def described(mutant: Mutant) -> Json:
    return {"source": f"{mutant.file}:{mutant.line}", "change": mutant.change}


def _own_mutants(runner: Runner, played: Played) -> list[Mutant]:
    """The lines that fewest other flows run come first, since they are what this one is for."""
    assert played.ran
    store, others = LineStore(runner.project), Counter[tuple[str, int]]()
    for entry in filter(None, (store.load(name) for name in runner.store.files() if name != played.flow.name)):
        others.update((file, line) for file, lines in entry.own.items() for line in lines)
    files = ((file, lines) for file, lines in sorted(played.ran.own.items()) if not is_beside_the_app(file))
    found = [each for file, lines in files for each in mutants_in(file, read(runner.project.root, file) or b"", lines)]
    return chosen(sorted(found, key=lambda each: (others[each.file, each.line], each.worth)), PER_LINE)


def _result(flow: Flow, outcome: str, because: str, targets: list[Json]) -> Json:
    return {"flow": flow.name, "outcome": outcome, "because": because, "targets": targets}


async def mutate(trial: MutationTrial, runner: Runner, flow: Flow, most: int) -> Json:
    healthy = await replace(runner, footprints="compare").play(flow)
    if healthy.could_not_run:
        raise healthy.could_not_run
    if not healthy.passed:
        return _result(
            flow, "inconclusive", f"it does not pass as it is: {healthy.unverifiable or healthy.what_changed}", []
        )
    if not (mutants := _own_mutants(runner, healthy) if healthy.ran else []):
        return _result(flow, "inconclusive", "it is not seen to run a line that a fault can be put into", [])
    tried = mutants[:most]
    outcomes = [await trial.outcome(each, [flow], len(tried)) for each in tried]
    targets = [
        {"target": f"{each.file}:{each.line}", "change": each.change, "outcome": outcome}
        for each, outcome in zip(tried, outcomes, strict=True)
    ]
    overall = "survived" if "survived" in outcomes else "killed" if set(outcomes) == {"killed"} else "inconclusive"
    survivors = [described(each) for each, outcome in zip(tried, outcomes, strict=True) if outcome == "survived"]
    because = f"it noticed {outcomes.count('killed')} of {len(tried)} faults in its lines"
    return _result(flow, overall, because, targets) | compact(survivors=survivors, notTried=len(mutants) - len(tried))
