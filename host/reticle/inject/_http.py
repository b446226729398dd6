"""A request and an answer, in the form that every kind of server can give."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from reticle._origins import origin_of

Headers = list[tuple[str, str]]
PATH_SAFE = "/:@!$&'()*+,;=~[]|"
"""What a browser leaves unescaped in a path."""
_FORWARDING = frozenset(("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via"))
_PARTIAL_PAGE = ("hx-request", "turbo-frame", "x-requested-with", "x-pjax", "x-up-version")


def header(headers: Headers, name: str) -> str:
    return ", ".join(value for key, value in headers if key.lower() == name)


def without(headers: Headers, *names: str) -> Headers:
    return [(key, value) for key, value in headers if key.lower() not in names]


def environ_key(name: str) -> str:
    return f"HTTP_{name.upper().replace('-', '_')}"


def environ_headers(environ: Mapping[str, Any]) -> dict[str, str]:
    return {key[5:].lower().replace("_", "-"): value for key, value in environ.items() if key.startswith("HTTP_")}


@lru_cache(maxsize=256)
def origin_at(scheme: str, host: str) -> str:
    return "" if set(host) & set("@/\\?#, ") else origin_of(f"{scheme}://{host}")


class Answer(NamedTuple):
    status: int
    headers: Headers
    body: bytes


@dataclass
class Request:
    method: str
    scheme: str
    path: str
    """Percent-encoded, with the prefix."""
    query: str
    prefix: str
    client: str | None
    headers: dict[str, str]
    """By lower-case name."""

    @property
    def origin(self) -> str:
        return origin_at(self.scheme, self.headers.get("host", ""))

    @property
    def is_forwarded(self) -> bool:
        return not _FORWARDING.isdisjoint(self.headers)

    @property
    def url(self) -> str:
        return f"{self.origin}{self.path}{'?' * bool(self.query)}{self.query}"

    @cached_property
    def destination(self) -> str:
        """As Sec-Fetch-Dest has it, with frames as documents. Empty if the client gives no hint."""
        stated = self.headers.get("sec-fetch-dest")
        if stated in ("iframe", "frame") or self.headers.get("sec-fetch-mode") == "navigate":
            return "document"
        if any(name in self.headers for name in _PARTIAL_PAGE):
            return "empty"
        return stated or ("document" if self.headers.get("accept", "").startswith("text/html") else "")
