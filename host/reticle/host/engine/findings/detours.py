"""Answers with a good status that are not the one that was asked for."""

import json
import re
from collections.abc import Iterator
from urllib.parse import urljoin, urlsplit

from reticle.host.answers.base import objects, parse_body
from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.clauses.net import NetClause
from reticle.host.engine.clauses.route import RouteClause
from reticle.host.engine.findings.base import SUCCEEDED, Finding
from reticle.host.engine.findings.declared import declares_body, wordings
from reticle.host.engine.findings.password_pages import is_unexpected_password_page
from reticle.host.engine.findings.retries import retries_of
from reticle.host.engine.findings.returned_forms import returned_form
from reticle.host.protocol.events import Request
from reticle.host.timeline.outcomes import word_on
from reticle.host.timeline.requests import body_excerpt, describe, is_write, short_url
from reticle.host.timeline.story import Seen, Story

_LOGIN = re.compile(r"/(wp-)?(log[_-]?[io]n|sign[_-]?in|sso|authorize|auth|sessions?/new)(\.\w+)?/?$", re.IGNORECASE)
# These lead to the login page by design.
_ABOUT_AN_ACCOUNT = re.compile(
    r"log[_-]?(out|off)|sign[_-]?(out|up)|regist|password|reset|activat|verify|confirm[_-]?email|/(account|me)s?/delete",
    re.IGNORECASE,
)
_LOGIN_WORDS = re.compile(r"log(ged)? ?(in|out)|sign(ed)? ?(in|out)|password")
_WHOLE_PAGE = re.compile(r"\ufeff?\s*<(!doctype html|html)", re.IGNORECASE)


def _redirect_of(request: Request, story: Story) -> str | None:
    hop = request.headers.get("location") if 300 <= (request.status or 0) < 400 else None
    target = word_on(request, story).redirect or request.final_url or hop
    if not target and request.initiator == "document" and 300 <= (request.status or 0) < 400:
        # The middleware reports each hop, and no header.
        loads = (seen.event for seen in story.requests if seen.event.initiator == "document")
        target = next((each.url for each in loads if each.t > request.t), None)
    try:
        return urljoin(request.url, target) if target else None
    except ValueError:
        return None


def _is_login(url: str | None) -> bool:
    return bool(url and _LOGIN.search(urlsplit(url).path))


def _expects_login(target: str, required: list[Clause]) -> bool:
    return any(map(_LOGIN_WORDS.search, wordings(required))) or any(
        (isinstance(each, RouteClause) and bool(each.pathname or each.contains) and each.fits(target))
        or (isinstance(each, NetClause) and _is_login(each.url_contains))
        for each in required
    )


def _sent_to_login(seen: Seen[Request], story: Story, required: list[Clause]) -> Finding | None:
    request, target = seen.event, _redirect_of(seen.event, story)
    if (
        not target
        or not (_is_login(target) or is_unexpected_password_page(request, target, story, required))
        or _ABOUT_AN_ACCOUNT.search(request.path)
        or _expects_login(target, required)
    ):
        return None
    if is_write(request):
        if any(each.ok and not _is_login(_redirect_of(each, story)) for each in retries_of(request, story)):
            return None
    else:
        own = [each.event for each in story.requests if each.cause != "ambient"]
        is_after_logout = any(_ABOUT_AN_ACCOUNT.search(each.path) for each in own if each.t < request.t)
        has_logged_in = any(is_write(each) and _is_login(each.url) for each in own if each.t > request.t)
        if is_after_logout or has_logged_in or _is_login(request.url) or not story.holds_action:
            return None
    clause = json.dumps({"kind": "route", "pathname": urlsplit(target).path}, separators=(",", ":"))
    counter = f"{describe(request, story)} was sent on to the login page, {short_url(target, story)}"
    advice = f"log in first; if this is expected, add the clause {clause}"
    return Finding("doubt", "wrong-answer", SUCCEEDED, counter, advice)


def _got_a_page(request: Request, story: Story, required: list[Clause]) -> Finding | None:
    """As from a catch-all route."""
    is_page = "html" in (request.content_type or "") and _WHOLE_PAGE.match(request.response_body or "")
    if not is_page or request.initiator == "document" or request.final_url or declares_body(request, required):
        return None
    if not (objects(parse_body(request.request_body)) or re.search(r"/api/|\.json$", request.path)):
        return None
    counter = f"{describe(request, story)} asked for data, and got a whole page"
    return Finding("doubt", "wrong-answer", SUCCEEDED, counter, body_excerpt(request, story))


def detour_findings(seen: Seen[Request], story: Story, required: list[Clause]) -> Iterator[Finding]:
    yield from filter(
        None,
        [
            _sent_to_login(seen, story, required),
            _got_a_page(seen.event, story, required),
            returned_form(seen.event, story, required),
        ],
    )
