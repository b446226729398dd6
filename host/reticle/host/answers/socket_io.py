"""Socket.IO over a WebSocket (https://socket.io/docs/v4/socket-io-protocol/), and NiceGUI's messages on it."""

import re
from typing import Any, NamedTuple

from reticle.host.answers.base import FINE, Word, message_of, parse_body, worst
from reticle.host.answers.envelopes import read_value
from reticle.host.answers.event_streams import read_event

_PACKET = re.compile(r"4([234])(/[^,]*,)?(\d*)([\[{].*)", re.DOTALL)
_EVENT, _ACK, _CONNECT_ERROR = "234"


class _Packet(NamedTuple):
    kind: str
    ack: str
    arguments: Any


def _packets(frames: list[str]) -> list[_Packet]:
    found = filter(None, map(_PACKET.fullmatch, frames))
    return [_Packet(each[1], each[3] and f"{each[2]}{each[3]}", parse_body(each[4])) for each in found]


def _read_pushed(packet: _Packet) -> Word:
    match packet:
        case _Packet(kind=kind) if kind == _CONNECT_ERROR:
            return Word("failed", message_of(packet.arguments))
        case _Packet(arguments=["notify", {"type": "negative"} as notice]):
            return Word("suspect", message_of(notice))
        case _Packet(kind=kind, arguments=[str(name), *rest]) if kind == _EVENT:
            return read_event(name, next(iter(rest), ""))
    return FINE


def _read_ack(ack: _Packet | None) -> Word:
    if ack is None:
        return Word("pending")
    return worst(map(read_value, ack.arguments)) if isinstance(ack.arguments, list) else FINE


def read(sent: list[str], received: list[str]) -> Word | None:
    asked, told = _packets(sent), _packets(received)
    if not asked and not told:
        return None
    acks = {each.ack: each for each in told if each.kind == _ACK}
    awaited = [each.ack for each in asked if each.kind == _EVENT and each.ack]
    return worst([*(_read_ack(acks.get(ack)) for ack in awaited), *map(_read_pushed, told if asked else ())])
