"""Next.js server actions and pages, which answer in React's Flight rows: https://react.dev/reference/rsc/server-functions

The rows have no written spec. `0:` names the row of an action's result, and `E` marks a row that threw.
"""

import re

from reticle.host.answers.base import FINE, Answer, Word, message_of, objects, parse_body, worst
from reticle.host.answers.envelopes import read_value

_THROWN = re.compile(r"^[0-9a-f]+:E(\{.*)$", re.MULTILINE)
_RESULT_ROW = re.compile(r'^0:\{"a":"\$@([0-9a-f]+)"', re.MULTILINE)


def _read_thrown(row: str) -> Word:
    """Next.js also throws to steer."""
    error = next(iter(objects(parse_body(row))), {})
    match str(error.get("digest", "")).split(";"):
        case ["NEXT_REDIRECT", _, url, *_]:
            return Word("fine", redirect=url)
        case ["NEXT_HTTP_ERROR_FALLBACK" | "NEXT_NOT_FOUND", *_]:
            return Word("suspect", error["digest"])
        case ["BAILOUT_TO_CLIENT_SIDE_RENDERING"]:
            return FINE
    return Word("failed", message_of(error))


def read(answer: Answer) -> Word | None:
    redirect = answer.request.headers.get("x-action-redirect")
    if not redirect and not answer.is_of_type("text/x-component"):
        return None
    words = [Word("fine", redirect=redirect.partition(";")[0])] if redirect else []
    words += map(_read_thrown, _THROWN.findall(answer.text))
    if named := _RESULT_ROW.search(answer.text):
        results = re.findall(rf"^{named[1]}:(\{{.*)$", answer.text, re.MULTILINE)
        words += (read_value(parse_body(each)) for each in results)
    return worst(words)
