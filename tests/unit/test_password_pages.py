"""A redirect to a login page that is known only by its password field."""

import pytest

from tests.support.agent import clause, text
from tests.support.scripted import ORIGIN, Script, gist

YES, DETOUR = ("yes",), ("unknown", "wrong-answer")
FIELD = {"type": "page.alarm", "kind": "password", "text": "Kennwort", "prompt": "Willkommen zurück\nKennwort"}
BACK = "/tor?weiter=/notizen"


def sent_on(path, target, until, shown, held_before=False, has_field=True):
    reading = {"count": 1, "present": 1, "text": shown}
    script = Script(baseline=[(until, reading if held_before else {})])
    script.at(5).says({"type": "nav.start", "url": ORIGIN + path, "method": "POST"})
    script.hop("sent", path, "POST").hop("answered", path, "POST", status=303, headers={"location": target})
    script.hop("sent", target).hop("answered", target, status=200)
    script.at(20).leave().arrive("d2", target).ready(target, redirects=1)
    if has_field:
        script.says(FIELD, {"origin": "d2"})
    return gist(script.read(shows=[(until, reading)]).verdict(until))


@pytest.mark.parametrize(
    ("path", "target", "sought", "shown", "held_before", "answer"),
    [
        pytest.param("/neu", "/tor", "Notizen", "Notizen", True, DETOUR, id="the site's name"),
        pytest.param("/neu", BACK, "Notizen", "Notizen", False, DETOUR, id="a title, when turned away"),
        pytest.param("/neu", "/tor", "Notizen", "Ihre Notizen sind geschützt", False, DETOUR, id="a word of a text"),
        pytest.param("/abmelden", BACK, "Notizen", "Notizen", True, DETOUR, id="turned away from unsubscribing"),
        pytest.param("/neu", BACK, "Kennwort", "Kennwort", False, YES, id="the field's label"),
        pytest.param("/neu", BACK, "Anmelden", "Anmelden", True, YES, id="a word for signing in"),
        pytest.param("/neu", BACK, "Willkommen zurück", "Willkommen zurück!", False, YES, id="the form's heading"),
        pytest.param("/neu", BACK, "Ihre Sitzung ist abgelaufen", "", False, YES, id="a sentence"),
        pytest.param("/abmelden", "/tor", "Notizen", "Notizen", True, YES, id="a logout, by its path"),
        pytest.param("/ende", "/tor", "abgemeldet", "Sie sind abgemeldet", False, YES, id="a logout, by its word"),
        pytest.param("/ende", "/tor", "Bis bald", "Bis bald!", False, YES, id="a logout, by a new message"),
    ],
)
def test_a_text_must_be_about_the_login_page(path, target, sought, shown, held_before, answer):
    assert sent_on(path, target, text(sought), shown, held_before) == answer
    assert sent_on(path, target, text(sought), shown, held_before, has_field=False) == YES


@pytest.mark.parametrize(("held_before", "answer"), [(True, DETOUR), (False, YES)])
def test_an_element_must_be_new(held_before, answer):
    assert sent_on("/neu", BACK, clause("element", query={"testid": "box"}), "", held_before) == answer
