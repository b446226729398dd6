import sqlite3
import sys
from contextlib import closing

from werkzeug.security import generate_password_hash

from tests.support.agent import agent_in, clause, cli, click, fill, text
from tests.support.developer import write_app_settings

PASSWORD = "Quiet-harbour-7"
APP = """import os, sqlite3
from flask import Flask, redirect, request, session
from werkzeug.security import check_password_hash

app = Flask(__name__)
app.secret_key = "test"
assert not any(name.startswith("RETICLE_SECRET_") for name in os.environ)

@app.route("/", methods=["GET", "POST"])
def log_in():
    [stored] = sqlite3.connect("users.db").execute("select password from users").fetchone()
    if check_password_hash(stored, request.form.get("password", "")):
        session["in"] = True
        return redirect("/desk")
    return '<form method=post><label>Your password <input type=password name=password></label><button>Log in</button>'

@app.get("/<page>")
def desk(page):
    return f"<h1>At {page}</h1><a href=/shelf>Shelf</a>" if session.get("in") else redirect("/")
"""


def test_a_typed_password_needs_no_variable_and_a_login_ends_where_the_next_flow_begins(tmp_path):

    root = tmp_path.resolve()
    (root / "app.py").write_text(APP)
    with closing(sqlite3.connect(root / "users.db")) as database, database:
        database.execute("create table users (id integer primary key, password text)")
        database.execute("insert into users values (1, ?)", [generate_password_hash(PASSWORD, "pbkdf2:sha256:1000")])
    write_app_settings(root, start=f"{sys.executable} -m flask run --port {{port}}", database="sqlite:///users.db")
    with agent_in(root) as agent:
        agent.open("/")
        agent.record(action="start", recordingName="log-in")
        agent.act(**fill("Your password", PASSWORD))
        agent.proved(click("Log in"), clause("route", pathname="/desk"))
        saved = agent.flow_save(flowName="log-in")
        assert "kept on this machine" in saved["note"] and PASSWORD not in str(saved)
        agent.open("/")
        agent.record(action="start", recordingName="shelf", needs=["log-in"])
        assert agent.assert_(predicate=text("At desk"))["verified"] == "yes"
        agent.proved(click("Shelf", "link"), clause("route", pathname="/shelf"))
        agent.flow_save(flowName="shelf", footprint=False)
        agent.open("/drawer")
        agent.record(action="start", recordingName="drawer", needs=["log-in"])
        assert agent.assert_(predicate=text("At drawer"))["verified"] == "yes"
        assert (run := cli(root, "verify")).returncode == 0, run.stdout
    assert not [path for path in root.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()]
