"""JSON-RPC 2.0, sections 5 (the response) and 6 (batches): https://www.jsonrpc.org/specification"""

from typing import Any

from reticle.host.answers.base import FINE, Answer, Word, message_of, objects, worst


def read_reply(reply: dict[str, Any]) -> Word:
    return Word("failed", message_of(reply["error"])) if reply.get("error") is not None else FINE


def read(answer: Answer) -> Word | None:
    replies = [each for each in objects(answer.json) if "jsonrpc" in each]
    return worst(map(read_reply, replies)) if replies else None
