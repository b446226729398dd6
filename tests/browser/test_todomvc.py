"""Apps that we did not write: the builds in the npm package todomvc."""

import pytest

from tests.support.agent import all_of, clause, click, text
from tests.support.servers import APPS

NEW = {"placeholder": "What needs to be done?"}


def enter(target):
    return {"target": target, "action": "press", "args": {"key": "Enter"}}


@pytest.mark.parametrize("framework", ["react", "vue", "backbone", "angularjs", "knockoutjs"])
def test_add_edit_toggle_filter_and_clear(root, either, framework):
    agent, url = either
    if not (root / "todomvc").exists():
        (root / "todomvc").symlink_to(APPS / "node_modules" / "todomvc" / "examples")
    agent.open(f"{url}/files/todomvc/{framework}/")
    for title in ("Milk", "Tea"):
        agent.act(target=NEW, action="fill", args={"value": title})
        agent.proved(enter(NEW), text(title))
    editor = {"role": "textbox", "scope": "li.editing"}
    agent.act(
        steps=[
            {"target": {"text": "Tea"}, "action": "dblclick"},
            {"target": editor, "action": "fill", "value": "Coffee"},
        ]
    )
    agent.proved(enter(editor), all_of(text("Coffee"), text("Tea", absent=True)))
    agent.proved(
        {"target": {"role": "checkbox", "scope": {"role": "listitem", "text": "Milk"}}, "action": "check"},
        text("1 item left"),
    )
    agent.proved(
        click("Active", "link"), all_of(clause("route", contains="active"), text("Milk", absent=True), text("Coffee"))
    )
    agent.proved(click("All", "link"), text("Milk"))
    agent.proved(
        {"target": {"role": "button", "scope": "#footer"}, "action": "click"},
        all_of(text("Milk", absent=True), text("Coffee")),
    )
