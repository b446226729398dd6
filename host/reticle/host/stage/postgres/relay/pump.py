"""Moves bytes both ways. It never blocks on a write, since in a pipeline each side may be waiting to write."""

import select
import socket
import ssl
import time
from collections.abc import Callable
from dataclasses import dataclass

# Larger than a TLS record, so that nothing is left decrypted where `poll` cannot see it.
_CHUNK = 1 << 16
_LATER = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)
_ENDED = select.POLLHUP | select.POLLERR
# `poll` reports a hang-up without end, while what came before it still waits to be sent.
_HUNG_UP_SECONDS = 0.01


@dataclass
class Direction:
    source: socket.socket
    target: socket.socket
    convert: Callable[[bytes], bytes]
    unsent: bytes | memoryview = b""
    has_ended: bool = False

    def receive(self) -> None:
        try:
            data = self.source.recv(_CHUNK)
        except _LATER:
            return
        except OSError:
            data = b""
        self.has_ended = not data
        if data:
            self.unsent = self.convert(data)
            self.send()

    def send(self) -> None:
        try:
            sent = self.target.send(self.unsent) if self.unsent else 0
        except _LATER:
            return
        except OSError:  # What the target said last is still to be read.
            sent = len(self.unsent)
        self.unsent = memoryview(self.unsent)[sent:] if sent < len(self.unsent) else b""


def pump(up: Direction, down: Direction, stop: socket.socket) -> None:
    """Until either side has ended, or `stop` can be read."""
    poller, client, server = select.poll(), up.source.fileno(), down.source.fileno()
    ways = {client: (up, down), server: (down, up)}
    for each in (up.source, down.source, stop):
        poller.register(each, select.POLLIN)
    for each in (up.source, down.source):
        each.setblocking(False)
        if each.family != socket.AF_UNIX:
            each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    was_held_up = False
    while not (up.has_ended or down.has_ended):
        for descriptor, events in poller.poll():
            if descriptor not in ways:
                return
            outward, inward = ways[descriptor]
            if inward.unsent:
                inward.send()
            if not outward.unsent:
                outward.receive()
            elif events & _ENDED:
                time.sleep(_HUNG_UP_SECONDS)
        if was_held_up or up.unsent or down.unsent:
            was_held_up = bool(up.unsent or down.unsent)
            for descriptor, (outward, inward) in ways.items():
                reading, writing = 0 if outward.unsent else select.POLLIN, select.POLLOUT if inward.unsent else 0
                poller.modify(descriptor, reading | writing)
