"""A Flask app on SQLite or PostgreSQL, by `DATABASE_URL`. A POST to `/<what>` does that."""

import contextlib
import os
import smtplib
import sqlite3
import sys
import urllib.request

from flask import Flask, request
from statements import SCHEMA, SPELLINGS, WORK

app = Flask(__name__)
URL = os.environ.get("DATABASE_URL", "sqlite:///ledger.db")
PAGE = """<!doctype html><link rel="icon" href="data:,"><h1>{}</h1><p></p>
<script>const send = () => fetch(location.href, {{method: "POST"}}).then((r) => r.ok && (document.querySelector("p").textContent = "Saved"))</script>
<button onclick="send()">Save</button> <button onclick="send()">Delete</button>"""


def connect():
    if URL.startswith("postgres"):
        import psycopg

        return psycopg.connect(URL)
    connection = sqlite3.connect(URL.partition(":///")[2])
    connection.execute("pragma foreign_keys = on")
    return connection


def run(*statements):
    with contextlib.closing(connect()) as connection:
        for sql, *values in statements:
            spelt = sql.replace("?", "%s" if URL.startswith("postgres") else "?")
            cursor = connection.execute(spelt, values)  # the statement
        found = cursor.fetchall() if statements and cursor.description else None
        connection.commit()
        return found


def seed():
    with contextlib.closing(connect()) as connection:
        schema = SCHEMA.format(**SPELLINGS["postgres" if URL.startswith("postgres") else "sqlite"])
        getattr(connection, "executescript", connection.execute)(schema)
        connection.commit()


def second():
    with contextlib.closing(sqlite3.connect("second.db")) as connection, connection:
        connection.execute("insert into notes values ('second')")


def attached():
    with contextlib.closing(sqlite3.connect(":memory:")) as connection, connection:
        connection.execute("attach database ? as other", ["second.db"])
        connection.execute("insert into other.notes values ('attached')")


def behind():
    with contextlib.closing(sqlite3.Connection("ledger.db")) as connection, connection:
        connection.execute("delete from stock")


def mail():
    with smtplib.SMTP("127.0.0.1", int(os.environ["SMTP_PORT"])) as server:
        server.starttls()
        server.login("shop", "shop-password")
        server.sendmail("shop@example.test", ["ada@example.test"], "Subject: Receipt\n\nYou paid")


def refund():
    with contextlib.suppress(OSError):
        urllib.request.urlopen("https://pay.invalid/refunds", b"{}", timeout=5).read()


@app.get("/")
@app.get("/<_what>")
def page(_what=""):
    [(orders,)], users = run(("select count(*) from orders",)), run(("select name from users",))
    name = request.cookies.get("name")
    return PAGE.format(f"{orders} orders for {name if (name,) in users else 'a guest'}")


@app.post("/<what>")
def do(what):
    run(*WORK[what]) if what in WORK else globals()[what]()
    answer = app.make_response({})
    if what == "join":
        answer.set_cookie("name", "cy")
    return answer


if __name__ == "__main__":
    seed() if sys.argv[1] == "seed" else app.run(port=int(sys.argv[1]))
