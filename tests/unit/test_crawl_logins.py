"""What a crawl takes for a login."""

from types import SimpleNamespace

import pytest

from reticle.host.crawl.logins import can_log_out, is_login_form, was_let_in
from reticle.host.crawl.values import Rules
from reticle.host.protocol.survey import Surveyed


def page(**more):
    return Surveyed(url="/", heading="", lines=[], offers=[], hidden_links=[], **more)


@pytest.mark.parametrize(
    ("url", "kinds", "writes", "is_login"),
    [
        pytest.param("/", ["email", "password"], ["update"], True, id="on the home page"),
        pytest.param("/login", ["password"], ["delete"], True, id="a second step that ends old sessions"),
        pytest.param("/login", ["text", "password"], ["insert"], False, id="a sign-up beside it"),
        pytest.param("/history", ["password"], [], False, id="a confirmation"),
        pytest.param("/account", ["text", "password"], ["delete"], False, id="closing the account"),
    ],
)
def test_a_form_with_a_password_need_not_log_in(url, kinds, writes, is_login):
    outcome = SimpleNamespace(writes=[SimpleNamespace(op=each) for each in writes])
    assert is_login_form(url, [Rules(each, "", is_required=True) for each in kinds], outcome) == is_login


@pytest.mark.parametrize(
    ("initiator", "status", "loaded_by_get", "is_in"),
    [
        pytest.param("document", 302, True, True, id="sent on"),
        pytest.param("fetch", 200, False, True, id="by a script"),
        pytest.param("document", 200, False, False, id="a rate limit's page"),
        pytest.param("fetch", 429, False, False, id="a rate limit's status"),
    ],
)
def test_a_refusal_that_hides_the_form_is_no_login(initiator, status, loaded_by_get, is_in):
    outcome = SimpleNamespace(sent=[SimpleNamespace(initiator=initiator, status=status)], loaded_by_get=loaded_by_get)
    assert was_let_in(outcome, page()) == is_in


@pytest.mark.parametrize(("name", "logs_out"), [("Logout", True), ("Leave", False)])
def test_a_button_in_a_closed_menu_shows_that_somebody_is_logged_in(name, logs_out):
    assert can_log_out(page(hidden_forms=["/exit"], hidden_buttons=[name])) == logs_out
