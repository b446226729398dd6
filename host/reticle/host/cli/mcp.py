"""The MCP server, over stdio."""

import asyncio
import json
import os
import threading
import warnings
from argparse import Namespace
from collections.abc import Callable, Coroutine
from contextlib import suppress
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from reticle._project import Project
from reticle.host.client import HostClient
from reticle.host.errors import Json

_ROOTS_SECONDS = 3
ReportProgress = Callable[[float, float, str], Coroutine[Any, Any, None]]


def _warm_up(client: HostClient) -> None:
    client.submit("_warm_up", kind="private")  # If it fails, the first real call says why.


class _Host:
    """The host of the project that the client has open, which is known only once the client can be asked."""

    def __init__(self, project: Project) -> None:
        self.client = HostClient(project)
        self._is_settled = bool(os.environ.get("RETICLE_PROJECT"))
        self._asking = asyncio.Lock()

    async def client_for(self, session: Any) -> HostClient:
        async with self._asking:
            if not self._is_settled:
                self._is_settled = True
                if (project := _project_among(await _roots_of(session), self.client.project)) != self.client.project:
                    self.client.close()
                    self.client = HostClient(project)
        return self.client


async def _roots_of(session: Any) -> list[Path]:
    # A client need not have roots, nor answer, and the newest protocol has no way to ask.
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        if session.client_params.capabilities.roots is not None:
            listed = await asyncio.wait_for(session.list_roots(), _ROOTS_SECONDS)
            addresses = [urlsplit(str(each.uri)) for each in listed.roots]
            folders = (Path(url2pathname(each.path)).resolve() for each in addresses if each.scheme == "file")
            return list(filter(Path.is_dir, folders))
    return []


def _project_among(roots: list[Path], found: Project) -> Project:
    """`found` is that of the current folder."""
    if not roots or any(found.root.is_relative_to(root) for root in roots):
        return found
    projects = list(map(Project.find, roots))
    return next((each for each in projects if each.folder.is_dir()), projects[0])


def _listing() -> Json:
    from reticle.host.tools.catalog import TOOLS

    advertised = (tool for tool in TOOLS.values() if tool.advertised)
    return {
        "tools": [
            {
                "name": each.name,
                "description": each.description,
                "inputSchema": each.schema,
                "annotations": {"readOnlyHint": each.only_reads},
            }
            for each in advertised
        ]
    }


async def _called(client: HostClient, name: str, arguments: Json | None, report_progress: ReportProgress) -> Json:
    from reticle.host.tools.dispatch import IMAGE

    loop = asyncio.get_running_loop()

    def progress(report: Json) -> None:
        asyncio.run_coroutine_threadsafe(report_progress(report["done"], report["total"], report["message"]), loop)

    pending = await asyncio.to_thread(client.submit, name, arguments, progress)
    result, failed = await asyncio.wrap_future(pending)
    images = [{"type": "image", "data": result.pop(IMAGE), "mimeType": "image/png"}] if IMAGE in result else []
    text = json.dumps(result, separators=(",", ":"), ensure_ascii=False).encode(errors="replace").decode()
    return {"content": [{"type": "text", "text": text}, *images], "isError": failed}


def _server(host: _Host, about: Json) -> Any:
    import mcp_types as types
    from mcp.server.lowlevel import Server

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate(_listing())

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        reply = await _called(
            await host.client_for(context.session), params.name, params.arguments, context.session.report_progress
        )
        return types.CallToolResult.model_validate(reply)

    return Server("reticle", **about, on_list_tools=list_tools, on_call_tool=call_tool)


def _server_of_first_sdk(host: _Host, about: Json) -> Any:
    """An app that shares our environment may hold the SDK at version 1, as Gradio does."""
    types, server = import_module("mcp.types"), import_module("mcp.server.lowlevel").Server("reticle", **about)

    async def list_tools() -> Any:
        return types.ListToolsResult.model_validate(_listing()).tools

    async def call_tool(name: str, arguments: Json) -> Any:
        context = server.request_context

        async def report_progress(done: float, total: float, message: str) -> None:
            if (token := getattr(context.meta, "progressToken", None)) is not None:
                await context.session.send_progress_notification(token, done, total, message)

        client = await host.client_for(context.session)
        return types.CallToolResult.model_validate(await _called(client, name, arguments, report_progress))

    server.list_tools()(list_tools)
    server.call_tool(validate_input=False)(call_tool)
    return server


async def _serve(host: _Host) -> None:
    from mcp.server.stdio import stdio_server

    from reticle.host.tools.catalog import INSTRUCTIONS

    make = _server_of_first_sdk if version("mcp").startswith("1.") else _server
    server = make(host, {"version": version("reticle-py"), "instructions": INSTRUCTIONS})
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


def mcp(project: Project, _options: Namespace) -> int:
    host = _Host(project)
    # The host starts while the SDK is being imported, unless this may be no project at all.
    if project.folder.is_dir():
        threading.Thread(target=_warm_up, args=(host.client,), daemon=True).start()
    try:
        asyncio.run(_serve(host))
    finally:
        host.client.close()
    return 0
