"""Streamlit's protocol buffers, by the field numbers of `BackMsg.proto` and `ForwardMsg.proto` in its source."""

from reticle.host.answers.base import FINE, Word

_RERUN_SCRIPT = 11
_SCRIPT_FINISHED, _FINISHED_EARLY_FOR_RERUN = 6, 2
_EXCEPTION_PATHS = ((5, 3, 8), (10, 3))
"""delta.new_element.exception, and session_event.script_compilation_exception."""
_TYPE, _MESSAGE, _IS_WARNING = 1, 2, 5
_VARINT, _DELIMITED = 0, 2
_FIXED_WIDTHS = {1: 8, 5: 4}


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for place, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << (7 * place)
        if byte < 0x80:
            return value, at + place + 1
    return value, len(data)


def _fields(message: bytes | int) -> dict[int, bytes | int]:
    """Only the beginning of a long frame is recorded, which a protobuf library would refuse."""
    data, at = message if isinstance(message, bytes) else b"", 0
    fields: dict[int, bytes | int] = {}
    while at < len(data):
        key, at = _varint(data, at)
        number, wire = key >> 3, key & 7
        if wire == _VARINT:
            fields[number], at = _varint(data, at)
        else:
            size, at = _varint(data, at) if wire == _DELIMITED else (_FIXED_WIDTHS.get(wire, len(data)), at)
            fields[number], at = data[at : at + size], at + size
    return fields


def _exception_in(frame: bytes) -> str | None:
    for path in _EXCEPTION_PATHS:
        fields = _fields(frame)
        for number in path:
            fields = _fields(fields.get(number, b""))
        if fields and not fields.get(_IS_WARNING):
            parts = (fields.get(_TYPE), fields.get(_MESSAGE))
            return ": ".join(part.decode(errors="replace") for part in parts if isinstance(part, bytes))
    return None


def read(frames: list[tuple[str, bytes]]) -> Word:
    """`frames` have their direction, and are in order."""
    word, has_asked = FINE, False
    for direction, frame in frames:
        if direction == "out" and _RERUN_SCRIPT in _fields(frame):
            word, has_asked = Word("pending"), True
        elif direction == "in" and has_asked:
            if (exception := _exception_in(frame)) is not None:
                return Word("failed", exception)
            if _fields(frame).get(_SCRIPT_FINISHED, _FINISHED_EARLY_FOR_RERUN) != _FINISHED_EARLY_FOR_RERUN:
                word = FINE
    return word
