"""Django's views and exceptions."""

import sys
from typing import Any

from reticle.inject._agent import declarations
from reticle.inject._agent.patching import Guard, after
from reticle.inject._agent.record import current

quietly = Guard("django")


@quietly
def _note_exception(**_signal: Any) -> None:
    if (record := current()) and (error := sys.exc_info()[1]):
        record.raised(error)


@quietly
def _note_view(match: Any, *_args: Any) -> None:
    if record := current():
        record.view = match.func


def install(handlers: Any) -> None:
    sys.modules["django.core.signals"].got_request_exception.connect(_note_exception)
    after(handlers.BaseHandler, "resolve_request", _note_view)
    declarations.install_requests(handlers)
