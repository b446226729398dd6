"""Flask's views and exceptions, through its signals."""

from typing import Any

import flask

from reticle.inject._agent import routes
from reticle.inject._agent.patching import Guard
from reticle.inject._agent.record import current

quietly = Guard("flask")


@quietly
def _note_view(app: flask.Flask, **_signal: Any) -> None:
    routes.apps[id(app)] = app
    if record := current():
        record.view = app.view_functions.get(flask.request.endpoint or "")


@quietly
def _note_exception(_app: flask.Flask, exception: BaseException, **_signal: Any) -> None:
    if record := current():
        record.raised(exception)


def install(_flask: object) -> None:
    flask.request_started.connect(_note_view)
    flask.got_request_exception.connect(_note_exception)
