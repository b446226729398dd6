"""Starts the relay, hands it clients, and answers what it asks about them."""

import asyncio
import json
import socket
import subprocess
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from reticle.host.errors import Json
from reticle.host.stage.postgres.relay.commits import BEGIN_FAILING, END_FAILING
from reticle.host.stage.postgres.relay.wire import RejectedError

Answering = Callable[[Json], Awaitable[Any]]


class RelayProcess:
    def __init__(self) -> None:
        self._control, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-P", "-m", "reticle.host.stage.postgres.relay"]
            self._process = subprocess.Popen(command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL)
        self._channels: set[asyncio.StreamWriter] = set()

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    async def serve(self, client: socket.socket, known: Json, answer: Answering) -> None:
        """Until the connection ends. Cancelling this ends it. `known` are answers, by their question's JSON."""
        ours, theirs = socket.socketpair()
        with client, theirs, suppress(OSError):
            socket.send_fds(self._control, [b"."], [client.fileno(), theirs.fileno()])
            ours.sendall(json.dumps(known).encode() + b"\n")
        reader, writer = await asyncio.open_unix_connection(sock=ours, limit=1 << 20)
        self._channels.add(writer)
        try:
            with suppress(ConnectionError):
                while line := await reader.readline():
                    try:
                        reply = {"value": await answer(json.loads(line))}
                    except RejectedError as error:
                        reply = {"problem": str(error), "hint": error.fields.get("H", ""), "code": error.fields["C"]}
                    writer.write(json.dumps(reply).encode() + b"\n")
        finally:
            self._channels.discard(writer)
            writer.close()

    async def fail_commits(self, *, is_on: bool) -> None:
        with suppress(OSError):
            self._control.sendall(BEGIN_FAILING if is_on else END_FAILING)
            await asyncio.to_thread(self._control.recv, 1)

    def end_connections(self) -> None:
        for channel in self._channels:
            channel.close()

    async def close(self) -> None:
        self._control.close()
        self._process.kill()
        await asyncio.to_thread(self._process.wait)
