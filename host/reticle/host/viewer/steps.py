"""One step as the viewer shows it."""

import json

from reticle.host.engine.report import headline
from reticle.host.protocol.viewer import StepView
from reticle.host.session.verify import Verdict
from reticle.host.timeline.requests import is_first_party
from reticle.host.timeline.story import Story
from reticle.host.viewer.waterfall import waterfall

_NO_SERVER = "The server: views, SQL, jobs, calls and mail."
_OFF_STAGE = "Use a stage, or start the app with `reticle run`."
_ON_STAGE = "No Python or Node server answered these requests."


def _sight(story: Story, verdict: Verdict | None) -> tuple[list[str], list[str]]:
    """What was seen, and what was not."""
    is_asked = any(is_first_party(seen.event, story) for seen in story.requests if story.counts(seen))
    has_rows = bool(story.rows.readings) and not story.rows.unread
    unseen = [gap.words for gap in story.gaps]
    unseen += [f"{each.words} had not ended; {each.advice}" for each in story.awaited]
    if verdict:
        unseen += filter(None, [verdict.case.outcome.gap])
        unseen += [f"{each.words} was still pending" for each in verdict.case.outstanding]
    if is_asked and not story.units():
        unseen.append(f"{_NO_SERVER} {_ON_STAGE if story.is_staged else _OFF_STAGE}")
    if is_asked and story.rows.unread:
        unseen.append(f"Rows: {story.rows.unread}")
    tables = (table for reading in story.rows.readings for table in reading.tables)
    unseen += [f"The table {each.table}: {each.unread}" for each in tables if each.unread]
    watched = dict.fromkeys(name for process in story.processes for name in process.watched)
    seen = ["The page and its requests", *([f"The server ({', '.join(watched)})"] if story.units() else [])]
    return seen + ["The rows"] * (has_rows and is_asked), list(dict.fromkeys(unseen))


def step_view(
    key: str, kind: str, title: str, story: Story, began: float, verdict: Verdict | None, control: str | None
) -> StepView:
    masked, (seen, unseen) = story.redactor.text, _sight(story, verdict)
    view = StepView(
        key=key,
        title=masked(title),
        status="done",
        reason="It has no check of its own, and nothing that it caused failed.",
        control=control,
        entries=waterfall(story, kind, title.removeprefix(f"{kind} "), began, control),
        seen=seen,
        unseen=list(map(masked, unseen)),
    )
    if verdict:
        case, decision = verdict.case, verdict.decision
        view.status = decision.verified
        view.reason = masked(f"Proved: {headline(case)}" if verdict.is_yes else decision.because)
        view.check = json.dumps(story.redactor.scrub(case.predicate.to_json()), ensure_ascii=False)
        view.warnings = [masked(f"{each.kind}: {each}") for each in case.findings if each.tier == "warning"]
    return view
