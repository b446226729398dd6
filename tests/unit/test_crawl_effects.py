"""Whether a form that only read rows may have changed a session."""

from types import SimpleNamespace

import pytest

from reticle.host.crawl import walker


@pytest.mark.parametrize(("status", "may_have_written"), [(302, True), (303, True), (200, False), (400, False)])
def test_a_form_that_redirects_may_have_written_to_a_cookie(monkeypatch, status, may_have_written):
    monkeypatch.setattr(walker, "writes_of", lambda _handled: [])
    monkeypatch.setattr(walker.Effects, "sent", [SimpleNamespace(status=status)])
    read = SimpleNamespace(handled=SimpleNamespace(sql=["select 1"]))
    assert walker.Effects(SimpleNamespace(units=lambda: [read]), {}).may_have_written == may_have_written
