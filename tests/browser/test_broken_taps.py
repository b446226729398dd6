"""A script that runs ahead of ours breaks each tap in turn. The bug that this tap would have shown must not pass."""

from typing import get_args

import pytest

from reticle.host.protocol.vocabulary import Tap
from tests.apps.corpus.cases import CASES
from tests.support.corpus import corpus_pages, judge_case
from tests.support.own_browser import attach

TOOLS = """
const lock = (owner, name) => Object.defineProperty(owner, name, {configurable: false, writable: false});
const refuse = () => { throw new Error("broken on purpose") };
const deafen = (wanted, kind) => {
  const add = EventTarget.prototype.addEventListener;
  EventTarget.prototype.addEventListener = function (type, ...rest) {
    return type === wanted && rest[1] === true && this instanceof kind ? refuse() : add.call(this, type, ...rest);
  };
};"""
# How to break it, and a case whose bug it would have seen.
BREAKS = {
    "input": ("deafen('pointerdown', Window)", "post-500"),
    "timers": ("lock(window, 'setTimeout')", "throws-1s-later"),
    "promises": ("lock(Promise.prototype, 'then')", "500-in-a-queue-shared-with-a-poll"),
    "awaited": ("lock(Blob.prototype, 'text')", "500-after-a-file-write"),
    "messages": ("lock(window, 'MessageChannel')", "react-effect-500"),
    "errors": ("deafen('rejectionhandled', Window)", "throws-after-success"),
    "console": ("lock(console, 'log')", "logs-an-error"),
    "fetch": ("const own = fetch; Object.defineProperty(window, 'fetch', {get: () => own})", "post-500"),
    "xhr": ("lock(window, 'XMLHttpRequest')", "xhr-500"),
    "sockets": ("lock(window, 'WebSocket')", "socket-refused"),
    "workers": ("lock(window, 'Worker')", "worker-500"),
    "storage": ("lock(Storage.prototype, 'setItem')", "token-left-behind"),
    "indexeddb": ("lock(IDBDatabase.prototype, 'transaction')", "indexeddb-aborted"),
    "navigation": ("deafen('navigate', Navigation)", "script-bounces-to-login"),
    "downloads": ("lock(URL, 'createObjectURL')", "forbidden-request"),
    "dialogs": ("lock(window, 'alert')", "dead-button"),
    "animations": ("deafen('animationstart', Window)", "500-after-a-transition"),
    "mutations": ("deafen('close', Document)", "new-frame-page-500"),
    "resources": ("deafen('error', Document)", "image-500"),
    "frames": ("deafen('load', Document)", "frame-page-500"),
    "shadows": ("lock(Element.prototype, 'attachShadow')", "closed-shadow-may-hold-it"),
    "imports": ("PerformanceObserver.prototype.observe = refuse", "500-after-an-import"),
    "performance": ("PerformanceObserver.prototype.observe = refuse", "post-500"),
    "react": ("Object.defineProperty(window, '__REACT_DEVTOOLS_GLOBAL_HOOK__', {get: () => undefined, set: refuse})", "react-effect-500"),
    "stores": ("const all = document.querySelectorAll; document.querySelectorAll = (css) => (css.includes('#__nuxt') ? refuse() : all.call(document, css))", "store-not-updated"),
    "adapters": ("addEventListener('DOMContentLoaded', () => reticle.registerAdapter({name: 'odd', identify: refuse}))", "post-500"),
}  # fmt: skip
IN_THE_PROBE = {"plugins", "probe"}
"""These are broken in test_plugins and test_probe_policies."""


def test_every_tap_is_broken_somewhere():
    assert set(BREAKS) | IN_THE_PROBE == set(get_args(Tap))


@pytest.fixture(scope="module")
def served(root):
    with corpus_pages(root, "with_middleware") as url:
        yield url


@pytest.fixture
def page(agent, peer):
    page = peer.context.browser.new_page()
    yield page
    agent.client.call("reticle_session", {"action": "end"})
    page.close()


@pytest.mark.parametrize("tap", BREAKS)
def test_a_broken_tap_is_named_and_earns_no_yes(agent, page, served, tap):
    sabotage, case = BREAKS[tap]
    page.add_init_script(f"{TOOLS}\n{sabotage}")
    page.goto(f"{served}/landing")
    attach(agent, served)
    verdict = judge_case(agent, served, CASES[case], "bug", timeout_ms=1500)
    assert verdict["verified"] != "yes", verdict
    assert tap in [each["data"]["tap"] for each in agent.observe(since=0, filters=["sdk.failed"])["events"]]
