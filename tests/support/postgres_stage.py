"""A stage's PostgreSQL by itself, behind listeners that stand in for the stage's gateway."""

import asyncio
import socket
import subprocess
import threading
from contextlib import contextmanager

import psycopg
import trustme

from reticle.host.protocol.server import Database
from reticle.host.stage.postgres.servers import PostgresServers
from reticle.host.stage.resource import Address
from tests.support import postgres


def certificate():
    return trustme.CA().issue_cert("localhost").private_key_and_cert_chain_pem.bytes()


def database(server, name, user="postgres", **more):
    return Database(
        **{"dialect": "postgres", "name": name, "host": "127.0.0.1", "port": server.port, "user": user} | more
    )


class StagedPostgres:
    def __init__(self, root, named, is_empty, filler):
        self.stopped, self.loop, self._tasks, self._root = [], asyncio.new_event_loop(), set(), root
        self.servers = PostgresServers(
            named,
            starts_empty=lambda each: is_empty and each in named,
            project_root=root,
            certificate=self._certificate,
            on_stopped=lambda each: self.stopped.append(each.what),
            on_copy=lambda: asyncio.sleep(0),
            filler=lambda _database: filler,
        )
        self.port = 0

    def _certificate(self):
        if not (file := self._root / "certificate.pem").exists():
            file.write_bytes(certificate())
        return file

    def wait(self, work):
        return asyncio.run_coroutine_threadsafe(work, self.loop).result(60)

    def _start(self, work):
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    def lead_to(self, address):
        """Returns a port whose clients are taken to have meant this address."""
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setblocking(False)

        async def accept():
            with listener:
                while True:
                    self._start(self.servers.relay((await self.loop.sock_accept(listener))[0], address))

        self.loop.call_soon_threadsafe(self._start, accept())
        return listener.getsockname()[1]

    def login(self, name, **more):
        return {"host": "127.0.0.1", "port": self.port, "user": "postgres", "dbname": name} | more

    def connect(self, name, **more):
        return psycopg.connect(**self.login(name, **more), autocommit=True)

    def run(self, name, *statements, **more):
        with self.connect(name, **more) as connection:
            cursor = [connection.execute(each) for each in statements][-1]
            return cursor.fetchall() if cursor.description is not None else None

    def program(self, name, *arguments, **more):
        command = [postgres.program(name), "-h", "127.0.0.1", "-p", str(self.port), "-U", "postgres", *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=60, **more)

    def reset(self, state=None):
        """As a stage does it. Says whether the copy could be kept."""
        if not (is_kept := self.wait(self.servers.restore(state))):
            for step in (self.servers.drop, self.servers.prepare, self.servers.settle):
                self.wait(step())
        return is_kept

    async def close(self):
        await self.servers.drop()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


@contextmanager
def staged(root, port, *named, is_empty=False, filler=None, clock_offset=lambda: None):
    stage = StagedPostgres(root, list(named), is_empty, filler)
    stage.servers.clock_offset = clock_offset
    (thread := threading.Thread(target=stage.loop.run_forever)).start()
    try:
        stage.port = stage.lead_to(Address("localhost", port))
        stage.wait(stage.servers.prepare())
        stage.wait(stage.servers.settle())
        yield stage
    finally:
        stage.wait(stage.close())
        stage.loop.call_soon_threadsafe(stage.loop.stop)
        thread.join()
        stage.loop.close()
