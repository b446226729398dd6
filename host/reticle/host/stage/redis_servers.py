"""An empty Redis server of the stage's own, for each that the app connects to."""

import asyncio
import re
import shutil
import socket
import sys
from collections.abc import Awaitable, Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reticle.host.errors import ToolError
from reticle.host.stage.commands import Command
from reticle.host.stage.network.streams import CHUNK, connect, pipe, stream_of
from reticle.host.stage.ports import free_ports
from reticle.host.stage.resource import Address

Keys = dict[int, list[tuple[bytes, int, bytes]]]
"""By database: each key, its time to live in milliseconds, and its value."""
_DATABASES = 256
_USUAL_DATABASES = 16
_ANSWER_SECONDS = 5
_WORD = rb"\$\d+\r\n[^\r]*\r\n"
_LOGIN = re.compile(rb"\*[23]\r\n\$4\r\nAUTH\r\n(?:%b){1,2}" % _WORD, re.IGNORECASE)
_GREETING = re.compile(rb"\*(\d)\r\n(\$5\r\nHELLO\r\n%b)\$4\r\nAUTH\r\n%b%b" % (_WORD, _WORD, _WORD), re.IGNORECASE)


def without_login(data: bytes) -> bytes:
    """The developer's password means nothing here. `SELECT 0` is answered with OK, as `AUTH` would be."""
    data = _LOGIN.sub(b"*2\r\n$6\r\nSELECT\r\n$1\r\n0\r\n", data, count=1)
    return _GREETING.sub(lambda found: b"*%d\r\n%b" % (int(found[1]) - 3, found[2]), data, count=1)


def _command(port: int, folder: Path, path: str | None) -> list[str]:
    program = shutil.which("redis-server", path=path) or shutil.which("valkey-server", path=path)
    if not program:
        return [sys.executable, "-P", "-m", "reticle.host.stage.embedded_redis", str(port)]
    options = {"port": port, "bind": "127.0.0.1", "save": "", "dir": folder, "databases": _DATABASES}
    return [program, *(word for name, value in options.items() for word in (f"--{name}", str(value)))]


@dataclass
class _Server:
    port: int
    process: Command
    is_embedded: bool
    base: Keys = field(default_factory=dict)

    def _client(self) -> Any:
        from redis import Redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry

        client: Any = Redis("127.0.0.1", self.port, socket_timeout=_ANSWER_SECONDS, retry=Retry(NoBackoff(), 0))
        return closing(client)

    def save(self) -> Keys:
        saved = Keys()
        with self._client() as client:
            used = (
                range(_USUAL_DATABASES * 2) if self.is_embedded else [int(each[2:]) for each in client.info("keyspace")]
            )
            for number in used:
                keys = client.pipeline(transaction=False).select(number).keys().execute()[1]
                reading = client.pipeline(transaction=False).select(number)
                for key in keys:
                    reading.pttl(key).dump(key)
                answers = reading.execute()[1:]
                found = zip(keys, answers[::2], answers[1::2], strict=True)
                saved[number] = [(key, max(life, 0), value) for key, life, value in found if value is not None]
        return {number: keys for number, keys in saved.items() if keys}

    def restore(self, saved: Keys) -> None:
        """In one transaction, so that no worker finds it empty."""
        with self._client() as client:
            writing = client.pipeline(transaction=not self.is_embedded).flushall()
            for number, keys in saved.items():
                writing.select(number)
                for key, life, value in keys:
                    writing.restore(key, life, value, replace=True)
            writing.execute()


class RedisServers:
    def __init__(
        self, folder: Path, path: str | None, start: Callable[[list[str]], Command], end: Callable[[], Awaitable[None]]
    ) -> None:
        self._folder, self._path, self._start, self._end = folder, path, start, end
        self._servers: dict[Address, _Server] = {}
        self._starting = asyncio.Lock()

    async def _server_for(self, address: Address) -> _Server:
        async with self._starting:
            if address not in self._servers:
                [port] = free_ports(1)
                command = _command(port, self._folder, self._path)
                server = self._servers[address] = _Server(port, self._start(command), command[0] == sys.executable)
                while server.process.code is None:
                    try:
                        (await connect(Address("127.0.0.1", port)))[1].close()
                        break
                    except OSError:
                        await asyncio.sleep(0.01)
            return self._servers[address]

    async def relay(self, client: socket.socket, address: Address) -> None:
        upstream = await connect(Address("127.0.0.1", (await self._server_for(address)).port))
        stream = await stream_of(client)
        upstream[1].write(without_login(await stream[0].read(CHUNK)))
        await pipe(stream, upstream)

    def check(self) -> None:
        for server in (each for each in self._servers.values() if each.process.code is not None):
            problem = f"The stage's Redis server has ended. {server.process.last_words()}"
            raise ToolError("stage_failed", problem, "The next call starts the stage anew.")

    async def save(self) -> dict[Address, Keys] | None:
        if not self._servers:
            return {}
        from redis import RedisError

        try:
            return {address: await asyncio.to_thread(each.save) for address, each in list(self._servers.items())}
        except RedisError:
            return None

    async def settle(self) -> None:
        for address, keys in (await self.save() or {}).items():
            self._servers[address].base = keys

    async def restore(self, state: object) -> bool:
        if not self._servers:
            return True
        from redis import RedisError

        try:
            for address, server in list(self._servers.items()):
                keys = state.get(address, server.base) if isinstance(state, dict) else server.base
                await asyncio.to_thread(server.restore, keys)
        except RedisError:
            return False
        return True

    async def drop(self) -> None:
        async with self._starting:
            self._servers.clear()
            await self._end()
