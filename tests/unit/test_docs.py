"""Whatever a user can name is in the manual."""

import argparse
import json
import re
from typing import get_args

import pytest

from reticle.host.cli.main import parser
from reticle.host.engine.findings.base import Kind
from reticle.host.engine.predicates import grammar, parse_predicate
from reticle.host.flows.store import parse_flow
from reticle.host.protocol.commands import ActionName
from reticle.host.protocol.model import field_names
from reticle.host.session.action_args import ActionArgs
from reticle.host.settings import Settings
from reticle.host.tools.catalog import TOOLS
from tests.support.servers import ROOT

PAGES = {path.stem: path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md")}
SOURCE = "".join(
    path.read_text(encoding="utf-8")
    for folder in ("host", "inpage_py")
    for path in (ROOT / folder).rglob("*.py")
    if path.stem != "doctor"
)
[COMMANDS] = [action.choices for action in parser()._actions if action.choices]
FLAGS = [
    flag
    for command in COMMANDS.values()
    for action in command._actions
    if action.help != argparse.SUPPRESS
    for flag in action.option_strings[-1:]
]


def names_in(page):
    """Those that are written as code."""
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"```.*?```|`[^`]+`", page, re.DOTALL))))


@pytest.mark.parametrize(
    ("page", "names"),
    [
        (
            "tools",
            [name for tool in TOOLS.values() for name in (tool.name, *tool.handlers, *tool.schema["properties"])],
        ),
        ("tools", [*get_args(ActionName), *field_names(ActionArgs), *COMMANDS]),
        ("tools", re.findall(r'(?:ToolError|Refusal)\(\s*"(\w+)"', SOURCE)),
        ("checks", [name for kind, fields in grammar().items() for name in (kind, *fields)]),
        ("verdicts", get_args(Kind)),
        ("settings", list(Settings.model_fields)),
        (None, [flag for flag in FLAGS if flag != "--help"]),
    ],
    ids=["tools", "actions and commands", "error codes", "predicates", "findings", "settings", "flags"],
)
def test_each_name_is_documented(page, names):
    assert names and set(filter(None, names)) - names_in(PAGES[page] if page else "".join(PAGES.values())) == set()


def test_a_word_of_the_prose_documents_no_name():
    assert names_in("Give the `limit` a count, as in\n```\nreticle --json\n```\n") == {"limit", "reticle", "--json"}


def test_each_link_leads_to_a_page_and_a_heading():
    def anchors(page):
        return {re.sub(r"[^\w -]", "", each).replace(" ", "-").lower() for each in re.findall(r"(?m)^#+ (.*)", page)}

    texts = {ROOT / "docs" / f"{name}.md": text for name, text in PAGES.items()}
    texts[ROOT / "README.md"] = (ROOT / "README.md").read_text(encoding="utf-8")
    links = [
        (source.name, (source.parent / (path or source.name)).resolve(), anchor)
        for source, text in texts.items()
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text)
    ]
    broken = [each for each in links if not each[1].exists() or (each[2] and each[2] not in anchors(texts[each[1]]))]
    assert links and broken == []


def test_the_json_examples_are_valid():
    examples = re.findall(r"```json\n(.*?)```", "".join(PAGES.values()), re.DOTALL)
    assert examples and all(
        parse_flow(each.encode()) if '"version"' in each else parse_predicate(json.loads(each)) for each in examples
    )
