"""A Flask app with a sign-up, strict forms and records. The environment's CRASHES switches its faults on."""

import logging
import os
import re
import sqlite3
import sys
import urllib.request
from contextlib import closing
from pathlib import Path

from flask import Flask, abort, g, redirect, render_template_string, request, session

app = Flask(__name__)
app.secret_key = "for tests"
CRASHES = bool(os.environ.get("CRASHES"))
SCHEMA = """create table users (name text unique, password text);
create table notes (id integer primary key, title text, code text, seats int);
insert into notes values (41, 'The first', 'AB-1234', 3);"""
PAGE = """<!doctype html><link rel="icon" href="data:,"><a href="/">Home</a> <a href="/gone">Old news</a>
{% if session.user %}<a href="/new">New</a> <a href="/logout">Log out</a>{% else %}<a href="/join">Join</a>{% endif %}
<h1>{{ title }}</h1>{% if error %}<p role="alert">{{ error }}</p>{% endif %}"""


def run(sql, *values):
    if "database" not in g:
        g.database = sqlite3.connect("book.db", isolation_level=None)
    return g.database.execute(sql, values)


def page(title, body="", **values):
    return render_template_string(PAGE + body, title=title, **values)


@app.get("/")
def home():
    body = """<ul>{% for id, title in notes %}<li><a href="/notes/{{ id }}">{{ title }}</a>{% endfor %}</ul>
    <a href="/export">Export</a><form action="/donate" method="post"><button>Donate</button></form>"""
    return page("Notes", body, notes=run("select id, title from notes").fetchall())


@app.post("/donate")
def donate():
    urllib.request.urlopen("https://pay.invalid/gifts", b"1")
    return redirect("/")


@app.route("/join", methods=["GET", "POST"])
def join():
    if (
        request.method == "POST"
        and run("insert or ignore into users values (?, ?)", request.form["user"], "x").rowcount
    ):
        session["user"] = request.form["user"]
        return redirect("/")
    return page(
        "Join",
        """<form method="post"><label>Username <input name="user" required></label>
    <label>Password <input name="password" type="password" required></label><button>Sign up</button></form>""",
    )


@app.get("/logout")
def log_out():
    session.clear()
    return redirect("/")


def mistake(form):
    if len(form["title"]) < 25:
        return "Title must be at least 25 characters."
    if not re.fullmatch(r"-?\d+", form["crowd"]) or int(form["crowd"]) > 9:
        return "Crowd must be a number of at most 9."
    return None


@app.route("/new", methods=["GET", "POST"])
def new_note():
    error = request.method == "POST" and mistake(request.form)
    if "user" in session and request.method == "POST" and not error:
        seats = 90 // int(request.form["crowd"]) if CRASHES else int(request.form["crowd"])
        row = run(
            "insert into notes (title, code, seats) values (?, ?, ?)",
            request.form["title"],
            request.form["code"],
            seats,
        )
        return redirect(f"/notes/{row.lastrowid}")
    return page(
        "New note",
        """<form method="post"><label>Title <input name="title" required></label>
    <label>Code <input name="code" pattern="[A-Z]{2}-\\d{4}" required></label>
    <label>Crowd <input name="crowd"></label><button>Save</button></form>""",
        error=error,
    )


@app.get("/notes/<int:number>")
def note(number):
    [title] = run("select title from notes where id = ?", number).fetchone() or abort(404)
    return page(
        "A note",
        """<p>{{ text }}</p><form method="post" action="/notes/{{ number }}/delete"><button>Delete</button></form>""",
        text=title,
        number=number,
    )


@app.post("/notes/<int:number>/delete")
def delete_note(number):
    with Path("deleted.log").open("a") as log:
        print(number, file=log)
    run("delete from notes where id = ?", number)
    return redirect("/")


@app.get("/report")
def report():
    return page("Report " + (None if CRASHES else "of today"))


@app.get("/export")
def export_notes():
    titles = "\n".join(title for [title] in run("select title from notes"))
    return titles, {"Content-Type": "text/csv", "Content-Disposition": "attachment; filename=notes.csv"}


@app.get("/notes/<int:note_id>/print")
def print_note(note_id):
    """Nothing links to it."""
    [title] = run("select title from notes where id = ?", note_id).fetchone() or abort(404)
    return page("To print", "<p>{{ text }}</p>", text=title)


@app.get("/staff")
def staff():
    try:
        raise PermissionError("not staff")
    except PermissionError:
        logging.warning("Turned away", exc_info=True)
    return page("Staff only"), 403


if __name__ == "__main__":
    if sys.argv[1] == "seed":
        with closing(sqlite3.connect("book.db")) as connection:
            connection.executescript(SCHEMA)
    else:
        app.run(port=int(sys.argv[1]))
