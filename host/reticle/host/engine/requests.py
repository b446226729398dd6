"""What kind of request this is, and how to name it in a message."""

import json
import re
from typing import Any
from urllib.parse import parse_qsl, unquote

from reticle._scripts import is_allowed, origin_of
from reticle.host.engine.evidence import Evidence
from reticle.host.engine.matching import MISSING
from reticle.host.engine.predicates import Clause, NetClause
from reticle.host.protocol.events import Request

_WRITES = ("POST", "PUT", "PATCH", "DELETE")
_GRAPHQL_READ = re.compile(r"\s*(#.*\s*)*(query\b|fragment\b|\{)")
_TITLE = re.compile(r"<title>(.*?)</title>", re.IGNORECASE | re.DOTALL)


def parse_body(body: str | None) -> Any:
    try:
        return json.loads(body or "")
    except (ValueError, RecursionError):
        return MISSING


def parse_request_body(body: str | None) -> Any:
    parsed = parse_body(body)
    return dict(parse_qsl(body, keep_blank_values=True)) if parsed is MISSING and body and "=" in body else parsed


def _is_graphql_read(operation: Any) -> bool:
    query = operation.get("query") if isinstance(operation, dict) else None
    return (
        isinstance(query, str)
        and "{" in query
        and bool(_GRAPHQL_READ.match(query))
        and not re.search(r"\bmutation\b", query)
    )


def is_write(request: Request) -> bool:
    if request.method not in _WRITES:
        return False
    body = parse_body(request.request_body) if '"query"' in (request.request_body or "") else None
    return not all(map(_is_graphql_read, body if isinstance(body, list) and body else [body]))


def has_in_url(request: Request, part: str) -> bool:
    return part in request.url or part in unquote(request.url)


def is_addressed(clause: NetClause, request: Request) -> bool:
    method_fits = not clause.method or clause.method.upper() == request.method
    return method_fits and has_in_url(request, clause.url_contains or "")


def is_first_party(request: Request, evidence: Evidence, predicate: Clause) -> bool:
    if request.initiator == "beacon" or any(has_in_url(request, part) for part in evidence.ignore):
        return False
    if is_allowed(request.url, [origin_of(evidence.page.url)]):
        return True
    return any(
        isinstance(each, NetClause) and each.url_contains and is_addressed(each, request) for each in predicate.walk()
    )


def short_url(url: str, evidence: Evidence) -> str:
    origin = origin_of(evidence.page.url)
    return evidence.redactor.quote(url.removeprefix(origin) if url.startswith(f"{origin}/") else url, limit=120)


def outcome_of(request: Request) -> str:
    if request.cut_off:
        return "cut off by the page's unload"
    if request.is_open:
        return "pending"
    if request.initiator == "beacon" and not request.error:
        return "sent"
    return "aborted" if request.aborted else request.error or str(request.status)


def describe(request: Request, evidence: Evidence) -> str:
    return f"{request.method} {short_url(request.url, evidence)} -> {outcome_of(request)}"


def body_excerpt(request: Request, evidence: Evidence) -> str:
    body = request.response_body or ""
    title = _TITLE.search(body[:4000])
    return evidence.redactor.quote(title[1] if title else body)
