"""What was said on one WebSocket (RFC 6455) or EventSource while an action ran.

GraphQL's messages are those of https://github.com/enisdenjo/graphql-ws/blob/master/PROTOCOL.md
"""

import base64
from typing import Any

from reticle.host.answers import graphql, jsonrpc, socket_io, streamlit
from reticle.host.answers.base import FINE, Word, message_of, objects, parse_body, worst
from reticle.host.answers.envelopes import read_message, read_value
from reticle.host.answers.event_streams import parsed, read_event
from reticle.host.protocol.events import Stream


def _read_reply(call: dict[str, Any], reply: dict[str, Any]) -> Word:
    if "jsonrpc" in reply:
        return jsonrpc.read_reply(reply)
    if call.get("type") not in ("subscribe", "start"):
        return worst([read_value(reply), read_message(reply)])
    if reply.get("type") == "error":
        return Word("failed", message_of(reply.get("payload")))
    is_write = "mutation" in str(call.get("payload"))
    return worst(graphql.read_result(each, is_write) for each in objects(reply.get("payload")))


def _read_json(sent: list[str], received: list[str]) -> Word:
    calls, told = ([each for frame in frames for each in objects(parse_body(frame))] for frames in (sent, received))
    words = [*map(read_message, told)]
    for call in (each for each in calls if each.get("id") is not None):
        replies = [each for each in told if each.get("id") == call["id"]]
        words += (_read_reply(call, reply) for reply in replies)
        if not replies and "jsonrpc" in call and "method" in call:
            words.append(Word("pending"))
    return worst(words)


def read_conversation(events: list[Stream]) -> Word:
    """What comes unasked on a standing connection is no answer to the action."""
    first = events[0]
    if first.url.partition("?")[0].endswith("/_stcore/stream"):
        return streamlit.read([(each.direction, base64.b64decode(each.binary)) for each in events if each.binary])
    if not any(each.direction in ("open", "out") for each in events):
        return FINE
    if first.transport == "sse":
        return worst(read_event(each.name or "", parsed(each.text)) for each in events if each.direction == "in")
    sent, received = ([each.text for each in events if each.direction == way] for way in ("out", "in"))
    return socket_io.read(sent, received) or _read_json(sent, received)
