"""Serves each client that the host hands over on its standard input, and ends with the host."""

import signal
import socket
import ssl
import threading
from contextlib import ExitStack, suppress
from functools import cache

from reticle.host.stage.postgres.relay import commits, wire
from reticle.host.stage.postgres.relay.login import ANSWER_SECONDS, ASK_FOR_PASSWORD, log_in
from reticle.host.stage.postgres.relay.pump import Direction, pump
from reticle.host.stage.postgres.relay.questions import Host, Opened
from reticle.host.stage.postgres.relay.refusals import ADVICE, MARK
from reticle.host.stage.postgres.relay.session import Session

_LOGIN_SECONDS = 60
_servers: dict[bytes, tuple[str, int]] = {}
"""Of the sessions that are open, by the key that cancels a query of theirs."""


@cache
def _tls(certificate: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    return context


class Connection:
    def __init__(self, client: socket.socket, host: Host, closing: ExitStack) -> None:
        self._client, self._host, self._closing = client, host, closing
        self._password: str | None = None

    def _first_packet(self) -> bytes:
        while (packet := wire.read_packet(self._client)) in (wire.SSL_REQUEST, wire.GSS_REQUEST):
            certificate = self._host.ask("certificate") if packet == wire.SSL_REQUEST else None
            self._client.sendall(b"S" if certificate else b"N")
            if certificate:
                self._client = self._closing.enter_context(_tls(certificate).wrap_socket(self._client, True))
        return packet

    def _ask_for_password(self) -> str:
        """In the clear, whatever the server asks for, since the host needs it to make a copy."""
        if self._password is None:
            self._client.sendall(ASK_FOR_PASSWORD)
            try:
                self._password = wire.decode(wire.read_message(self._client)[1][:-1])
            except OSError as error:
                raise wire.RejectedError("no password was given", code="28P01") from error
        return self._password

    def _open(self, parameters: dict[str, str]) -> Opened:
        if parameters.get("replication", "0").lower() not in ("0", "false", "off", "no"):
            self._host.ask("stopped", what="a replication connection", advice=ADVICE)
            raise wire.RejectedError(f"{MARK}a replication connection.", ADVICE, "42501")
        if not (user := parameters.get("user")):
            raise wire.RejectedError("no PostgreSQL user name specified in startup packet", code="28000")
        self._host.user, name = user, parameters.get("database") or user
        opened: Opened = self._host.ask("open", database=name) or self._host.ask(
            "open", database=name, password=self._ask_for_password()
        )
        return opened

    def _serve(self) -> None:
        packet = self._first_packet()
        if packet.startswith(wire.CANCEL_REQUEST):
            if address := _servers.get(packet[4:]):
                with wire.connect(*address, ANSWER_SECONDS) as server:
                    server.sendall(wire.message(b"", packet))
                    server.recv(1)
            if isinstance(self._client, ssl.SSLSocket):
                self._client.unwrap()  # The client takes anything but a clean end for a failure.
            return
        if packet[:2] != wire.VERSION_3[:2]:
            raise wire.RejectedError("unsupported frontend protocol", code="0A000")
        parameters = wire.parameters_of(packet)
        opened = self._open(parameters)
        address, session = (opened["host"], opened["port"]), Session(self._host, opened)
        try:
            server, heard = log_in(
                *address, parameters | {"database": opened["copy"]}, packet[:4], self._ask_for_password
            )
        except OSError as error:
            self._host.ask("lost")
            raise wire.RejectedError(f"The PostgreSQL server does not answer: {error}.", code="08006") from error
        self._closing.enter_context(server)
        for key in (body for kind, body in heard if kind == b"K"):
            _servers[key] = address
            self._closing.callback(_servers.pop, key, None)
        self._client.sendall(session.from_server(b"".join(wire.message(*each) for each in heard)))
        if heard[-1][0] == b"Z":
            answers = Direction(server, self._client, session.from_server)
            pump(Direction(self._client, server, session.from_client), answers, self._host.channel)
            if answers.has_ended and not session.has_said_goodbye:
                self._host.ask("lost")

    def serve(self) -> None:
        self._client.settimeout(_LOGIN_SECONDS)
        try:
            self._serve()
        except wire.RejectedError as error:
            self._client.sendall(wire.error_message(error.fields))


def _serve(client: socket.socket, channel: socket.socket) -> None:
    with ExitStack() as closing, suppress(OSError):
        closing.enter_context(client)
        channel.setblocking(True)
        closing.callback((host := Host(channel)).close)
        Connection(client, host, closing).serve()


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    control = socket.socket(fileno=0)
    while (received := socket.recv_fds(control, 1, 2))[0]:
        if sockets := [socket.socket(fileno=each) for each in received[1]]:
            threading.Thread(target=_serve, args=sockets, daemon=True).start()
        else:
            (commits.failing.set if received[0] == commits.BEGIN_FAILING else commits.failing.clear)()
            control.sendall(received[0])


main()
