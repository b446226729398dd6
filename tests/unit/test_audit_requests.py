"""How an audit tells a page's actions apart, and gives an unchanged form something to change."""

from types import SimpleNamespace

import pytest

from reticle.host.audit.subjects import _action_of
from reticle.host.audit.unchanged_values import bodies_with_another_text
from reticle.host.crawl.scouting.loading import Outgoing


@pytest.mark.parametrize(
    ("url", "headers", "action"),
    [("/n/1?/delete", {}, "?/delete"), ("/n/1", {"next-action": "40ab"}, " remove"), ("/n/1?next=/home", {}, "")],
)
def test_the_actions_of_one_page_have_names_of_their_own(url, headers, action):
    unit = SimpleNamespace(handler=SimpleNamespace(name="remove"))
    assert _action_of(Outgoing("POST", url, headers, None), unit) == action


@pytest.mark.parametrize(
    ("body", "altered"),
    [
        (b"title=Caf%C3%A9+list+2&n=12", [b"title=Caf%C3%A9+lisa+2&n=12"]),
        (b'{"title": "Caf\\u00e9 list 2"}', [b'{"title": "Caf\\u00e9 lisa 2"}']),
        (b"title=Another&at=2025-03-04T10:00Z&n=12", []),
    ],
)
def test_only_a_stored_text_gets_another_letter(body, altered):
    assert list(bodies_with_another_text(body, {"Café list 2", "12", "2025-03-04T10:00Z"})) == altered
