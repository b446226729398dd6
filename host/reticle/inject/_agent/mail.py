"""Mail that a unit hands over: to smtplib, aiosmtplib or one of Django's backends."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from reticle.inject._agent import control, faults
from reticle.inject._agent.mail_text import describe_mail, read_message
from reticle.inject._agent.patching import Guard, Original, after, argument, before, wrap
from reticle.inject._agent.places import calling_line
from reticle.inject._agent.record import current, wall_ms

quietly = Guard("mail")
_PROVIDERS = ("anymail.", "django_ses", "sendgrid_backend", "postmarker.", "django_mailgun", "sparkpost.")
_ACCEPTED = (250, 251)
_RECIPIENTS = "_reticle_recipients"
_is_sending = ContextVar("reticle_is_sending", default=False)
_followed_backends: set[type] = set()


@quietly
def _note_failure(error: Exception) -> None:
    if record := current():
        record.add("unsent", "warning", {**record.describe(error), "source": calling_line(record.project.root)})


@contextmanager
def _noting_failure() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        _note_failure(error)
        raise


@contextmanager
def _outermost_sender() -> Iterator[bool]:
    """A backend that calls another, or smtplib, still sends one mail."""
    is_outermost, token = not _is_sending.get(), _is_sending.set(True)
    try:
        with _noting_failure():
            yield is_outermost and current() is not None
    finally:
        _is_sending.reset(token)


def _note(recipients: Iterable[str], subject: str, bodies: list[str]) -> None:
    if record := current():
        mail = describe_mail(recipients, subject, bodies)
        mail["source"], mail["at"] = calling_line(record.project.root), wall_ms()
        record.add("mail", "mail", mail)


@quietly
def _note_raw(args: tuple[Any, ...], kwargs: dict[str, Any], refused: Any) -> None:
    recipients, raw = argument(args, kwargs, 2, "to_addrs", "recipients"), argument(args, kwargs, 3, "msg", "message")
    accepted = [each for each in ([recipients] if isinstance(recipients, str) else recipients) if each not in refused]
    _note(accepted, *read_message(raw.encode() if isinstance(raw, str) else raw)[1:])


def _fail_if_asked(library: str) -> None:
    if faults.is_asked_for("mail"):
        raise faults.error_of(library, "SMTPServerDisconnected")


def _fail_as_django(backend: Any) -> int:
    error = faults.error_of("smtplib", "SMTPServerDisconnected")
    if not getattr(backend, "fail_silently", False):
        raise error
    _note_failure(error)
    return 0


def _sendmail(send: Original, /, *args: Any, **kwargs: Any) -> Any:
    with _outermost_sender() as is_noted:
        _fail_if_asked("smtplib")
        refused = send(*args, **kwargs)
    if is_noted:
        _note_raw(args, kwargs, refused)
    return refused


async def _sendmail_async(send: Original, /, *args: Any, **kwargs: Any) -> Any:
    with _outermost_sender() as is_noted:
        _fail_if_asked("aiosmtplib")
        result = await send(*args, **kwargs)
    if is_noted:
        _note_raw(args, kwargs, result[0])
    return result


@quietly
def _note_recipient(answer: Any, client: Any, /, *args: Any, **kwargs: Any) -> None:
    if answer[0] in _ACCEPTED:
        vars(client).setdefault(_RECIPIENTS, []).append(argument(args, kwargs, 0, "recip"))


@quietly
def _note_data(answer: Any, client: Any, /, *args: Any, **kwargs: Any) -> None:
    """Some libraries take smtplib's steps themselves, and never call `sendmail`."""
    recipients, raw = vars(client).pop(_RECIPIENTS, []), argument(args, kwargs, 0, "msg")
    if answer[0] in _ACCEPTED and not _is_sending.get():
        _note(recipients, *read_message(raw.encode() if isinstance(raw, str) else raw)[1:])


def _prepare(step: Original, /, *args: Any, **kwargs: Any) -> Any:
    with _noting_failure():
        return step(*args, **kwargs)


async def _prepare_async(step: Original, /, *args: Any, **kwargs: Any) -> Any:
    with _noting_failure():
        return await step(*args, **kwargs)


def _sink(*, is_tls: bool) -> Any:
    """A connection to the stage's mail server, whichever server the app names."""
    import socket

    ruling = control.ask({"kind": "connecting", "host": "mail", "port": 25, "speaks": "smtps" if is_tls else "smtp"})
    return socket.create_connection(("127.0.0.1", ruling["port"]))


async def _connect_async(connect: Original, client: Any, /, *args: Any, **kwargs: Any) -> Any:
    given, client.sock = client.sock, _sink(is_tls=bool(client.use_tls))
    try:
        return await connect(client, *args, **kwargs)
    finally:
        client.sock = given


def install_smtplib(smtplib: Any) -> None:
    if control.setup:
        smtplib.SMTP._get_socket = lambda client, *_address: _sink(is_tls=hasattr(client, "context"))
        smtplib.LMTP.connect = smtplib.SMTP.connect
    wrap(smtplib.SMTP, "sendmail", _sendmail)
    after(smtplib.SMTP, "rcpt", _note_recipient)
    after(smtplib.SMTP, "data", _note_data)
    before(smtplib.SMTP, "mail", lambda client, *_args, **_kwargs: vars(client).pop(_RECIPIENTS, None))
    for name in ("connect", "login", "starttls"):
        wrap(smtplib.SMTP, name, _prepare)


def install_aiosmtplib(aiosmtplib: Any) -> None:
    if control.setup:
        wrap(aiosmtplib.SMTP, "_create_connection", _connect_async)
    wrap(aiosmtplib.SMTP, "sendmail", _sendmail_async)
    for name in ("connect", "login"):
        wrap(aiosmtplib.SMTP, name, _prepare_async)


@quietly
def _note_messages(messages: list[Any], sent: int | None) -> None:
    for message in [each for each in messages if each.recipients()][:sent]:
        bodies = [message.body, *(each[0] for each in getattr(message, "alternatives", ()))]
        _note(message.recipients(), str(message.subject), list(map(str, bodies)))


def _jobs_sent() -> int:
    record = current()
    return len(record.entries.get("started", ())) - record.inline_jobs if record else 0


def _send_messages(send: Original, /, *args: Any, **kwargs: Any) -> Any:
    jobs = _jobs_sent()
    with _outermost_sender() as is_noted:
        sent = _fail_as_django(args[0]) if faults.is_asked_for("mail") else send(*args, **kwargs)
    # A backend that only starts a job has sent nothing yet.
    if is_noted and jobs == _jobs_sent():
        _note_messages(argument(args, kwargs, 1, "email_messages", "messages"), sent)
    return sent


def _make_backend(make: Original, backend: Any, /, *args: Any, **kwargs: Any) -> None:
    if type(backend) not in _followed_backends:
        _followed_backends.add(type(backend))
        # A mail service's backend would read an answer that only that service can give.
        if control.setup and any(each.__module__.startswith(_PROVIDERS) for each in type(backend).__mro__):
            type(backend).send_messages = lambda _backend, email_messages: len(email_messages)
        wrap(type(backend), "send_messages", _send_messages)
    make(backend, *args, **kwargs)


def install_django(base: Any) -> None:
    wrap(base.BaseEmailBackend, "__init__", _make_backend)
