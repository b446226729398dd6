"""Serves one HTTP request that was meant for another server. A connection carries only one, so each is ruled on."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import h11

from reticle._origins import origin_of
from reticle.host.mocks import Mock
from reticle.host.stage.network.calls import Call, Calls
from reticle.host.stage.network.cross_origin import OriginSwap, swap_for
from reticle.host.stage.network.streams import CHUNK, Stream, pipe
from reticle.host.stage.network.upstream import connect_upstream
from reticle.host.stage.resource import Address

_MAX_READ_BODY = 40_000_000
_MAX_HEAD = 1 << 20
_OF_THIS_HOP = (b"connection", b"proxy-connection", b"proxy-authorization", b"keep-alive", b"expect")


class _Peer:
    def __init__(self, stream: Stream, role: type[h11.CLIENT] | type[h11.SERVER]) -> None:
        self.stream, self.state = stream, h11.Connection(role, max_incomplete_event_size=_MAX_HEAD)

    async def receive(self) -> h11.Event:
        while (event := self.state.next_event()) is h11.NEED_DATA:
            self.state.receive_data(await self.stream[0].read(CHUNK))
        if not isinstance(event, h11.Event) or isinstance(event, h11.ConnectionClosed):
            raise EOFError
        return event

    async def send(self, *events: h11.Event) -> None:
        self.stream[1].write(b"".join(self.state.send(each) or b"" for each in events))
        await self.stream[1].drain()

    async def pass_body_to(self, other: "_Peer") -> None:
        while not isinstance(event := await self.receive(), h11.EndOfMessage):
            await other.send(event)
        await other.send(h11.EndOfMessage())

    async def body(self) -> bytes:
        body = bytearray()
        while isinstance(event := await self.receive(), h11.Data):
            body += event.data if len(body) < _MAX_READ_BODY else b""
        return bytes(body)


def _passed_on(message: h11.Request | h11.Response, *, is_upgrade: bool = False) -> list[tuple[bytes, bytes]]:
    kept = [(name, value) for name, value in message.headers.raw_items() if name.lower() not in _OF_THIS_HOP]
    return [*kept, (b"Connection", b"Upgrade" if is_upgrade else b"close")]


async def _answer(client: _Peer, method: str, mock: Mock) -> None:
    await asyncio.sleep(mock.delay_ms / 1000)
    if mock.abort:
        return client.stream[1].transport.abort()
    body = b"" if mock.status in (204, 304) else mock.text.encode()
    headers = [("Content-Type", mock.content_type), ("Content-Length", str(len(body))), ("Connection", "close")]
    response = h11.Response(status_code=mock.status, headers=[*headers, ("Access-Control-Allow-Origin", "*")])
    return await client.send(response, h11.Data(b"" if method == "HEAD" else body), h11.EndOfMessage())


async def _forward(client: _Peer, request: h11.Request, call: Call, stream: Stream, swap: OriginSwap | None) -> None:
    server, parts = _Peer(stream, h11.CLIENT), urlsplit(call.url)
    target = (
        request.target if request.target[:1] in b"/*" else (parts.path or "/") + f"?{parts.query}" * bool(parts.query)
    )
    headers = _passed_on(request, is_upgrade="upgrade" in call.headers)
    headers = swap.in_request(headers) if swap else headers
    try:
        await server.send(h11.Request(method=request.method, target=target, headers=headers))
        await client.pass_body_to(server)
        while not isinstance(response := await server.receive(), h11.Response):
            await client.send(response)
            if server.state.their_state is h11.SWITCHED_PROTOCOL:
                client.stream[1].write(server.state.trailing_data[0])
                return await pipe(client.stream, stream)
        headers = swap.in_response(_passed_on(response)) if swap else _passed_on(response)
        await client.send(h11.Response(status_code=response.status_code, reason=response.reason, headers=headers))
        return await server.pass_body_to(client)
    finally:
        stream[1].close()


def _call_of(request: h11.Request, meant: Address | None, *, is_tls: bool, by_page: bool) -> Call:
    """Raises ValueError."""
    headers = {name.decode(): value.decode("latin-1") for name, value in request.headers}
    target = request.target.decode()
    is_for_proxy = target[:1] not in "/*"
    url = target if is_for_proxy else f"{'https' if is_tls else 'http'}://{headers.get('host') or meant}{target}"
    parts = urlsplit(url)
    named = Address.of(parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80))
    if origin := origin_of(url):
        url = origin + url.partition(parts.netloc)[2]
    # Of another machine, the kernel knows only the number.
    address = meant if meant and meant.is_local and not is_for_proxy else named
    return Call(request.method.decode(), url, headers, address, by_page)


@dataclass
class HttpProxy:
    calls: Calls
    environ: Mapping[str, str]
    own_port_for: Callable[[Address], Awaitable[int | None]]
    """The stage's port that an address leads to."""
    usual_ports: Mapping[int, int] = field(default_factory=dict)
    """By each port in `app.usual_ports`, the stage's."""

    async def _serve(self, client: _Peer, request: h11.Request, call: Call) -> None:
        if client.state.they_are_waiting_for_100_continue:
            await client.send(h11.InformationalResponse(status_code=100, headers=[]))
        if mock := self.calls.mock_of(call):
            await client.body()
            return await _answer(client, call.method, mock)
        own_port = await self.own_port_for(call.address)
        if not own_port and not self.calls.may_leave(call):
            return await _answer(client, call.method, self.calls.answer_instead(call, await client.body()))
        address = Address("localhost", own_port) if own_port else call.address
        is_tls = call.url.startswith("https")
        swap = swap_for(call.headers.get("origin", ""), call.address.port, self.usual_ports) if own_port else None
        upstream = await connect_upstream(address, self.environ, is_tls=is_tls)
        return await _forward(client, request, call, upstream, swap)

    async def serve(self, stream: Stream, meant: Address | None, *, is_tls: bool, by_page: bool) -> Address | None:
        """If the client asks for a tunnel, that is granted, and its address is returned."""
        client = _Peer(stream, h11.SERVER)
        with suppress(h11.ProtocolError, ValueError):
            request = await client.receive()
            assert isinstance(request, h11.Request)
            if request.method == b"CONNECT":
                parts = urlsplit("//" + request.target.decode())
                await client.send(h11.Response(status_code=200, headers=[]))
                return Address.of(parts.hostname or "", parts.port or 443)
            await self._serve(client, request, _call_of(request, meant, is_tls=is_tls, by_page=by_page))
        return None
