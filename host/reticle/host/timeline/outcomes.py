"""Hands a story's answers and sockets to the readers."""

from collections.abc import Iterator

from reticle.host.answers import read_answer
from reticle.host.answers.base import FINE, Answer, Word
from reticle.host.answers.sockets import read_conversation
from reticle.host.answers.trpc import is_streamed_call
from reticle.host.protocol.events import Request, Stream
from reticle.host.timeline.requests import ignored_by, is_write
from reticle.host.timeline.story import Seen, Story


def _text_of(line: list[Seen[Stream]]) -> str:
    return "".join(seen.event.text for seen in line if seen.event.direction == "in")


def answer_to(request: Request, story: Story) -> Answer:
    line = story.lines.get(request.id, [])
    text = _text_of(line) or "\n".join(filter(None, [request.response_body, request.response_tail]))
    writes = is_write(request)
    # A stream that is only read may well be endless, unless it is one document or tRPC's answer to a call.
    media_type = (request.content_type or "").partition(";")[0].strip().lower()
    is_finite = writes or media_type == "application/json" or is_streamed_call(request)
    is_over = not line or not is_finite or any(seen.event.direction == "close" for seen in line)
    others = (each for each in story.lines.values() if each[0].event.transport == "fetch" and each is not line)
    return Answer(request, text, writes, is_over, "\n\n".join(map(_text_of, others)) if writes else "")


def word_on(request: Request, story: Story) -> Word:
    """What its answer says, beyond a status that tells of success."""
    if not request.ok or request.is_open or request.initiator in ("resource", "beacon"):
        return FINE
    if request.id not in story.words:
        story.words[request.id] = read_answer(answer_to(request, story))
    return story.words[request.id]


def conversations(story: Story) -> Iterator[tuple[Seen[Stream], Word]]:
    """For each socket, the action's first word on it, and what came of that."""
    for line in story.lines.values():
        own = [seen for seen in line if seen.cause != "ambient"]
        if own and own[0].event.transport != "fetch" and not ignored_by(own[0].event.url, story):
            said = [seen for seen in own if seen.event.direction in ("open", "out")]
            asker = next((seen for seen in said if seen.cause == "caused"), (said or own)[0])
            yield asker, read_conversation([seen.event for seen in own if seen.event.t >= asker.event.t])
