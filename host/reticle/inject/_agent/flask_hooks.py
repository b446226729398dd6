"""Flask's views and exceptions, through its signals."""

from typing import Any

import flask
from werkzeug.exceptions import HTTPException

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
    # Flask-RESTful sends this for `abort(401)` too. If such a refusal does end in a crash, Flask logs or raises it.
    is_refusal = isinstance(exception, HTTPException) and (exception.code or 0) < 500
    if (record := current()) and not is_refusal:
        record.raised(exception)


def install(_flask: object) -> None:
    flask.request_started.connect(_note_view)
    flask.got_request_exception.connect(_note_exception)
