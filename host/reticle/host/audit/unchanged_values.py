"""Gives a request that saves a record as it is a value to change, or no trial could see what it does."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from urllib.parse import quote, quote_plus

from reticle.host.audit.attempts import READS, Attempt, TrialStage, is_time

_MOST_TRIES = 4
_SHORTEST = 3
_SPELLINGS: tuple[Callable[[str], str], ...] = (str, quote_plus, quote, lambda text: json.dumps(text)[1:-1])


def bodies_with_another_text(body: bytes, stored: set[str]) -> Iterator[bytes]:
    """In each, one of the stored texts has another last letter. The longest is the likeliest to be free text."""
    for text in sorted(stored, key=lambda each: (-len(each), each)):
        at = max((at for at, each in enumerate(text) if each.isascii() and each.isalpha()), default=None)
        spell = next((each for each in _SPELLINGS if each(text).encode() in body), None)
        if spell and at is not None and len(text) >= _SHORTEST and not is_time(text):
            other = f"{text[:at]}{'b' if text[at] in 'aA' else 'a'}{text[at + 1 :]}"
            yield body.replace(spell(text).encode(), spell(other).encode())


async def _stored_texts(stage: TrialStage, attempt: Attempt) -> set[str]:
    """An ORM that sees no change sends no update, so the tables that it only read count too."""
    rows = [row for table in attempt.tables_in(stage.schema) for row in await table.rows()]
    return {each for row in rows for each in row.values() if isinstance(each, str)}


async def with_a_change(stage: TrialStage, healthy: Attempt) -> Attempt:
    """If another value makes it change a row, that request becomes the stage's subject."""
    subject, request = stage.subject, stage.subject.request
    if healthy.counts or not healthy.is_accepted or request.method in READS or not isinstance(request.body, bytes):
        return healthy
    for body in islice(bodies_with_another_text(request.body, await _stored_texts(stage, healthy)), _MOST_TRIES):
        await stage.start_over()
        attempt = await stage.attempt(request=(altered := replace(request, body=body)))
        if attempt.is_accepted and any(op == "update" for _, op in attempt.counts):
            stage.subject = replace(subject, sent=replace(subject.sent, request=altered))
            return attempt
    return healthy
