"""The rule for flows from the TypeScript Reticle: a step may only look, if the flow proves a consequence somewhere."""

from dataclasses import dataclass, replace

from reticle.host.protocol.session import Acted
from reticle.host.session.verify import Verdict

PROVES_NOTHING = "each of its checks held before its step; add one for something that a step changes"


@dataclass
class Proof:
    is_found: bool = False

    def of_action(self, verdict: Verdict) -> Verdict:
        self.is_found |= verdict.is_yes
        return verdict.even_if_already_true()

    def of_steps(self, verdict: Verdict, before: Acted | None) -> None:
        """A check over several steps. With no readings from before them, only events are news."""
        case = verdict.case
        if before:
            self.is_found |= verdict.is_yes and bool(case.predicate.is_news(replace(case.story, acted=before)))
        else:
            self.is_found |= verdict.is_yes and not case.predicate.reads() and case.predicate.is_consequence
