"""`reticle diff`, the journeys that the gate offers, and line mutation, on one app and one host."""

import json
import re
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from reticle.host.browser.switches import FEATURES
from tests.support.agent import agent_in, cli, click, text
from tests.support.journeys import Journey, record_on_stage
from tests.support.kiosk import commit_all, edited, git
from tests.support.own_browser import chromium_path
from tests.support.servers import PYTHON, copy_app

SETTINGS = f'[app]\nstart = "{PYTHON} app.py {{port}}"\ndatabase = "sqlite:///notes.db"\n'
BUDGET = 600
"""Each diff ends long before, so that a busy machine changes no result."""
LOSES_COLOUR = ("app.py", 'add(note["title"], note["colour"],', 'add(note["title"], None,')
DRAWS_AT_SIGN_UP = """import secrets, sys
from flask import Flask, make_response, request
app = Flask(__name__)

@app.get("/")
def home():
    return "<form method=post action=/sign-up><button>Join</button></form>"

@app.post("/sign-up")
def sign_up():
    answer = make_response("Welcome")
    answer.set_cookie("member", "".join(secrets.choice("bcdfghjklm") for _ in range(9)))
    return answer

@app.get("/account")
def account():
    key = request.cookies.get("member", "")
    return "Your key is " + key

app.run(port=int(sys.argv[1]))
"""


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    root = copy_app("notes", tmp_path_factory.mktemp("notes").resolve())
    (root / ".reticle").mkdir()
    (root / ".reticle/config.toml").write_text(SETTINGS)
    with agent_in(root) as agent:
        commit_all(root)
        yield agent


def diff(own, *edits, **args):
    with edited(own.root, *edits):
        return own.verify(action="diff", budget=BUDGET, **args)


def place_of(own, code):
    return "app.py:" + str(
        next(at for at, row in enumerate((own.root / "app.py").read_text().split("\n"), 1) if code in row)
    )


def checkout_state(root):
    commands = (["status", "--porcelain"], ["stash", "list"], ["worktree", "list"], ["diff"], ["reflog"])
    return [subprocess.run(["git", *each], cwd=root, capture_output=True).stdout for each in commands]


def test_each_difference_is_told_once_and_worst_first(own, tmp_path):
    edits = [
        LOSES_COLOUR,
        ("app.py", '"stars desc"', '"rating desc"'),
        ("app.py", "{each['title']},{each['stars']}", "{each['title']},<i>{each['stars']}"),
        ("app.py", '{"left": 5 - stars}', '{"left": 6 - stars}'),
    ]
    summary, report = tmp_path / "summary.md", tmp_path / "report.html"
    with edited(own.root, *edits):
        before = checkout_state(own.root)
        run = cli(
            own.root,
            "diff",
            "--json",
            "--github",
            "--budget",
            BUDGET,
            "--html",
            report,
            GITHUB_STEP_SUMMARY=str(summary),
        )
        assert checkout_state(own.root) == before and not (own.root / "notes.db").exists()
    result = json.loads(run.stdout)
    assert (run.returncode, result["status"], result.get("unreached")) == (1, "broken", None), run.stderr
    crash, lost, *others = result["differences"]
    assert (crash["kind"], crash["journey"], crash["source"]) == (
        "crash",
        ["go to /?order=best"],
        place_of(own, "stars desc"),
    )
    assert "no such column: rating" in crash["what"]
    assert lost["what"] in [
        f'Copy on /notes/{at} now stores notes.colour = null (was "{was}")' for at, was in ((1, "teal"), (2, "grey"))
    ]
    assert (lost["kind"], lost["source"], len(lost["journey"])) == ("lost", place_of(own, 'add(note["title"]'), 2)
    assert {each["source"] for each in others} == {place_of(own, "rows = "), place_of(own, '{"left"')} and len(
        others
    ) == 2
    assert any(re.search(r'notes.csv "(\w+),<i>(\d)" \(was "\1,\2"\)', each["what"]) for each in others)
    assert any(each["journey"][-1].startswith("send POST /api/notes/") for each in others)
    assert f"` {lost['what']} `" in summary.read_text() and "::error file=app.py" in run.stderr
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium_path(), args=[FEATURES]).new_page()
        page.goto(report.as_uri())
        expect(page.get_by_role("main")).to_contain_text("no such column: rating")
        page.get_by_role("link", name="Next").click()
        expect(page.get_by_role("main")).to_contain_text(lost["what"])
        for side in ("The base", "The working tree"):
            expect(page.get_by_role("img", name=f"The page afterwards: {side}")).to_be_visible()


def test_a_refactor_is_the_same_in_spite_of_noise(own):
    result = diff(
        own,
        (
            "app.py",
            '    column = "id"\n    if order == "best":\n        column = "stars desc"\n',
            "    column = column_for(order)\n",
        ),
        (
            "app.py",
            '@app.get("/")',
            'def column_for(order):\n    if order != "best":\n        return "id"\n    return "stars desc"\n\n\n@app.get("/")',
        ),
        (
            "templates/note.html",
            "<p>It is {{ note.colour }}.</p>",
            '<div class="colour">It is <b>{{ note.colour }}</b>.</div>',
        ),
    )
    assert (result["status"], result["verified"], result["differences"]) == ("same", "yes", []), result


def test_what_a_sign_up_draws_is_noise(tmp_path):
    (tmp_path / ".reticle").mkdir()
    (tmp_path / ".reticle/config.toml").write_text(f'[app]\nstart = "{PYTHON} app.py {{port}}"\n')
    (tmp_path / "app.py").write_text(DRAWS_AT_SIGN_UP)
    with agent_in(tmp_path) as agent:
        record_on_stage(agent, "sign-up", Journey("/", [(click("Join"), text("Welcome"))]))
        commit_all(tmp_path)
        result = diff(agent, ("app.py", '"Your key is " + key', 'f"Your key is {key}"'), login="sign-up")
        assert result["differences"] == [] and "unreached" not in result, result
        [changed] = diff(agent, ("app.py", "Your key", "Your code"), login="sign-up")["differences"]
        assert "code" in changed["what"]


def test_what_was_not_reached_or_shown_is_unknown(own):
    never = '    if note_id * 7 == 8641969:\n        return "Lucky"\n    return page("note'
    with edited(
        own.root,
        ("app.py", "PAGE_SIZE = 50", "PAGE_SIZE = 20"),
        ("app.py", '    return page("note', never),
        ("style.css", None, "p { display: none }"),
    ):
        result = own.verify(action="diff", budget=8)
    assert (result["status"], result["differences"]) == ("unknown", []), result
    assert 'return "Lucky"' in [each["code"] for each in result["unreached"]]
    assert "style.css" in [each.get("source") for each in result["doubts"]]


def test_an_app_that_no_longer_starts_is_broken(own):
    result = diff(own, ("app.py", "import os\n", "import os, no_such_package\n"))
    assert result["status"] == "broken" and "no_such_package" in result["differences"][0]["what"]


def test_no_change_and_a_comment_start_nothing(own):
    for edits in ([], [("app.py", "PAGE_SIZE = 50", "PAGE_SIZE = 50  # Enough.")]):
        result = diff(own, *edits)
        assert result["status"] == "same" and "stage" not in result


def test_the_gate_offers_a_journey_which_a_diff_saves_and_mutants_then_judge(own):
    stars = ("app.py", '    add(title, "white", 1)\n', '    add(title, "white", min(2, 900))\n')
    try:
        with edited(own.root, stars):
            [line] = own.verify(action="gate")["neverRan"]
            assert line["journey"][-1] == 'click button "Add"' and not own.flow()["flows"]
            name, *_ = own.verify(action="diff", budget=BUDGET, save=True)["savedFlows"]
            result = own.verify(action="gate", mutate=True)
            assert (result["verified"], result["mutants"]["killed"], result["mutants"]["survived"]) == (
                "unknown",
                2,
                1,
            ), result
            assert result["survivors"] == [{"source": place_of(own, "min(2, 900)"), "change": "`900` becomes `901`"}]
            mutated = own.verify(action="mutate", flowName=name, maxMutants=1)
            assert (mutated["outcome"], len(mutated["targets"])) == ("killed", 1) and mutated["notTried"], mutated
    finally:
        git(own.root, "clean", "-fdq")
