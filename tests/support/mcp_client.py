"""The official MCP client, talking to our server over stdio."""

import json
import os
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters

from tests.support.servers import PYTHON


@asynccontextmanager
async def mcp_session(root, mode="auto", python=PYTHON, **env):
    server = StdioServerParameters(command=python, args=["-m", "reticle.host", "mcp"], cwd=root, env=os.environ | env)
    async with Client(server, mode=mode) as client:
        yield client


async def call(client, tool, /, **args):
    result = await client.call_tool(f"reticle_{tool}", args)
    assert not result.is_error, result.content[0].text
    return json.loads(result.content[0].text)
