"""Takes each connection that would leave the stage, and hands it to a service of the stage's own, or refuses it."""

import asyncio
import re
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

from reticle.host.protocol.observed import Stopped
from reticle.host.protocol.server import Mail
from reticle.host.protocol.stage import Connecting, Ruling
from reticle.host.stage.network.certificates import Authority
from reticle.host.stage.network.http import HttpProxy
from reticle.host.stage.network.own_addresses import OwnAddresses
from reticle.host.stage.network.protocols import SERVED, Protocol, protocol_of, usual_at
from reticle.host.stage.network.streams import Stream, Tasks, connect, new_listener, pipe, stream_of
from reticle.host.stage.network.trust import Trust
from reticle.host.stage.resource import Address
from reticle.inject._agent.control import UNRESOLVED

Relay = Callable[[socket.socket, Address], Awaitable[None]]
_SYSTEM_SOCKET = re.compile(
    r"/(var/)?run/(nscd|systemd/(resolve|userdb|journal)|avahi-daemon)/|/var/lib/sss/|/dev/log$"
)
"""For names of hosts and users, and for the system's log."""
_DESKTOP_SOCKET = re.compile(r"dbus|/bus$|\.X11-unix|wayland|pulse|pipewire")
"""Libraries try these, and do as well without."""
_DNS_PORT = 53
_NO_SUCH_HOST = "unresolved.invalid"


@dataclass
class Services:
    relays: dict[Protocol, Relay]
    """For PostgreSQL and Redis."""
    http: HttpProxy
    on_mail: Callable[[Mail], None]
    on_stopped: Callable[[Stopped], None]


class Gateway:
    services: Services

    def __init__(self, own: OwnAddresses, trust: Trust, authority: Authority, writable: list[str]) -> None:
        self.open_ports: set[int] = set()
        """Those of the host and of the gateway, which any process may reach as they are."""
        self.forbidden: set[Address] = set()
        self.speaks: dict[Address, Protocol] = {}
        self._own, self._trust, self._authority, self._writable = own, trust, authority, writable
        self._ports: dict[Address | None, int] = {}
        self._reserved: list[socket.socket] = []
        self._tasks = Tasks()

    @property
    def own_ports(self) -> set[int]:
        return {*self.open_ports, *self._own.commands}

    def reserve_ports(self, count: int) -> None:
        """For a fence whose open ports are fixed when a process starts."""
        self._reserved = [new_listener() for _ in range(count)]
        self.open_ports |= {each.getsockname()[1] for each in self._reserved}

    def port_for(self, address: Address | None, speaks: Protocol | None = None) -> int:
        """The port that stands for an address. That of None is the browser's proxy."""
        if address and speaks:
            self.speaks[address] = speaks
        if address not in self._ports:
            listener = self._reserved.pop() if self._reserved else new_listener()
            serve = partial(self._serve, address=address, by_page=address is None)
            self._ports[address] = self._tasks.listen(listener, serve)
            self.open_ports.add(self._ports[address])
        return self._ports[address]

    async def _is_listening(self, address: Address) -> bool:
        with suppress(OSError):
            (await connect(address))[1].close()
            return True
        return False

    async def _own_address_for(self, address: Address) -> Address | None:
        if not address.is_local:
            return None
        if address.port in self.own_ports:
            return address
        if usual_at(address) in SERVED:
            return None
        if port := self._own.usual.get(address.port):
            return Address("localhost", port)
        if self._own.is_known_as_foreign(address) or not await self._is_listening(address):
            return None
        return await asyncio.to_thread(self._own.look_up, address)

    async def own_port_for(self, address: Address) -> int | None:
        own = None if self._trust.has_host(address) else await self._own_address_for(address)
        return own.port if own else None

    async def rule_on(self, asked: Connecting) -> Ruling:
        host = _NO_SUCH_HOST if asked.host == UNRESOLVED else asked.host
        address = Address.of(host, asked.port) if asked.port else Address(host)
        if asked.speaks in ("smtp", "smtps"):
            return Ruling(port=self.port_for(Address("mail", 465 if asked.speaks == "smtps" else 25)), lasts=True)
        is_own_file = any(Path(host).is_relative_to(each) for each in self._writable)
        if (address.is_local and address.port in self.open_ports) or is_own_file or _SYSTEM_SOCKET.match(host):
            return Ruling(lasts=True)
        if address.port == _DNS_PORT:
            return Ruling(lasts=True)
        if address in self.forbidden or (not address.port and _DESKTOP_SOCKET.search(host)):
            return Ruling(refusal=f"a connection to {address}.")
        if (speaks := asked.speaks or self.speaks.get(address)) in SERVED and not self._trust.has_host(address):
            return Ruling(port=self.port_for(address, speaks), lasts=True)
        has_mocks = bool(self.services.http.calls.rules)
        own = None if self._trust.has_host(address) else await self._own_address_for(address)
        if own == address and not (has_mocks and address.port in self._own.commands):
            return Ruling()
        is_absent = address.is_local and not own and not self._own.is_known_as_foreign(address)
        if is_absent and usual_at(address) not in SERVED and not has_mocks and not self._trust.has_host(address):
            return Ruling(refusal=f"a connection to {address}, where nothing listens.")
        return Ruling(port=self.port_for(address))

    async def _unwrapped(self, client: socket.socket, address: Address, *, by_page: bool) -> None:
        """Ends the TLS here, and serves what is inside."""
        name = address.host if address.port else "localhost"
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
        protocol = asyncio.StreamReaderProtocol(reader)
        context = await asyncio.to_thread(self._authority.context, name)
        transport, _ = await loop.connect_accepted_socket(lambda: protocol, client.dup(), ssl=context)
        await self._serve_inside(
            (reader, asyncio.StreamWriter(transport, protocol, reader, loop)), address, by_page, True
        )

    async def _serve_inside(self, stream: Stream, address: Address, by_page: bool, is_tls: bool) -> None:
        """What a tunnel or TLS carries is a connection like any other."""
        near, far = socket.socketpair()
        far.setblocking(False)

        async def serve() -> None:
            with far:
                await self._serve(far, address=address, by_page=by_page, is_tls=is_tls)

        self._tasks.start(serve())
        await pipe(stream, await asyncio.open_connection(sock=near))

    async def _serve_http(self, client: socket.socket, address: Address | None, by_page: bool, is_tls: bool) -> None:
        stream = await stream_of(client)
        try:
            if tunnel := await self.services.http.serve(stream, address, is_tls=is_tls, by_page=by_page):
                await self._serve_inside(stream, tunnel, by_page, False)
        finally:
            stream[1].close()

    def _refuse(self, address: Address, protocol: Protocol) -> None:
        place = "a host that has no address" if address.host == _NO_SUCH_HOST else address
        what = f"a connection to {place}" if protocol == "unknown" else f"a connection to {protocol} at {place}"
        advice = (
            "The stage has no copy of that service. Point the app at one that may be written, with `app.env`,"
            f' and add "{address}" to `app.trust`.'
        )
        self.services.on_stopped(Stopped(sort="connection", what=what, advice=advice))

    async def _serve(
        self, client: socket.socket, *, address: Address | None, by_page: bool, is_tls: bool = False
    ) -> None:
        if address is None:
            return await self._serve_http(client, None, by_page, is_tls)
        if not (protocol := await protocol_of(client, address, self.speaks.get(address), is_tls=is_tls)):
            return None
        if protocol == "http":
            return await self._serve_http(client, address, by_page, is_tls)
        own = None if self.speaks.get(address) in SERVED else await self._own_address_for(address)
        is_trusted = self._trust.has_protocol(protocol) or await asyncio.to_thread(self._trust.has_address, address)
        # A mock must still reach a trusted web server.
        if (own or is_trusted) and not is_tls and not (protocol == "tls" and address.port == 443):
            return await pipe(await stream_of(client), await connect(own or address))
        if protocol == "tls":
            return await self._unwrapped(client, address, by_page=by_page)
        if protocol != "unknown" and not is_tls:
            self.speaks[address] = protocol
        if protocol == "smtp":
            sink = await asyncio.to_thread(import_module, "reticle.host.stage.network.mail_sink")
            tls = None if is_tls else await asyncio.to_thread(self._authority.context)
            return await sink.serve_smtp(client, tls, self.services.on_mail)  # type: ignore[no-any-return]
        if protocol in self.services.relays:
            return await self.services.relays[protocol](client, address)
        return self._refuse(address, protocol)

    async def close(self) -> None:
        for each in self._reserved:
            each.close()
        await self._tasks.close()
