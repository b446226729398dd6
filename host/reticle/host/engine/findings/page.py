"""Vetoes, doubts and warnings that come from the page's own code."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.clauses.console import ConsoleClause
from reticle.host.engine.findings.base import Finding, excused, veto_by
from reticle.host.engine.findings.declared import expects_message
from reticle.host.protocol.events import DomChange, Log, RouteChange, StorageChange, Stream
from reticle.host.timeline.outcomes import conversations
from reticle.host.timeline.requests import ignored_by, short_url
from reticle.host.timeline.story import Story


def error_findings(story: Story, required: list[Clause]) -> Iterator[Finding]:
    expected = [clause for clause in required if isinstance(clause, ConsoleClause) and not clause.absent]
    for seen in story.own(Log):
        log = seen.event
        if log.level != "error" or any(clause.fits(log) and (clause.level or clause.contains) for clause in expected):
            continue
        message = story.redactor.quote(log.message)
        if log.type == "error.uncaught" and "NotAllowedError" in log.message and not story.is_driven:
            yield Finding(
                "doubt",
                "uncaught-error",
                "the page's code ran to its end",
                message,
                "this needs real input: use reticle_lease",
            )
        elif log.type == "error.uncaught" and (excuse := ignored_by(log.source or "", story)):
            yield excused(message, excuse)
        elif log.type == "error.uncaught":
            place = f"{short_url(log.source, story)}:{log.line}" if log.source else ""
            yield Finding(veto_by(seen), "uncaught-error", "the page's code ran to its end", message, place)
        else:
            yield Finding("warning", "console-error", "nothing went wrong", message)
    for change in story.own(StorageChange):
        if change.event.type == "storage.abort":
            counter = f"the IndexedDB write to {change.event.key} was aborted"
            yield Finding(
                veto_by(change), "storage-write-aborted", "the write was kept", counter, change.event.message or ""
            )


def route_findings(story: Story) -> Iterator[Finding]:
    moves = [seen.event for seen in story.own(RouteChange) if urlsplit(seen.event.previous).path != seen.event.pathname]
    same_view = not story.loaded_a_page and not story.own(DomChange)
    if moves and not story.navigating and (story.page.blank or same_view):
        counter = (
            f"the route became {moves[-1].pathname}, and the view is {'blank' if story.page.blank else 'unchanged'}"
        )
        yield Finding("doubt", "route-rendered-nothing", "a new view was shown", counter)


def socket_findings(story: Story, required: list[Clause]) -> Iterator[Finding]:
    claim = "the server did its work"
    for asker, word in conversations(story):
        line, message = short_url(asker.event.url.partition("?")[0], story), story.redactor.quote(word.message)
        if word.says == "pending" and not asker.event.from_poll:
            yield Finding("doubt", "write-pending", claim, f"the answer on {line} has not come", "raise timeout_ms")
        elif word.says in ("failed", "suspect") and not expects_message(word.message, required):
            tier = veto_by(asker) if word.says == "failed" else "doubt"
            yield Finding(tier, "failure-on-socket", claim, f"the answer on {line} reports a failure", message)


def stream_findings(story: Story) -> Iterator[Finding]:
    streams = [seen.event for seen in story.own(Stream)]
    for stream in streams:
        reopened = any(each.direction == "open" and each.url == stream.url and each.t > stream.t for each in streams)
        if not stream.error or reopened:
            continue
        counter = f"the connection to {short_url(stream.url, story)} failed: {stream.error}"
        if excuse := ignored_by(stream.url, story):
            yield excused(counter, excuse)
        else:
            yield Finding("doubt", "connection-failed", "the action reached the server", counter)
