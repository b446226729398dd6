import asyncio
from types import SimpleNamespace

import pytest

from reticle.host.lines.unrun import nearest_flow
from reticle.host.session.tab import Tab


@pytest.mark.parametrize(
    ("server_seconds", "scripts_seconds", "arrives", "ends"),
    [
        pytest.param(0, 0, 3, (True, 3), id="quick"),
        pytest.param(50, 0, 51, (True, 51), id="a slow server"),
        pytest.param(1, 70, 75, (True, 75), id="slow scripts"),
        pytest.param(0, 0, 999, (False, 16), id="nothing happens"),
        pytest.param(1, 30, 999, (False, 46), id="it stalls later"),
        pytest.param(999, 0, 999, (False, 120), id="the server never answers"),
    ],
)
def test_a_load_is_waited_for_while_it_makes_progress(monkeypatch, server_seconds, scripts_seconds, arrives, ends):
    clock, timeline = SimpleNamespace(seconds=0), SimpleNamespace(page_hop=SimpleNamespace(id="hop"), open_requests=[])
    monkeypatch.setattr("reticle.host.session.tab.now_ms", lambda: clock.seconds * 1000)

    async def changed(_version, _ms):
        clock.seconds += 1
        timeline.open_requests = ["hop"] if clock.seconds < server_seconds else []

    tab = Tab.__new__(Tab)
    tab._timeline, tab.version, tab.changed = timeline, 0, changed
    tab.driver = SimpleNamespace(loading_at=lambda: 1000 * min(clock.seconds, max(server_seconds, scripts_seconds)))
    assert (asyncio.run(tab.until_loaded(lambda: clock.seconds >= arrives)), clock.seconds) == ends


@pytest.mark.parametrize(
    ("path", "line", "flow"), [("views.py", 12, "log-in"), ("views.py", 300, None), ("importer.py", 12, None)]
)
def test_only_a_flow_that_comes_near_a_line_is_worth_extending(path, line, flow):
    assert nearest_flow(path, line, {"log-in": {"views.py": [10, 11]}}) == flow
