"""The programs that call tools, and whether any still needs the host."""

import asyncio
import json
import os
from collections.abc import Callable
from contextlib import suppress
from time import monotonic

from pydantic import ValidationError
from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed

from reticle.host.client import SHELL_CLIENT
from reticle.host.daemon.client_state import ClientStateStore
from reticle.host.errors import Json, ToolError
from reticle.host.flows.kept_secrets import KeptSecrets
from reticle.host.protocol.client import ClientMessage
from reticle.host.tools.call import Call, Client, listing
from reticle.host.tools.catalog import TOOLS, listed_for_mcp
from reticle.host.tools.dispatch import dispatch
from reticle.host.tools.private import PRIVATE
from reticle.host.workspace import Workspace

LINGER_SECONDS = 3
SHELL_IDLE_SECONDS = 600


class Clients:
    def __init__(self, workspace: Workspace) -> None:
        self.stopping = asyncio.Event()
        self._workspace = workspace
        self._clients: dict[str, Client] = {}
        self._states = ClientStateStore(workspace.project.folder / "clients")
        self._calls: set[asyncio.Task[None]] = set()
        self._connected = 0
        self._left_at: float | None = None

    def _client(self, name: str) -> Client:
        if name not in self._clients:
            self._clients[name] = self._states.restore(name)
        return self._clients[name]

    def retire(self) -> None:
        """The host ends in good order. The next `call` may be days away, so it keeps only a claim to a lease."""
        self.stopping.set()
        if (shell := self._clients.get(SHELL_CLIENT)) and not shell.is_isolated:
            shell.leave_tab()
            self._states.keep(shell)

    def _linger_seconds(self) -> float:
        """One `call` goes on where the last one stopped."""
        shell = self._client(SHELL_CLIENT)
        if shell.human and not shell.human.recorder.ended.is_set():
            return float("inf")
        return (
            SHELL_IDLE_SECONDS
            if self._workspace.tabs.get(shell.tab_id) or shell.recording or shell.human
            else LINGER_SECONDS
        )

    async def until_unneeded(self, first_client_seconds: float) -> None:
        started = monotonic()
        while not self.stopping.is_set():
            ends_at = (
                started + first_client_seconds if self._left_at is None else self._left_at + self._linger_seconds()
            )
            if not self._connected and monotonic() > ends_at and not self._workspace.stages.has_warm:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(self.stopping.wait(), 0.25)

    async def cancel_calls(self) -> None:
        for task in self._calls:
            task.cancel()
        await asyncio.gather(*self._calls, return_exceptions=True)
        await asyncio.gather(*(each.end_human_recording() for each in self._clients.values()), return_exceptions=True)

    def _status(self) -> Json:
        workspace = self._workspace
        sessions = workspace.redactor.scrub(list(map(listing, workspace.tabs.all())))
        own = {"pid": os.getpid(), "port": workspace.page_config["port"], "project": str(workspace.project.root)}
        return {**own, "sessions": sessions, "refusals": workspace.refusals}

    async def _answer(self, message: ClientMessage, outbox: asyncio.Queue[Json]) -> None:
        def progress(report: Json) -> None:
            outbox.put_nowait({"id": message.id, "progress": self._workspace.redactor.scrub(report)})

        env = KeptSecrets(self._workspace.project).variables(message.env)
        call = Call(self._workspace, self._client(message.client), env, progress)
        call.client.stages.environ = message.environ or call.client.stages.environ
        call.client.stages.secrets.update(call.env)
        result, failed = await dispatch(
            PRIVATE if message.kind == "private" else TOOLS, call, message.tool, message.args
        )
        self._states.keep(call.client)
        outbox.put_nowait({"id": message.id, "result": result, "failed": failed})

    @staticmethod
    async def _deliver(connection: ServerConnection, outbox: asyncio.Queue[Json]) -> None:
        with suppress(ConnectionClosed):
            while True:
                await connection.send(json.dumps(await outbox.get()))

    async def serve(self, connection: ServerConnection) -> None:
        outbox, names = asyncio.Queue[Json](), set[str]()
        calls: dict[int, asyncio.Task[None]] = {}
        delivery = asyncio.create_task(self._deliver(connection, outbox))
        told: dict[str, Callable[[], Json]] = {
            "status": self._status,
            "viewer": lambda: {"url": self._workspace.viewer_url},
            "tools": listed_for_mcp,
        }
        self._connected += 1
        try:
            async for text in connection:
                try:
                    message = ClientMessage.model_validate_json(text)
                except ValidationError:
                    return await connection.close(1007, "malformed message")
                names.add(message.client)
                if message.kind in ("call", "private"):
                    calls = {number: task for number, task in calls.items() if not task.done()}
                    self._calls.add(
                        task := calls.setdefault(message.id, asyncio.create_task(self._answer(message, outbox)))
                    )
                    task.add_done_callback(self._calls.discard)
                elif message.kind == "cancel" and message.id in calls:
                    calls[message.id].cancel()
                elif message.kind in told:
                    outbox.put_nowait({"id": message.id, "result": told[message.kind](), "failed": False})
                elif message.kind == "stop":
                    self.stopping.set()
        finally:
            self._connected, self._left_at = self._connected - 1, monotonic()
            for task in [delivery, *calls.values()]:
                task.cancel()
            await asyncio.gather(*calls.values(), return_exceptions=True)
            for client in [self._clients.pop(name) for name in names - {SHELL_CLIENT} if name in self._clients]:
                with suppress(ToolError):
                    await client.end_human_recording()
                client.leave_tab()
                if not self.stopping.is_set():  # Else it is the host that leaves, and the client may call the next.
                    self._states.forget(client.name)
                await asyncio.gather(*map(self._workspace.leases.release, client.leases))
                await self._workspace.stages.leave(client.stages)
