"""A Flask app of notes, for `reticle diff`. Each of its pages also shows things that differ by chance."""

import os
import random
import sqlite3
import sys
import uuid
from datetime import datetime

from flask import Flask, Response, abort, g, redirect, render_template, request

app = Flask(__name__)
SCHEMA = """
create table if not exists notes (id integer primary key, title text, colour text, stars int, code text, made text);
insert or ignore into notes (id, title, colour, stars) values (1, 'Tea', 'teal', 2), (2, 'Rain', 'grey', 5);
"""
PAGE_SIZE = 50


def run(sql, *values):
    if "database" not in g:
        g.database = sqlite3.connect("notes.db", isolation_level=None)
        g.database.row_factory = sqlite3.Row
    return g.database.execute(sql, values).fetchall()


def add(title, colour, stars):
    values = (title, colour, stars, str(uuid.uuid4()), datetime.now().isoformat())
    run("insert into notes (title, colour, stars, code, made) values (?, ?, ?, ?, ?)", *values)


def note_or_404(note_id):
    found = run("select * from notes where id = ?", note_id)
    return found[0] if found else abort(404)


def page(template, **values):
    return render_template(template, process=os.getpid(), luck=random.randrange(10**6), **values)


@app.get("/")
def index():
    order = request.args.get("order", "")
    column = "id"
    if order == "best":
        column = "stars desc"
    return page("index.html", notes=run(f"select * from notes order by {column}")[:PAGE_SIZE])


@app.post("/notes")
def create():
    title = request.form["title"].strip()
    add(title, "white", 1)
    return redirect("/")


@app.get("/notes/<int:note_id>")
def show(note_id):
    return page("note.html", note=note_or_404(note_id))


@app.post("/notes/<int:note_id>/copy")
def copy(note_id):
    note = note_or_404(note_id)
    add(note["title"], note["colour"], note["stars"])
    return redirect("/")


@app.get("/export")
def export():
    rows = "".join(f"{each['title']},{each['stars']}\n" for each in run("select * from notes"))
    return Response(rows, mimetype="text/csv", headers={"Content-Disposition": "attachment; filename=notes.csv"})


@app.post("/api/notes/<int:note_id>/rate")
def rate(note_id):
    stars = min(request.json.get("stars", 0), 5)
    run("update notes set stars = ? where id = ?", stars, note_id)
    return {"left": 5 - stars}


if __name__ == "__main__":
    with sqlite3.connect("notes.db") as connection:
        connection.executescript(SCHEMA)
    app.run(port=int(sys.argv[1]))
