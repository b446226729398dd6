"""Which web addresses are local."""

import ipaddress
from collections.abc import Collection
from functools import lru_cache
from urllib.parse import urlsplit


@lru_cache(maxsize=256)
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
