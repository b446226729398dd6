"""Clauses that are judged on the window's events."""

from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

from reticle.host.engine import requests
from reticle.host.engine.evidence import Evidence, Seen
from reticle.host.engine.gaps import gap_in
from reticle.host.engine.matching import matches
from reticle.host.engine.outcome import Outcome, amount, inconclusive, listing, tally
from reticle.host.engine.predicates import (
    AnimationClause,
    ConsoleClause,
    NetClause,
    RouteClause,
    SettledClause,
    SignalClause,
)
from reticle.host.protocol.events import Animation, Event, Log, Request, RouteChange, Signal

_ACTIVITY = ("net.pending", "net.request", "dom.batch", "document.ready")


def _is_traced(found: Sequence[Seen[Event]]) -> bool:
    return all(seen.cause == "caused" for seen in found)


def _could_decide(unsure: int, found: int, wanted: int | None) -> bool:
    """Whether the matches that cannot be checked could change the result."""
    return unsure > 0 and found <= (wanted or 0) and found + unsure >= (1 if wanted is None else wanted)


def judge_signal(clause: SignalClause, evidence: Evidence) -> Outcome:
    def is_named(signal: Signal) -> bool:
        return signal.name == clause.name if clause.name else not signal.name.startswith("reticle:")

    def fits(signal: Signal) -> bool:
        return not clause.has("data_matches") or matches(clause.data_matches, signal.payload, partial=True)

    def show(signal: Signal) -> str:
        return f"{signal.name} {evidence.redactor.quote(signal.payload, limit=120)}"

    signals = [seen for seen in evidence.of(Signal) if clause.ambient or evidence.counts(seen)]
    named = [seen for seen in signals if is_named(seen.event)]
    cut = [seen for seen in named if seen.event.cut and clause.has("data_matches")]
    sizes_matter = "length" in clause.key
    found = [seen for seen in named if fits(seen.event) and not (sizes_matter and seen in cut)]
    if _could_decide(sum(seen not in found for seen in cut), len(found), clause.count):
        return inconclusive("the signal's data was too large to record whole")
    elsewhere = [
        seen.event
        for seen in evidence.of(Signal)
        if not evidence.counts(seen) and is_named(seen.event) and fits(seen.event)
    ]
    wanted = f"signal {clause.name or ''}".strip()
    if clause.has("data_matches"):
        wanted += f" with data {evidence.redactor.quote(clause.data_matches)}"
    seen_instead = listing([show(seen.event) for seen in named or signals])
    return tally(
        len(found),
        clause.count,
        gap=gap_in(evidence, "signal"),
        cumulative=True,
        grade="signal",
        evidence={"name": found[0].event.name, "data": found[0].event.payload} if found else None,
        assertion="signal.count" if found else "signal.payload" if named else "signal.absent",
        expected=amount(clause.count, wanted),
        observed=f"saw {len(named or signals)}: {seen_instead}" if signals else "no signal was fired",
        ambient=show(elsewhere[0]) if elsewhere and not clause.ambient else None,
        traced=_is_traced(found),
    )


def _body_fits(
    body: str | None, cut: bool, contains: str | None, pattern: list[Any], parse: Callable[[str], Any]
) -> bool | None:
    """None where the body is needed, and was not recorded whole."""
    if contains is None and not pattern:
        return True
    if body is None:
        return None
    spellings = [body] if parse is requests.parse_body else [body, unquote(body.replace("+", " "))]
    if contains is not None and not any(contains in text for text in spellings):
        return None if cut else False
    if not pattern:
        return True
    return None if cut else matches(pattern[0], parse(body), partial=True)


def net_fits(clause: NetClause, request: Request) -> bool | None:
    if request.is_open or not requests.is_addressed(clause, request):
        return False
    if request.aborted and not (clause.count is not None and requests.is_write(request)):
        return False
    if request.status == 0 and (clause.status is not None or clause.ok is not None):
        return None  # A beacon or an opaque response has no status to read.
    if clause.status not in (None, request.status) or clause.ok not in (None, request.ok):
        return False
    if clause.status is None and clause.ok is None and clause.count is None and not request.ok:
        return False
    answer = [clause.body_matches] if clause.has("body_matches") else []
    sent = [clause.request_body_matches] if clause.has("request_body_matches") else []
    results = (
        _body_fits(request.response_body, request.response_cut, clause.body_contains, answer, requests.parse_body),
        _body_fits(
            request.request_body, request.request_cut, clause.request_body_contains, sent, requests.parse_request_body
        ),
    )
    return False if False in results else None if None in results else True


def _net_observed(clause: NetClause, calls: list[Request], evidence: Evidence) -> str:
    addressed = [call for call in calls if requests.is_addressed(clause, call)]
    if not addressed:
        others = listing([requests.describe(call, evidence) for call in calls])
        return f"saw only {others}" if calls else "no request was made"
    lines = []
    for call in addressed:
        line = requests.describe(call, evidence)
        if "requestBody" in clause.key:
            line += f", sent {evidence.redactor.quote(call.request_body or '')}"
        if call.response_body and ('"body' in clause.key or not call.ok):
            line += f": {requests.body_excerpt(call, evidence)}"
        lines.append(line)
    return f"saw {len(addressed)}: {listing(lines)}"


def judge_net(clause: NetClause, evidence: Evidence) -> Outcome:
    calls = [seen for seen in evidence.requests if clause.ambient or evidence.counts(seen)]
    fits = [net_fits(clause, seen.event) for seen in calls]
    found = [seen for seen, fit in zip(calls, fits, strict=True) if fit]
    if _could_decide(fits.count(None), len(found), clause.count):
        unsure = requests.describe(calls[fits.index(None)].event, evidence)
        return inconclusive(f"the status or body of {unsure} was not recorded whole")
    addressed = [seen.event for seen in calls if requests.is_addressed(clause, seen.event)]
    if clause.count == 0 and not found and (sent := next((call for call in addressed if call.is_open), None)):
        return inconclusive(f"{requests.describe(sent, evidence)} has not finished")
    elsewhere = [seen.event for seen in evidence.requests if not evidence.counts(seen) and net_fits(clause, seen.event)]
    rest = {
        key: value
        for key, value in clause.to_json().items()
        if key not in ("kind", "method", "urlContains", "count", "since")
    }
    wanted = f"{(clause.method or '').upper()} request to {clause.url_contains or 'any URL'}".strip()
    first = found[0].event if found else None
    return tally(
        len(found),
        clause.count,
        gap=gap_in(evidence, "net", "load"),
        cumulative=True,
        grade="net",
        evidence=first
        and {"method": first.method, "url": requests.short_url(first.url, evidence), "status": first.status},
        assertion="net.count" if found else "net.match" if addressed else "net.absent",
        expected=amount(clause.count, wanted + (f" with {evidence.redactor.quote(rest)}" if rest else "")),
        observed=_net_observed(clause, [seen.event for seen in calls], evidence),
        ambient=requests.describe(elsewhere[0], evidence) if elsewhere and not clause.ambient else None,
        traced=_is_traced(found),
    )


def route_of(url: str) -> str:
    address = urlsplit(url)
    return (
        address.path
        + (f"?{address.query}" if address.query else "")
        + (f"#{address.fragment}" if address.fragment else "")
    )


def route_fits(clause: RouteClause, url: str) -> bool:
    path_fits = clause.pathname is None or unquote(clause.pathname) == unquote(urlsplit(url).path)
    return path_fits and unquote(clause.contains or "") in unquote(route_of(url))


def judge_route(clause: RouteClause, evidence: Evidence) -> Outcome:
    changes = evidence.of(RouteChange)
    last = changes[-1] if changes else None
    url = last.event.to if last else evidence.page.url
    if evidence.navigating:
        return Outcome(False, assertion="route.pathname", expected="the next page", observed="it was still loading")
    fits = route_fits(clause, url) and bool(last or clause.pathname or clause.contains)
    by_another = last is not None and not any(evidence.counts(seen) for seen in changes)
    route = evidence.redactor.quote(route_of(url))
    return Outcome(
        fits and not by_another,
        evidence={"route": route} | ({} if last else {"decidedBy": "current-route"}),
        assertion="route.pathname" if clause.pathname else "route.contains",
        expected=f"the route {clause.pathname}"
        if clause.pathname
        else f"a route containing {clause.contains or 'a change'}",
        observed=f"the route is {route}",
        gap=None if fits else gap_in(evidence, "route"),
        ambient=f"a change of route to {route}" if fits and by_another else None,
        traced=last is None or last.cause == "caused",
    )


def console_fits(clause: ConsoleClause, log: Log) -> bool:
    level_fits = log.level == clause.level if clause.level else log.level in ("log", "warn", "error")
    return level_fits and (clause.contains or "") in log.message


def judge_console(clause: ConsoleClause, evidence: Evidence) -> Outcome:
    logs = [seen for seen in evidence.of(Log) if evidence.counts(seen)]
    found = [seen for seen in logs if console_fits(clause, seen.event)]
    levels = [clause.level] if clause.level else ["log", "warn", "error"]
    gap = gap_in(evidence, *(f"console.{level}" for level in levels), *(["error"] if "error" in levels else []))
    if clause.contains and any(seen.event.cut and seen.event.level in levels for seen in logs):
        gap = gap or "a console message was too long to record whole"
    lines = [f"{seen.event.level}: {evidence.redactor.quote(seen.event.message)}" for seen in found or logs]
    elsewhere = [
        seen.event for seen in evidence.of(Log) if not evidence.counts(seen) and console_fits(clause, seen.event)
    ]
    wanted = f"console {clause.level or 'message'}" + (f" containing {clause.contains!r}" if clause.contains else "")
    return tally(
        len(found),
        0 if clause.absent else None,
        gap=gap,
        cumulative=True,
        evidence=lines[0] if found else None,
        assertion="console.absent" if clause.absent else "console.present",
        expected=amount(0 if clause.absent else None, wanted),
        observed=f"saw {listing(lines)}" if lines else "nothing was logged",
        ambient=evidence.redactor.quote(elsewhere[0].message) if elsewhere else None,
        traced=_is_traced(found),
    )


def judge_animation(clause: AnimationClause, evidence: Evidence) -> Outcome:
    def fits(animation: Animation) -> bool:
        on_target = clause.target in (None, animation.ref, animation.testid, animation.id, f"#{animation.id}")
        return (
            on_target
            and clause.name in (None, animation.name)
            and (animation.type == "anim.end" or not clause.completed)
        )

    animations = [seen for seen in evidence.of(Animation) if evidence.counts(seen)]
    found = [seen for seen in animations if fits(seen.event)]
    if clause.completed is False and any(seen.event.type == "anim.end" for seen in found):
        found = []
    return tally(
        len(found),
        None,
        gap=gap_in(evidence, "anim"),
        cumulative=clause.completed is not False,
        evidence={"name": found[0].event.name} if found else None,
        assertion="animation.completed" if clause.completed else "animation.present",
        expected=f"the animation {clause.name or ''} to {'end' if clause.completed else 'run'}",
        observed="saw " + (listing([f"{seen.event.type} {seen.event.name}" for seen in animations]) or "none"),
        traced=_is_traced(found),
    )


def judge_settled(clause: SettledClause, evidence: Evidence) -> Outcome:
    def is_own(seen: Seen[Event]) -> bool:
        return seen.cause != "ambient" and seen.event.trace != "poll"

    unanswered = [seen.event for seen in evidence.requests if is_own(seen) and seen.event.type == "net.pending"]
    last = max(
        (seen.event.at for seen in evidence.events if is_own(seen) and seen.event.type in _ACTIVITY),
        default=evidence.started_at,
    )
    observed = f"the page changed {evidence.now - last:.0f} ms ago"
    return Outcome(
        not unanswered and not evidence.navigating and evidence.now - last >= clause.quiet_ms,
        grade="none",
        assertion="settled",
        expected=f"{clause.quiet_ms} ms of quiet",
        observed=requests.describe(unanswered[0], evidence) if unanswered else observed,
    )
