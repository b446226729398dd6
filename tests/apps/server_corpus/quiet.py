"""Servers that fail without a word, each beside a twin that only looks as if it did. It runs under the agent alone."""

import asyncio
import contextlib
import json
import os
import smtplib
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import gevent
from django.conf import settings
from django.template import Context, Engine
from flask import Flask, jsonify, redirect, render_template, request
from page import PAGE

HERE = Path(__file__).parent
app, pool = Flask(__name__, template_folder="quiet_templates"), ThreadPoolExecutor(1)
settings.configure(USE_I18N=False)
SCHEMA = """create table if not exists notes (text); create table if not exists search_history (text);
create table if not exists terms (text); create virtual table if not exists search using fts5 (text);
create trigger if not exists keep after insert on terms begin insert into search_history values (new.text); end"""


def run(sql, *values):
    with contextlib.closing(sqlite3.connect("quiet.sqlite3")) as connection, connection:
        connection.execute(sql, values)


def save(text):
    run("insert into notes values (?)", text)


def blanket(bug):
    try:  # noqa: SIM105
        save((None if bug else " a ").strip())
    except Exception:
        pass


def printed(bug):
    try:
        return save({"text": "a"}["txet" if bug else "text"])
    except Exception as error:
        print("Error:", error)


def suppressed(bug):
    with contextlib.suppress(Exception):
        save("a" + (1 if bug else "1"))


def bad_statement(bug):
    with contextlib.suppress(sqlite3.Error):
        run(f"insert into notes ({'txet' if bug else 'text'}) values ('a')")


def unwritten_file(bug):
    with contextlib.suppress(Exception):
        Path("nowhere/notes.txt" if bug else os.devnull).write_text("a")


def expected(_bug):
    try:
        size = {}["size"]
    except KeyError:
        size = 1
    try:
        page = int("")
    except Exception:
        page = 1
    try:
        import no_such_module
    except Exception:
        no_such_module = None
    with contextlib.suppress(Exception):
        Path("no such file").unlink()
    try:
        save(None.strip())
    except (json.JSONDecodeError, AttributeError):
        save(f"{size} {page} {no_such_module}")
    except Exception:
        pass
    try:
        raise ValueError("That name is taken")
    except Exception as error:
        print(error)


async def save_later(text):
    save(text.strip())


def never_awaited(bug):
    saving = save_later("a")
    return None if bug else asyncio.run(saving)


def unread_future(bug):
    future = pool.submit(lambda: save(None.strip()))
    wait([future])
    with contextlib.suppress(AttributeError):
        return None if bug else future.result()


def changes_no_row(bug):
    run("update notes set text = 'a' where 0")
    return None if bug else save("a")


def undefined_in_jinja(bug):
    render_template("jinja.txt", **{} if bug else {"name": "Ada"})


def undefined_in_django(bug):
    Engine(dirs=[HERE / "quiet_templates"]).get_template("django.txt").render(Context({} if bug else {"name": "Ada"}))


def failed_command(bug):
    subprocess.run(["false" if bug else "true"], check=False)


def garbage_in_a_row(bug):
    save(str(object()) if bug else "An object")


def status_in_the_body(bug):
    return jsonify({"message": "No such note"}, 404) if bug else jsonify({"message": "Saved"}, 2)


def in_a_greenlet(bug):
    gevent.spawn(print if bug else save, "a").join()


def unseen_insert(bug):
    """As by a driver that is on no list."""
    with contextlib.closing(sqlite3.Connection("quiet.sqlite3")) as connection, connection:
        connection.execute("insert into notes select 'a' where ?", [bug])


def smtp_by_steps(bug):
    with smtplib.SMTP("127.0.0.1", int(os.environ["SMTP_PORT"]), "localhost") as server:
        server.ehlo()
        server.mail("shop@example.test")
        server.rcpt("ada@example.test")
        return None if bug else server.data("Subject: Receipt\r\n\r\nYou paid") and None


def beside_a_search_index(bug):
    run("insert into terms select 'a' where ?", bug)


def only_reads(bug):
    run("select * from notes") if bug else save("a")


def signed_out(bug):
    return redirect("/anmelden" if bug else "/notizen", 303)


@app.get("/<name>")
def landing(name):
    field = '<label>Kennwort <input type="password"></label>' if name in ("anmelden", "leiste") else ""
    form = f'<form method="post" action="/enter/{request.args.get("to")}"><button>Save</button></form>'
    return f'<!doctype html><link rel="icon" href="data:,"><h1>{name}</h1>{field}{form * ("to" in request.args)}'


@app.post("/enter/tor")
def turned_away():
    return redirect("/tor?weiter=/start", 303)


@app.get("/tor")
def gateway():
    form = '<h1>Zutritt</h1><form><label>Kennwort <input type="password"></label></form>'
    return f'<!doctype html><link rel="icon" href="data:,"><header><h1>Notizen</h1></header>{form}'


@app.post("/enter/<name>")
def enter(name):
    return redirect(f"/{name}", 303)


@app.get("/form/<twin>")
def form(twin):
    return f'<!doctype html><link rel="icon" href="data:,"><form method="post" action="/signed_out/{twin}"><button>Save</button></form>'


@app.get("/<_name>/<_twin>")
def page(_name, _twin):
    return PAGE


@app.post("/<name>/<twin>")
def view(name, twin):
    return globals()[name](twin == "bug") or {}


if __name__ == "__main__":
    with contextlib.closing(sqlite3.connect("quiet.sqlite3")) as connection:
        connection.executescript(SCHEMA)
    app.run(port=int(sys.argv[1]))
