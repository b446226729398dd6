"""Native messaging: four bytes of length in native order, then that much JSON."""

import json
import struct
from collections.abc import Iterator
from typing import BinaryIO

from reticle.host.errors import Json

MAX_TO_BROWSER = 1 << 20
MAX_FROM_BROWSER = 64 << 20
# An astral character takes 12 bytes as JSON, and the rest of the frame needs room too.
_PART_CHARS = MAX_TO_BROWSER // 13
_LENGTH = struct.Struct("=I")


class BrokenFrame(ValueError):
    pass


def read_frames(stream: BinaryIO) -> Iterator[Json]:
    """Until the browser closes the line. After a broken frame, nothing more can be trusted."""
    while head := stream.read(_LENGTH.size):
        if len(head) < _LENGTH.size or (length := _LENGTH.unpack(head)[0]) > MAX_FROM_BROWSER:
            raise BrokenFrame(f"its length is cut short, or over {MAX_FROM_BROWSER:,} bytes")
        body = stream.read(length)
        try:
            frame = json.loads(body.decode())
        except (ValueError, RecursionError):
            frame = None
        if len(body) < length or not isinstance(frame, dict):
            raise BrokenFrame("it is no whole JSON object")
        yield frame


def encode(frame: Json) -> bytes:
    body = json.dumps(frame).encode()
    return _LENGTH.pack(len(body)) + body


def encode_text(project: str, text: str) -> bytes:
    """In as many frames as the browser's limit asks for."""
    starts = range(0, len(text) or 1, _PART_CHARS)
    return b"".join(
        encode({"project": project, "text": text[at : at + _PART_CHARS], "more": at != starts[-1]}) for at in starts
    )
