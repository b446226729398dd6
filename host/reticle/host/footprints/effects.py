"""What one action did beyond the page, by cause."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reticle._origins import origin_of
from reticle.host.answers.base import MISSING, parse_body
from reticle.host.engine.findings.base import Finding
from reticle.host.engine.row_report import is_bookkeeping, table_name
from reticle.host.footprints.data import address, row_lines, shape_of, values_of
from reticle.host.footprints.ignoring import Ignoring
from reticle.host.footprints.lines import counted, line, shortened
from reticle.host.footprints.masks import VARIES, Masks, mark
from reticle.host.footprints.model import Line
from reticle.host.protocol.events import Dialog, Request, Saved
from reticle.host.protocol.observed import FileChange
from reticle.host.protocol.server import Call, Handled, Mail
from reticle.host.timeline.files import files_of
from reticle.host.timeline.mail import unreported_mail
from reticle.host.timeline.requests import is_first_party, is_write, parse_request_body
from reticle.host.timeline.sql import queries_of
from reticle.host.timeline.story import Job, Story

_KEPT_REPEATS = 3
_MOST_LINES = 12
_MOST_REQUESTS = 30
# The others depend on timing or on servers that are not the app's, or have a line of their own.
_WARNINGS = ("console-error", "garbage-shown", "error-shown", "partial-failure", "read-refused", "job-retried")
_TRANSPORTS = re.compile(r"[?&]EIO=\d|/__(reticle|nextjs|vite|reload)|\.hot-update\.|/@vite/")
_TAG = re.compile(r"<(style|script|head)\b.*?</\1>|</?[a-zA-Z!][^>]*>", re.DOTALL | re.IGNORECASE)


def _request(request: Request, origin: str, masks: Masks) -> str:
    answer = parse_body(request.response_outline or request.response_body) if not request.streamed else MISSING
    is_json = "json" in (request.content_type or "") and answer is not MISSING
    shape = f" {shape_of(answer, masks, is_whole=not request.response_cut)}" if is_json else ""
    outcome = "failed" if request.error else request.status or "pending"
    return f"request {request.method} {address(request.url, origin, masks)} -> {outcome}{shape}"


def _requests(story: Story, masks: Masks) -> list[Line]:
    """How often a page reads is up to its timing, so a read stands once, with its last answer."""
    sources = {id(each.request.event): each.handled.handler_at for each in story.served if not each.parent}
    reads, writes = dict[tuple[str, str], Line](), list[Line]()
    for request in (seen.event for seen in story.requests if seen.cause != "ambient"):
        is_unsteady = request.aborted or request.cut_off or (request.from_poll and not is_write(request))
        is_asset = request.initiator in ("resource", "worker") and (request.ok or request.is_open)
        if is_unsteady or is_asset or _TRANSPORTS.search(request.url) or not is_first_party(request, story):
            continue
        made = line(_request(request, origin_of(story.page.url), masks), sources.get(id(request)))
        if is_write(request):
            writes.append(made)
        elif "favicon" not in request.url:
            reads[request.method, made.text.split(" ")[2]] = made
    return counted(writes) + counted(reads.values())


def _repeats(handled: Handled) -> Iterator[Line]:
    times = Counter(each.sql for each in handled.sql)
    repeated = {each.sql: each for each in handled.sql if times[each.sql] >= _KEPT_REPEATS}
    for query in queries_of(handled.model_copy(update={"sql": list(repeated.values())})):
        if query.op and query.tables and not is_bookkeeping(query.table):
            text = f"sql {query.op} {table_name(query.table.lower())} repeats for each row"
            yield line(text, query.source or handled.handler_at)


def _job(job: Job, masks: Masks) -> Line:
    made = line(f"job {masks.text(job.name.rpartition('.')[2])} {job.state}", job.started.source)
    # Under another name it is still the same job if it does the same, and that has lines of its own.
    is_seen_to_work = any(each.sql or each.mail or each.calls for each in job.attempts)
    return replace(made, alias=rf"job \S+ {job.state}" * is_seen_to_work)


def _call(call: Call, masks: Masks) -> Line:
    sent = parse_request_body(call.request_body)
    is_data = isinstance(sent, dict | list) and not call.request_cut
    is_plain = call.request_body and not call.request_body.startswith("--")  # A form's boundary is random.
    body = (
        values_of(sent, masks) if is_data else masks.quoted(call.request_body or "", is_data=True) if is_plain else ""
    )
    outcome = call.status or ("failed" if call.error else "pending")
    return line(f"call {call.method} {address(call.url, '', masks)}{f' {body}' * bool(body)} -> {outcome}", call.source)


def _paragraphs(text: str, lead: str, masks: Masks, source: str | None) -> list[Line]:
    rows = [each for each in text.splitlines() if each.strip()][:500]
    return shortened([line(f"{lead} {masks.quoted(each)}", source) for each in rows], lead, most=_MOST_LINES)


def _mail(mail: Mail, masks: Masks) -> list[Line]:
    to = masks.text(", ".join(sorted(mail.to)))
    body = next(filter(None, mail.bodies or []), "")
    if re.search(r"</(p|div|a|td|body|html)>", body, re.IGNORECASE):
        body = (
            ". \n".join(" ".join(html.unescape(_TAG.sub(" ", body)).split()).split(". ")) + "\n" + "\n".join(mail.links)
        )
    head = line(f"mail to {to} {masks.quoted(mail.subject)}", mail.source)
    return [head, *_paragraphs(body, "mail |", masks, mail.source)]


def _mails(sent: list[Mail], masks: Masks) -> list[Line]:
    letters = sorted((_mail(mail, masks) for mail in sent), key=lambda each: each[0].text)
    heads = shortened(counted(each[0] for each in letters), "mail", most=_MOST_LINES)
    bodies = {line.text: line for each in letters[:_MOST_LINES] for line in each[1:]}
    return [*heads, *bodies.values()]


def _file(change: FileChange, masks: Masks) -> Line:
    """Uploads are often kept in folders by year, month or day, which a mask for dates does not know."""
    years = "|".join(str(masks.today.year + each) for each in (-1, 0, 1))
    parts = re.split(rf"(?<![^/])((?:{years})(?:/\d\d?){{1,2}})(?=/)", change.path)
    path = "".join(mark(VARIES, part) if at % 2 else masks.text(part) for at, part in enumerate(parts))
    return line(f'file {change.op} "{path}"' + (" empty" if change.op != "delete" and not change.size else ""))


def _files(story: Story, masks: Masks, ignoring: Ignoring) -> list[Line]:
    changed = counted(ignoring.apply([_file(each.item, masks) for each in files_of(story)]))
    return shortened(changed, "file", most=_MOST_REQUESTS)


def _since_format_2(lines: list[Line]) -> list[Line]:
    return [replace(each, since_format=2) for each in lines]


def _downloads(story: Story, masks: Masks) -> Iterator[Line]:
    for saved in (seen.event for seen in story.own(Saved)):
        yield line(f"download {masks.quoted(saved.filename)}{' failed' * bool(saved.error)}")
        if not re.search("[\0\ufffd]|^%PDF", saved.contents):
            yield from _paragraphs(saved.contents, "download |", masks, None)


def _unseen(story: Story, masks: Masks) -> Iterator[Line]:
    """So that what is not watched is not taken for the same as before."""
    tables = (table for reading in story.rows.readings for table in reading.tables if table.unread)
    for name in sorted({table_name(each.table) for each in tables}):
        yield line(f"unseen the rows of {name}")
    if any(reading.unread for reading in story.rows.readings):
        yield line("unseen the rows")
    for what in sorted({each.what for served in story.units() for each in served.handled.unwatched}):
        yield line(f"unseen {masks.text(what)}")
    if any(served.handled.cut for served in story.units()):
        yield line("unseen the end of a long report")


def _warnings(findings: Sequence[Finding], masks: Masks) -> list[Line]:
    # Their words hold line numbers and a library's wording, so the kind stands for them.
    found = {each.kind: each for each in findings if each.tier == "warning" and each.kind in _WARNINGS}
    return [
        replace(line(f"warning {kind}"), sources=(("", each.server_source or masks.redactor.quote(each.counter)),))
        for kind, each in sorted(found.items())
    ]


def effects_of(story: Story, findings: Sequence[Finding], masks: Masks, ignoring: Ignoring) -> list[Line]:
    served = story.own_served
    steady = [each for each in served if not each.request.event.from_poll or each.handled.method not in ("GET", "")]
    units = [each.handled for each in steady]
    dialogs = (seen.event for seen in story.own(Dialog))
    return [
        *shortened(ignoring.apply(_requests(story, masks)), "request", most=_MOST_REQUESTS),
        *row_lines(story, masks, ignoring),
        *_since_format_2(_files(story, masks, ignoring)),
        *sorted(ignoring.apply([line for each in units for line in _repeats(each)]), key=lambda each: each.text),
        *counted(_job(job, masks) for each in steady for job in each.jobs),
        *shortened(
            counted(ignoring.apply([_call(call, masks) for each in units for call in each.calls])),
            "call",
            most=_MOST_REQUESTS,
        ),
        *_mails([mail for each in units for mail in each.mail], masks),
        *_since_format_2(_mails(unreported_mail(story), masks)),
        *_downloads(story, masks),
        *(line(f"dialog {each.kind} {masks.quoted(each.message)}") for each in dialogs),
        *_warnings(findings, masks),
        *_unseen(story, masks),
    ]
