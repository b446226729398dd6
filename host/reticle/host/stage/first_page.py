"""Asks a stage's server for its first page, with no browser."""

import http.client
from contextlib import closing, suppress
from dataclasses import dataclass
from http.cookies import CookieError, SimpleCookie
from urllib.parse import urljoin

from reticle.host.protocol.server import SERVER_TIMING_NAME
from reticle.host.stage.ports import listening_at

_ANSWER_SECONDS = 120
_MOST_REDIRECTS = 10


@dataclass(frozen=True)
class Page:
    path: str
    status: int
    location: str
    cookies: list[str]
    has_agent: bool


def ask_for_page(port: int, path: str = "/", cookies: str = "") -> Page | None:
    """None if nothing answers."""
    if host := listening_at(port):
        with (
            suppress(OSError, ValueError, http.client.HTTPException),
            closing(http.client.HTTPConnection(host, port, timeout=_ANSWER_SECONDS)) as line,
        ):
            headers = {"Host": f"localhost:{port}", "Accept": "text/html"}
            line.request("GET", path, headers=headers | ({"Cookie": cookies} if cookies else {}))
            (answer := line.getresponse()).read(1000)
            has_agent = SERVER_TIMING_NAME in answer.getheader("Server-Timing", "")
            given = answer.headers.get_all("Set-Cookie", [])
            return Page(path, answer.status, answer.getheader("Location", ""), given, has_agent)
    return None


def landing_page(port: int) -> Page | None:
    """It follows only the redirects that stay on this server."""
    origin, jar, page = f"http://localhost:{port}", SimpleCookie(), ask_for_page(port)
    for _ in range(_MOST_REDIRECTS):
        if not (
            page and page.location and (url := urljoin(origin + page.path, page.location)).startswith(f"{origin}/")
        ):
            break
        with suppress(CookieError):
            for each in page.cookies:
                jar.load(each)
        cookies = "; ".join(f"{name}={each.coded_value}" for name, each in jar.items())
        page = ask_for_page(port, url.removeprefix(origin), cookies)
    return page
