import os
import tempfile

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("quick")
pytest_plugins = ["pytester"]

# No test may reach a real model, or depend on this machine's choices.
for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "RETICLE_")) and name != "RETICLE_BROWSER"]:
    del os.environ[name]
# Typed passwords are kept there.
_STATE = tempfile.TemporaryDirectory(prefix="reticle-state-")
os.environ["XDG_STATE_HOME"] = _STATE.name


def pytest_addoption(parser):
    parser.addoption(
        "--quick", action="store_true", help="only the tests without a browser, and one journey for each door"
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """A module's servers and browser start once, so its tests stay on one worker."""
    if config.getoption("quick"):
        items[:] = [item for item in items if item.path.parent.name == "unit" or item.get_closest_marker("quick")]
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.stem))
