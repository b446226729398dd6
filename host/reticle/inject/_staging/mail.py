"""Mail goes to a listener inside this process, which takes everything and keeps nothing."""

import socket
import threading
from contextlib import suppress
from typing import Any

from reticle.inject._agent.patching import Original, wrap

_ANSWERS = {
    b"EHLO": b"250-stage\r\n250-AUTH PLAIN LOGIN XOAUTH2\r\n250-8BITMIME\r\n250-STARTTLS\r\n250 SMTPUTF8\r\n",
    b"AUTH": b"235 ok\r\n",
    b"DATA": b"354 go on\r\n",
    b"QUIT": b"221 bye\r\n",
}
_PROVIDERS = ("anymail.", "django_ses", "sendgrid_backend", "postmarker.", "django_mailgun", "sparkpost.")
_seen_backends: set[type] = set()


def _listen(line: socket.socket) -> None:
    with suppress(OSError), line, line.makefile("rb") as lines:
        line.sendall(b"220 stage\r\n")
        for command in lines:
            line.sendall(_ANSWERS.get(command[:4].upper(), b"250 ok\r\n"))
            if command[:4].upper() == b"DATA" and any(each == b".\r\n" for each in lines):
                line.sendall(b"250 ok\r\n")


def _listener(*_args: Any) -> socket.socket:
    near, far = socket.socketpair()
    threading.Thread(target=_listen, args=[far], name="reticle", daemon=True).start()
    return near


def install_smtplib(smtplib: Any) -> None:
    for kind in filter(None, (smtplib.SMTP, getattr(smtplib, "SMTP_SSL", None))):
        kind._get_socket = _listener
    smtplib.SMTP.starttls = lambda *_args, **_kwargs: (220, b"ready")
    smtplib.LMTP.connect = smtplib.SMTP.connect


async def _connect(connect: Original, client: Any, /, *args: Any, **kwargs: Any) -> Any:
    given = client.sock, client.use_tls
    client.sock, client.use_tls = _listener(), False
    try:
        return await connect(client, *args, **kwargs)
    finally:
        client.sock, client.use_tls = given


def install_aiosmtplib(aiosmtplib: Any) -> None:
    async def starttls(*_args: Any, **_kwargs: Any) -> Any:
        return aiosmtplib.SMTPResponse(220, "ready")

    wrap(aiosmtplib.SMTP, "_create_connection", _connect)
    aiosmtplib.SMTP.starttls = starttls


def install_django(base: Any) -> None:
    """A mail service's backend would send by HTTP, and read an answer that only that service can give."""

    def silence(kind: Any, /, *_args: Any, **_kwargs: Any) -> None:
        if kind not in _seen_backends and any(each.__module__.startswith(_PROVIDERS) for each in kind.__mro__):
            _seen_backends.add(kind)
            kind.send_messages = lambda _backend, email_messages: len(email_messages)

    def make(kind: Any, /, *_args: Any, **_kwargs: Any) -> Any:
        silence(kind)
        return object.__new__(kind)

    base.BaseEmailBackend.__new__ = make
