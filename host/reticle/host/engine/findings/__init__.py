"""Everything that a story holds against a pass, whatever the predicate says."""

from collections.abc import Iterator, Sequence

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.findings.alarms import alarm_findings
from reticle.host.engine.findings.base import Finding
from reticle.host.engine.findings.credit import credit_findings
from reticle.host.engine.findings.page import error_findings, route_findings, socket_findings, stream_findings
from reticle.host.engine.findings.requests import request_findings
from reticle.host.engine.findings.server import server_findings
from reticle.host.engine.findings.stage import with_refusals
from reticle.host.engine.outcome import Outcome
from reticle.host.protocol.vocabulary import FAILURES
from reticle.host.timeline.story import Story

_MAX_OF_A_KIND = 3


def _hidden_failures(story: Story) -> Iterator[Finding]:
    """What was not seen might have vetoed the pass."""
    for gap in story.gaps:
        if not set(FAILURES).isdisjoint(gap.hides):
            yield Finding("doubt", "evidence-lost", "nothing failed", gap.words)


def find(predicate: Clause, story: Story, outcome: Outcome, declared: Sequence[Clause] = ()) -> list[Finding]:
    """`declared` is what earlier steps in this window expected."""
    required = [clause for each in [predicate, *declared] for clause in each.required()]
    found = [
        *server_findings(story, required),
        *request_findings(predicate, story, required),
        *error_findings(story, required),
        *stream_findings(story),
        *socket_findings(story, required),
        *alarm_findings(story, required),
        *route_findings(story),
        *_hidden_failures(story),
    ]
    if outcome.passed and outcome.undone:
        found.append(
            Finding(
                "doubt", "transient", "the result stays on the page", f"{outcome.undone} was shown, then taken away"
            )
        )
    if outcome.passed and (jobs := {work.kind for work in story.page.pending if work.is_own_job}):
        counter = (
            "the page has not been hydrated yet"
            if "hydration" in jobs
            else "the browser is still at work that the action awaits"
        )
        found.append(Finding("doubt", "work-pending", "the action ran to its end", counter, "raise timeout_ms"))
    if outcome.passed:
        found += credit_findings(predicate, story)
    kept: list[Finding] = []
    for finding in sorted(
        dict.fromkeys(with_refusals(found, story)), key=lambda each: ("veto", "doubt", "warning").index(each.tier)
    ):
        if sum(each.kind == finding.kind for each in kept) < _MAX_OF_A_KIND:
            kept.append(finding)
    return kept
