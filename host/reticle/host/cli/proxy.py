"""The command proxy."""

import asyncio
from argparse import Namespace

from aiohttp import web

from reticle._origins import origin_of
from reticle._project import Project
from reticle.host.errors import Json, ToolError
from reticle.inject._proxy import MAX_HEADER_BYTES, Proxy
from reticle.inject._site import Site


async def _serve(upstream: str, port: int, site: Site) -> None:
    relay = Proxy(upstream, site)
    limits: Json = {"max_line_size": MAX_HEADER_BYTES, "max_field_size": MAX_HEADER_BYTES}
    server = web.Server(relay.handle, handler_cancellation=True, auto_decompress=False, access_log=None, **limits)
    runner = web.ServerRunner(server, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", port).start()
        print(f"Open http://localhost:{runner.addresses[0][1]}/ in place of {upstream}. Ctrl+C stops it.", flush=True)
        await asyncio.Event().wait()
    except OSError as error:
        raise ToolError(
            "port_taken", f"Port {port} cannot be used: {error.strerror}.", "Choose another with --port."
        ) from error
    finally:
        await relay.session.close()
        await runner.cleanup()


def proxy(_project: Project, options: Namespace) -> int:
    site, upstream = Site(), origin_of(options.upstream)
    if not upstream:
        raise ToolError(
            "usage", f"{options.upstream!r} is not a web address.", "Give one such as http://localhost:3000."
        )
    if not site.allows(upstream):
        advice = "If this is your dev server, add it to the `origins` setting."
        raise ToolError("origin_not_allowed", f"{upstream} is not a local origin.", advice)
    if upstream.endswith(f":{options.port}"):
        raise ToolError("usage", "The proxy cannot use the dev server's own port.", "Choose another with --port.")
    asyncio.run(_serve(upstream, options.port, site))
    return 0
