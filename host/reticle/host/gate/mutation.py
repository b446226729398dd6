"""Whether the flows that ran a changed line would notice a fault in it."""

from collections import Counter
from dataclasses import dataclass, field

from reticle.host.errors import Json
from reticle.host.flows.mutate import PER_LINE, MutationTrial, described
from reticle.host.flows.results import Played
from reticle.host.gate.judge import Judgement
from reticle.host.lines.evidence import has_any
from reticle.host.lines.mutants import Mutant, chosen, mutants_in

_MOST_MUTANTS = 60


@dataclass
class Mutated:
    survivors: list[Json] = field(default_factory=list)
    outcomes: Counter[str] = field(default_factory=Counter)
    not_tried: int = 0

    @property
    def tried(self) -> int:
        return self.outcomes.total()

    def counts(self) -> Json:
        return {name: self.outcomes[name] for name in ("killed", "survived", "inconclusive")} | {
            "notTried": self.not_tried
        }


def _witnesses(mutant: Mutant, statement: range, passed: list[Played]) -> list[Played]:
    """The flows that ran its statement, the quickest first. Any may show a fault that ran at start-up."""
    ran = [each for each in passed if each.ran and has_any(each.ran.own, mutant.file, statement)]
    at_start = [each for each in passed if each.ran and has_any(each.ran.start_up, mutant.file, statement)]
    return sorted(ran or at_start, key=lambda each: each.duration_ms)


async def mutate_change(judgement: Judgement, trial: MutationTrial) -> Mutated:
    """A flow that fails as it is would seem to kill every mutant, so the suite must have passed."""
    suite, change, result = judgement.suite, judgement.impact.change, Mutated()
    if not suite or suite.status != "pass":
        return result
    witnesses: dict[Mutant, list[Played]] = {}
    for path, statements in judgement.unrun.proved.items():
        for mutant in mutants_in(path, change.now(path) or b"", {line for each in statements for line in each}):
            statement = next((each for each in statements if mutant.line in each), range(0))
            witnesses[mutant] = _witnesses(mutant, statement, suite.played)
    mutants = chosen([each for each, flows in witnesses.items() if flows], PER_LINE)
    tried, result.not_tried = mutants[:_MOST_MUTANTS], len(mutants[_MOST_MUTANTS:])
    for mutant in tried:
        outcome = await trial.outcome(mutant, [each.flow for each in witnesses[mutant]], len(tried))
        result.outcomes[outcome] += 1
        result.survivors += [described(mutant)] if outcome == "survived" else []
    return result
