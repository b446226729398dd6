"""The built scripts that go into a page, and where they may go."""

import ipaddress
import json
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

ASSETS = Path(__file__).parent / "_assets"
ROUTE = "/__reticle/"
PROXY_ID = "proxy-"
"""Begins the id of a request that was seen only from outside the app's server."""
PROLOGUE = re.compile(rb"""(?:\xef\xbb\xbf|\s|//[^\n]*+\n|/\*(?:[^*]|\*(?!/))*+\*/)*+(["']use strict["'])?""")


@cache
def script(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def build_id() -> str:
    return script("build-id")


def bootstrap(*, via: str, origins: Collection[str], base: str = ROUTE, tab: str | None = None) -> str:
    """The page's script. It holds no token, so another site gains nothing by including it."""
    options = json.dumps({"base": base, "via": via, "tab": tab, "origins": list(origins)})
    return f"(()=>{{{script('bootstrap.js')};bootstrap.start({options})}})();"


def with_worker_tap(source: bytes) -> bytes:
    """The tap goes on the first line, so that the app's line numbers stay true."""
    prologue = PROLOGUE.match(source)
    strictness = b'"use strict";' if prologue and prologue[1] else b""
    tap = f"(()=>{{if(globalThis.DedicatedWorkerGlobalScope){{{script('app-worker.js').strip()}}}}})();"
    return source if tap.encode() in source else strictness + tap.encode() + source


def is_loopback(name: str | None) -> bool:
    name = (name or "").lower()
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def origin_of(url: str) -> str:
    """Empty for anything but a well-formed web address."""
    try:
        address = urlsplit(url)
        host, port = address.hostname, address.port
    except ValueError:
        return ""
    if address.scheme not in ("http", "https") or not host:
        return ""
    shown_port = "" if port in (None, {"http": 80, "https": 443}[address.scheme]) else f":{port}"
    return f"{address.scheme}://{f'[{host}]' if ':' in host else host}{shown_port}"


def is_allowed(url: str, origins: Collection[str]) -> bool:
    origin = origin_of(url)
    return bool(origin) and (origin in origins or is_loopback(urlsplit(origin).hostname))
