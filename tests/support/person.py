"""A person at a browser: real input, from outside Reticle."""

import os
import subprocess
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.support.own_browser import chromium_path
from tests.support.servers import PYTHON, free_port, wait_for

PATIENCE_MS = 60_000


class Person:
    def __init__(self, page):
        self.page, self.bar = page, page.locator("reticle-recorder")
        expect(self.bar.get_by_text("Recording")).to_be_visible(timeout=PATIENCE_MS)

    def types(self, field, keys):
        field.click()
        self.page.keyboard.type(keys, delay=5)

    def presses(self, name):
        self.bar.get_by_role("button", name=name).first.click()

    def sees_steps(self, *titles):
        expect(self.bar.locator("li")).to_contain_text(list(titles))
        expect(self.bar.locator("li")).to_have_count(len(titles))

    def saves(self):
        """Returns what the bar then says."""
        self.presses("Save")
        expect(self.bar.get_by_role("status")).to_contain_text("saved", timeout=PATIENCE_MS)
        return self.bar.get_by_role("status").inner_text()


@contextmanager
def own_page(peer, agent, url):
    """A person's own tab, which becomes the agent's."""
    context = peer.context.browser.new_context()
    page = context.new_page()
    page.goto(url)
    # A router may add its fragment at any moment.
    [tab] = wait_for(lambda: [each for each in agent.session()["sessions"] if each["url"].partition("#")[0] == url])
    agent.look(mode="status", sessionId=tab["sessionId"])
    yield page
    agent.client.call("reticle_session", {"action": "end", "sessionId": tab["sessionId"]})
    context.close()


@contextmanager
def recording_command(peer, root, *arguments):
    """`reticle record`, in a browser that needs no screen and that a person can reach."""
    port, browser = free_port(), root / "browser.sh"
    reachable = f'case "$*" in *--headless*) ;; *) set -- --headless --remote-debugging-port={port} "$@";; esac'
    browser.write_text(f'#!/bin/sh\n{reachable}\nexec {chromium_path()} "$@"\n')
    browser.chmod(0o755)
    command, env = [PYTHON, "-m", "reticle.host", "record", *arguments], os.environ | {"RETICLE_BROWSER": str(browser)}
    with subprocess.Popen(command, cwd=root, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert "Recording at" in process.stdout.readline()
            window = peer.context.browser.browser_type.connect_over_cdp(f"http://127.0.0.1:{port}")
            pages = [each for context in window.contexts for each in context.pages if each.url.startswith("http")]
            yield *map(Person, pages), process
        finally:
            process.kill()
