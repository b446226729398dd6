"""Vetoes, doubts and warnings that come from requests."""

from collections import Counter
from collections.abc import Iterator

from reticle._origins import origin_of
from reticle.host.answers.base import Word
from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.clauses.net import NetClause
from reticle.host.engine.findings.base import SUCCEEDED, Finding, Tier, excused, veto_by
from reticle.host.engine.findings.declared import (
    advice_to_declare,
    declares_body,
    declaring,
    expects_message,
    is_declared_failure,
)
from reticle.host.engine.findings.detours import detour_findings
from reticle.host.engine.findings.retries import has_succeeded, is_accepted, progress_of, retries_of, was_made_good
from reticle.host.protocol.events import Request, Saved
from reticle.host.timeline.outcomes import word_on
from reticle.host.timeline.requests import (
    body_excerpt,
    describe,
    has_failed,
    ignored_by,
    is_first_party,
    is_write,
    may_be_mislabelled,
)
from reticle.host.timeline.story import Seen, Story

_DONE = "the write was done"


def _tier_of_failure(seen: Seen[Request], story: Story) -> Tier:
    """The answer to a retry may be among what was lost."""
    is_open = story.gap_in("net") and any(retry.is_open for retry in retries_of(seen.event, story))
    return "doubt" if is_open else veto_by(seen)


def _tier_of_refused_read(seen: Seen[Request], story: Story) -> Tier:
    """It is a doubt where it is what the action asked for: not a picture, a new page's own start-up, or a look
    around beside a write that went through."""
    request = seen.event
    if request.is_script:
        return "doubt"
    if request.initiator == "document":
        return "doubt" if story.holds_action and request.url == story.page.url.partition("#")[0] else "warning"
    is_asked = request.initiator != "resource" and request.origin == seen.action and not request.from_poll
    has_written = any(is_write(each.event) and has_succeeded(each.event, story) for each in story.own(Request))
    return "doubt" if is_asked and not has_written else "warning"


def _failure(seen: Seen[Request], story: Story, first_party: bool) -> Finding:
    request = seen.event
    named, body = describe(request, story), body_excerpt(request, story)
    if excuse := ignored_by(request.url, story):
        return excused(named, excuse)
    # The browser hides the status of another origin's image or script.
    unreadable = request.initiator == "resource" and origin_of(request.url) != origin_of(story.page.url)
    if not first_party or (unreadable and request.error):
        return Finding("warning", "third-party-failed", SUCCEEDED, named)
    if request.error or (request.status or 0) >= 500:
        return Finding(_tier_of_failure(seen, story), "request-failed", SUCCEEDED, named, body)
    advised = "; ".join(filter(None, [body, advice_to_declare(request)]))
    if is_write(request):
        return Finding("doubt", "write-refused", SUCCEEDED, named, advised)
    tier = _tier_of_refused_read(seen, story)
    return Finding(tier, "read-refused", SUCCEEDED, named, advised if tier == "doubt" else body)


def _accepted(request: Request, story: Story, required: list[Clause]) -> Iterator[Finding]:
    named, progress = describe(request, story), progress_of(request, story)
    if progress.says == "failed" and not expects_message(progress.message, required):
        counter = f"the work that {named} accepted has failed"
        yield Finding("doubt", "failure-in-ok-response", _DONE, counter, story.redactor.quote(progress.message))
    elif progress.says == "pending" and not any(clause.status == 202 for clause in declaring(request, required)):
        yield Finding("doubt", "write-pending", _DONE, named, f"it was only accepted; {advice_to_declare(request)}")


def _reported(seen: Seen[Request], word: Word, story: Story) -> Iterator[Finding]:
    request = seen.event
    named, message = describe(request, story), story.redactor.quote(word.message)
    if word.says == "partial":
        yield Finding("warning", "partial-failure", SUCCEEDED, f"{named} was not done in full", message)
    elif word.says == "failed":
        tier = _tier_of_failure(seen, story)
        yield Finding(tier, "failure-in-ok-response", SUCCEEDED, f"{named} reports a failure", message)
    else:
        tier = "doubt" if is_write(request) else _tier_of_refused_read(seen, story)
        advised = f"{message}; if this is expected, name that message in a `text` clause or in `bodyContains`"
        yield Finding(tier, "failure-in-ok-response", SUCCEEDED, f"{named} seems to report a failure", advised)


def _answered(seen: Seen[Request], story: Story, required: list[Clause]) -> Iterator[Finding]:
    request, word = seen.event, word_on(seen.event, story)
    yield from detour_findings(seen, story, required)
    if is_accepted(request, story):
        yield from _accepted(request, story, required)
    if word.says == "pending" and not request.from_poll:
        counter = f"the outcome of {describe(request, story)} has not come"
        yield Finding("doubt", "write-pending", _DONE, counter, "raise timeout_ms to wait for it")
    is_expected = declares_body(request, required) or expects_message(word.message, required)
    if word.says not in ("fine", "pending") and not is_expected and not was_made_good(request, story):
        yield from _reported(seen, word, story)


def _duplicates(writes: list[Seen[Request]], story: Story, expecting: list[NetClause]) -> Iterator[Finding]:
    def identity(seen: Seen[Request]) -> tuple[object, ...]:
        return seen.action, seen.event.method, seen.event.url, seen.event.request_body

    comparable = [
        seen
        for seen in writes
        if seen.event.request_body is not None and not seen.event.request_cut and not seen.event.from_poll
    ]
    times = Counter(map(identity, comparable))
    for key, seen in {identity(seen): seen for seen in comparable}.items():
        is_expected = any(clause.addresses(seen.event) for clause in expecting)
        if times[key] > 1 and not is_expected:
            counter = f"{describe(seen.event, story)} was sent {times[key]} times"
            yield Finding(
                "doubt",
                "duplicate-request",
                "the write happened once",
                counter,
                "if this is expected, give its `net` clause a `count`, or `repeatable: true`",
            )


def _broken_downloads(story: Story) -> Iterator[Finding]:
    """One may break off after its request was answered well."""
    if not any(has_failed(seen.event) for seen in story.own(Request) if seen.event.initiator == "resource"):
        for seen in (seen for seen in story.own(Saved) if seen.event.error):
            counter = f"the download of {story.redactor.quote(seen.event.filename)} failed"
            yield Finding(veto_by(seen), "request-failed", SUCCEEDED, counter)


def _is_awaited_read(seen: Seen[Request], story: Story) -> bool:
    """A page load, or the read that shows what a write did. Any other may be a long poll."""
    request = seen.event
    if request.initiator == "document":
        return True
    writes = (each.event for each in story.own(Request) if is_write(each.event) and not each.event.is_open)
    is_refetch = seen.cause == "caused" and any(each.began_at <= request.at for each in writes)
    return is_refetch and request.initiator in ("fetch", "xhr") and not (request.from_poll or request.cut_off)


def request_findings(predicate: Clause, story: Story, required: list[Clause]) -> Iterator[Finding]:
    succeeded = []
    for seen in story.requests:
        request = seen.event
        first_party = is_first_party(request, story, predicate.names)
        failed = has_failed(request) and not is_declared_failure(request, required)
        if seen.cause == "ambient":
            is_suspect = first_party and may_be_mislabelled(seen, story)
            if is_suspect and (failed or word_on(request, story).says == "failed"):
                why = "it was not traced to this action, but may have carried its work"
                yield Finding("doubt", "ambient-write-failed", SUCCEEDED, describe(request, story), why)
        elif failed and not was_made_good(request, story):
            yield _failure(seen, story, first_party)
        elif first_party and is_write(request) and request.is_open and not request.from_poll:
            yield Finding("doubt", "write-pending", _DONE, describe(request, story), "raise timeout_ms to wait for it")
        elif first_party and request.type == "net.pending" and _is_awaited_read(seen, story):
            yield Finding("doubt", "work-pending", SUCCEEDED, describe(request, story), "raise timeout_ms")
        elif first_party and request.ok:
            yield from _answered(seen, story, required)
            if is_write(request) and has_succeeded(request, story):
                succeeded.append(seen)
        elif (excuse := ignored_by(request.url, story)) and word_on(request, story).says in ("failed", "suspect"):
            yield excused(f"{describe(request, story)} reports a failure", excuse)
    counted = [each for each in required if isinstance(each, NetClause) and each.count]
    repeatable = [each for top in required for each in top.walk() if isinstance(each, NetClause) and each.repeatable]
    yield from _duplicates(succeeded, story, counted + repeatable)
    yield from _broken_downloads(story)
