"""A host's life: one for each project, from its lock and its file to its last client."""

import asyncio
import gc
import json
import logging
import os
import secrets
import signal
import socket
from collections.abc import Callable
from contextlib import suppress

from filelock import FileLock, Timeout
from websockets.asyncio.server import serve

from reticle._project import Project
from reticle._scripts import build_id
from reticle.host.daemon.agents import listen_for_agents
from reticle.host.daemon.clients import Clients
from reticle.host.daemon.routes import MAX_MESSAGE_BYTES, Routes
from reticle.host.errors import ToolError
from reticle.host.files import write_atomically
from reticle.host.vite import point_at_plugin
from reticle.host.workspace import Workspace

_FIRST_CLIENT_SECONDS = 20
_SERVING_SECONDS = 5
_LEAVING_SECONDS = 40
"""A host that has removed its file keeps the lock until its stages have ended."""


class _Masking(logging.Formatter):
    def __init__(self, mask: Callable[[str], str]) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")
        self._mask = mask

    def format(self, record: logging.LogRecord) -> str:
        return self._mask(super().format(record))


def _chosen_port() -> int:
    text = os.environ.get("RETICLE_PORT", "").strip() or "0"
    if not text.isdecimal() or int(text) > 65535:
        raise ToolError(
            "port_invalid", f"RETICLE_PORT is {text!r}, which is no port.", "Unset it, or give a number up to 65535."
        )
    return int(text)


async def _serve(workspace: Workspace, lock: FileLock, stays: bool, listener: socket.socket | None) -> None:
    clients = Clients(workspace)
    routes = Routes(workspace, clients, *(secrets.token_urlsafe(24) for _ in range(3)))
    port, quiet = _chosen_port(), logging.Logger("websockets", logging.CRITICAL)
    try:
        listener = listener or socket.create_server(("127.0.0.1", port))
        server = await serve(
            routes.handle, sock=listener, process_request=routes.admit, max_size=MAX_MESSAGE_BYTES,
            compression=None, close_timeout=1, ping_timeout=60, logger=quiet,
        )  # fmt: skip
    except OSError as error:
        raise ToolError(
            "port_taken",
            f"Port {port} cannot be used: {os.strerror(error.errno or 0)}.",
            "Choose another, or unset RETICLE_PORT.",
        ) from error
    port = next(iter(server.sockets)).getsockname()[1]
    workspace.page_config = {"port": port, "token": routes.page_token, "runtime": f"/runtime/{build_id()}/"}
    workspace.viewer_url = f"http://127.0.0.1:{port}/view?token={routes.viewer_token}"
    agents = await listen_for_agents(workspace.tabs.agents, routes.token)
    for stop in (signal.SIGINT, signal.SIGTERM):
        with suppress(NotImplementedError):  # Windows
            asyncio.get_running_loop().add_signal_handler(stop, clients.stopping.set)
    try:
        address = {"port": port, "pid": os.getpid(), "token": routes.token, "page": workspace.page_config}
        address["agents"] = agents.sockets[0].getsockname()[1]
        write_atomically(workspace.project.host_file, json.dumps(address), private=True)
        if stays:
            print(f"Reticle is serving {workspace.project.root} on 127.0.0.1:{port}. Ctrl+C stops it.", flush=True)
        await (clients.stopping.wait() if stays else clients.until_unneeded(_FIRST_CLIENT_SECONDS))
    finally:
        clients.retire()
        workspace.project.host_file.unlink(missing_ok=True)
        server.close(close_connections=False)
        agents.close()
        await asyncio.sleep(0)
        await clients.cancel_calls()
        closing_browsers = asyncio.create_task(workspace.browsers.close())
        await workspace.stages.close()
        lock.release()  # Only now, because the next host's stages take over the folders of these.
        await closing_browsers
        await asyncio.gather(*(each.close() for each in server.connections))


async def run_host(project: Project, *, stays: bool, listener: socket.socket | None = None) -> None:
    lock = FileLock(project.prepare() / "host.lock")
    try:
        lock.acquire(timeout=_SERVING_SECONDS if project.host_file.exists() else _LEAVING_SECONDS)
    except Timeout:
        raise ToolError(
            "host_running", f"A host is already serving {project.root}.", "Use it, or end it with `reticle stop`."
        ) from None
    workspace = Workspace(project)
    handler = logging.StreamHandler()
    handler.setFormatter(_Masking(workspace.redactor.text))
    logging.basicConfig(handlers=[handler])
    with suppress(ToolError):  # Each call says what is wrong with the settings.
        workspace.refresh_settings()
    with suppress(ToolError):  # A read-only checkout still runs.
        point_at_plugin(project)
    gc.freeze()  # Or each full collection walks all that was imported, in the middle of some verdict.
    await _serve(workspace, lock, stays, listener)
