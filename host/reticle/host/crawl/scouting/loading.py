"""Loads a page of one stage without a browser, with its cookies and through its redirects."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import urldefrag, urlencode, urlsplit

import aiohttp
from yarl import URL

from reticle._origins import origin_of
from reticle.host.clock import now_ms
from reticle.host.crawl.scouting.markup import Submission, Upload
from reticle.host.crawl.tasks import joined
from reticle.host.crawl.walker import OutOfReach
from reticle.host.errors import Json
from reticle.host.protocol.events import Event, Request
from reticle.host.protocol.readings import PageStatus
from reticle.host.session.tab import Tab
from reticle.host.timeline.server_log import server_id_in
from reticle.host.timeline.server_side import with_server_side
from reticle.host.timeline.story import Seen, Story

_MOST_REDIRECTS = 10
_MAX_BYTES = 2_000_000
_SECONDS = 15
_ACCEPTS = {"accept": "text/html,application/xhtml+xml,*/*;q=0.8", "accept-language": "en-US,en;q=0.9"}
_OF_A_BODY = ("content-type", "origin", "next-action")
_REPORT_MS = 2000
_numbers = itertools.count()


@dataclass(frozen=True)
class Outgoing:
    method: str
    url: str
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes | aiohttp.FormData | None = None


@dataclass(frozen=True)
class Loaded:
    hops: list[Request]
    body: bytes
    is_attachment: bool
    leads_to: str
    """Where it redirects to, if that was not followed."""

    @property
    def html(self) -> bytes:
        return self.body if "html" in (self.hops[-1].content_type or "") else b""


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
    origins: dict[str, str | None]
    """Nothing is sent to any other. Each has the proxy that leads to it, if it needs one."""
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

    async def _follow(self, client: aiohttp.ClientSession, request: Outgoing, follows: bool) -> Loaded:
        hops: list[Request] = []
        for _ in range(_MOST_REDIRECTS):
            if (origin := origin_of(url := urldefrag(request.url).url)) not in self.origins:
                raise OutOfReach("it leads out of the app")
            cookies, began = "; ".join(f"{name}={value}" for name, value in self.cookies.items()), now_ms()
            sending = client.request(
                request.method, URL(url, encoded=url.isascii() and " " not in url), data=request.body,
                headers=request.headers | {"cookie": cookies}, allow_redirects=False, proxy=self.origins[origin],
            )  # fmt: skip
            async with sending as response:
                self._keep_cookies(response)
                body = b"" if response.content_type == "text/event-stream" else await self._read(response)
            hop = Request(
                type="net.request", id=f"plain {next(_numbers)}", initiator="document", method=request.method, url=url,
                status=response.status, content_type=response.content_type, at=now_ms(), duration_ms=now_ms() - began,
                server_id=server_id_in(", ".join(response.headers.getall("Server-Timing", ()))),
            )  # fmt: skip
            hops.append(hop)
            url = joined(url, to) if 300 <= response.status < 400 and (to := response.headers.get("Location")) else ""
            if not (url and follows):
                return Loaded(hops, body, "attachment" in response.headers.get("Content-Disposition", ""), url)
            kept = {name: value for name, value in request.headers.items() if name not in _OF_A_BODY}
            request = replace(request, url=url) if response.status in (307, 308) else Outgoing("GET", url, kept)
        raise OutOfReach("its redirects have no end")

    async def send(self, request: Outgoing, *, follows: bool = True) -> Loaded:
        # With a new connection each time, no delayed acknowledgement holds up a development server's answer.
        client = aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar(), timeout=aiohttp.ClientTimeout(_SECONDS))
        try:
            async with client:
                return await self._follow(client, request, follows)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise OutOfReach(f"the server did not answer ({type(error).__name__})") from error

    async def load(self, url: str, referrer: str) -> Loaded:
        return await self.send(Outgoing("GET", url, _ACCEPTS | {"referer": referrer}))

    async def submit(self, submission: Submission, referrer: str) -> Loaded:
        if submission.method == "POST":
            headers = _ACCEPTS | {"referer": referrer, "origin": origin_of(referrer)}
            return await self.send(Outgoing("POST", submission.url, headers, _body(submission)))
        address = urldefrag(submission.url).url.partition("?")[0]
        return await self.load(f"{address}?{urlencode(_texts(submission))}", referrer)


def cookies_in(browser_state: Json | None, url: str) -> dict[str, str]:
    cookies, host = (browser_state or {}).get("cookies", []), urlsplit(url).hostname
    return {each["name"]: each["value"] for each in cookies if each["domain"].lstrip(".") == host}


async def story_of(tab: Tab, events: Sequence[Event], url: str, patience_ms: float = _REPORT_MS) -> Story:
    """Of plain requests, once the server has reported on them. The tab stands idle, and hears those reports."""

    def so_far() -> Story:
        seen, context = [Seen(each, "caused") for each in events], tab.context
        story = Story(seen, PageStatus(url=url), now_ms(), ignore=context.settings.ignore, redactor=context.redactor)
        return with_server_side(tab.timeline, replace(story, is_staged=True))

    def is_reported() -> bool:
        story = so_far()
        return not any(each.unsettles and each.until > story.now for each in story.awaited)

    await tab.until(is_reported, patience_ms)
    return so_far()
