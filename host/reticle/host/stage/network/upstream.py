"""Connects to a server outside the stage, through this machine's proxy if it has one."""

import asyncio
import base64
import ssl
from collections.abc import Mapping
from functools import cache
from urllib.parse import unquote, urlsplit

from reticle.host.stage.network.streams import CONNECT_SECONDS, Stream, connect
from reticle.host.stage.resource import Address


@cache
def _tls(*, verifies: bool) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if not verifies:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def _proxy_for(address: Address, scheme: str, environ: Mapping[str, str]) -> str | None:
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

    proxies = {name.lower()[:-6]: value for name, value in environ.items() if name.lower().endswith("_proxy")}
    return None if address.is_local or proxy_bypass_environment(str(address), proxies) else proxies.get(scheme)


async def _tunnel(address: Address, proxy: str) -> Stream:
    parts = urlsplit(proxy if "://" in proxy else f"//{proxy}")
    reader, writer = await connect(Address(parts.hostname or "", parts.port or 80))
    head = f"CONNECT {address} HTTP/1.1\r\nHost: {address}\r\n"
    if parts.username:
        login = base64.b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode()).decode()
        head += f"Proxy-Authorization: Basic {login}\r\n"
    writer.write(f"{head}\r\n".encode())
    if (await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), CONNECT_SECONDS)).split()[1:2] != [b"200"]:
        writer.close()
        raise ConnectionRefusedError(f"the proxy refused {address}")
    return reader, writer


async def connect_upstream(address: Address, environ: Mapping[str, str], *, is_tls: bool) -> Stream:
    proxy = _proxy_for(address, "https" if is_tls else "http", environ)
    reader, writer = await (_tunnel(address, proxy) if proxy else connect(address))
    if is_tls:  # A local server signs for itself.
        await writer.start_tls(_tls(verifies=not address.is_local), server_hostname=address.host)
    return reader, writer
