"""Mail that a request hands over, and the smtplib hook."""

import email
import email.policy
import html
import re
import smtplib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from email.utils import parseaddr
from typing import Any

from reticle.inject._evidence.patching import Guard, wrap
from reticle.inject._evidence.protocol import Mail
from reticle.inject._evidence.record import current

quietly = Guard("mail")
_LINK = re.compile(r"""https?://[^\s<>"']*[^\s<>"'.,;:!?)\]]""")
_NOT_LINKS = re.compile(r"""<!doctype[^>]*>|\b(?:src|xmlns[\w:]*)=["'][^"']*""", re.IGNORECASE)
_MAX_LINKS = 50
_is_sending = ContextVar("reticle_is_sending", default=False)


@contextmanager
def outermost_sender() -> Iterator[bool]:
    """A backend that calls another, or smtplib, still sends one mail."""
    is_outermost, token = not _is_sending.get(), _is_sending.set(True)
    try:
        yield is_outermost
    finally:
        _is_sending.reset(token)


def note_mail(recipients: Iterable[str], subject: str, bodies: list[str]) -> None:
    if record := current():
        found = (link for body in bodies for link in _LINK.findall(_NOT_LINKS.sub("", body)))
        links = list(dict.fromkeys(html.unescape(link) if "&amp;" in link else link for link in found))
        to = [parseaddr(str(each))[1] for each in recipients]
        record.add(record.mail, "mail", Mail(to=to, subject=subject, links=links[:_MAX_LINKS]))


@quietly
def _note_raw(recipients: str | list[str], raw: str | bytes, refused: dict[str, Any]) -> None:
    message = email.message_from_bytes(raw.encode() if isinstance(raw, str) else raw, policy=email.policy.default)
    bodies = [part.get_content() for part in message.walk() if part.get_content_maintype() == "text"]
    accepted = [each for each in ([recipients] if isinstance(recipients, str) else recipients) if each not in refused]
    note_mail(accepted, str(message.get("subject", "")), bodies)


def _sendmail(
    send: Callable[..., Any], /, self: Any, from_addr: str, to_addrs: Any, msg: Any, *args: Any, **kwargs: Any
) -> Any:
    with outermost_sender() as is_outermost:
        refused = send(self, from_addr, to_addrs, msg, *args, **kwargs)
    if is_outermost and current():
        _note_raw(to_addrs, msg, refused)
    return refused


def install() -> None:
    wrap(smtplib.SMTP, "sendmail", _sendmail)
