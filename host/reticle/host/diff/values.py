"""The values that a footprint leaves out: of answers, headers, mail, downloads, files, sessions and storage."""

import base64
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any

from reticle._origins import origin_of
from reticle.host.answers.base import MISSING, parse_body
from reticle.host.diff.answers import Answer
from reticle.host.diff.markup import markup_lines
from reticle.host.footprints.data import address
from reticle.host.footprints.ignoring import Ignoring
from reticle.host.footprints.lines import line
from reticle.host.footprints.masks import Masks
from reticle.host.footprints.model import Line
from reticle.host.protocol.events import Request, Saved, StorageChange
from reticle.host.timeline.files import files_of
from reticle.host.timeline.mail import mail_of
from reticle.host.timeline.requests import is_write, parse_request_body
from reticle.host.timeline.story import Story

# They follow from the body, the clock or the connection.
_INCIDENTAL_HEADERS = frozenset(
    """age connection content-encoding content-length date etag expires keep-alive last-modified server server-timing
    set-cookie transfer-encoding vary x-request-id""".split()
)
_IS_MARKUP = re.compile(r"</(p|div|a|td|li|span|body|html)>", re.IGNORECASE)
_IS_BINARY = re.compile("[\0\ufffd]|^%PDF")
_MOST_LINES = 2000
BINARY = "binary #"


def _leaves(path: str, name: str, value: Any, masks: Masks) -> Iterator[str]:
    if not isinstance(value, dict | list) or masks.redactor.is_sensitive(name):
        is_text = isinstance(value, str) and not masks.redactor.is_sensitive(name)
        yield f"{path or 'all'}: " + (f'"{masks.text(value, is_data=True)}"' if is_text else masks.value(name, value))
    elif not value:
        yield f"{path or 'all'}: {value}"
    elif isinstance(value, dict):
        for key, each in value.items():
            yield from _leaves(f"{path}.{masks.text(key).replace(' ', '_')}".lstrip("."), key, each, masks)
    else:
        for index, each in enumerate(value):
            yield from _leaves(f"{path}[{index}]", name, each, masks)


def _digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:6]


def content_lines(lead: str, text: str, masks: Masks, source: str | None = None) -> list[Line]:
    """Of JSON each value, of HTML each text and link, and of any other text each line and their order."""
    if isinstance(parsed := parse_body(text), dict | list):
        rows = list(_leaves("", "", parsed, masks))
    elif _IS_BINARY.search(text):
        rows = [BINARY + _digest(text.encode(errors="replace"))]
    elif _IS_MARKUP.search(text):
        return markup_lines(text, "", masks, f"{lead} |")
    else:
        pieces = (each for each in re.split(r"\n|(?<=>)(?=<[^/])", text) if each.strip())
        rows = [f'"{masks.text(each, is_data=True)}"' for each in pieces]
        rows += [f"order #{_digest(' '.join(line(each).text for each in rows).encode())}"] * (len(rows) > 1)
    rest = " ".join(line(each).text for each in rows[_MOST_LINES:])
    rows[_MOST_LINES:] = [f"and more #{_digest(rest.encode())}"] * bool(rest)
    return [line(f"{lead} | {each}", source) for each in rows]


def _sent_by(request: Request, lead: str, masks: Masks) -> list[Line]:
    """A page's own form shows its fields in its markup."""
    sent = (
        parse_request_body(request.request_body) if request.initiator != "document" and is_write(request) else MISSING
    )
    rows = _leaves("", "", sent, masks) if isinstance(sent, dict | list) else ()
    return [line(f"{lead} sends {each}") for each in rows]


def _of_answers(story: Story, answers: list[Answer], masks: Masks) -> Iterator[Line]:
    by_request = {(each.method, each.url): each for each in answers}
    sources = {id(each.request.event): each.handled.handler_at for each in story.served if not each.parent}
    own = (seen.event for seen in story.requests if seen.cause != "ambient" and not seen.event.from_poll)
    for key, request in {(each.method, each.url.partition("#")[0]): each for each in own}.items():
        if not (answer := by_request.get(key)) or request.aborted or request.cut_off:
            continue
        lead = f"request {request.method} {address(request.url, origin_of(story.page.url), masks)}"
        source = sources.get(id(request))
        yield from _sent_by(request, lead, masks)
        for name, value in sorted(answer.headers.items()):
            if name not in _INCIDENTAL_HEADERS and not name.startswith("x-reticle"):
                yield line(f"{lead} header {masks.text(name)}: {masks.value(name, value)}", source)
        if (request.status or 0) >= 400 and "html" in answer.headers.get("content-type", ""):
            continue  # A framework's page for developers lists the app's routes and lines.
        text = request.response_body if answer.body is None else answer.body.decode(errors="replace")
        if answer.body is None and request.response_cut and request.initiator != "document":
            yield line(f"unseen the end of the answer to {lead.removeprefix('request ')}")
        elif text and (answer.body is not None or request.initiator != "document"):
            yield from content_lines(lead, text, masks, source)


def _of_mail(story: Story, masks: Masks) -> Iterator[Line]:
    for mail in mail_of(story):
        lead = f"mail {masks.text(','.join(sorted(mail.to))).replace(' ', '+')}"
        for body in mail.bodies or []:
            yield from content_lines(lead, body, masks, mail.source)
        if mail.cut:
            yield line("unseen the end of a long mail")


def _of_files(story: Story, masks: Masks, ignoring: Ignoring) -> Iterator[Line]:
    for change in (each.item for each in files_of(story) if each.item.op != "delete"):
        if ignoring.apply([line(f'file {change.op} "{masks.text(change.path)}"')]):
            lead = f"file {masks.text(change.path.rpartition('/')[2]).replace(' ', '+')}"
            yield from (
                content_lines(lead, change.text, masks) if change.text else [line(f"{lead} | {change.size} bytes")]
            )
            if change.cut:
                yield line(f"unseen the end of {masks.text(change.path)}")
    for saved in (seen.event for seen in story.own(Saved)):
        yield from content_lines(f"download {masks.text(saved.filename).replace(' ', '+')}", saved.contents, masks)
        if (saved.size or 0) > len(saved.contents.encode(errors="replace")) + len("\ufeff".encode()):
            yield line(f"unseen the end of the download {masks.text(saved.filename)}")


def _of_storage(story: Story, masks: Masks) -> Iterator[Line]:
    last = {(seen.event.area, seen.event.key): seen.event.new for seen in story.own(StorageChange)}
    for (area, key), value in last.items():
        parsed = parse_body(value)
        for each in _leaves(masks.text(key).replace(" ", "_"), key, value if parsed is MISSING else parsed, masks):
            yield from [] if area == "cookies" else [line(f"page storage {each}")]


def _unsigned(text: object) -> Any:
    """The JSON in a session that Django or Flask has signed. MISSING for any other text."""
    with suppress(ValueError, zlib.error):
        payload = re.split("[.:]", str(text).strip('"').removeprefix("."))[0]
        data = base64.urlsafe_b64decode(payload + "==")
        return parse_body((zlib.decompress(data) if str(text).strip('"').startswith(".") else data).decode())
    return MISSING


def _of_session(signed: object, masks: Masks) -> list[Line]:
    held = _unsigned(signed)
    return (
        [line(f"page session {each}") for each in _leaves("", "", held, masks)]
        if isinstance(held, dict) and held
        else []
    )


def _of_session_rows(story: Story, masks: Masks) -> list[Line]:
    """A footprint leaves out the table of sessions."""
    rows = (change.new or {} for group in story.rows.changed for change in group.own + group.unsure)
    return [each for row in rows for each in _of_session(row.get("session_data"), masks)]


def cookie_lines(cookies: Sequence[Mapping[str, Any]], masks: Masks) -> Iterator[Line]:
    for cookie in sorted(cookies, key=lambda each: each["name"]):
        flags = [name for name in ("httpOnly", "secure") if cookie[name]] + ["lasting"] * (cookie["expires"] > 0)
        is_plain = re.fullmatch(r"[\w-]{1,16}", cookie["value"])
        value = f" = {masks.value(cookie['name'], cookie['value'])}" if is_plain else ""
        yield line(f"page cookie {masks.text(cookie['name'])}{value} [{' '.join([*flags, cookie['sameSite']])}]")
        yield from _of_session(cookie["value"], masks) if "session" in cookie["name"].lower() else ()


def value_lines(story: Story, answers: list[Answer], masks: Masks, ignoring: Ignoring) -> list[Line]:
    return [
        *ignoring.apply(list(_of_answers(story, answers, masks))),
        *_of_mail(story, masks),
        *_of_files(story, masks, ignoring),
        *_of_storage(story, masks),
        *_of_session_rows(story, masks),
    ]
