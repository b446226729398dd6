import subprocess
import zipfile

import pytest

from tests.support.agent import clause, click
from tests.support.servers import PYTHON, ROOT

PAGE = """<button id=go>Go</button><script>const socket = new WebSocket(`ws://${location.host}/echo`);
const opened = new Promise((resolve) => (socket.onopen = resolve)); go.onclick = () => opened.then(() => socket.send(%r))</script>"""


@pytest.fixture(scope="module", autouse=True)
def plugins(root):
    subprocess.run(
        [PYTHON, "-m", "hatchling", "build", "-t", "wheel", "-d", root],
        cwd=ROOT / "inpage_py" / "example_plugin",
        check=True,
    )
    with zipfile.ZipFile(root / "broken-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("broken.py", "")
    (root / ".reticle").mkdir(exist_ok=True)
    (root / ".reticle" / "config.toml").write_text(
        f"probe_plugins = {sorted(path.name for path in root.glob('*.whl'))}"
    )


def test_a_plugin_turns_a_frame_into_a_signal_though_another_failed_to_load(agent, show):
    show(PAGE % '42["saved",{"id":7}]')
    verdict = agent.proved(click("Go"), clause("signal", name="socket:saved", dataMatches={"id": 7}))
    assert "the plugin broken-1-py3-none-any.whl did not load" in verdict["honesty"]["integrity"]["issues"][0]


def test_a_plugin_that_raises_is_named_and_the_probe_goes_on(agent, show):
    show(PAGE % "42[oops")
    verdict = agent.prove(click("Go"), clause("signal", name="socket:saved"))
    assert verdict["verified"] == "unknown" and "plugin.socketio" in verdict["because"]
    assert agent.find(role="button")
