"""Failures and open ends that what came later has settled."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from reticle.host.answers.base import MISSING, Word, objects, parse_body
from reticle.host.answers.envelopes import read_progress
from reticle.host.protocol.events import Request
from reticle.host.timeline.outcomes import word_on
from reticle.host.timeline.requests import has_in_url, is_write, parse_request_body
from reticle.host.timeline.story import Story

_PER_ATTEMPT = re.compile(
    r"_|ts|nonce|attempts?|retry|retries|timestamp|(request|trace|correlation)[_-]?id"
    r"|(access|auth)?[_-]?token|_?[cx]srf.*",
    re.IGNORECASE,
)
_ISO_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d):(\d\d):(\d\d(?:\.\d+)?)")
_EPOCH_MS = re.compile(r"[12]\d{12}")
_NAMES_A_MOMENT = re.compile(r"(^|_)(t|at|time|now)$|[a-z](At|Time)$")
_SAME_MOMENT_S = 30
_OF_A_PROGRESS_REPORT = frozenset("state status done progress message result error".split())


def _moment(key: str, value: Any) -> tuple[str, float] | None:
    """A day, and seconds. A long number is a time only under a name that says so: it may be an id."""
    if iso := _ISO_MOMENT.match(str(value)):
        return iso[1], int(iso[2]) * 3600 + int(iso[3]) * 60 + float(iso[4])
    if _NAMES_A_MOMENT.search(key) and _EPOCH_MS.fullmatch(str(value)):
        return "", int(value) / 1000
    return None


def _is_same(first: Any, second: Any, key: str = "") -> bool:
    """But for what an app makes anew for each attempt."""
    if isinstance(first, dict) and isinstance(second, dict):
        names = (first.keys() | second.keys()) - ({"id"} if "jsonrpc" in first else set())
        return all(_is_same(first.get(name), second.get(name), name) for name in names)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(_is_same, first, second))
    if first == second or _PER_ATTEMPT.fullmatch(key):
        return True
    then, now = _moment(key, first), _moment(key, second)
    return bool(then and now and then[0] == now[0] and 0 <= now[1] - then[1] < _SAME_MOMENT_S)


def _asked(request: Request) -> list[Any]:
    body, query = parse_request_body(request.request_body), parse_qsl(urlsplit(request.url).query)
    return [[{name: value} for name, value in query], request.request_body if body is MISSING else body]


def retries_of(request: Request, story: Story) -> Iterator[Request]:
    later = (seen.event for seen in story.requests if seen.cause != "ambient" and seen.event.follows(request))
    for each in (each for each in later if each.endpoint == request.endpoint):
        try:
            if _is_same(_asked(request), _asked(each)):
                yield each
        except RecursionError:
            continue


def has_succeeded(request: Request, story: Story) -> bool:
    return request.ok and word_on(request, story).says in ("fine", "partial")


def was_made_good(request: Request, story: Story) -> bool:
    return any(has_succeeded(retry, story) for retry in retries_of(request, story))


def progress_of(accepted: Request, story: Story) -> Word:
    """The last that the page has read of work that was answered with 202."""
    receipt = next(iter(objects(parse_body(accepted.response_body))), {})
    named = [
        value for key, value in receipt.items() if re.search(r"id$|url$|job|task|href|location", key, re.IGNORECASE)
    ]
    handles = [str(each) for each in [accepted.headers.get("location"), *named] if isinstance(each, str | int) and each]
    word = Word("pending")
    for seen in story.requests:
        read = seen.event
        if not read.follows(accepted) or is_write(read) or not read.ok:
            continue
        report = next(iter(objects(parse_body(read.response_body))), {})
        parts = re.split(r"[/?&=]", read.url)
        is_linked = any(each in parts or ("/" in each and has_in_url(read, each)) for each in handles)
        is_bare_report = seen.cause != "ambient" and _OF_A_PROGRESS_REPORT.issuperset(report)
        if (is_linked or is_bare_report) and {"state", "status", "done"} & report.keys():
            word = read_progress(report)
    return word


def is_accepted(request: Request, story: Story) -> bool:
    """React Router answers a redirect with 202."""
    return request.status == 202 and is_write(request) and not word_on(request, story).redirect


def is_under_way(request: Request, story: Story) -> bool:
    return is_accepted(request, story) and progress_of(request, story).says == "pending"
