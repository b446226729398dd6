"""A person's own browser: Reticle did not start it, and can reach it only through the page."""

import os
import subprocess
import tempfile
from contextlib import contextmanager

from reticle.host.browser.executable import browser_to_run
from tests.support.servers import wait_for

_FLAGS = (
    "--headless --no-sandbox --no-first-run --disable-background-networking --disable-component-update --disable-sync"
    " --disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI"
)


def chromium_path():
    return browser_to_run(os.environ.get("RETICLE_BROWSER"))


@contextmanager
def browser_process(*command):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@contextmanager
def own_chromium(url, *flags, profile=None):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # With a debugging port, a headless browser stays open.
        more = [f"--user-data-dir={profile or scratch}", "--window-size=1280,860", "--remote-debugging-port=0", *flags]
        with browser_process(chromium_path(), *_FLAGS.split(), *more, url) as process:
            yield process


def attach(agent, url, via="middleware"):
    """Wait for the tab at this address, and make it the agent's."""
    [tab] = wait_for(
        lambda: [each for each in agent.session()["sessions"] if each["via"] == via and each["url"].startswith(url)]
    )
    agent.look(mode="status", sessionId=tab["sessionId"])
    return tab


@contextmanager
def own_tab(agent, url):
    with own_chromium(url):
        tab = attach(agent, url)
        try:
            yield tab
        finally:
            agent.client.call("reticle_session", {"action": "end", "sessionId": tab["sessionId"]})
