"""Django's SQL, exceptions and mail."""

import sys
from collections.abc import Callable
from typing import Any

from django.core.mail.backends.base import BaseEmailBackend
from django.core.signals import got_request_exception
from django.db import connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created

from reticle.inject._evidence.ledger import Ledger
from reticle.inject._evidence.mail import note_mail, outermost_sender
from reticle.inject._evidence.patching import Guard, wrap
from reticle.inject._evidence.record import current

quietly = Guard("django")
_LEDGER = "_reticle_ledger"
_followed_backends: set[type] = set()


def _execute(execute: Callable[..., Any], sql: Any, params: Any, many: bool, context: dict[str, Any]) -> Any:
    connection = context["connection"]
    ledger: Ledger = getattr(connection, _LEDGER)
    quietly(ledger.starting)()
    try:
        result = execute(sql, params, many, context)
    except Exception:
        quietly(ledger.failed)(str(sql), in_transaction=not connection.autocommit)
        raise
    quietly(ledger.ran)(str(sql), context["cursor"].cursor, in_transaction=not connection.autocommit)
    return result


@quietly
def _follow(connection: Any, **_signal: Any) -> None:
    if not hasattr(connection, _LEDGER):
        setattr(connection, _LEDGER, Ledger(connection.vendor))
        # First, because the app's own `with execute_wrapper()` takes off the last.
        connection.execute_wrappers.insert(0, _execute)


def _commit(commit: Callable[..., Any], connection: Any) -> Any:
    result = commit(connection)
    if ledger := getattr(connection, _LEDGER, None):
        quietly(ledger.commit)()
    return result


def _discard(original: Callable[..., Any], connection: Any) -> Any:
    if ledger := getattr(connection, _LEDGER, None):
        quietly(ledger.rollback)()
    return original(connection)


@quietly
def _note_exception(**_signal: Any) -> None:
    if (record := current()) and (error := sys.exception()):
        record.raised(error)


@quietly
def _note_messages(messages: list[Any], sent: int | None) -> None:
    for message in [each for each in messages if each.recipients()][:sent]:
        bodies = [message.body, *(each[0] for each in getattr(message, "alternatives", ()))]
        note_mail(message.recipients(), str(message.subject), list(map(str, bodies)))


def _send_messages(send: Callable[..., Any], backend: Any, email_messages: Any) -> Any:
    with outermost_sender() as is_outermost:
        sent = send(backend, email_messages)
    if is_outermost:
        _note_messages(email_messages, sent)
    return sent


def _make_backend(make: Callable[..., None], backend: Any, *args: Any, **kwargs: Any) -> None:
    if type(backend) not in _followed_backends:
        _followed_backends.add(type(backend))
        wrap(type(backend), "send_messages", _send_messages)
    make(backend, *args, **kwargs)


@quietly
def follow_open_connections() -> None:
    """This thread may have connected before a host was there."""
    for connection in connections.all(initialized_only=True):
        _follow(connection)


def install() -> None:
    connection_created.connect(_follow)
    got_request_exception.connect(_note_exception)
    # Django has no signal for the end of a transaction, or for mail.
    wrap(BaseDatabaseWrapper, "commit", _commit)
    wrap(BaseDatabaseWrapper, "rollback", _discard)
    wrap(BaseDatabaseWrapper, "close", _discard)
    wrap(BaseEmailBackend, "__init__", _make_backend)
