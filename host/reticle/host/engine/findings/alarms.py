"""Doubts and warnings that come from what the page has newly shown."""

import html
from collections.abc import Iterator

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.findings.base import Finding
from reticle.host.engine.findings.declared import declares_body, is_declared_failure, wordings
from reticle.host.protocol.events import Alarm, Request
from reticle.host.timeline.requests import is_write
from reticle.host.timeline.story import Story

_CLAIM = "nothing went wrong"
_ERROR_NAMES = ("error", "exception", "traceback")


def _write_that_brought(alarm: Alarm, story: Story) -> Request | None:
    """The last write, if the message came in its HTML: the server's refusal, and not a script's own check."""
    writes = [seen.event for seen in story.requests if seen.cause != "ambient" and is_write(seen.event)]
    if not writes or writes[-1].started > alarm.t:
        return None
    write, first_words = writes[-1], " ".join(alarm.text.split()[:3])
    if write.initiator == "document":
        # Red text on the page that a redirect leads to may be there for everyone.
        is_same_page = write.status == 200 or (alarm.kind != "red" and alarm.text not in story.old_alarms)
        return write if is_same_page and story.loaded_a_page else None
    is_html = "html" in (write.content_type or "")
    return write if is_html and first_words in html.unescape(write.response_body or "") else None


def _finding(alarm: Alarm, story: Story, required: list[Clause]) -> Finding | None:
    text, sought = story.redactor.quote(alarm.text), wordings(required)
    quoted = [wording for wording in sought if wording in alarm.text.casefold()]
    if alarm.kind == "traceback":
        if any(name in wording for wording in quoted for name in _ERROR_NAMES):
            return None
        if quoted:
            return Finding(
                "doubt", "error-shown", "the text tells of a success", "it is shown inside a traceback", text
            )
        return Finding("warning", "error-shown", _CLAIM, "the page shows a traceback", text)
    if alarm.kind == "garbage":
        return Finding("warning", "garbage-shown", "the page shows real values", f'the page shows "{text}"')
    if alarm.kind in ("alert", "red") and alarm.text in story.old_alarms:
        return None
    about = f" for the field {story.redactor.quote(alarm.field)}" if alarm.field else ""
    write = _write_that_brought(alarm, story)
    if alarm.kind == "red" and (quoted or (story.loaded_a_page and not write)):
        return None
    is_refusal = write and not is_declared_failure(write, required) and not declares_body(write, required)
    counter = f'the page shows the error "{text}"{about}'
    if is_refusal:
        return Finding("doubt", "error-shown", _CLAIM, counter, "if this is expected, name it in a `text` clause")
    return Finding("warning", "error-shown", _CLAIM, counter)


def alarm_findings(story: Story, required: list[Clause]) -> Iterator[Finding]:
    alarms = [seen.event for seen in story.own(Alarm) if seen.event.kind != "password"]
    errors = [alarm.text.casefold() for alarm in alarms if alarm.kind in ("field", "alert")]
    # A check that names one of a form's errors expects it to be refused.
    expects_refusal = any(wording in error for wording in wordings(required) for error in errors)
    # The most exact first, since only a few of a kind are kept.
    for alarm in sorted(alarms, key=lambda alarm: not alarm.field):
        is_told = alarm.kind == "red" and any(alarm.text.casefold() in error for error in errors)
        if not is_told and not (expects_refusal and alarm.kind in ("field", "alert", "red")):
            yield from filter(None, [_finding(alarm, story, required)])
