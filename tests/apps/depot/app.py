"""A Flask app with enough routes for scouts, accounts of its own, and no way to sign up."""

import sqlite3
import sys
from contextlib import closing

from flask import Flask, redirect, render_template_string, request, session
from werkzeug.security import check_password_hash, generate_password_hash

app = Flask(__name__)
app.secret_key = "for tests"
PAGE = """<!doctype html><link rel="icon" href="data:,"><h1>{{ title }}</h1>
{% if session.user %}<a href="/crates">Crates</a> <a href="/private/till">Till</a> <a href="/logout">Log out</a>{% endif %}"""

scouted = set()
"""Only a crawl's search fills this, and no restart keeps it."""


def run(sql, *values):
    with closing(sqlite3.connect("depot.db", isolation_level=None)) as database:
        return database.execute(sql, values).fetchall()


def page(title, body="", **values):
    return render_template_string(PAGE + body, title=title, **values)


@app.before_request
def require_login():
    if "Sec-Fetch-Mode" not in request.headers and "user" in session:
        scouted.add(request.path)
    return None if "user" in session or request.path == "/login" else redirect("/login")


@app.route("/login", methods=["GET", "POST"])
def log_in():
    for stored, role in run("select password_hash, role from users where email = ?", request.form.get("email")):
        if check_password_hash(stored, request.form["password"]) and role == "admin":
            session["user"] = request.form["email"]
            return redirect("/")
    form = """<form method="post"><label>Email <input name="email" type="email"></label>
    <label>Password <input name="password" type="password"></label><button>Log in</button></form>"""
    return page("Log in", form)


@app.get("/")
def home():
    return page("Depot")


@app.get("/crates")
def crates():
    body = """<button type="button" aria-controls="new" onclick="document.getElementById('new').hidden = false">New</button>
    <form id="new" hidden action="/crates" method="post"><label>Size <input name="size" type="number" required></label>
    <button>Save</button></form>
    <form action="/weigh" method="post" onsubmit="return false"><button>Weigh</button></form><p>{{ count }} crates"""
    return page("Crates", body, count=len(run("select * from crates")))


@app.post("/crates")
def add_crate():
    run("insert into crates values (?)", 60 // int(request.form["size"]))
    return redirect("/crates")


@app.post("/weigh")
def weigh():
    return str(request.environ["scales"])


@app.get("/private/till")
def till():
    return str(request.environ["money"])


@app.get("/door")
def door():
    return page("Worn door" if scouted else "New door")


def restock():
    return redirect("/")


for shelf in range(24):
    app.add_url_rule(f"/restock/{shelf}", view_func=restock, methods=["POST"])

if __name__ == "__main__":
    if sys.argv[1] == "seed":
        run("create table crates (size int)")
        run("create table users (id integer primary key, email text unique, password_hash text, role text)")
        for email, role in (("bo@example.com", "member"), ("ada@example.com", "admin")):
            run(
                "insert into users values (null, ?, ?, ?)",
                email,
                generate_password_hash("tea", "pbkdf2:sha256:9"),
                role,
            )
    else:
        app.run(port=int(sys.argv[1]))
