"""The pytest plugin. Until it is used, it loads nothing else of Reticle."""

from collections.abc import Iterator
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("reticle")
    group.addoption("--reticle", action="store_true", help="run each saved Reticle flow as a test, on a stage")
    group.addoption("--reticle-url", metavar="URL", help="run each saved Reticle flow as a test, against this app")
    group.addoption("--reticle-confirm-dangerous", action="store_true", help="allow destructive steps in flows")
    group.addoption("--reticle-storage-state", metavar="FILE", help="start each flow from this saved login")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("reticle_url") or config.getoption("reticle"):
        from reticle.host.testing.flow_tests import FlowTests

        config.pluginmanager.register(FlowTests(config), "reticle-flows")


@pytest.fixture
def reticle(request: pytest.FixtureRequest) -> Iterator[Any]:
    """Reticle's tools as methods, in an isolated tab."""
    from reticle.host.testing.fixture import driver_for

    live_server = request.getfixturevalue("live_server") if "live_server" in request.fixturenames else None
    with driver_for(request.config, live_server) as driver:
        yield driver
