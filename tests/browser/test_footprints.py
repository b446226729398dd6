"""Footprints, on a stage. The only check of the order is that the page says "Saved"."""

import json
import re
import subprocess
from datetime import timedelta
from xml.etree import ElementTree

import pytest

from reticle._project import Project
from reticle.host.stage.clock import load_clock
from tests.support.agent import cli
from tests.support.journeys import SECRETS, record_on_stage
from tests.support.kiosk import JOURNEYS, edited, kiosk
from tests.support.shop import PASSWORD

JOINED = "select items.name, qty, users.name from items join users on users.id = owner order by items.id"
ONE_BY_ONE = """[(name, qty, run("select name from users where id = ?", owner)[0][0])
            for name, qty, owner in run("select name, qty, owner from items")]"""
WRONG_TOTAL = ("app.py", "cents * 2", "cents * 3")
NEW_HEADER = ("templates/base.html", '"/">Kiosk<', '"/">Stall<')


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    with kiosk(tmp_path_factory.mktemp("kiosk").resolve()) as agent:
        yield agent


def stored(own, name="order"):
    return own.root / ".reticle" / "footprints" / f"{name}.txt"


def test_a_saved_flow_has_a_footprint_that_says_what_it_does(own):
    text, day = stored(own).read_text(), load_clock(Project(own.root)).at.date()
    assert own.saved["order"]["footprint"]["footprint"] == text.splitlines()[2:]
    for line in (
        "request POST /orders -> 200 {code: text, lines: [1 of {cents: number}]}",
        f'row items id=1 {{changed: null -> "{day} <time>", qty: 5 -> 3}}',
        f'row orders added {{cents: 600, code: "<varies>", due: "{day + timedelta(14)}", item: 1, made: "{day}T<time>"',
        "job pack ok",
        'call POST http://127.0.0.1:<port>/charges {api_key: <secret>, cents: 600, key: "<uuid>"} -> 201',
        'mail to ada@example.test "Receipt <varies>"',
        'page gains status "Saved as <varies>"',
    ):
        assert line in text
    assert len(text.splitlines()) < 50 and PASSWORD not in stored(own, "join").read_text()
    assert not re.search(r"hunter2|\.py|\.html", text)


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        pytest.param(*WRONG_TOTAL[1:], "cents: 900", id="a wrong value"),
        pytest.param("days=14", "days=15", "due: ", id="a due date that moves by a day"),
        pytest.param("(total, note,", "(total, None,", "note: null", id="a field not saved"),
        pytest.param("'now') where id = 1", "'now')", "row items id=2", id="an update with no where"),
        pytest.param("    charge(total)", "    charge(total), charge(total)", "(2 times)", id="a call made twice"),
        pytest.param('receipt("ada@', 'receipt("bob@', "mail to bob@", id="mail to the wrong person"),
        pytest.param('    pack("Tea")', "", "job pack ok", id="a job no longer started"),
        pytest.param("by items.id", "by items.id limit 2", "Oats", id="a list cut short"),
        pytest.param(f'run("{JOINED}")', ONE_BY_ONE, "users repeats for each row", id="a query for each row"),
    ],
)
def test_what_no_check_names_is_caught(own, old, new, shown):
    with edited(own.root, ("app.py", old, new)):
        result = own.flow_replay(flowName="order")
    assert result["status"] == "changed" and all(step["ok"] for step in result["steps"])
    [change, *_] = [each for each in result["changed"] if shown in each.get("now", each.get("was"))]
    assert change["source"].startswith("app.py:")


def test_a_refactoring_in_another_time_zone_passes(own):
    edits = [
        ("app.py", "total", "amount"),
        ("app.py", "import json", "\n\n# Moved.\nimport json"),
        ("app.py", JOINED, "SELECT i.name, i.qty, u.name FROM users u, items i WHERE i.owner = u.id ORDER BY i.id"),
        ("app.py", "pack", "wrap_up"),
        ("jobs.py", "pack", "wrap_up"),
        ("templates/items.html", "<ul>", '<main><section class="grid"><ul class="list">'),
        ("templates/items.html", "</ul>", "</ul></section></main>"),
        ("templates/items.html", "{{ qty }} left,", '<div class="n"><b>{{ qty }}</b> left,</div>'),
        ("templates/base.html", "Open since", "<p>Open</p> <p>since</p>"),
    ]
    with edited(own.root, *edits):
        run = cli(own.root, "verify", TZ="Pacific/Kiritimati", **SECRETS)
    assert run.returncode == 0 and "Warning" not in run.stdout, run.stdout


def test_a_shared_header_is_shown_once_in_each_report_and_accepted(own, tmp_path, peer):
    before = {name: stored(own, name).read_bytes() for name in JOURNEYS}
    with edited(own.root, NEW_HEADER):
        run = cli(own.root, "verify", "--junit", tmp_path / "j.xml", "--html", tmp_path / "r.html", **SECRETS)
        assert run.returncode == 1 and run.stdout.count("Stall") == 1 and "(templates/base.html:4)" in run.stdout
        assert [each.get("type") for each in ElementTree.parse(tmp_path / "j.xml").iter("failure")] == ["changed"] * 2
        peer.goto((tmp_path / "r.html").as_uri())
        peer.get_by_role("link", name="What changed").click()
        peer.get_by_role("heading", name="In join, order").first.wait_for()
        [change] = own.verify(action="flows")["changed"]
        assert change["flows"] == ["join", "order"]
        assert before == {name: stored(own, name).read_bytes() for name in JOURNEYS}
        accepted = cli(own.root, "accept", "join", **SECRETS)
        assert accepted.returncode == 0 and '+ page gains link "Stall" /' in accepted.stdout, accepted.stderr
        assert [each["flow"] for each in own.verify(action="flows")["failures"]] == ["order"]
    stored(own, "join").write_bytes(before["join"])


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(("app.py", "    charge(total)", '    app.logger.error("No till")'), id="a veto"),
        pytest.param(("static/order.js", "Saved as", "Lost"), id="a failed check"),
    ],
)
def test_an_accept_hides_no_failure(own, edit):
    before = stored(own).read_bytes()
    with edited(own.root, edit):
        result = own.verify(action="accept", names=["order"])
    assert (result["status"], result["flows"][0]["status"], stored(own).read_bytes()) == ("fail", "refused", before)


def test_only_an_accept_of_a_difference_rewrites_one(own):
    before = stored(own).stat().st_mtime_ns
    assert own.verify(action="accept", names=["order"])["flows"][0]["status"] == "unchanged"
    assert record_on_stage(own, "order", JOURNEYS["order"])["footprint"]["status"] == "kept"
    assert stored(own).stat().st_mtime_ns == before


def test_what_is_ignored_makes_no_difference(own):
    settings = (own.root / ".reticle" / "config.toml").read_text()
    ignoring = (".reticle/config.toml", None, settings + '[footprint]\nignore = ["orders.cents", "/charges", "header"]')
    with edited(own.root, ignoring, (".reticle/footprints/order.txt", "\n", "\r\n")):
        assert own.verify(action="accept", names=["order"])["status"] == "pass"
        with edited(own.root, WRONG_TOTAL, NEW_HEADER):
            assert own.flow_replay(flowName="order")["status"] == "ok"
        with edited(own.root, (".reticle/config.toml", '"header"', '"p["')):
            assert "footprint.ignore" in json.dumps(own.flow_replay(flowName="order"))


def test_a_footprint_that_cannot_be_read_is_no_pass(own):
    with edited(own.root, (".reticle/footprints/order.txt", "  job pack ok", "<<<<<<< HEAD")):
        error = own.flow_replay(flowName="order")["error"]
    assert error["code"] == "footprint_invalid" and "merge conflict" in error["message"]


def test_git_sees_footprints(own):
    subprocess.run(["git", "init", "-q"], cwd=own.root, check=True)
    listed = subprocess.check_output(
        ["git", "ls-files", "-o", "--exclude-standard", ".reticle"], cwd=own.root, text=True
    )
    assert ".reticle/footprints/order.txt" in listed.split()
