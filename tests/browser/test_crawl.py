"""The crawl of a whole app."""

import json
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.agent import cli
from tests.support.servers import PYTHON, copy_app, serving
from tests.support.shop import line_of
from tests.support.viewer import axe_violations, last_report


def staged(app, database, folder):
    root = copy_app(app, folder.resolve())
    subprocess.run([PYTHON, "app.py", "seed"], cwd=root, check=True)
    (root / ".reticle" / "flows").mkdir(parents=True)
    (root / ".reticle" / "config.toml").write_text(
        f'[app]\nstart = "{PYTHON} app.py {{port}}"\ndatabase = "sqlite:///{database}"'
    )
    before = (root / database).read_bytes()
    yield root
    cli(root, "stop")
    assert (root / database).read_bytes() == before


@pytest.fixture
def book(tmp_path):
    yield from staged("guestbook", "book.db", tmp_path)


@pytest.fixture
def depot(tmp_path):
    yield from staged("depot", "depot.db", tmp_path)


@pytest.fixture
def stall(tmp_path):
    yield from staged("stall", "stall.db", tmp_path)


def crawl(root, *flags, budget=400, **env):
    run = cli(root, "verify", *flags, "--crawl", "--budget", budget, "--json", **env)
    assert "Traceback" not in run.stderr and run.stderr.splitlines()[-1].startswith("The crawl reached"), run.stderr
    return run, json.loads(run.stdout)["crawl"]


def test_a_healthy_app_gets_a_suite_and_no_report(book):
    theirs = book / ".reticle" / "flows" / "sign-up-and-log-in.json"
    theirs.write_text(own := json.dumps({"version": 1, "name": "x", "createdAt": 0, "status": "draft", "steps": []}))
    _, first = crawl(book, budget=5)
    assert not first["isWhole"] and "Run it again" in first["next"] and (book / ".reticle" / "crawl.json").exists()
    run, result = crawl(book)
    assert (run.returncode, result["findings"], result["isWhole"]) == (0, [], True), run.stderr
    saved = {*first["savedFlows"], *result["savedFlows"]}
    wanted = {"sign-up-and-log-in-2", "delete-note", "open-report", "download-export-notes", "open-print-note"}
    assert wanted <= saved == {each["name"] for each in json.loads(run.stdout)["flows"]}, run.stderr
    assert theirs.read_text() == own and "notKept" not in result and not (book / ".reticle" / "crawl.json").exists()
    footprints = {name: (book / ".reticle" / "footprints" / f"{name}.txt").read_text() for name in saved}
    assert "GET /notes/41/print" in footprints["open-print-note"] and "notes.csv" in footprints["download-export-notes"]
    assert (
        result["stage"] == "sealed" and "/delete" in footprints["delete-note"] and not (book / "deleted.log").exists()
    )
    assert {"what": 'button "Donate" on /', "why": "it calls another machine"} in [
        each for told in (first, result) for each in told.get("notReached", [])
    ]
    assert any("/gone -> 404" in each for told in (first, result) for each in told.get("warnings", []))


def test_a_login_and_a_basket_that_live_in_a_cookie_are_kept(stall):
    run, result = crawl(stall)
    footprints = "".join(each.read_text() for each in stall.glob(".reticle/footprints/*.txt"))
    assert run.returncode == 0 and 'row orders added {item: "tea"}' in footprints, run.stderr
    assert not any("refused" in name for name in result["savedFlows"])


def test_each_crash_is_reported_once_with_its_line_and_steps(book, peer):
    run, result = crawl(book, "--exclude", "/notes/", CRASHES="1")
    found = {each["source"]: each for each in result["findings"]}
    zero, unlinked = (line_of(book, "app.py", words) for words in ("90 //", '"Report "'))
    assert (run.returncode, len(result["findings"]), found.keys()) == (1, 2, {zero, unlinked}), run.stderr
    assert found[unlinked]["steps"] == ["go to /report"] and found[zero]["url"] == "/new"
    assert found[zero]["steps"][-2:] == ['fill textbox "Crowd" with "0"', 'click button "Save"']
    assert "/notes/<note_id>/print" not in result["reached"]
    assert run.stderr.count("ZeroDivisionError") == 1
    peer.goto(last_report(book))
    expect(peer.locator("h1")).to_contain_text("The crawl found 2 crashes")
    expect(peer.locator(".cause.bad", has_text="ZeroDivisionError").locator("mark")).to_contain_text("90 //")
    assert axe_violations(peer) == []


def test_what_scouts_find_counts_once_the_browser_has_done_it_too(depot):
    run, result = crawl(depot, "--exclude", "/private/")
    [crash] = result["findings"]
    assert crash["source"] == line_of(depot, "app.py", "60 //"), run.stderr
    assert crash["steps"][-3:] == ['click button "New"', 'fill spinbutton "Size" with "0"', 'click button "Save"']
    [warning] = [each for each in result["warnings"] if "plain request" in each]
    assert "KeyError" in warning and "/weigh" in warning
    assert result["viewLines"]["ran"] == result["viewLines"]["inBrowser"] + 2  # The crash, and what notes a scout.
    assert {"log-in-as-admin", "add-crate"} <= set(result["savedFlows"])
    assert [each["flow"] for each in result["notKept"]] == ["open-door"]


def test_against_a_url_it_sends_no_form(book, peer):
    with serving(PYTHON, "app.py", "{port}", cwd=book) as url:
        run, result = crawl(book, url)
    assert (run.returncode, result["pages"], result["forms"]) == (0, 3, 0), run.stderr
    assert any("--submit-forms" in each["why"] for each in result["notReached"])
    peer.goto(last_report(book))
    expect(peer.locator("header .badge")).to_have_text("passed")
    expect(peer.locator("main")).to_contain_text("It had tried all that it found.")
    expect(peer.locator("section", has_text="Not reached")).to_contain_text("--submit-forms")
