"""The MCP server, over stdio."""

import asyncio
import json
import threading
from argparse import Namespace
from importlib.metadata import version
from typing import Any

from reticle._project import Project
from reticle.host.client import HostClient
from reticle.host.errors import Json


def _warm_up(client: HostClient) -> None:
    client.submit("_warm_up", kind="private")  # If it fails, the first real call says why.


async def _serve(client: HostClient) -> None:
    import mcp_types as types
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server

    from reticle.host.tools.catalog import INSTRUCTIONS, TOOLS
    from reticle.host.tools.dispatch import IMAGE

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        advertised = (tool for tool in TOOLS.values() if tool.advertised)
        return types.ListToolsResult(
            tools=[
                types.Tool(name=each.name, description=each.description, input_schema=each.schema)
                for each in advertised
            ]
        )

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        loop = asyncio.get_running_loop()

        def progress(report: Json) -> None:
            asyncio.run_coroutine_threadsafe(
                context.session.report_progress(report["done"], report["total"], report["message"]), loop
            )

        pending = await asyncio.to_thread(client.submit, params.name, params.arguments, progress)
        result, failed = await asyncio.wrap_future(pending)
        images = (
            [types.ImageContent(type="image", data=result.pop(IMAGE), mime_type="image/png")] if IMAGE in result else []
        )
        text = json.dumps(result, separators=(",", ":"), ensure_ascii=False).encode(errors="replace").decode()
        return types.CallToolResult(content=[types.TextContent(type="text", text=text), *images], is_error=failed)

    server = Server(
        "reticle",
        version=version("reticle-py"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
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
