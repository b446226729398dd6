"""An exception by which an app refuses a request is no crash."""

import pytest

from reticle.host.crawl.crashes import vetoes_among
from reticle.host.engine.findings.base import Finding

CRASH = Finding("veto", "server-error", "", "the server raised KeyError: 7 (at app.py:9, in GET /b -> 500)")


@pytest.mark.parametrize(
    ("raised", "status", "is_crash"),
    [
        ("Unauthorized: 401 Unauthorized: Log in.", 401, False),
        ("Unauthorized: 401 Unauthorized: Log in.", 500, True),
        ("HTTPError: 404 Client Error", 200, True),
        ("InternalServerError: 500 Internal Server Error", 500, True),
        ("ZeroDivisionError: division by zero", 400, True),
    ],
)
def test_only_an_exception_that_names_the_status_of_its_refusal_is_none(raised, status, is_crash):
    finding = Finding("veto", "server-error", "", f"the server raised {raised} (at app.py:3, in GET /a -> {status})")
    assert vetoes_among([finding]) == [finding] * is_crash
    assert vetoes_among([finding, CRASH]) == [finding] * is_crash + [CRASH]
