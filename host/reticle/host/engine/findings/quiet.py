"""Failures that the language, the database or the framework knew of, and the page did not."""

import re
from collections.abc import Iterator

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.clauses.db import DbClause
from reticle.host.engine.findings.base import Finding, Tier
from reticle.host.engine.findings.declared import expects_message
from reticle.host.engine.outcome import allows_none
from reticle.host.engine.row_report import is_bookkeeping, table_name
from reticle.host.protocol.events import Request
from reticle.host.protocol.server import Caught, Lapse, Nature
from reticle.host.timeline.requests import is_write
from reticle.host.timeline.sql import writes_of
from reticle.host.timeline.story import Served, Story

_DID_ITS_WORK = "the server did its work"
_CAUGHT_BY_NAME: dict[Nature, Tier] = {"bad statement": "doubt", "failed work": "warning"}
_GARBAGE = re.compile(
    r"\[object Object\]|<[\w.<> ]+ at 0x[\da-f]+>|<(bound method|coroutine object) |^(undefined|NaN)$"
    r"|\b(Dear|Hello|Hi),? (None|undefined|null)\b|/(None|undefined)(/|$|\s)"
)
_UNFILLED = re.compile(r"\{\{ ?[a-z_][\w.]* ?\}\}|\{[a-z_]\w*(\.\w+)+\}")


def caught_words(caught: Caught, story: Story) -> str:
    raised = f"{caught.type}: {story.redactor.quote(caught.message, limit=120)}"
    raised += f", raised at {caught.source or 'a library'}"
    if caught.caught_at:
        return f"{raised} and caught at {caught.caught_at}"
    return f"{raised} in work whose result nobody took" if caught.by == "nobody" else raised


def tier_of_caught(caught: Caught) -> Tier | None:
    """None for one that the code plainly expects."""
    nature = caught.nature
    if caught.by == "nobody" and nature != "network":
        return "doubt"
    if caught.is_deliberate or nature in ("network", "refusal"):
        return None
    if caught.by == "name":
        return None if caught.only_asks else _CAUGHT_BY_NAME.get(nature)
    if nature in ("defect", "bad statement"):
        return "doubt"
    if caught.only_asks or nature == "missing module":
        return None
    return "warning" if nature == "other" else "doubt"


def _swallowed(served: Served, story: Story, required: list[Clause]) -> Iterator[Finding]:
    told = {(each.type, each.source) for each in served.handled.exceptions if each.severe}
    for caught in served.handled.caught:
        tier = tier_of_caught(caught)
        if tier and (caught.type, caught.source) not in told and not expects_message(caught.message, required):
            advice = "if this is expected, catch it by its name" if caught.by == "blanket" and caught.caught_at else ""
            counter = f"the server swallowed {caught_words(caught, story)}"
            yield Finding(
                tier, "exception-swallowed", _DID_ITS_WORK, counter, advice, caught.source or caught.caught_at
            )


def _lapse(lapse: Lapse, story: Story) -> Finding:
    what, place = story.redactor.quote(lapse.what), f"at {lapse.source or 'a library'}"
    if lapse.sort == "never awaited":
        counter = f"{what}() was called with no `await`, so it never ran"
        return Finding("doubt", "never-awaited", _DID_ITS_WORK, counter, place, lapse.source)
    if lapse.sort == "undefined variable":
        counter = f"a template shows the variable `{what}`, which is not defined"
        return Finding("warning", "undefined-variable", "the app shows real values", counter, place, lapse.source)
    return Finding("warning", "command-failed", _DID_ITS_WORK, f"the command {what}", place, lapse.source)


def _changed_nothing(served: Served, required: list[Clause]) -> Iterator[Finding]:
    event = served.request.event
    if (isinstance(event, Request) and not is_write(event)) or not any(each.rows == 0 for each in served.handled.sql):
        return
    writes = [each for each in writes_of(served.handled) if not is_bookkeeping(each.table)]
    unwanted = [each for each in required if isinstance(each, DbClause) and allows_none(each.wanted)]
    if writes and all(each.rows == 0 for each in writes) and not any(each.addresses(writes[0]) for each in unwanted):
        counter = f"the only write, {writes[0]}, " + ("failed" if writes[0].statement.failed else "changed no row")
        yield Finding("warning", "write-changed-nothing", "the write was kept", counter, "", writes[0].source)


def _garbage(units: list[Served], story: Story) -> Iterator[Finding]:
    places: list[tuple[str, str | None, re.Match[str] | None]] = [
        (f"the mail to {', '.join(mail.to)}", mail.source, _GARBAGE.search(text) or _UNFILLED.search(text))
        for served in units
        for mail in served.handled.mail
        for text in (mail.subject, *(mail.bodies or ()))
    ]
    places += [
        (f"{table_name(group.table.table)}.{column}", group.source, _GARBAGE.search(value))
        for group in story.rows.changed
        for change in group.own[:20]
        for column, value in (change.new or {}).items()
        if isinstance(value, str) and (not change.old or column in change.changed)
    ]
    for place, source, found in places:
        if found:
            counter = f'{place} holds "{story.redactor.quote(found[0].strip())}"'
            yield Finding(
                "warning", "garbage-stored", "the app keeps real values", counter, f"at {source or 'a library'}", source
            )


def quiet_findings(units: list[Served], story: Story, required: list[Clause]) -> Iterator[Finding]:
    for served in units:
        yield from _swallowed(served, story, required)
        yield from (_lapse(each, story) for each in served.handled.lapses)
        yield from _changed_nothing(served, required)
    yield from _garbage(units, story)
