"""The port that the server agents report to. They have only the standard library, so it speaks plain lines."""

import asyncio
import logging
import secrets
from contextlib import suppress
from functools import partial
from importlib import import_module

from reticle.host.daemon.routes import MAX_MESSAGE_BYTES
from reticle.host.session.agents import Agents

_TOKEN_SECONDS = 5


async def _serve(agents: Agents, token: str, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    expected = f"{token}\n".encode()
    try:
        given = await asyncio.wait_for(reader.readexactly(len(expected)), _TOKEN_SECONDS)
        if not secrets.compare_digest(given, expected):
            return
        line = agents.connect(writer.write)
        try:
            # So that the first write does not wait for the parser to load.
            asyncio.get_running_loop().run_in_executor(None, import_module, "reticle.host.timeline.sql_syntax")
            async for text in reader:
                agents.receive(line, text)
        finally:
            agents.disconnect(line)
    except (OSError, EOFError, ValueError, asyncio.CancelledError):
        return
    except Exception:
        logging.exception("An agent's line failed")
    finally:
        with suppress(RuntimeError):
            writer.close()


async def listen_for_agents(agents: Agents, token: str) -> asyncio.Server:
    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    return await asyncio.start_server(partial(_serve, agents, token), "127.0.0.1", 0, limit=MAX_MESSAGE_BYTES)
