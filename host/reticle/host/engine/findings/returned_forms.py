"""A form that is shown again, as a refused one is. Its request alone then proves nothing."""

import re
from html.parser import HTMLParser
from urllib.parse import urlsplit

from reticle.host.engine.clauses.base import Clause
from reticle.host.engine.clauses.net import NetClause
from reticle.host.engine.findings.base import SUCCEEDED, Finding
from reticle.host.engine.findings.declared import advice_to_declare, declares_body, declaring
from reticle.host.protocol.events import Request
from reticle.host.timeline.outcomes import word_on
from reticle.host.timeline.requests import describe, is_write, parse_request_body
from reticle.host.timeline.story import Story

# These hold the same value whether the form was refused or made anew.
_NOT_TYPED = ("hidden", "submit", "button", "reset", "image", "checkbox", "radio", "file", "password")
_SUBMITS = re.compile(r"<form\b|type=[\"']?submit", re.IGNORECASE)


class _TypedValues(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.by_name: dict[str, str] = {}
        self._open_area: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        if tag in ("input", "textarea") and given.get("type", "").lower() not in _NOT_TYPED:
            self.by_name[given.get("name", "")] = given.get("value", "")
            self._open_area = given.get("name") if tag == "textarea" else None

    def handle_data(self, data: str) -> None:
        if self._open_area:
            self.by_name[self._open_area] += data

    def handle_endtag(self, tag: str) -> None:
        self._open_area = None

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """As a browser does. The base class raises on a section that it does not know."""
        return self.parse_bogus_comment(i)


def _holds_what_was_sent(request: Request) -> bool:
    """A fragment that follows a success has no form, or an empty one."""
    sent, body = parse_request_body(request.request_body), request.response_body or ""
    if "html" not in (request.content_type or "") or not isinstance(sent, dict) or not _SUBMITS.search(body):
        return False
    shown = _TypedValues()
    shown.feed(body)
    same = [str(sent[name]).split() == value.split() for name, value in shown.by_name.items() if name in sent]
    return bool(same) and all(same)


def _came_back(request: Request, story: Story) -> bool:
    if request.initiator == "document":
        return bool(story.acted and story.loaded_a_page and urlsplit(story.acted.url).path == request.path)
    return not (request.final_url or word_on(request, story).redirect) and _holds_what_was_sent(request)


def returned_form(request: Request, story: Story, required: list[Clause]) -> Finding | None:
    if not is_write(request) or request.status != 200:
        return None
    clauses = declaring(request, required)
    is_only_proof = clauses and all(isinstance(each, NetClause) for each in required if not each.children())
    is_expected = any(each.status for each in clauses) or declares_body(request, required)
    if not is_only_proof or is_expected or not _came_back(request, story):
        return None
    what = (
        "showed the form's page again" if request.initiator == "document" else "sent the form back as it was filled in"
    )
    counter = f"{describe(request, story)} {what}, as a refusal does"
    advice = f"add a clause for what a success shows; {advice_to_declare(request)}"
    return Finding("doubt", "wrong-answer", SUCCEEDED, counter, advice)
