"""`reticle audit`, on one app with its omissions and without them."""

import json
import secrets

import psycopg
import pytest
from playwright.sync_api import expect

from tests.support.agent import cli
from tests.support.club import ENV, club, save, step
from tests.support.kiosk import edited
from tests.support.viewer import axe_violations

BUDGET = "--budget", 600
"""Each audit ends long before, so that a busy machine changes no result."""
FOUND = {
    "access GET /notes/<note_id>", "access POST /notes/<note_id>/rename", "failure POST /give", "failure POST /donate",
    "failure POST /invite", "failure POST /refill", "race POST /book", "race POST /refill", "growth GET /",
    "failure POST /portrait", "access GET /letters", "access POST /notes/<note_id>",
}  # fmt: skip


def audit(root, *flags):
    run = cli(root, "audit", *BUDGET, "--json", *flags, **ENV)
    assert run.stdout and "Traceback" not in run.stderr, run.stderr
    return run, json.loads(run.stdout)


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request):
    if request.param == "sqlite":
        return "sqlite:///club.db"
    port, name = request.getfixturevalue("postgres_port"), f"club_{secrets.token_hex(4)}"
    with psycopg.connect(host="127.0.0.1", port=port, user="postgres", autocommit=True) as server:
        server.execute(f"create database {name}")
    return f"postgresql://postgres@127.0.0.1:{port}/{name}"


def test_each_omission_is_found_once_with_its_line(tmp_path, url, peer):
    with club(tmp_path, url, "1") as (root, payments):
        run, result = audit(root, "--html", tmp_path / "report.html")
    found = {each["name"]: each for each in result["findings"]}
    assert (run.returncode, found.keys()) == (1, FOUND), run.stderr
    assert found["access POST /notes/<note_id>/rename"]["what"] == (
        "the stage's own user: POST /notes/2/rename changed a row of notes for user 1"
    )
    assert found["race POST /book"]["what"].endswith("added 2 rows to seats, and 1 when sent in turn")
    assert found["failure POST /portrait"]["what"].endswith("changed users.portrait, and lost its change of coins")
    assert found["failure POST /donate"]["fault"] == "the commit of the insert in seats failed"
    assert "kept nothing, and still sent the call POST" in found["failure POST /donate"]["what"]
    assert found["failure POST /invite"]["what"].startswith("when its mail could not be sent, POST /invite went on")
    assert "refill_purse could not be handed over" in found["failure POST /refill"]["what"]
    assert found["race POST /refill"]["what"].endswith("twice, it left users.coins at 31, and at 20 when it ran once")
    assert all(each["source"].startswith("app.py:") for each in found.values())
    assert len(payments) == 1  # That of the flow's own replay.
    peer.goto((tmp_path / "report.html").as_uri())
    expect(peer.locator("h1")).to_contain_text("12 findings")
    expect(peer.locator(".waterfall")).to_contain_text("GET /notes/1")
    assert axe_violations(peer) == []


def test_an_old_race_excuses_only_itself(tmp_path):
    seat = """            run("insert into seats (user_id) values (:me)", connection, me=session["user"])\n"""
    pays = [
        ("app.py", "def book():\n", """def book():\n    [[coins]] = run("select coins from users where id = 1")\n"""),
        (
            "app.py",
            seat,
            f"""{seat}        run("update users set coins = :n where id = 1", connection, n=coins - 1)\n""",
        ),
    ]
    flags = "book", "--only", "race", "--since", "HEAD"
    with club(tmp_path, "sqlite:///club.db", "1") as (root, _):
        with edited(root, ("app.py", ".free > 0", ".free >= 1")):
            run, result = audit(root, *flags)
        assert (run.returncode, [each["name"] for each in result["alsoAtTheBase"]]) == (0, ["race POST /book"])
        with edited(root, *pays):
            run, result = audit(root, *flags)
    assert [each["what"].partition(" left ")[2] for each in result["findings"]] == [
        "users.coins at 8, and at 7 when sent in turn"
    ], run.stdout


def test_a_careful_app_has_no_finding(tmp_path, url):
    with club(tmp_path, url, "") as (root, _):
        run, result = audit(root)
    assert (run.returncode, result["findings"], result.get("notTried")) == (0, [], None), run.stderr
    assert result["trials"].keys() == {"access", "failure", "race", "growth"} and "unknown" not in result, run.stderr


def test_a_finding_that_a_change_brings_fails_until_it_is_fixed_or_accepted(tmp_path):
    name, head = "access POST /notes/<note_id>/rename", "def rename(note_id):\n"
    check = "app.py", head, f"""{head}    run("update notes set title = 'Draft' where id = :id", id=note_id)\n"""
    with club(tmp_path, "sqlite:///club.db", "") as (root, _):
        with edited(root, check):
            gate = cli(root, "gate", **ENV)
            assert gate.returncode == 1 and "Found by the audit" in gate.stdout and name in gate.stdout, gate.stdout
            run, result = audit(root, "rename", "--only", "access", "--since", "HEAD", "--save")
            assert [each["name"] for each in result["findings"]] == [name], run.stderr
            assert result["savedFlows"] == ["audit-access-post-notes-rename"]
            failed = cli(root, "verify", "--select", "audit", **ENV)
            assert failed.returncode == 1 and "changed a row of notes for user 1" in failed.stdout
            with edited(root, (".reticle/config.toml", "[app]", f'[audit]\naccept = "{name}"\n[app]')):
                assert audit(root, "rename", "--only", "access")[1]["accepted"] == [name]
        assert cli(root, "verify", "--select", "audit", **ENV).returncode == 0


MORE_ROUTES = """@app.route("/login/join", methods=["GET", "POST"])
def join():
    if request.method == "GET":
        return page(FIELDS + '<input name="name" aria-label="Name"><input name="password" type="password"><button>Join')
    values = {"name": request.form["name"], "stored": generate_password_hash(request.form["password"], "pbkdf2:sha256:9")}
    [[session["user"]]] = run("insert into users (name, password) values (:name, :stored) returning id", **values)
    run("insert into letters (user_id, subject) values (:me, 'Welcome')", me=session["user"])
    return redirect("/")


@app.route("/tray/<int:letter_id>", methods=["GET", "POST"])
def tray(letter_id):
    if "discard" in request.form:
        run("delete from letters where id = :id", id=letter_id)
        return done("It was deleted")
    letter(letter_id)
    if request.method == "GET":
        return page(FIELDS + '<button>Archive</button><button name="discard">Discard</button>')
    run("update letters set subject = 'Archived' where id = :id", id=letter_id)
    return done("It was saved")


FIELDS = '<form method="post"><input type="hidden" name="csrf_token" value="{{ session.token }}">'
if __name__"""


def test_a_sign_up_is_audited_and_so_is_each_thing_that_one_address_does(tmp_path):
    edits = [
        ("app.py", "if __name__", MORE_ROUTES),
        ("app.py", 'request.path == "/login"', 'request.path.startswith("/login")'),
        ("app.py", "Log in</button></form>", 'Log in</button></form><a href="/login/join">Join</a>'),
        ("app.py", "<h1>Club</h1>", '<h1>Club</h1>{% if session.user == 1 %}<a href="/tray/1">Tray</a>{% endif %}'),
    ]
    password = step("fill", "", "", value="Pw-{{unique}}") | {"anchor": {"kind": "css", "value": "[type=password]"}}
    joining = [step("click", "link", "Join"), step("fill", "textbox", "Name", value="{{unique}}"), password]
    with club(tmp_path, "sqlite:///club.db", "") as (root, _), edited(root, *edits):
        save(root, "sign-up-and-log-in", [*joining, step("click", "button", "Join")], "Club", [])
        for name in ("Archive", "Discard"):
            save(root, name.lower(), [step("click", "link", "Tray"), step("click", "button", name)], "It was")
        flows = "archive", "discard", "sign-up-and-log-in"
        run, result = audit(root, *flows, "--only", "access", "--only", "failure")
    found = {each["name"]: each["flow"] for each in result["findings"]}
    assert found == {"access POST /tray/<letter_id>": "discard", "failure POST /login/join": flows[2]}, run.stdout
