"""Listeners, and the copying of bytes between two connections."""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

from reticle.host.stage.resource import Address

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]
CHUNK = 1 << 16
CONNECT_SECONDS = 10


class Tasks:
    """They end with the stage. A connection that breaks is no error."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()
        self._loop = asyncio.get_running_loop()

    def _ended(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, OSError | EOFError):
            logging.error("A stage could not serve a connection", exc_info=error)

    def start(self, work: Coroutine[Any, Any, object]) -> None:
        self._running.add(task := asyncio.create_task(work))
        task.add_done_callback(self._ended)

    def listen(self, listener: socket.socket, serve: Callable[[socket.socket], Awaitable[None]]) -> int:
        """Returns its port, in any thread. Each connection is closed once it has been served."""

        async def serve_one(client: socket.socket) -> None:
            with client:
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                await serve(client)

        async def accept() -> None:
            with listener:
                while True:
                    with suppress(ConnectionError):
                        self.start(serve_one((await asyncio.get_running_loop().sock_accept(listener))[0]))

        listener.setblocking(False)
        self._loop.call_soon_threadsafe(self.start, accept())
        return int(listener.getsockname()[1])

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)


def new_listener() -> socket.socket:
    return socket.create_server(("127.0.0.1", 0), backlog=512)


async def stream_of(client: socket.socket) -> Stream:
    """On a duplicate, so that the socket and the stream can each be closed."""
    return await asyncio.open_connection(sock=client.dup())


async def connect(address: Address) -> Stream:
    async with asyncio.timeout(CONNECT_SECONDS):
        if address.port:
            return await asyncio.open_connection(address.host, address.port)
        return await asyncio.open_unix_connection(address.host.replace("@", "\0", address.host.startswith("@")))


async def first_bytes(client: socket.socket, seconds: float | None) -> bytes | None:
    """What it has sent, which stays there to be read. None if it is silent, and empty if it has gone."""
    loop = asyncio.get_running_loop()
    readable = asyncio.Event()
    try:
        loop.add_reader(client, readable.set)
    except NotImplementedError:  # The loop of Windows cannot wait for that.
        import select

        is_ready = (await asyncio.to_thread(select.select, [client], [], [], seconds))[0]
        return client.recv(CHUNK, socket.MSG_PEEK) if is_ready else None
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(readable.wait(), seconds)
    finally:
        loop.remove_reader(client)
    try:
        return client.recv(CHUNK, socket.MSG_PEEK)
    except BlockingIOError:
        return None


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while data := await reader.read(CHUNK):
            writer.write(data)
            await writer.drain()
        writer.write_eof()
    except (OSError, NotImplementedError):  # TLS cannot close one direction alone.
        writer.close()


async def pipe(client: Stream, server: Stream) -> None:
    """Until the server has no more to say."""
    sending = asyncio.create_task(_copy(client[0], server[1]))
    try:
        await _copy(server[0], client[1])
    finally:
        sending.cancel()
        client[1].close()
        server[1].close()
