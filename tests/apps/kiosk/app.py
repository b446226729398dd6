"""A Flask app whose one page says "Saved", whatever else its order does."""

import json
import os
import random
import secrets
import smtplib
import sqlite3
import sys
import urllib.request
import uuid
from contextlib import closing
from datetime import date, datetime, timedelta

from flask import Flask, g, redirect, render_template, request
from jobs import pack

app = Flask(__name__)
SCHEMA = """
create table users (id integer primary key, name text, email text, password text);
create table items (id integer primary key, name text, cents int, qty int, owner int, changed text);
create table orders (id integer primary key, item int, cents int, note text, code text, pin int, made text, due text);
create table parcels (id integer primary key, label text);
insert into users (name, email) values ('Ada', 'ada@example.test'), ('Bob', 'bob@example.test');
insert into items (name, cents, qty, owner) values ('Tea', 300, 5, 1), ('Jam', 450, 5, 2), ('Oats', 200, 5, 1);
"""


def run(sql, *values):
    if "database" not in g:
        g.database = sqlite3.connect("kiosk.db", isolation_level=None)
    return g.database.execute(sql, values).fetchall()


def charge(cents):
    body = json.dumps({"cents": cents, "key": str(uuid.uuid4()), "api_key": "hunter2-hunter2"}).encode()
    urllib.request.urlopen(os.environ["PAY_URL"], body, timeout=5).read()


def send_receipt(address, code):
    link = f"{request.host_url}receipts/{secrets.token_urlsafe()}"
    with smtplib.SMTP("127.0.0.1", 2525) as server:
        server.sendmail("kiosk@example.test", [address], f"Subject: Receipt {code}\n\nThank you.\n{link}")


@app.get("/")
def items():
    rows = run("select items.name, qty, users.name from items join users on users.id = owner order by items.id")
    return render_template("items.html", items=rows, now=datetime.now())


@app.post("/orders")
def order():
    note, code = request.json["note"], f"K-{secrets.token_hex(3)}"
    [(cents,)] = run("select cents from items where id = 1")
    total = cents * 2
    made, due = datetime.now().astimezone().isoformat(), str(date.today() + timedelta(days=14))
    values = (total, note, code, random.randrange(10**6), made, due)
    run("insert into orders (item, cents, note, code, pin, made, due) values (1, ?, ?, ?, ?, ?, ?)", *values)
    run("update items set qty = qty - 2, changed = datetime('now') where id = 1")
    charge(total)
    send_receipt("ada@example.test", code)
    pack("Tea")
    return {"code": code, "lines": [{"cents": total}]}


@app.route("/join", methods=["GET", "POST"])
def join():
    if request.method == "GET":
        return render_template("join.html", now=datetime.now())
    run("insert into users (name, password) values (?, ?)", request.form["name"], f"{hash(request.form['password'])}")
    return redirect("/")


if __name__ == "__main__":
    if sys.argv[1] == "seed":
        with closing(sqlite3.connect("kiosk.db")) as connection:
            connection.executescript(SCHEMA)
    else:
        app.run(port=int(sys.argv[1]))
