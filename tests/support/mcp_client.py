"""The official MCP client, talking to our server over stdio."""

import json
import os
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters
from mcp_types import ListRootsResult, Root

from tests.support.servers import PYTHON


@asynccontextmanager
async def mcp_session(root, mode="auto", python=PYTHON, roots=None, **env):
    async def list_roots(_context):
        return ListRootsResult(roots=[Root(uri=each.as_uri()) for each in roots])

    server = StdioServerParameters(command=python, args=["-m", "reticle.host", "mcp"], cwd=root, env=os.environ | env)
    async with Client(server, mode=mode, list_roots_callback=roots and list_roots) as client:
        yield client


async def call(client, tool, /, **args):
    result = await client.call_tool(f"reticle_{tool}", args)
    assert not result.is_error, result.content[0].text
    return json.loads(result.content[0].text)
