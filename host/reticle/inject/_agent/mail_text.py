"""Reads a mail. The stage's own mail server reads what reaches it the same way."""

import html
import re
from collections.abc import Iterable

from reticle.inject._agent.protocol import MAX_BODY, Mail
from reticle.inject._agent.record import wall_ms

_LINK = re.compile(r"""https?://[^\s<>"']*[^\s<>"'.,;:!?)\]]""")
_NOT_LINKS = re.compile(r"""<!doctype[^>]*>|\b(?:src|xmlns[\w:]*)=["'][^"']*""", re.IGNORECASE)
_MAX_LINKS = 50


def read_message(raw: bytes) -> tuple[list[str], str, list[str]]:
    """The recipients that its headers name, its subject and its bodies."""
    from email import message_from_bytes, policy
    from email.utils import getaddresses

    message = message_from_bytes(raw, policy=policy.default)
    named = getaddresses([str(each) for header in ("to", "cc", "bcc") for each in message.get_all(header, ())])
    parts = (part for part in message.walk() if part.get_content_maintype() == "text" and not part.is_attachment())
    return [address for _, address in named], str(message.get("subject", "")), [part.get_content() for part in parts]


def links_in(bodies: list[str]) -> list[str]:
    found = (link for body in bodies for link in _LINK.findall(_NOT_LINKS.sub("", body)))
    return list(dict.fromkeys(html.unescape(link) if "&amp;" in link else link for link in found))[:_MAX_LINKS]


def describe_mail(recipients: Iterable[str], subject: str, bodies: list[str]) -> Mail:
    from email.utils import parseaddr

    mail = Mail(to=[parseaddr(str(each))[1] for each in recipients], subject=subject, links=links_in(bodies))
    mail["bodies"], mail["cut"] = [body[:MAX_BODY] for body in bodies], any(len(each) > MAX_BODY for each in bodies)
    mail["at"] = wall_ms()
    return mail
