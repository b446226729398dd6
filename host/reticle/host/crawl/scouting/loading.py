"""Loads a page of one stage without a browser, with its cookies and through its redirects."""

import itertools
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urldefrag, urlencode

import aiohttp

from reticle._origins import origin_of
from reticle.host.clock import now_ms
from reticle.host.crawl.scouting.markup import Submission, Upload
from reticle.host.crawl.tasks import joined
from reticle.host.crawl.walker import OutOfReach
from reticle.host.protocol.events import Request
from reticle.host.timeline.server_log import server_id_in

_MOST_REDIRECTS = 10
_MAX_BYTES = 2_000_000
_SECONDS = 15
_ACCEPTS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8", "Accept-Language": "en-US,en;q=0.9"}
_numbers = itertools.count()


@dataclass(frozen=True)
class Loaded:
    hops: list[Request]
    html: bytes
    """Empty for an answer of another type."""
    is_attachment: bool


def _texts(submission: Submission) -> list[tuple[str, str]]:
    return [(name, each.name if isinstance(each, Upload) else each) for name, each in submission.entries]


def _body(submission: Submission) -> aiohttp.FormData:
    body = aiohttp.FormData(default_to_multipart=submission.is_multipart, quote_fields=False)
    for name, value in submission.entries if submission.is_multipart else _texts(submission):
        if isinstance(value, str):
            body.add_field(name, value)
        elif value.name:
            body.add_field(name, value.data, filename=value.name)
    return body


@dataclass
class Loader:
    origin: str
    """Nothing is sent to any other."""
    cookies: dict[str, str] = field(default_factory=dict)
    """They never expire, since the stage has a clock of its own."""

    def _keep_cookies(self, response: aiohttp.ClientResponse) -> None:
        for name, cookie in response.cookies.items():
            if cookie.value and cookie["max-age"] != "0":
                self.cookies[name] = cookie.coded_value
            else:
                self.cookies.pop(name, None)

    @staticmethod
    async def _read(response: aiohttp.ClientResponse) -> bytes:
        """Also of a file, since the code that makes it may run only as it is read."""
        body = bytearray()
        with suppress(aiohttp.ClientPayloadError):  # The server's own report says why it broke off.
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > _MAX_BYTES:
                    break
        return bytes(body)

    async def _follow(self, client: aiohttp.ClientSession, url: str, post: Submission | None, referrer: str) -> Loaded:
        hops: list[Request] = []
        for _ in range(_MOST_REDIRECTS):
            if origin_of(url) != self.origin:
                raise OutOfReach("it leads out of the app")
            method, url, began = "POST" if post else "GET", urldefrag(url).url, now_ms()
            headers = _ACCEPTS | {"Referer": referrer} | ({"Origin": self.origin} if post else {})
            headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
            data = _body(post) if post else None
            async with client.request(method, url, data=data, headers=headers, allow_redirects=False) as response:
                self._keep_cookies(response)
                body = b"" if response.content_type == "text/event-stream" else await self._read(response)
            hop = Request(
                type="net.request", id=f"scout {next(_numbers)}", initiator="document", method=method, url=url,
                status=response.status, content_type=response.content_type, at=now_ms(), duration_ms=now_ms() - began,
                server_id=server_id_in(", ".join(response.headers.getall("Server-Timing", ()))),
            )  # fmt: skip
            hops.append(hop)
            if not (300 <= response.status < 400 and "Location" in response.headers):
                is_attachment = "attachment" in response.headers.get("Content-Disposition", "")
                return Loaded(hops, body if "html" in response.content_type else b"", is_attachment)
            url, post = joined(url, response.headers["Location"]), post if response.status in (307, 308) else None
        raise OutOfReach("its redirects have no end")

    async def load(self, url: str, referrer: str, post: Submission | None = None) -> Loaded:
        # With a new connection each time, no delayed acknowledgement holds up a development server's answer.
        client = aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar(), timeout=aiohttp.ClientTimeout(_SECONDS))
        try:
            async with client:
                return await self._follow(client, url, post, referrer)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise OutOfReach(f"the server did not answer ({type(error).__name__})") from error

    async def submit(self, submission: Submission, referrer: str) -> Loaded:
        if submission.method == "POST":
            return await self.load(submission.url, referrer, submission)
        address = urldefrag(submission.url).url.partition("?")[0]
        return await self.load(f"{address}?{urlencode(_texts(submission))}", referrer)
