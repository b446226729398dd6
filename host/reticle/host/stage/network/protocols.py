"""Knows a protocol by its first bytes, or by its usual port."""

import asyncio
import re
import socket
from contextlib import suppress
from typing import Literal

from reticle.host.stage.network.streams import CHUNK, connect, first_bytes
from reticle.host.stage.resource import Address

Protocol = Literal["http", "tls", "postgres", "redis", "smtp", "smtps", "MySQL", "MongoDB", "AMQP", "unknown"]
SERVED: tuple[Protocol, ...] = ("postgres", "redis", "smtp", "smtps")
"""The stage has a service of its own for these."""

_SILENCE_SECONDS = 0.2
_REMOTE_SILENCE_SECONDS = 3
_BY_PORT: dict[int, Protocol] = {
    5432: "postgres", 6379: "redis", 25: "smtp", 587: "smtp", 1025: "smtp", 2525: "smtp", 465: "smtps",
    3306: "MySQL", 27017: "MongoDB", 5672: "AMQP", 80: "http", 443: "tls",
}  # fmt: skip
_BY_CLIENT: dict[Protocol, re.Pattern[bytes]] = {
    "tls": re.compile(rb"\x16\x03"),
    "http": re.compile(rb"(?!PRI )[A-Z][A-Z-]+ (/|\*|https?://|wss?://|[\w.\[\]:-]+:\d+ HTTP/)"),
    "postgres": re.compile(rb"\0\0..(\0\x03\0.|\x04\xd2\x16[./0])", re.DOTALL),
    "redis": re.compile(rb"\*\d|PING\r?\n", re.IGNORECASE),
    "smtp": re.compile(rb"(EHLO|HELO|LHLO) ", re.IGNORECASE),
    "AMQP": re.compile(rb"AMQP"),
    "MongoDB": re.compile(rb".{12}[\xd4\xdd]\x07\0\0", re.DOTALL),
}
_BY_SERVER: dict[Protocol, re.Pattern[bytes]] = {
    "smtp": re.compile(rb"220[ -](?!.*FTP)", re.IGNORECASE),
    "MySQL": re.compile(rb"...\0[\x0a\xff]", re.DOTALL),
}


def usual_at(address: Address) -> Protocol | None:
    return "postgres" if "/.s.PGSQL." in address.host else _BY_PORT.get(address.port)


def spoken_by_client(data: bytes) -> Protocol:
    return next((name for name, pattern in _BY_CLIENT.items() if pattern.match(data)), "unknown")


def spoken_by_server(greeting: bytes) -> Protocol:
    return next((name for name, pattern in _BY_SERVER.items() if pattern.match(greeting)), "unknown")


async def _greeting_at(address: Address) -> Protocol | None:
    """Of a server that speaks first. Nothing is sent to it, and one on another machine is not asked at all."""
    if not address.is_local:
        return await asyncio.sleep(_REMOTE_SILENCE_SECONDS, "unknown")
    with suppress(OSError):
        reader, writer = await connect(address)
        try:
            return spoken_by_server(greeting) if (greeting := await reader.read(CHUNK)) else None
        finally:
            writer.close()
    return None


async def protocol_of(
    client: socket.socket, address: Address, known: Protocol | None, *, is_tls: bool
) -> Protocol | None:
    """None if either side has gone."""
    expected = known or usual_at(address)
    if expected == "MySQL":
        return expected
    if expected in ("smtp", "smtps") and (is_tls or usual_at(address) == "smtp"):
        return "smtp"
    data = await first_bytes(client, _SILENCE_SECONDS if expected in (None, "smtp") else None)
    if data is None and expected == "smtp":
        return expected
    if data is None:
        both = asyncio.create_task(first_bytes(client, None)), asyncio.create_task(_greeting_at(address))
        try:
            await asyncio.wait(both, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for each in both:
                each.cancel()
            await asyncio.wait(both)
        if both[0].cancelled():
            return both[1].result()
        data = both[0].result()
    return spoken_by_client(data) if data else None
