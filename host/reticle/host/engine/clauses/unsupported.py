"""Stands for a check in another tool's flow that cannot be judged here, so that it is never dropped."""

from typing import Any

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.outcome import Outcome, inconclusive
from reticle.host.timeline.story import Story


class UnsupportedClause(Clause):
    check: Any
    why: str

    def evaluate(self, story: Story, negated: bool = False) -> Outcome:
        return inconclusive(f"a check cannot be honoured, so the flow proves nothing: {self.why}")
