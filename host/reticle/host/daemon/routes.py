"""Who may reach which of the host's routes."""

import asyncio
import json
import logging
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from urllib.parse import parse_qs

from websockets.asyncio.server import ServerConnection
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from reticle._origins import is_allowed
from reticle._scripts import ASSETS
from reticle.host.daemon import viewers
from reticle.host.daemon.clients import Clients
from reticle.host.errors import ToolError
from reticle.host.plugins import for_probe
from reticle.host.session.link import ProbeLink
from reticle.host.workspace import Workspace

MAX_MESSAGE_BYTES = 64 << 20
_TYPES = {".mjs": "text/javascript", ".wasm": "application/wasm", ".json": "application/json"}


def _only(request: Request, name: str) -> str | None:
    values = request.headers.get_all(name)
    return ",".join(values) if values else None


def _same(given: str | None, token: str) -> bool:
    return secrets.compare_digest((given or "").encode(errors="replace"), token.encode())


@dataclass
class Routes:
    workspace: Workspace
    clients: Clients
    page_token: str
    """Lets a page report and be driven, and never call a tool."""
    token: str
    viewer_token: str
    """Lets a viewer read verdicts and runs, and nothing else."""

    def _admit_viewer(self, connection: ServerConnection, path: str, query: str, origin: str | None) -> Response | None:
        own = f"http://127.0.0.1:{self.workspace.page_config['port']}"
        if _same(parse_qs(query).get("token", [""])[0], self.viewer_token):
            if path == "/view" and origin is None:
                return viewers.page_response()
            if path == "/view/news" and origin == own:
                return None
        return connection.respond(HTTPStatus.FORBIDDEN, "Refused. Run `reticle show` for a new address.\n")

    async def _runtime_file(self, name: str, origin: str | None) -> Response:
        file = next((each for each in (ASSETS / "runtime").iterdir() if each.name == name), None)
        body = await asyncio.to_thread(file.read_bytes) if file else b""
        headers = Headers(
            {
                "Content-Type": _TYPES.get(file.suffix if file else "", "application/octet-stream"),
                "Content-Length": str(len(body)),
            }
        )
        headers.update({"Cache-Control": "max-age=86400", "Vary": "Origin", "Connection": "close"})
        headers.update({"Access-Control-Allow-Origin": origin} if origin else {})
        status = HTTPStatus.OK if file else HTTPStatus.NOT_FOUND
        return Response(status.value, status.phrase, headers, body)

    def _refuse_page(self, connection: ServerConnection, why: str) -> Response:
        self.workspace.refusals = [*self.workspace.refusals[-4:], why]
        return connection.respond(HTTPStatus.FORBIDDEN, f"{why}\n")

    async def admit(self, connection: ServerConnection, request: Request) -> Response | None:
        config, origin = self.workspace.page_config, _only(request, "Origin")
        path, _, query = request.path.partition("?")
        if _only(request, "Host") not in (f"127.0.0.1:{config['port']}", f"localhost:{config['port']}"):
            return connection.respond(HTTPStatus.FORBIDDEN, "Unknown host.\n")
        if (
            origin is None
            and path in ("/client", "/page")
            and _same(_only(request, "Authorization"), f"Bearer {self.token}")
        ):
            return None
        if path.startswith("/view"):
            return self._admit_viewer(connection, path, query, origin)
        with suppress(ToolError):
            self.workspace.refresh_settings()
        if origin is not None and not is_allowed(origin, self.workspace.origins()):
            return self._refuse_page(
                connection, f"A page of {origin[:100]} was refused. If it is yours, add it to the `origins` setting."
            )
        if path.startswith(config["runtime"]):
            return await self._runtime_file(path.removeprefix(config["runtime"]), origin)
        if path == "/page" and origin:
            has_token = _same(parse_qs(query).get("token", [""])[0], self.page_token)
            return None if has_token else self._refuse_page(connection, "A page came with a wrong token. Reload it.")
        return connection.respond(HTTPStatus.FORBIDDEN, "Refused.\n")

    async def _page(self, connection: ServerConnection) -> None:
        async def send(text: str) -> None:
            with suppress(ConnectionClosed):
                await connection.send(text)

        tabs = self.workspace.tabs
        link = tabs.connect(ProbeLink(send))
        try:
            await send(json.dumps(tabs.welcome(*for_probe(self.workspace.plugins)).to_json()))
            async for text in connection:
                tabs.from_probe(link, text)
        finally:
            tabs.disconnect(link)

    async def handle(self, connection: ServerConnection) -> None:
        assert connection.request
        handlers: dict[str, Callable[[ServerConnection], Awaitable[None]]] = {
            "/page": self._page,
            "/client": self.clients.serve,
            "/view/news": partial(viewers.follow, self.workspace),
        }
        try:
            await handlers[connection.request.path.partition("?")[0]](connection)
        except ConnectionClosed:
            return
        except Exception:
            logging.exception("A connection failed")
