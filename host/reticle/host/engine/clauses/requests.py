"""What `net` and `call` share: matching requests, whoever sent them."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from reticle.host.answers.base import parse_body
from reticle.host.engine.clauses.base import (
    Count,
    EventClause,
    Pattern,
    Text,
    are_caused,
    could_decide,
)
from reticle.host.engine.matching import matches
from reticle.host.engine.outcome import Outcome, allows_none, amount, bounds, inconclusive, listing, tally
from reticle.host.errors import Json
from reticle.host.protocol.events import (
    Request,
)
from reticle.host.timeline.requests import (
    body_excerpt,
    describe,
    has_in_url,
    is_write,
    parse_request_body,
    short_url,
)
from reticle.host.timeline.story import Story

_RECORD_ID = re.compile(r"(?<=/)[^/]*\d.*")


def _body_fits(
    body: str | None, cut: bool, contains: str | None, pattern: list[Any], parse: Callable[[str], Any]
) -> bool | None:
    """None where the body is needed, and was not recorded whole."""
    if contains is None and not pattern:
        return True
    if body is None:
        return None
    spellings = [body] if parse is parse_body else [body, unquote(body.replace("+", " "))]
    if contains is not None and not any(contains in text for text in spellings):
        return None if cut else False
    if not pattern:
        return True
    return None if cut else matches(pattern[0], parse(body), partial=True)


class RequestClause(EventClause):
    method: Text | None = None
    url_contains: str | None = None
    status: int | None = None
    ok: bool | None = None
    count: Count | None = None
    body_contains: Text | None = None
    body_matches: Pattern = None
    request_body_contains: Text | None = None
    request_body_matches: Pattern = None
    ambient: bool = False

    def addresses(self, request: Request) -> bool:
        method_fits = not self.method or self.method.upper() == request.method
        return method_fits and has_in_url(request, self.url_contains or "")

    def fits(self, request: Request) -> bool | None:
        if request.is_open or not self.addresses(request):
            return False
        if request.aborted and not (self.wanted is not None and is_write(request)):
            return False
        if request.status == 0 and (self.status is not None or self.ok is not None):
            return None  # A beacon or an opaque response has no status to read.
        if self.status not in (None, request.status) or self.ok not in (None, request.ok):
            return False
        if self.status is None and self.ok is None and self.wanted is None and not request.ok:
            return False
        answer = [self.body_matches] if self.has("body_matches") else []
        sent = [self.request_body_matches] if self.has("request_body_matches") else []
        results = (
            _body_fits(request.response_body, request.response_cut, self.body_contains, answer, parse_body),
            _body_fits(request.request_body, request.request_cut, self.request_body_contains, sent, parse_request_body),
        )
        return False if False in results else None if None in results else True

    def _observed(self, calls: list[Request], story: Story) -> str:
        addressed = [call for call in calls if self.addresses(call)]
        if not addressed:
            others = listing([describe(call, story) for call in calls])
            return f"saw only {others}" if calls else "no request was made"
        lines = []
        for call in addressed:
            line = describe(call, story)
            if "requestBody" in self.key:
                line += f", sent {story.redactor.quote(call.request_body or '')}"
            if call.response_body and ('"body' in self.key or not call.ok):
                line += f": {body_excerpt(call, story)}"
            lines.append(line)
        return f"saw {len(addressed)}: {listing(lines)}"

    def judge(self, story: Story) -> Outcome:
        calls = [seen for seen in story.requests if self.ambient or story.counts(seen)]
        fits = [self.fits(seen.event) for seen in calls]
        found = [seen for seen, fit in zip(calls, fits, strict=True) if fit]
        if could_decide(fits.count(None), len(found), self.wanted):
            unsure = describe(calls[fits.index(None)].event, story)
            return inconclusive(f"the status or body of {unsure} was not recorded whole")
        addressed = [seen.event for seen in calls if self.addresses(seen.event)]
        if (
            allows_none(self.wanted)
            and len(found) <= bounds(self.wanted)[1]
            and (sent := next((call for call in addressed if call.is_open), None))
        ):
            return inconclusive(f"{describe(sent, story)} has not finished")
        elsewhere = [seen.event for seen in story.requests if not story.counts(seen) and self.fits(seen.event)]
        rest = {
            key: value
            for key, value in self.to_json().items()
            if key not in ("kind", "method", "urlContains", "count", "since", "absent", "repeatable")
        }
        wanted = f"{(self.method or '').upper()} request to {self.url_contains or 'any URL'}".strip()
        first = found[0].event if found else None
        return tally(
            len(found),
            self.wanted,
            gap=self.gap(story),
            cumulative=True,
            grade=self.grade,
            evidence=first and {"method": first.method, "url": short_url(first.url, story), "status": first.status},
            assertion=f"{self.kind}.{'count' if found else 'match' if addressed else 'absent'}",
            expected=amount(self.wanted, wanted + (f" with {story.redactor.quote(rest)}" if rest else "")),
            observed=self._observed([seen.event for seen in calls], story),
            ambient=describe(elsewhere[0], story) if elsewhere and not self.ambient else None,
            traced=are_caused(found),
        )


def proposed(request: Request) -> Json:
    return {"method": request.method, "urlContains": _RECORD_ID.sub("", request.path), "status": request.status}
