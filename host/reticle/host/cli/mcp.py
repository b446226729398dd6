"""The MCP server, over stdio."""

import asyncio
import json
import threading
from argparse import Namespace
from collections.abc import Callable, Coroutine
from importlib import import_module
from importlib.metadata import version
from typing import Any

from reticle._project import Project
from reticle.host.client import HostClient
from reticle.host.errors import Json

ReportProgress = Callable[[float, float, str], Coroutine[Any, Any, None]]


def _warm_up(client: HostClient) -> None:
    client.submit("_warm_up", kind="private")  # If it fails, the first real call says why.


def _listing() -> Json:
    from reticle.host.tools.catalog import TOOLS

    advertised = (tool for tool in TOOLS.values() if tool.advertised)
    return {
        "tools": [
            {"name": each.name, "description": each.description, "inputSchema": each.schema} for each in advertised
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


def _server(client: HostClient, about: Json) -> Any:
    import mcp_types as types
    from mcp.server.lowlevel import Server

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate(_listing())

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        reply = await _called(client, params.name, params.arguments, context.session.report_progress)
        return types.CallToolResult.model_validate(reply)

    return Server("reticle", **about, on_list_tools=list_tools, on_call_tool=call_tool)


def _server_of_first_sdk(client: HostClient, about: Json) -> Any:
    """An app that shares our environment may hold the SDK at version 1, as Gradio does."""
    types, server = import_module("mcp.types"), import_module("mcp.server.lowlevel").Server("reticle", **about)

    async def list_tools() -> Any:
        return types.ListToolsResult.model_validate(_listing()).tools

    async def call_tool(name: str, arguments: Json) -> Any:
        context = server.request_context

        async def report_progress(done: float, total: float, message: str) -> None:
            if (token := getattr(context.meta, "progressToken", None)) is not None:
                await context.session.send_progress_notification(token, done, total, message)

        return types.CallToolResult.model_validate(await _called(client, name, arguments, report_progress))

    server.list_tools()(list_tools)
    server.call_tool(validate_input=False)(call_tool)
    return server


async def _serve(client: HostClient) -> None:
    from mcp.server.stdio import stdio_server

    from reticle.host.tools.catalog import INSTRUCTIONS

    make = _server_of_first_sdk if version("mcp").startswith("1.") else _server
    server = make(client, {"version": version("reticle-py"), "instructions": INSTRUCTIONS})
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


def mcp(project: Project, _options: Namespace) -> int:
    client = HostClient(project)
    # The host starts while the SDK is being imported.
    threading.Thread(target=_warm_up, args=(client,), daemon=True).start()
    try:
        asyncio.run(_serve(client))
    finally:
        client.close()
    return 0
