"""Reads an outcome in its protocol's own terms. A reader is one module, and one line of `_READERS`."""

from collections.abc import Callable

from reticle.host.answers import (
    dash,
    envelopes,
    event_streams,
    gradio,
    graphql,
    grpc_web,
    hypermedia,
    jsonrpc,
    next_js,
    problem,
    react_router,
    sveltekit,
    trpc,
)
from reticle.host.answers.base import Answer, Word, worst

_READERS: tuple[Callable[[Answer], Word | None], ...] = (
    problem.read,
    grpc_web.read,
    gradio.read,
    dash.read,
    next_js.read,
    react_router.read,
    jsonrpc.read,
    trpc.read,
    graphql.read,
    sveltekit.read,
    event_streams.read,
)
"""Each answers None for what is not its protocol."""


def read_answer(answer: Answer) -> Word:
    word = next(filter(None, (read(answer) for read in _READERS)), None)
    if word is None:
        word = envelopes.read(answer)
    if not answer.is_over and not answer.is_of_type("event-stream", "ndjson", "jsonl"):
        word = worst([word, Word("pending")])
    # htmx's headers come beside a body of any kind.
    return worst(filter(None, [hypermedia.read(answer), word]))
