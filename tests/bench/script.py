"""The same journeys as an ordinary Playwright script, which asserts on the page, its address and its requests."""

import re
import sqlite3
from contextlib import closing

from playwright.sync_api import Error, expect

from reticle.host.gate.strictness import parts_of

WAIT_MS = 4000


def _locator(page, target):
    within = page.locator(target["scope"]) if "scope" in target else page
    if "css" in target:
        return within.locator(target["css"]).first
    if "label" in target:
        return within.get_by_label(target["label"]).first
    return within.get_by_role(target["role"], name=re.compile(f"^{re.escape(target['name'])}$")).first


def _act(page, step):
    element, value = _locator(page, step["target"]), step["args"].get("value", "").replace("{{unique}}", "u1234")
    element.click() if step["action"] == "click" else element.fill(value) if step[
        "action"
    ] == "fill" else element.select_option(value)
    page.wait_for_load_state()


def _assert(page, check, answers):
    if check["kind"] == "text":
        expect(page.get_by_text(check["contains"]).filter(visible=True).first).to_be_visible(
            visible=not check.get("absent"), timeout=WAIT_MS
        )
    elif check["kind"] == "route":
        expect(page).to_have_url(re.compile(f":\\d+{re.escape(check['pathname'])}(\\?|$)"), timeout=WAIT_MS)
    elif check["kind"] == "net":
        assert any(check["urlContains"] in each.url and each.status < 400 for each in answers)


def _play(page, url, journey):
    answers = []
    page.on("response", lambda answer: answers.append(answer))
    assert page.goto(url + journey.start).ok
    for move in journey.moves:
        for step in move if isinstance(move, list) else move[:1]:
            if (
                step["action"] == "click"
                and step["target"].get("name", "").startswith("Add ")
                and isinstance(move, list)
            ):
                with page.expect_response("**"):  # It is sent by `fetch`, and the next step must not overtake it.
                    _act(page, step)
            else:
                _act(page, step)
        for check in parts_of(move[1]) if isinstance(move, tuple) else ():
            _assert(page, check, answers)


def _refuse_a_lock(status, _left, _all):
    assert status != sqlite3.SQLITE_BUSY, "the app has left its database locked"


def first_failure(browser, url, journeys, database, pristine):
    for name, journey in journeys.items():
        with browser.new_context() as context:
            context.set_default_timeout(WAIT_MS)
            page = context.new_page()
            page.on("dialog", lambda dialog: dialog.accept())
            try:
                with closing(sqlite3.connect(pristine)) as source, closing(sqlite3.connect(database)) as target:
                    source.backup(target, progress=_refuse_a_lock)
                for each in (*map(journeys.get, journey.needs), journey):
                    _play(page, url, each)
            except (AssertionError, Error) as error:
                return f"{name}: {error}"
    return None
