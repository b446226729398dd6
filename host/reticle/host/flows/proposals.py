"""Checks that a step met, and that should hold again in another run."""

import re
from urllib.parse import unquote, urlsplit

from reticle.host.engine.clauses.requests import proposed
from reticle.host.engine.decision import build_case
from reticle.host.engine.findings.base import Finding
from reticle.host.engine.predicates import SETTLED, all_of, parse_predicate, stronger_clauses
from reticle.host.errors import Json
from reticle.host.protocol.events import Alarm, DomChange, Navigation, RouteChange
from reticle.host.timeline.outstanding import Deadlines
from reticle.host.timeline.requests import is_first_party, route_of
from reticle.host.timeline.story import Story

_MOST_OF = {"signal": 1, "db": 2, "net": 1, "job": 1, "mail": 1, "file": 1, "download": 1}
_VARYING = re.compile(r"[\w-]*\d[\w.:-]*|\[REDACTED\]")
_LONG_NUMBER = re.compile(r"\d\d|\d[.:/-]\d|\bago\b|just now|\.\.\.|…")
_MAX_TEXT = 60
_PASSING = ("write-pending", "work-pending", "no-effect", "evidence-lost")


def steady_part(text: str) -> str:
    """Its longest piece without an id or a number."""
    return max((piece.strip() for piece in _VARYING.split(text)), key=len)


def _route(story: Story, url: str) -> list[Json]:
    moves = [seen.event for seen in story.own(RouteChange)] + [
        seen.event for seen in story.own(Navigation) if seen.event.type == "document.ready"
    ]
    last = max(moves, key=lambda event: event.t, default=None)
    new = "" if last is None else last.to if isinstance(last, RouteChange) else last.url
    path, old = urlsplit(new).path, unquote(route_of(url))
    if new and path != urlsplit(url).path and steady_part(path) == path:
        return [{"kind": "route", "pathname": path}]
    pieces = (piece for piece in _VARYING.split(unquote(route_of(new))) if piece not in old and len(piece) > 2)
    return [{"kind": "route", "contains": piece} for piece in sorted(pieces, key=len)[-1:]] if new else []


def _consequences(story: Story) -> list[Json]:
    checks: list[Json] = []
    for check in stronger_clauses(story):
        if sum(each["kind"] == check["kind"] for each in checks) < _MOST_OF.get(check["kind"], 0):
            varying = {"mail": "subjectContains", "download": "name"}.get(check["kind"])
            steady = check | ({varying: steady_part(check[varying])} if varying else {})
            checks.append({key: value for key, value in steady.items() if value})
    return checks


def _new_text(story: Story, before: str, after: str | None, typed: list[str]) -> list[Json]:
    """What was typed, if it now shows; else the last short text that came."""
    came = [seen.event.appeared or "" for seen in story.own(DomChange) if seen.cause == "caused"]
    shown = [each for each in typed if any(each in text for text in came)]
    short = [each for each in reversed(came) if not _LONG_NUMBER.search(each)]
    texts = (each for each in [*reversed(shown), *short] if 1 < len(each) <= _MAX_TEXT and each not in before)
    lasting = (each for each in texts if (after is None or each in after) and story.redactor.text(each) == each)
    return [{"kind": "text", "contains": each} for each in lasting][:1]


def objections(story: Story, checks: list[Json]) -> list[Finding]:
    predicate = all_of(list(map(parse_predicate, checks))) if checks else SETTLED
    findings = build_case(predicate, story, Deadlines(0, 0)).findings
    return [each for each in findings if each.tier != "warning" and each.kind not in _PASSING]


def propose(story: Story, url: str, before: str | None, after: str | None, typed: list[str]) -> list[Json]:
    """`before` and `after` are the page's text, where that is known."""
    refused = [
        {"kind": "net", **proposed(seen.event)}
        for seen in story.requests
        if seen.cause == "caused" and 400 <= (seen.event.status or 0) < 500 and is_first_party(seen.event, story)
    ]
    alarms = [{"kind": "text", "contains": steady_part(seen.event.text)[:_MAX_TEXT]} for seen in story.own(Alarm)]
    usual = [*_consequences(story), *_route(story, url)]
    usual = usual or ([] if before is None else _new_text(story, before, after, typed))
    # A journey may show on purpose that a form is refused.
    choices = [usual, [*refused[:1], *(each for each in alarms[:1] if each["contains"])]]
    return next((checks for checks in choices if checks and not objections(story, checks)), [])
