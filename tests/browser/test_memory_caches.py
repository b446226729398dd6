"""What an app caches in its own memory is put back with a stage's data."""

import json

import pytest

from tests.support.agent import agent_in, text
from tests.support.shop import Shop

COUNTS_VISITS = """
from django.core.cache import cache
from django.http import HttpResponse
from limits.storage import MemoryStorage

limiter = MemoryStorage()

def visits(request):
    cache.add("visits", 0)
    return HttpResponse(f"<!doctype html><link rel=icon href=data:,><p>Visit {COUNT}.")

urlpatterns.append(path("visits/", visits))
"""


@pytest.mark.parametrize("count", ["cache.incr('visits')", "limiter.incr('visits', 3600)"])
def test_a_flow_meets_what_its_needs_cached_and_nothing_else(tmp_path, count):
    root = Shop(tmp_path.resolve()).staged().root
    with (root / "shop" / "urls.py").open("a") as urls:
        urls.write(COUNTS_VISITS.replace("COUNT", count))
    (flows := root / ".reticle" / "flows").mkdir()
    for name, needs, visit in (("first", [], 1), ("second", ["first"], 2), ("third", ["first"], 2)):
        step = {"tool": "reticle_navigate", "args": {"url": "/visits/"}, "expect": text(f"Visit {visit}.")}
        flow = {"version": 1, "name": name, "createdAt": 0, "needs": needs, "steps": [step]}
        (flows / f"{name}.json").write_text(json.dumps(flow))
    with agent_in(root) as agent:
        for _ in range(2):
            assert (suite := agent.verify(action="flows"))["status"] == "pass", suite
