"""PostgreSQL's messages: https://www.postgresql.org/docs/current/protocol-message-formats.html"""

import socket
import struct

SSL_REQUEST, GSS_REQUEST, CANCEL_REQUEST = (struct.pack("!HH", 1234, code) for code in (5679, 5680, 5678))
VERSION_3 = struct.pack("!HH", 3, 0)
_LONGEST_BEFORE_LOGIN = 1 << 20


class RejectedError(Exception):
    """Ends a connection, with an error that the client shows."""

    def __init__(self, problem: str, hint: str = "", code: str = "08004") -> None:
        super().__init__(problem)
        self.fields = {"S": "FATAL", "V": "FATAL", "C": code, "M": problem} | ({"H": hint} if hint else {})


def decode(data: bytes | bytearray) -> str:
    """Bytes of another encoding come back unchanged from `encode`."""
    return data.decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def message(kind: bytes, body: bytes) -> bytes:
    """The first message of a connection has no kind."""
    return kind + (len(body) + 4).to_bytes(4) + body


def startup(parameters: dict[str, str], version: bytes = VERSION_3) -> bytes:
    return message(b"", version + encode("".join(f"{name}\0{value}\0" for name, value in parameters.items())) + b"\0")


def parameters_of(packet: bytes) -> dict[str, str]:
    words = decode(packet[4:-1]).split("\0")
    return dict(zip(words[::2], words[1::2], strict=False))


def fields_of(body: bytes) -> dict[str, str]:
    return {each[0]: each[1:] for each in decode(body).split("\0") if each}


def error_message(fields: dict[str, str], kind: bytes = b"E") -> bytes:
    return message(kind, encode("".join(f"{name}{value}\0" for name, value in fields.items())) + b"\0")


def read_exactly(source: socket.socket, count: int) -> bytes:
    data = b""
    while len(data) < count:
        if not (more := source.recv(count - len(data))):
            raise ConnectionError("it closed the connection")
        data += more
    return data


def read_packet(source: socket.socket) -> bytes:
    length = int.from_bytes(read_exactly(source, 4))
    if not 4 <= length <= _LONGEST_BEFORE_LOGIN:
        raise ConnectionError("it does not speak PostgreSQL's protocol")
    return read_exactly(source, length - 4)


def read_message(source: socket.socket) -> tuple[bytes, bytes]:
    return read_exactly(source, 1), read_packet(source)


def connect(host: str, port: int, seconds: float) -> socket.socket:
    """With no port, `host` is the path of a Unix socket."""
    if port:
        return socket.create_connection((host, port), seconds)
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(seconds)
    try:
        connection.connect(host)
    except OSError:
        connection.close()
        raise
    return connection
