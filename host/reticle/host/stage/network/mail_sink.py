"""An SMTP server that takes every login and every mail, and delivers nothing."""

import asyncio
import logging
import socket
import ssl
from collections.abc import Callable
from typing import Any

from aiosmtpd.smtp import SMTP, AuthResult

from reticle.host.protocol.server import Mail
from reticle.inject._agent.mail_text import describe_mail, read_message

logging.getLogger("mail.log").setLevel(logging.CRITICAL)  # It would log each login.


class _Recorder:
    def __init__(self, on_mail: Callable[[Mail], None]) -> None:
        self._on_mail = on_mail

    async def handle_DATA(self, _server: SMTP, _session: object, envelope: Any) -> str:
        try:
            _, subject, bodies = read_message(envelope.content)
        except (ValueError, LookupError):  # Its character set is unknown.
            subject, bodies = "", [envelope.content.decode(errors="replace")]
        self._on_mail(Mail.model_validate(describe_mail(envelope.rcpt_tos, subject, bodies)))
        return "250 OK"

    async def auth_XOAUTH2(self, _server: SMTP, _arguments: list[str]) -> AuthResult:
        return AuthResult(success=True)


class _Session(SMTP):
    line_length_limit = 1 << 20
    ended: asyncio.Event

    async def smtp_LHLO(self, name: str) -> None:
        await self.smtp_EHLO(name)

    def connection_lost(self, error: Exception | None) -> None:
        super().connection_lost(error)
        self.ended.set()


async def serve_smtp(client: socket.socket, tls: ssl.SSLContext | None, on_mail: Callable[[Mail], None]) -> None:
    """With `tls`, it offers STARTTLS."""
    session = _Session(
        _Recorder(on_mail),
        hostname="stage",
        enable_SMTPUTF8=True,
        tls_context=tls,
        auth_require_tls=False,
        authenticator=lambda *_login: AuthResult(success=True),
    )
    session.ended = asyncio.Event()
    transport, _ = await asyncio.get_running_loop().connect_accepted_socket(lambda: session, client.dup())
    try:
        await session.ended.wait()
    finally:
        transport.close()
