"""`reticle audit`, on one app with its omissions and without them."""

import json
import secrets

import psycopg
import pytest
from playwright.sync_api import expect

from tests.support.agent import cli
from tests.support.club import ENV, club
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
