"""What kind of request this is, and how to name it in a message."""

import html
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from reticle._origins import is_allowed, origin_of
from reticle.host.answers.base import MISSING, objects, parse_body
from reticle.host.protocol.events import Request
from reticle.host.timeline.story import Seen, Story

Named = Callable[[Request], bool]
_WRITES = ("POST", "PUT", "PATCH", "DELETE")
_GRAPHQL_READ = re.compile(r"\s*(#.*\s*)*(query\b|fragment\b|\{)")
_READ_PATH = re.compile(r"/(_?m?search|query|lookup|autocomplete)/?$")
_READ_PROCEDURE = re.compile(r"(^|[./_])([gG]et|[lL]ist|[sS]earch|[fF]ind|[qQ]uery)(?![a-z]|_?[oO]r|_?[aA]nd)[^./]*$")
_TITLE = re.compile(r"<title>(.*?)</title>", re.IGNORECASE | re.DOTALL)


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


def _is_rpc_read(call: dict[str, Any]) -> bool:
    return "jsonrpc" in call and bool(_READ_PROCEDURE.search(str(call.get("method"))))


def is_write(request: Request) -> bool:
    if request.method not in _WRITES:
        return False
    sent = request.request_body or ""
    calls = objects(parse_body(sent)) if '"query"' in sent or '"jsonrpc"' in sent else []
    if calls and all(_is_graphql_read(call) or _is_rpc_read(call) for call in calls):
        return False
    is_grpc_read = "grpc-web" in (request.content_type or "") and _READ_PROCEDURE.search(request.path)
    is_search = _READ_PATH.search(request.path) and not re.search(r"\bmutation\b", sent)
    return not (request.method == "POST" and (is_grpc_read or is_search))


def has_in_url(request: Request, part: str) -> bool:
    return part in request.url or part in unquote(request.url)


def ignored_by(url: str, story: Story) -> str | None:
    return next((part for part in story.ignore if part in url or part in unquote(url)), None)


def is_the_apps(url: str, story: Story) -> bool:
    return not ignored_by(url, story) and is_allowed(url, [origin_of(story.page.url)])


def is_first_party(request: Request, story: Story, is_named: Named = lambda _request: False) -> bool:
    """Whether it is the app's own, or one that the check names."""
    if request.initiator == "beacon" or ignored_by(request.url, story):
        return False
    return is_allowed(request.url, [origin_of(story.page.url)]) or is_named(request)


def has_failed(request: Request) -> bool:
    return not request.is_open and not request.aborted and not request.ok


def may_be_mislabelled(seen: Seen[Request], story: Story) -> bool:
    """An ambient write that began in the window, and that no poll is known to send, or that may carry what the
    action left for it."""
    request = seen.event
    if request.traced and not request.from_poll and seen.action in story.others:
        return False
    is_courier = request.endpoint in story.sound and story.sent_nothing
    is_new = request.started > story.since and (request.endpoint not in story.polls or is_courier)
    return story.holds_action and is_new and is_write(request)


def route_of(url: str) -> str:
    address = urlsplit(url)
    path = address.path or "/" * bool(address.netloc)
    return path + f"?{address.query}" * bool(address.query) + f"#{address.fragment}" * bool(address.fragment)


def short_url(url: str, story: Story) -> str:
    origin = origin_of(story.page.url)
    return story.redactor.quote(url.removeprefix(origin) if url.startswith(f"{origin}/") else url, limit=120)


def outcome_of(request: Request) -> str:
    if request.cut_off:
        return "cut off by the page's unload"
    if request.is_open:
        return "pending"
    if request.initiator == "beacon" and not request.error:
        return "sent"
    return "aborted" if request.aborted else request.error or str(request.status)


def describe(request: Request, story: Story) -> str:
    return f"{request.method} {short_url(request.url, story)} -> {outcome_of(request)}"


def body_excerpt(request: Request, story: Story) -> str:
    body = request.response_body or ""
    title = _TITLE.search(body[:4000])
    is_html = title or "html" in (request.content_type or "")
    return story.redactor.quote(html.unescape(title[1] if title else body) if is_html else body)
