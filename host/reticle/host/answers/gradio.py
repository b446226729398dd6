"""Gradio's queue: a POST joins it, and the outcome comes in another request's event stream, under the same `event_id`.

https://www.gradio.app/guides/queuing
"""

from reticle.host.answers.base import FINE, Answer, Word, objects, parse_body
from reticle.host.answers.event_streams import events_in


def read(answer: Answer) -> Word | None:
    if answer.request.path.endswith("/queue/data"):
        return FINE  # It may carry other calls' outcomes.
    joined = next((each.get("event_id") for each in objects(answer.json)), None)
    if not joined or not answer.request.path.endswith("/queue/join"):
        return None
    messages = objects([parse_body(data) for _, data in events_in(answer.pushed)])
    for message in (each for each in messages if each.get("event_id") in (joined, None)):
        if message.get("msg") == "unexpected_error":
            return Word("failed", str(message.get("message")))
        if message.get("msg") == "process_completed":
            error = next((each.get("error") for each in objects(message.get("output"))), None)
            return FINE if message.get("success") else Word("failed", str(error or "the handler raised"))
    return Word("pending")
