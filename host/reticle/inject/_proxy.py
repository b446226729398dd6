"""The middleware in front of any dev server. It sees page loads, and nothing inside that server."""

import asyncio
from contextlib import suppress
from urllib.parse import urlsplit

import aiohttp
from aiohttp import web
from multidict import CIMultiDict
from yarl import URL

from reticle._origins import is_loopback, origin_of
from reticle.inject._agent.requests import RequestRecord
from reticle.inject._exchange import hidden_headers
from reticle.inject._http import Headers, Request, header, without
from reticle.inject._rewriting import Rewriter
from reticle.inject._site import Site

MAX_HEADER_BYTES = 65536
_HOP_BY_HOP = (
    "connection",
    "keep-alive",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "expect",
)
_HANDSHAKE = ("sec-websocket-key", "sec-websocket-version", "sec-websocket-extensions", "sec-websocket-protocol")
_Socket = web.WebSocketResponse | aiohttp.ClientWebSocketResponse


async def _pump(source: _Socket, sink: _Socket) -> None:
    with suppress(ConnectionError):
        async for message in source:
            if message.type == aiohttp.WSMsgType.TEXT:
                await sink.send_str(message.data)
            elif message.type == aiohttp.WSMsgType.BINARY:
                await sink.send_bytes(message.data)
    code = source.close_code
    await sink.close(code=code if code and code not in (1005, 1006) else 1001)


class Proxy:
    def __init__(self, upstream: str, site: Site) -> None:
        self._upstream = origin_of(upstream)
        self._is_local = is_loopback(urlsplit(upstream).hostname)
        self._site = site
        self.session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=False, force_close=True),  # Dev certificates are self-signed.
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("User-Agent", "Accept", "Accept-Encoding", "Content-Type"),
            timeout=aiohttp.ClientTimeout(total=None),
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
        )

    def _outgoing(self, request: Request, headers: Headers) -> Headers:
        """Host and Origin must agree. They stay the browser's, unless the server goes by a name of its own."""
        if self._is_local:
            return headers
        return [
            (name, value.replace(request.origin, self._upstream, 1) if name.lower() in ("origin", "referer") else value)
            for name, value in without(headers, "host")
        ]

    def _returning(self, request: Request, location: str) -> str:
        origin = origin_of(location)
        there, upstream = urlsplit(origin), urlsplit(self._upstream)
        is_alias = self._is_local and is_loopback(there.hostname) and there.port == upstream.port
        if not origin or not (origin == self._upstream or is_alias):
            return location
        return request.origin + urlsplit(location)._replace(scheme="", netloc="").geturl()

    async def _tunnel(self, incoming: web.BaseRequest, url: URL, headers: Headers) -> web.StreamResponse:
        offered = [each.strip() for each in header(headers, "sec-websocket-protocol").split(",") if each.strip()]
        async with self.session.ws_connect(
            url, headers=without(headers, *_HANDSHAKE), protocols=offered, max_msg_size=0
        ) as far:
            near = web.WebSocketResponse(protocols=[far.protocol] if far.protocol else (), max_msg_size=0)
            await near.prepare(incoming)
            await asyncio.gather(_pump(near, far), _pump(far, near))
        return near

    async def _relay(
        self, incoming: web.BaseRequest, request: Request, answer: aiohttp.ClientResponse, served: bool
    ) -> web.StreamResponse:
        headers = [
            (name, self._returning(request, value) if name.lower() == "location" else value)
            for name, value in without(list(answer.headers.items()), *_HOP_BY_HOP)
        ]
        unreported = "reticle" not in header(headers, "server-timing")
        if served and unreported and request.destination == "document" and self._site.project.host_file.exists():
            record = RequestRecord(self._site.project, request, is_inside=False)
            headers = record.answered(answer.status, headers)
            record.end()
        rewriter = Rewriter(request, answer.status, headers) if served else None
        response, is_last = web.StreamResponse(status=answer.status, reason=answer.reason), False
        chunk = b""
        while True:
            ready = rewriter.feed(chunk, is_last) if rewriter else chunk
            if not response.prepared and (not rewriter or rewriter.is_decided):
                response.headers.extend(CIMultiDict(rewriter.headers if rewriter else headers))
                await response.prepare(incoming)
            if ready:
                await response.write(ready)
            if is_last:
                return response
            chunk = await answer.content.readany()
            is_last = not chunk

    async def _forward(self, incoming: web.BaseRequest, request: Request, served: bool) -> web.StreamResponse:
        hidden = hidden_headers(request) if served else ()
        headers = self._outgoing(request, without(list(incoming.headers.items()), *_HOP_BY_HOP, *hidden))
        url = URL(self._upstream + incoming.rel_url.raw_path_qs, encoded=True)
        if request.headers.get("upgrade", "").lower() == "websocket":
            return await self._tunnel(incoming, url, headers)
        body = incoming.content if incoming.body_exists else None
        async with self.session.request(
            request.method, url, headers=headers, data=body, allow_redirects=False
        ) as answer:
            return await self._relay(incoming, request, answer, served)

    async def handle(self, incoming: web.BaseRequest) -> web.StreamResponse:
        headers, address = {name.lower(): value for name, value in incoming.headers.items()}, incoming.rel_url
        request = Request(
            incoming.method, "http", address.raw_path, address.raw_query_string, "", incoming.remote, headers
        )
        if not self._site.allows(request.origin):
            return web.Response(status=403, text="Unknown host. Add it to Reticle's `origins` setting.\n")
        served = self._site.serves(request)
        if served and (answer := self._site.answer(request)):
            return web.Response(status=answer.status, headers=answer.headers, body=answer.body)
        try:
            return await self._forward(incoming, request, served)
        except aiohttp.WSServerHandshakeError as refusal:
            return web.Response(status=refusal.status if refusal.status >= 400 else 502)
        except (aiohttp.ClientError, ConnectionError):
            if incoming.writer.output_size and incoming.transport:
                incoming.transport.abort()  # The page must see a broken answer as broken.
            return web.Response(
                status=502, text=f"{self._upstream} does not answer. Start the dev server, then reload.\n"
            )
