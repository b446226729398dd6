"""Which of the exceptions that Flask signals are the server's errors."""

from types import SimpleNamespace

import pytest
from werkzeug.exceptions import BadGateway, NotFound, Unauthorized

from reticle.inject._agent import flask_hooks


@pytest.mark.parametrize(
    ("exception", "is_error"), [(Unauthorized(), False), (NotFound(), False), (BadGateway(), True), (KeyError(), True)]
)
def test_a_refusal_is_no_error(monkeypatch, exception, is_error):
    noted = []
    monkeypatch.setattr(flask_hooks, "current", lambda: SimpleNamespace(raised=noted.append))
    flask_hooks._note_exception(None, exception)
    assert noted == [exception] * is_error
