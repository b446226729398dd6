import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from reticle.host.cli.first_start import outcome_of
from reticle.host.stage.network.cross_origin import swap_for
from tests.support.agent import cli

APP = """import os, sqlite3
from flask import Flask, redirect
app = Flask(__name__)
app.add_url_rule("/", "home", lambda: redirect("/notes"))

@app.get("/notes")
def notes():
    with sqlite3.connect("notes.db") as database:
        database.execute(f"insert into {os.environ['TABLE']} values (1)")
    return "Noted"
"""


@pytest.mark.parametrize(
    ("table", "words"), [("notes", "It works: on a"), ("lost", "/notes, which answers 500")], ids=["healthy", "broken"]
)
def test_init_tries_the_app_on_a_copy_and_ends_its_host(tmp_path, table, words):
    (tmp_path / "app.py").write_text(APP)
    (tmp_path / ".env").write_text(f"TABLE={table}")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    with closing(sqlite3.connect(tmp_path / "notes.db")) as database:
        database.execute("create table notes (n)")
    before = (tmp_path / "notes.db").read_bytes()
    run = cli(tmp_path, "init")
    assert (run.returncode, words in run.stdout, "no such table: lost" in run.stdout) == (0, True, table == "lost")
    assert (tmp_path / "notes.db").read_bytes() == before
    assert cli(tmp_path, "status").returncode == 1


@pytest.mark.parametrize(
    ("told", "works", "words"),
    [
        ({}, True, "/ answers 200"),
        ({"status": 401, "workers": 2}, True, "2 other processes"),
        ({"status": 404}, True, "give a path"),
        ({"status": 400, "output": "DisallowedHost"}, False, "DisallowedHost"),
        ({"status": 301, "location": "https://localhost/"}, False, "https://localhost/"),
        ({"stopped": "a connection to MySQL."}, True, "MySQL"),
        ({"secondOutput": "KeyError"}, False, "KeyError"),
    ],
)
def test_only_an_app_that_answers_is_said_to_work(told, works, words):
    outcome = outcome_of({"status": 200, "path": "/", "workers": 0, "stage": "sealed"} | told)
    assert (outcome.works, words in outcome.words) == (works, True)


@pytest.mark.parametrize(
    ("origin", "asked_port", "sent"),
    [
        ("http://localhost:40001", 8000, "http://localhost:5173"),
        ("http://localhost:40001", 5173, None),
        ("http://localhost:40001", 40002, None),
        ("http://other.test", 8000, None),
    ],
)
def test_an_api_at_its_usual_address_sees_its_front_end_at_the_usual_one(origin, asked_port, sent):
    swap = swap_for(origin, asked_port, {5173: 40001, 8000: 40002})
    assert (swap and swap.usual) == sent
    if swap:
        allowed = b"Access-Control-Allow-Origin"
        assert swap.in_request([(b"Origin", origin.encode())]) == [(b"Origin", sent.encode())]
        assert swap.in_response([(allowed, sent.encode())]) == [(allowed, origin.encode())]


def test_a_reader_that_leaves_causes_no_traceback(tmp_path):
    command = [sys.executable, "-m", "reticle.host", "status"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
