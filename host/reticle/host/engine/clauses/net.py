"""`net`: the page made a request."""

import re
from collections.abc import Callable, Iterator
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
from reticle.host.engine.outcome import Outcome, amount, inconclusive, listing, tally
from reticle.host.errors import Json
from reticle.host.protocol.events import (
    Request,
)
from reticle.host.timeline.requests import (
    body_excerpt,
    describe,
    has_in_url,
    is_first_party,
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


class NetClause(EventClause):
    grade = "net"
    blinded_by = ("net", "load")
    advertised = ("method", "urlContains", "status", "count", "bodyMatches")
    aliases = {"url": "urlContains"}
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

    @classmethod
    def proposals(cls, story: Story) -> Iterator[Json]:
        for request in (seen.event for seen in story.requests if seen.cause == "caused"):
            if request.ok and is_write(request) and is_first_party(request, story):
                path = _RECORD_ID.sub("", request.path)
                yield {"method": request.method, "urlContains": path, "status": request.status}

    def addresses(self, request: Request) -> bool:
        method_fits = not self.method or self.method.upper() == request.method
        return method_fits and has_in_url(request, self.url_contains or "")

    def names(self, request: Request) -> bool:
        return bool(self.url_contains) and self.addresses(request)

    def fits(self, request: Request) -> bool | None:
        if request.is_open or not self.addresses(request):
            return False
        if request.aborted and not (self.count is not None and is_write(request)):
            return False
        if request.status == 0 and (self.status is not None or self.ok is not None):
            return None  # A beacon or an opaque response has no status to read.
        if self.status not in (None, request.status) or self.ok not in (None, request.ok):
            return False
        if self.status is None and self.ok is None and self.count is None and not request.ok:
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
        if could_decide(fits.count(None), len(found), self.count):
            unsure = describe(calls[fits.index(None)].event, story)
            return inconclusive(f"the status or body of {unsure} was not recorded whole")
        addressed = [seen.event for seen in calls if self.addresses(seen.event)]
        if self.count == 0 and not found and (sent := next((call for call in addressed if call.is_open), None)):
            return inconclusive(f"{describe(sent, story)} has not finished")
        elsewhere = [seen.event for seen in story.requests if not story.counts(seen) and self.fits(seen.event)]
        rest = {
            key: value
            for key, value in self.to_json().items()
            if key not in ("kind", "method", "urlContains", "count", "since")
        }
        wanted = f"{(self.method or '').upper()} request to {self.url_contains or 'any URL'}".strip()
        first = found[0].event if found else None
        return tally(
            len(found),
            self.count,
            gap=self.gap(story),
            cumulative=True,
            grade=self.grade,
            evidence=first and {"method": first.method, "url": short_url(first.url, story), "status": first.status},
            assertion="net.count" if found else "net.match" if addressed else "net.absent",
            expected=amount(self.count, wanted + (f" with {story.redactor.quote(rest)}" if rest else "")),
            observed=self._observed([seen.event for seen in calls], story),
            ambient=describe(elsewhere[0], story) if elsewhere and not self.ambient else None,
            traced=are_caused(found),
        )
