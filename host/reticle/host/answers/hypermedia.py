"""htmx's response headers (https://htmx.org/reference/#response_headers) and Turbo's streams
(https://turbo.hotwired.dev/reference/streams). A refusal inside their HTML is found once the page shows it."""

import re

from reticle.host.answers.base import FINE, Answer, Word, objects, parse_body

_TRIGGERS = ("hx-trigger", "hx-trigger-after-swap", "hx-trigger-after-settle")
_ERROR_EVENT = re.compile(
    r'(^|[{,])\s*"?(?!clear|hide|reset)[\w:.-]*(error|fail(ed|ure)?)"?\s*(:|,|$)|:\s*"(error|danger)"', re.IGNORECASE
)
_TURBO_VISIT = re.compile(r'<turbo-stream[^>]*action="redirect(?:_to)?"[^>]*(?:url|target)="([^"]+)"')


def read(answer: Answer) -> Word | None:
    headers = answer.request.headers
    if event := next((headers[name] for name in _TRIGGERS if _ERROR_EVENT.search(headers.get(name, ""))), None):
        return Word("suspect", event)
    if target := headers.get("hx-redirect") or headers.get("hx-location"):
        return Word("fine", redirect=next((str(each.get("path")) for each in objects(parse_body(target))), target))
    if answer.is_of_type("turbo-stream"):
        visit = _TURBO_VISIT.search(answer.text)
        return Word("fine", redirect=visit[1]) if visit else FINE
    return None
