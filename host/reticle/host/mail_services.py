"""Mail that is sent through a service's HTTP API. A stage records it, and answers as that service would."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import parse_qsl, urlsplit

from reticle.host.mocks import Mock
from reticle.host.protocol.server import Call, Mail
from reticle.inject._agent.mail_text import describe_mail, read_message

_SERVICE = re.compile(
    r"([^/]*\.)?(sendgrid\.com|mailgun\.net|postmarkapp\.com|resend\.com|brevo\.com|sendinblue\.com|sparkpost\.com"
    r"|mandrillapp\.com|mailjet\.com|mailersend\.com|mailtrap\.io|smtp2go\.com)/.*(send|messages|email|transmissions)"
    r"|graph\.microsoft\.com/.*/sendMail$|(gmail|www)\.googleapis\.com/.*gmail/.*/messages/send$",
    re.IGNORECASE,
)
_SIGNED_FOR_SES = re.compile(r"/ses(v2)?/aws4_request")
_RECIPIENT = re.compile(r"(^|\.)(to|cc|bcc|(to|cc|bcc)?(recipients?|addresses)|destinations)(\.|$)")
_SUBJECT = re.compile(r"(^|\.)subject(\.data)?$")
_BODY = re.compile(r"(^|\.)((text|html)([-_]?(body|content|part))?(\.data)?|body\.content|content\.value)$")
_RAW = re.compile(r"(^|\.)raw(message)?(\.data)?$")
_ADDRESS = re.compile(r"[^\s<>,;\"]+@[^\s<>,;\"]+")
_ACCEPTED = {"id": "stage", "MessageId": "stage", "messageId": "stage", "MessageID": "stage", "ErrorCode": 0}
_SES_ANSWER = """<{action}Response xmlns="http://ses.amazonaws.com/doc/2010-12-01/"><{action}Result>
<MessageId>stage</MessageId></{action}Result><ResponseMetadata><RequestId>stage</RequestId></ResponseMetadata>
</{action}Response>"""


def _leaves(value: object, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _leaves(each, f"{path}.{key}".lstrip("."))
    elif isinstance(value, list):
        for each in value:
            yield from _leaves(each, path)
    elif isinstance(value, str):
        yield path, value


def _fields(content_type: str, body: bytes) -> list[tuple[str, str]]:
    if content_type.startswith("multipart/form-data"):
        from email import message_from_bytes, policy  # It is slow to load.

        form = message_from_bytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body, policy=policy.HTTP)
        return [
            (str(part.get_param("name", "", "content-disposition")), data.decode(errors="replace"))
            for part in form.iter_parts()
            if not part.get_filename() and isinstance(data := part.get_payload(decode=True), bytes)
        ]
    with suppress(ValueError, RecursionError):
        return list(_leaves(json.loads(body)))
    return parse_qsl(body.decode(errors="replace"))


def _mail_in(fields: list[tuple[str, str]]) -> Mail:
    def values(pattern: re.Pattern[str]) -> list[str]:
        return [value for name, value in fields if pattern.search(name.lower())]

    recipients = [address for value in values(_RECIPIENT) for address in _ADDRESS.findall(value)]
    subject, bodies = next(iter(values(_SUBJECT)), ""), values(_BODY)
    for raw in values(_RAW)[:1]:
        with suppress(ValueError, LookupError):
            named, subject, bodies = read_message(base64.urlsafe_b64decode(raw + "=="))
            recipients = recipients or named
    return Mail.model_validate(describe_mail(recipients, subject, bodies))


def taken_as_mail(url: str, headers: dict[str, str], body: bytes) -> tuple[Mail, Mock] | None:
    """Of a POST. None unless it sends a mail."""
    parts = urlsplit(url)
    is_ses = bool(_SIGNED_FOR_SES.search(headers.get("authorization", "")))
    if not is_ses and not _SERVICE.match(f"{parts.hostname}{parts.path}"):
        return None
    fields = _fields(headers.get("content-type", ""), body)
    action = dict(fields).get("Action", "")
    if is_ses and re.fullmatch(r"Send\w*Email", action):
        answer = Mock(url_contains="/", body=_SES_ANSWER.format(action=action), content_type="text/xml")
    elif is_ses and not parts.path.endswith("/outbound-emails"):
        return None
    else:
        is_queued = bool(re.search(r"sendgrid|microsoft|mailersend", parts.hostname or ""))
        answer = Mock(url_contains="/", status=202 if is_queued else 200, body=_ACCEPTED)
    return _mail_in(fields), answer


def mail_sent_by(call: Call) -> Mail | None:
    """Where an agent has seen the whole of a call that the service accepted."""
    is_accepted = call.method == "POST" and HTTPStatus.OK <= (call.status or 0) < HTTPStatus.MULTIPLE_CHOICES
    if not (is_accepted and call.request_body) or call.request_cut:
        return None
    taken = taken_as_mail(call.url, {}, call.request_body.encode(errors="replace"))
    return taken[0].model_copy(update={"at": call.at, "source": call.source}) if taken and taken[0].to else None
