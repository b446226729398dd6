"""Cuts a long answer to what the host keeps, without losing what it says of the write."""

import json
import re
from typing import Any

from reticle_probe.protocol import MAX_BODY, Request

_TAIL = 16_000
_JSON_LINE = re.compile(r"\{.*\}\r?\n\{")
# Ever tighter, until the outline fits: characters of a text, items of a list, and depth.
_ROOMS = ((500, 100, 12), (200, 20, 8), (100, 5, 5), (100, 2, 3), (100, 0, 1))


def _shortened(value: Any, chars: int, items: int, depth: int) -> Any:
    if isinstance(value, str):
        return value[:chars]
    if isinstance(value, list):
        # A list that had items must not come out as an empty one.
        return [_shortened(each, chars, items, depth - 1) for each in value[: max(items, 1)]] if depth >= 0 else []
    if not isinstance(value, dict):
        return value
    return {key: _shortened(each, chars, items, depth - 1) for key, each in value.items()} if depth >= 0 else {}


def outline_of(body: str) -> str | None:
    """None if it is no JSON, or has too many keys."""
    try:
        whole = json.loads(body)
    except (ValueError, RecursionError):
        return None
    outlines = (json.dumps(_shortened(whole, *room), ensure_ascii=False) for room in _ROOMS)
    return next((outline for outline in outlines if len(outline) <= MAX_BODY), None)


def within_limit(request: Request) -> Request:
    body = request.get("responseBody") or ""
    if len(body) <= MAX_BODY:
        return request
    outline = None if request.get("responseCut") else outline_of(body)
    cut: Request = {**request, "responseBody": body[:MAX_BODY], "responseCut": True, "responseOutline": outline}
    # A stream of lines or frames tells its outcome last.
    is_json = body.lstrip()[:1] in "{[" and not _JSON_LINE.match(body)
    return cut if is_json or request.get("responseCut") else {**cut, "responseTail": body[MAX_BODY:][-_TAIL:]}
